//% if not spectrogram
int {{name}}_stream_push_byte({{name}}_stream *stream, uint8_t byte) {
    const uint32_t step = (uint32_t){{NAME}}_HOP_SAMPLES * {{NAME}}_CHANNELS;
    uint8_t *const place =
        (uint8_t *)next_place(&stream->rows, stream->window, {{NAME}}_INPUT_BYTES, step, 1);
    if (place) *place = byte;
    if (++stream->channel == {{NAME}}_CHANNELS) stream->channel = 0;
    return stream->rows.filled == {{NAME}}_INPUT_BYTES ? complete_window(stream) : 0;
}

int {{name}}_stream_push({{name}}_stream *stream, int16_t sample) {
    const struct {{name}}_conversion *const own = stream->conversions + stream->channel;
    const uint32_t counts = (uint32_t)(clamp(sample, own->low, own->high) - own->low);
    /* The product alone may pass 2^31, but the sum does not. */
    const int32_t sum = (int32_t)(counts * (uint32_t)own->gain + (uint32_t)own->bias);
    return {{name}}_stream_push_byte(stream, (uint8_t)clamp(sum >> {{CONVERSION_BITS}}, 0, 255));
}
//% endif
