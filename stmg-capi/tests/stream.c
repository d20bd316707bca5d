/* Streams the sound and the log of firmware/runner/examples/generate.rs, whose classes alternate.
 * Run it in that program's folder. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "logs.h"
#include "sound.h"
#include "sound_f32.h"
#include "stmg.h"
#include "teachable.h"

enum { WAV_HEADER = 44, EVENTS = 4, MOST = 1 << 16 };

static int16_t counts[MOST];
static float floats[MOST];
static uint8_t state[MOST], scratch[MOST];
static stmg_stream stream;

/* Returns the windows that were given. */
static size_t listen(stmg_samples all, size_t block, int by_window, const char *const *names) {
    size_t events = 0, windows = 0;
    stmg_result window, event, last = {0};
    while (all.count > 0) {
        const size_t later = all.count > block ? all.count - block : 0;
        all.count -= later;
        do {
            assert(!(by_window ? stmg_stream_push(&stream, &all, &window, &event)
                               : stmg_stream_next_event(&stream, &all, &event)));
            windows += by_window && window.found;
            if (!event.found) continue;
            /* A class that turns unknown or known gives an event of its own. */
            const int has_turned = last.found && event.class_index == last.class_index;
            assert(event.unknown == (event.novelty > 1) && !(has_turned && event.unknown == last.unknown));
            last = event;
            if (has_turned) continue;
            assert(strcmp(names[event.class_index], events++ % 2 ? "high" : "low") == 0);
            assert(event.confidence > 0.5f && event.start < event.end);
        } while (by_window ? window.found : event.found);
        assert(all.count == 0);
        all.count = later;
    }
    assert(!stmg_stream_finish(&stream, &event) && !event.found && events == EVENTS);
    return windows;
}

static void sound_gives_its_words(void) {
    FILE *file = fopen("sound.wav", "rb");
    assert(file && !fseek(file, WAV_HEADER, SEEK_SET));
    const size_t count = fread(counts, sizeof *counts, MOST, file);
    fclose(file);
    for (size_t at = 0; at < count; at++) floats[at] = (float)counts[at] / 32768;
    const stmg_samples whole = {counts, count, STMG_I16}, scaled = {floats, count, STMG_F32};

    stmg_model model;
    stmg_signal signal;
    assert(!stmg_int8_open(&model, sound_model, SOUND_MODEL_BYTES));
    assert(!stmg_describe_signal(&model, &signal) && signal.rate == 8000 && signal.channels == 1);
    assert(signal.state_bytes == SOUND_STATE_BYTES);
#define START(precision, state_bytes, scratch, scratch_bytes) \
    stmg_##precision##_stream_start(&stream, &model, state, state_bytes, scratch, scratch_bytes)
    assert(START(f32, MOST, scratch, MOST) == STMG_ERROR_PRECISION);
    assert(START(int8, SOUND_STATE_BYTES - 1, scratch, MOST) == STMG_ERROR_STORAGE);
    assert(START(int8, MOST, scratch, SOUND_SCRATCH_BYTES - 1) == STMG_ERROR_STORAGE);
    assert(START(int8, MOST, state + 9, SOUND_SCRATCH_BYTES) == STMG_ERROR_OVERLAP);
    assert(stmg_stream_set_unit(&stream, 0, 1) == STMG_ERROR_NOT_OPEN);
    assert(START(int8, SOUND_STATE_BYTES, scratch + 1, SOUND_SCRATCH_BYTES) == STMG_OK);
    listen(whole, 1, 0, sound_class_names);
    const size_t windows = (count - signal.span_samples) / signal.hop_samples + 1;
    assert(listen(scaled, 777, 1, sound_class_names) == windows);

    assert(!stmg_f32_open(&model, sound_f32_model, SOUND_F32_MODEL_BYTES));
    assert(START(f32, SOUND_F32_STATE_BYTES, scratch, SOUND_F32_SCRATCH_BYTES) == STMG_OK);
    listen(whole, MOST, 0, sound_class_names);

    stmg_result event;
    stmg_samples wrong = scaled;
    floats[5] = NAN;
    listen(scaled, 777, 0, sound_class_names);
    for (size_t at = 0; at < count; at++) floats[at] = NAN;
    assert(stmg_stream_next_event(&stream, &wrong, &event) == STMG_ERROR_NOT_FINITE);
    assert(wrong.values == floats + count && wrong.count == 0 && !event.found);
    wrong.type = STMG_U8;
    assert(stmg_stream_next_event(&stream, &wrong, &event) == STMG_ERROR_ARGUMENT);
    wrong = (stmg_samples){scratch, 8, STMG_I16};
    assert(stmg_stream_next_event(&stream, &wrong, &event) == STMG_ERROR_OVERLAP);
    assert(stmg_f32_open(&model, sound_f32_model, 9) == STMG_ERROR_DAMAGED_MODEL);
    assert(stmg_stream_finish(&stream, &event) == STMG_ERROR_NOT_OPEN);
}

static void a_log_gives_its_changes(void) {
    FILE *file = fopen("log.csv", "r");
    size_t count = 0;
    assert(file && fscanf(file, "%*s") == 0);
    for (int x, y; fscanf(file, "%*f,%d,%d", &x, &y) == 2;) {
        counts[count++] = (int16_t)(16 * x);
        counts[count++] = (int16_t)(16 * y);
    }
    fclose(file);

    stmg_model model;
    stmg_scale scale;
    stmg_smoothing smoothing;
    assert(!stmg_int8_open(&model, logs_model, LOGS_MODEL_BYTES));
    /* The bytes cover the logs, which run from about -500 to 500. */
    assert(!stmg_input_scale(&model, 1, &scale));
    assert(scale.offset < -400 && scale.offset + 255 * scale.scale > 400 && scale.scale < 20);
    assert(stmg_input_scale(&model, 2, &scale) == STMG_ERROR_ARGUMENT);
    assert(START(int8, LOGS_STATE_BYTES, scratch, LOGS_SCRATCH_BYTES) == STMG_OK);
    assert(!stmg_stream_set_unit(&stream, 0, 0.0625f) && !stmg_stream_set_unit(&stream, 1, 0.0625f));
    assert(stmg_stream_set_unit(&stream, 2, 1) == STMG_ERROR_ARGUMENT);
    listen((stmg_samples){counts, count, STMG_I16}, 33, 0, logs_class_names);

    assert(!stmg_stream_smoothing(&stream, &smoothing) && smoothing.background == STMG_NO_CLASS);
    smoothing.background = 2;
    assert(stmg_stream_set_smoothing(&stream, &smoothing) == STMG_ERROR_ARGUMENT);
    smoothing.background = 1;
    assert(!stmg_stream_set_smoothing(&stream, &smoothing));
    smoothing.background = 0;
    assert(!stmg_stream_smoothing(&stream, &smoothing) && smoothing.background == 1);
}

/* The owner calls the high tone by a new name. */
static void a_word_is_taught_and_outlasts_a_power_cut(void) {
    static uint8_t lessons[TEACHABLE_ADAPTER_BYTES], flash[TEACHABLE_ADAPTER_SAVED_BYTES];
    static stmg_adapter adapter;
    FILE *file = fopen("sound.wav", "rb");
    assert(file && !fseek(file, WAV_HEADER, SEEK_SET));
    const stmg_samples whole = {counts, fread(counts, sizeof *counts, MOST, file), STMG_I16};
    fclose(file);
    stmg_model model;
    stmg_slot slot = {flash, sizeof flash}, saved;
    assert(!stmg_int8_open(&model, sound_model, SOUND_MODEL_BYTES));
    assert(stmg_adapter_start(&adapter, &model, 3, lessons, sizeof lessons, NULL, 0) ==
           STMG_ERROR_NOT_TEACHABLE);
    assert(!stmg_int8_open(&model, teachable_model, TEACHABLE_MODEL_BYTES));
    for (uint32_t pass = 0, taught; pass < 2; pass++) {
        assert(!stmg_adapter_start(&adapter, &model, TEACHABLE_ADAPTER_CLASSES, lessons,
                                   sizeof lessons, &slot, 1));
        assert(!stmg_adapter_samples(&adapter, 2, &taught) && taught == 2 * pass);
        assert(stmg_adapter_teach(&adapter, 2) == STMG_ERROR_ORDER);
        assert(!stmg_adapter_stream_start(&stream, &adapter, state, TEACHABLE_STATE_BYTES, scratch,
                                          TEACHABLE_SCRATCH_BYTES));
        stmg_samples samples = whole;
        stmg_result event;
        for (size_t at = 0; at < EVENTS; at++) {
            assert(!stmg_stream_next_event(&stream, &samples, &event) && event.found);
            if (at % 2 == 0) assert(strcmp(teachable_class_names[event.class_index], "low") == 0);
            if (at % 2 && pass) assert(event.class_index == 2);
            if (at % 2) assert(!stmg_adapter_teach(&adapter, 2));
        }
        assert(!stmg_adapter_save(&adapter, &saved) && saved.bytes == sizeof flash);
        memcpy(flash, saved.state, saved.bytes);
    }

    /* Each window has its features, which are those of a stream with no adapter. */
    static float features[2][SOUND_FEATURES];
    for (int pass = 0; pass < 2; pass++) {
        stmg_samples samples = whole;
        uint32_t found;
        if (pass) assert(START(int8, MOST, scratch, MOST) == STMG_OK);
        else assert(!stmg_adapter_stream_start(&stream, &adapter, state, MOST, scratch, MOST));
        assert(stmg_stream_extract(&stream, &samples, features[pass], 1, &found) == STMG_ERROR_LENGTH);
        assert(!stmg_stream_extract(&stream, &samples, features[pass], SOUND_FEATURES, &found) && found);
    }
    assert(!memcmp(features[0], features[1], sizeof features[0]) && features[0][0] + features[0][1] > 0);
}

int main(void) {
    a_word_is_taught_and_outlasts_a_power_cut();
    sound_gives_its_words();
    a_log_gives_its_changes();
    return 0;
}
