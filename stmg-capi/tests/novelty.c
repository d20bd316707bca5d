/* Runs a watcher through power cuts. Then, for each CIFAR-10 record on standard input, prints an
 * int8 model's class and novelty, and whether it is unknown. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "stmg.h"
#include "wary.h"

enum { STEPS = 40, LEARNED = 20 + 60 + 40 };

static uint8_t record[1 + 32 * 32 * 3], scratch[WARY_SCRATCH_BYTES];
static uint8_t storage[1 << 15], flash[1 << 14];

/* A noisy sawtooth of this period. */
static stmg_image hum(uint32_t period) {
    static uint8_t values[STEPS];
    static uint32_t random;
    for (uint32_t at = 0; at < STEPS; at++) {
        random = random * 1664525 + 1013904223;
        values[at] = (uint8_t)(at % period * 200 / period + (random >> 28));
    }
    return (stmg_image){values, STEPS, {1, STEPS, 1}, STMG_U8, STMG_INTERLEAVED, 0};
}

static void watch(void) {
    stmg_watcher_options options = stmg_watcher_defaults((stmg_shape){1, STEPS, 1});
    stmg_watcher watcher;
    size_t storage_bytes, state_bytes, saved_bytes;
    assert(options.patch_width == 16 && options.threshold_samples == 300 && options.seed == 0);
    options.filter_samples = 20, options.normal_samples = 60, options.threshold_samples = 40;
    assert(stmg_watcher_measure(&options, &storage_bytes, &state_bytes) == STMG_ERROR_ARGUMENT);
    options.false_alarms = 0.05f;
    assert(!stmg_watcher_measure(&options, &storage_bytes, &state_bytes));
    assert(storage_bytes <= sizeof storage && state_bytes <= sizeof flash);
    assert(!stmg_watcher_start(&watcher, &options, storage, storage_bytes));

    uint32_t alarms[2] = {0, 0};
    for (uint32_t step = 0; step < LEARNED + 100; step++) {
        const uint32_t is_fault = step >= LEARNED + 50;
        const stmg_image image = hum(is_fault ? 5 : 8);
        uint32_t is_learning;
        stmg_assessment found;
        const void *state;
        assert(!stmg_watch(&watcher, &image, &is_learning, &found));
        assert(is_learning == (step < LEARNED));
        alarms[is_fault] += found.unknown;

        assert(!stmg_watcher_save(&watcher, &state, &saved_bytes) && saved_bytes == state_bytes);
        memcpy(flash, state, state_bytes);
        memset(storage, 0xff, sizeof storage);
        const void *saved = step % 2 ? flash : memcpy(storage, flash, state_bytes);
        assert(!stmg_watcher_resume(&watcher, &options, storage, storage_bytes, saved, state_bytes));
    }
    assert(alarms[0] <= 10 && alarms[1] == 50);
}

int main(void) {
    watch();
    const stmg_image image = {record + 1, sizeof record - 1, {32, 32, 3}, STMG_U8, STMG_PLANAR, 0};
    stmg_model model;
    size_t rows, columns;
    assert(!stmg_int8_open(&model, wary_model, WARY_MODEL_BYTES));
    assert(!stmg_novelty_grid(&model, &rows, &columns) && rows == 3 && columns == 3);
    while (fread(record, sizeof record, 1, stdin) == 1) {
        stmg_assessment found;
        float places[9], mean = 0;
        assert(!stmg_int8_assess(&model, &image, scratch, sizeof scratch, &found));
        stmg_prediction best;
        const stmg_status status = stmg_int8_classify(&model, &image, scratch, sizeof scratch, &best);
        assert(status == (found.unknown ? STMG_UNKNOWN : STMG_OK));
        assert(best.class_index == (found.unknown ? 0 : found.prediction.class_index));
        assert(!stmg_int8_heat_map(&model, &image, scratch, sizeof scratch, places, 9));
        for (int at = 0; at < 9; at++) mean += places[at] / 9;
        assert(mean > 0.999f * found.novelty && mean < 1.001f * found.novelty);
        printf("%s,%f,%s\n", wary_class_names[found.prediction.class_index], (double)found.novelty,
               found.unknown ? "true" : "false");
    }
    return 0;
}
