#if !WITH_SPECTROGRAM
int NAME_stream_push_byte(NAME_stream *stream, uint8_t byte) {
    const uint32_t step = (uint32_t)NAME_HOP_SAMPLES * NAME_CHANNELS;
    uint8_t *const place =
        (uint8_t *)next_place(&stream->rows, stream->window, NAME_INPUT_BYTES, step, 1);
    if (place) *place = byte;
    if (++stream->channel == NAME_CHANNELS) stream->channel = 0;
    return stream->rows.filled == NAME_INPUT_BYTES && complete_window(stream);
}

int NAME_stream_push(NAME_stream *stream, int16_t sample) {
    const struct NAME_conversion *const own = stream->conversions + stream->channel;
    const uint32_t counts = (uint32_t)(clamp(sample, own->low, own->high) - own->low);
    /* The product alone may pass 2^31, but the sum does not. */
    const int32_t sum = (int32_t)(counts * (uint32_t)own->gain + (uint32_t)own->bias);
    return NAME_stream_push_byte(stream, (uint8_t)clamp(sum >> $CONVERSION_BITS, 0, 255));
}
#endif
