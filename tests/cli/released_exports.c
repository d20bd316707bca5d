/* The names in exported C that the docs of a release showed. released_exports.rs writes the
 * headers from fixtures/, and builds this. Add to it at each release, and change nothing. */
#include <assert.h>
#include <string.h>

/* --format c */
#include "net.h"
#include "sheet.h"
/* --format library */
#include "bare.h"
#include "motion.h"
#include "parts.h"
#include "rows.h"
#include "words.h"

static void headers(void) {
    const uint8_t *file = net_model;
    assert(!memcmp(file, "STMG", 4) && sizeof net_model == NET_MODEL_BYTES);
    assert(NET_HEIGHT == 24 && NET_WIDTH == 24 && NET_CHANNELS == 1);
    assert(NET_SCRATCH_BYTES > 0 && NET_STATE_BYTES > 0);
    assert(NET_INPUT_SCALE == 1 && NET_INPUT_OFFSET == 0 && !strcmp(net_class_names[2], "up"));
    assert(sheet_input_scales[0] > sheet_input_scales[1] && sheet_input_offsets[2] < 0);
}

static void pictures(void) {
    static uint8_t frame[32 * 32 * 3], input[PARTS_INPUT_BYTES], scratch[PARTS_SCRATCH_BYTES];
    static parts_resizer resizer;
    const parts_pixel_format formats[] = {PARTS_GREY, PARTS_RGB565_BE, PARTS_RGB565_LE, PARTS_YUYV,
                                          PARTS_UYVY, PARTS_RGB888, PARTS_BGR888};
    const size_t bytes[] = {1, 2, 2, 2, 2, 3, 3};
    parts_assessment found;
    for (int at = 0; at < 7; at++) {
        assert(parts_resizer_start(&resizer, formats[at], 32, 32) == 0);
        assert(parts_resize_frame(&resizer, frame, 32 * 32 * bytes[at], 0, input) == 0);
    }
    assert(parts_resize_row(&resizer, 5, frame, input) == -1);
    assert(parts_assess(input, scratch, &found, NULL) == 1);
    assert(parts_self_test() == 0 && parts_self_test_with(input, scratch) == 0);
}

static void features(void) {
    static uint8_t input[BARE_INPUT_BYTES], scratch[BARE_SCRATCH_BYTES];
    static int16_t values[BARE_FEATURES];
    assert(bare_features(input, scratch, values) == 0);
}

static void tables(void) {
    static uint8_t input[ROWS_INPUT_BYTES], scratch[ROWS_SCRATCH_BYTES];
    const float nut[] = {1050, 0.03f, 0, 20};
    int32_t scores[3];
    assert(!strcmp(rows_column_names[1], "width") && rows_input_from_floats(nut, input) == 0);
    assert(!strcmp(rows_class_names[rows_classify(input, scratch, scores)], "nut"));
    assert(scores[1] > scores[0] && rows_classify(input, scratch, NULL) == 1);
}

static void streams(void) {
    static uint8_t scratch[WORDS_SCRATCH_BYTES + MOTION_SCRATCH_BYTES];
    static words_stream sound;
    static motion_stream motion;
    words_event word;
    motion_event spell;
    int words = 0, windows = 0;
    words_stream_start(&sound);
    /* A burst of 800 Hz, between silences. */
    for (int at = 0; at < 3 * WORDS_RATE_HZ; at++) {
        const int is_loud = at >= WORDS_RATE_HZ && at < 1.4 * WORDS_RATE_HZ;
        if (!words_stream_push(&sound, (int16_t)(is_loud * (at % 5 - 2) * 4000))) continue;
        if (words_stream_event(&sound, scratch, &word) != 1) continue;
        assert(!strcmp(words_class_names[word.class_index], "flat") || word.is_unknown);
        words++;
    }
    assert(words == 1 && words_stream_finish(&sound, &word) == 0);

    motion_stream_start(&motion);
    assert(motion_stream_set_unit(&motion, 2, 0.01f) == 0);
    for (int at = 0; at < 3 * 64; at++) {
        if (!motion_stream_push_float(&motion, at % 3 == 2 ? 9.8f : 0)) continue;
        /* No sensor is this still. Here the changelog's upgrade step gives the release's class. */
        motion_assessment found;
        assert(motion_classify(motion.window, scratch, NULL) == MOTION_UNKNOWN);
        assert(motion_assess(motion.window, scratch, &found, NULL) == 1);
        assert(!strcmp(motion_class_names[found.class_index], "rest"));
        assert(motion_stream_event(&motion, scratch, &spell) >= 0);
        windows++;
    }
    assert(windows == 3);
}

int main(void) {
    headers();
    pictures();
    features();
    tables();
    streams();
    return 0;
}
