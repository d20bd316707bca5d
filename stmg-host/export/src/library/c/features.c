{{FEATURE_SCALES}}

/* The integers wait in the second half of the floats, and each is read before one takes its place. */
static void scale(float *features, int first, int count, const int32_t *scales, int period) {
    const unsigned char *from = (const unsigned char *)((int16_t *)features + {{NAME}}_FEATURES + first);
    for (int at = 0; at < count; at++, from += 2) {
        union { unsigned char bytes[2]; int16_t value; } whole;
        union { int32_t bits; float value; } unit;
        whole.bytes[0] = from[0], whole.bytes[1] = from[1];
        unit.bits = READ_32(scales + at % period);
        features[first + at] = (float)whole.value * unit.value;
    }
}

int {{name}}_extract(const uint8_t *input, void *scratch, float *features) {
    if (!features || {{name}}_features(input, scratch, (int16_t *)features + {{NAME}}_FEATURES)) return -1;
//% for run in FEATURE_RUNS
    scale(features, {{run}});
//% endfor
    return 0;
}
//% if frames

int {{name}}_extract_frame({{name}}_resizer *resizer, const uint8_t *frame, size_t bytes, size_t row_stride,
                       uint8_t *input, void *scratch, float *features) {
    if ({{name}}_resize_frame(resizer, frame, bytes, row_stride, input)) return -1;
    return {{name}}_extract(input, scratch, features);
}
//% endif
//% if stream

int {{name}}_stream_extract({{name}}_stream *stream, int16_t sample, void *scratch, float *features) {
    const int pushed = {{name}}_stream_push(stream, sample);
    return pushed == 1 && {{name}}_extract(stream->window, scratch, features) ? -1 : pushed;
}
//% endif
