/* insert: expected */

/* Stripes and noise, from which the desktop computed the results above. */
static uint8_t sample_byte(uint32_t *noise, uint32_t at) {
    *noise = *noise * 1664525 + 1013904223;
    const uint32_t phase = (at * 5 + (at * at >> 9)) & 255;
    return (uint8_t)(32 + (phase < 128 ? phase : 255 - phase) + (*noise >> 26));
}

INLINE uint32_t digested(uint32_t digest, int32_t value) { return digest * 31 + (uint32_t)value; }

static int test_sample(uint8_t *input, void *scratch) {
    uint32_t noise = 1;
    for (int at = 0; at < NAME_INPUT_BYTES; at++) input[at] = sample_byte(&noise, (uint32_t)at);
#if WITH_NOVELTY
    NAME_assessment found;
    if (NAME_assess(input, scratch, &found, NULL) < 0 || found.novelty != $EXPECTED_NOVELTY) {
        return 1;
    }
#endif
#if WITH_CLASSES
    int32_t scores[NAME_CLASSES];
    if (NAME_classify(input, scratch, scores) != $EXPECTED_CLASS) return 1;
    for (int index = 0; index < NAME_CLASSES; index++) {
        if (scores[index] != READ_32(expected_scores + index)) return 1;
    }
#elif !WITH_NOVELTY
    static int16_t features[NAME_FEATURES];
    uint32_t digest = 0;
    if (NAME_features(input, scratch, features) != 0) return 1;
    for (int at = 0; at < NAME_FEATURES; at++) digest = digested(digest, features[at]);
    if (digest != $FEATURE_DIGEST) return 1;
#endif
    return 0;
}

#if WITH_STREAM
/* The same bytes, as a signal, must give the desktop's windows. */
static int test_windows(NAME_stream *stream) {
    uint32_t noise = 1, digest = 0;
    NAME_stream_start(stream);
    for (uint32_t at = 0; at < $TEST_SAMPLES; at++) {
        const int16_t sample = (int16_t)((sample_byte(&noise, at) - 128) * $TEST_GAIN);
        if (!NAME_stream_push(stream, sample)) continue;
        for (int value = 0; value < NAME_INPUT_BYTES; value++) {
            digest = digested(digest, stream->window[value]);
        }
    }
    NAME_stream_start(stream);
    return digest != $WINDOW_DIGEST;
}

int NAME_self_test_with(NAME_stream *stream, void *scratch) {
    return stream && scratch ? test_sample(stream->window, scratch) || test_windows(stream) : -1;
}

int NAME_self_test(void) {
    static NAME_stream stream;
    static uint8_t scratch[NAME_SCRATCH_BYTES];
    return NAME_self_test_with(&stream, scratch);
}
#else
int NAME_self_test_with(uint8_t *input, void *scratch) {
    return input && scratch ? test_sample(input, scratch) : -1;
}

int NAME_self_test(void) {
    static uint8_t input[NAME_INPUT_BYTES], scratch[NAME_SCRATCH_BYTES];
    return NAME_self_test_with(input, scratch);
}
#endif
