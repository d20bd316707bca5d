{{EXPECTED}}

/* Stripes and noise, from which the desktop computed the results above. */
static uint8_t sample_byte(uint32_t *noise, uint32_t at) {
    *noise = *noise * 1664525 + 1013904223;
    const uint32_t phase = (at * 5 + (at * at >> 9)) & 255;
    return (uint8_t)(32 + (phase < 128 ? phase : 255 - phase) + (*noise >> 26));
}

INLINE uint32_t digested(uint32_t digest, int32_t value) { return digest * 31 + (uint32_t)value; }

static int test_sample(uint8_t *input, void *scratch) {
    uint32_t noise = 1;
    for (int at = 0; at < {{NAME}}_INPUT_BYTES; at++) input[at] = sample_byte(&noise, (uint32_t)at);
//% if novelty
    {{name}}_assessment found;
    if ({{name}}_assess(input, scratch, &found, NULL) < 0 || found.novelty != {{EXPECTED_NOVELTY}}) {
        return 1;
    }
//% endif
//% if classes
    int32_t scores[{{NAME}}_CLASSES];
    if ({{name}}_classify(input, scratch, scores) != {{EXPECTED_CLASS}}) return 1;
    for (int index = 0; index < {{NAME}}_CLASSES; index++) {
        if (scores[index] != READ_32(expected_scores + index)) return 1;
    }
//% elif not novelty
    static int16_t features[{{NAME}}_FEATURES];
    uint32_t digest = 0;
    if ({{name}}_features(input, scratch, features) != 0) return 1;
    for (int at = 0; at < {{NAME}}_FEATURES; at++) digest = digested(digest, features[at]);
    if (digest != {{FEATURE_DIGEST}}) return 1;
//% endif
    return 0;
}

//% if stream
/* The same bytes, as a signal, must give the desktop's windows. */
static int test_windows({{name}}_stream *stream) {
    uint32_t noise = 1, digest = 0;
    {{name}}_stream_start(stream);
    for (uint32_t at = 0; at < {{TEST_SAMPLES}}; at++) {
        const int16_t sample = (int16_t)((sample_byte(&noise, at) - 128) * {{TEST_GAIN}});
        if (!{{name}}_stream_push(stream, sample)) continue;
        for (int value = 0; value < {{NAME}}_INPUT_BYTES; value++) {
            digest = digested(digest, stream->window[value]);
        }
    }
    {{name}}_stream_start(stream);
    return digest != {{WINDOW_DIGEST}};
}

int {{name}}_self_test_with({{name}}_stream *stream, void *scratch) {
    return stream && scratch ? test_sample(stream->window, scratch) || test_windows(stream) : -1;
}

int {{name}}_self_test(void) {
    static {{name}}_stream stream;
    static uint8_t scratch[{{NAME}}_SCRATCH_BYTES];
    return {{name}}_self_test_with(&stream, scratch);
}
//% else
int {{name}}_self_test_with(uint8_t *input, void *scratch) {
    return input && scratch ? test_sample(input, scratch) : -1;
}

int {{name}}_self_test(void) {
    static uint8_t input[{{NAME}}_INPUT_BYTES], scratch[{{NAME}}_SCRATCH_BYTES];
    return {{name}}_self_test_with(input, scratch);
}
//% endif
