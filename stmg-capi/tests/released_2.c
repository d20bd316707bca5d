/* A program as the second release's users wrote it, with that release's header, files and sizes.
 * Run it in fixtures/. */
#include <assert.h>
#include <stdio.h>

#include "../../fixtures/models/v2/stmg.h"

/* What that release's exported headers and stmg_watcher_measure gave. */
enum { INT8_SCRATCH = 7986, F32_SCRATCH = 6486, INT8_STATE = 2863, F32_STATE = 5999 };
enum { WATCHER_STORAGE = 6263, WATCHER_STATE = 1192, WAV_HEADER = 44, SAMPLE = 24 * 2 };

typedef stmg_status open_call(stmg_model *, const void *, size_t);
typedef stmg_status start_call(stmg_stream *, const stmg_model *, void *, size_t, void *, size_t);
typedef stmg_status assess_call(const stmg_model *, const stmg_image *, void *, size_t,
                                stmg_assessment *);
typedef stmg_status map_call(const stmg_model *, const stmg_image *, void *, size_t, float *,
                             size_t);

static uint8_t file[1 << 16], state[1 << 16], scratch[1 << 16];
static int16_t data[1 << 15];
static stmg_model model;
static stmg_stream stream;

static size_t load(const char *path, void *to) {
    FILE *opened = fopen(path, "rb");
    assert(opened);
    const size_t bytes = fread(to, 1, 1 << 16, opened);
    fclose(opened);
    return bytes;
}

static void words_are_heard(const char *path, open_call *open, start_call *start,
                            size_t state_bytes, size_t scratch_bytes) {
    const size_t count = (load("trained/sound/data.wav", data) - WAV_HEADER) / 2;
    stmg_samples samples = {data + WAV_HEADER / 2, count, STMG_I16}, again = samples;
    stmg_signal signal;
    stmg_smoothing smoothing;
    stmg_result window, event;
    assert(!open(&model, file, load(path, file)) && !stmg_describe_signal(&model, &signal));
    assert(signal.rate == 4000 && signal.span_samples == 1968 && signal.state_bytes <= state_bytes);
    assert(!start(&stream, &model, state, state_bytes, scratch, scratch_bytes));
    for (size_t word = 0; word < 3; word++) {
        assert(!stmg_stream_next_event(&stream, &samples, &event) && event.found && !event.unknown);
        assert(event.class_index == word * 2 % 3 && event.start == 1680 + 3840 * word);
    }
    assert(!stmg_stream_finish(&stream, &event) && !event.found);

    assert(!stmg_stream_smoothing(&stream, &smoothing) && smoothing.background == STMG_NO_CLASS);
    assert(!stmg_stream_set_smoothing(&stream, &smoothing));
    assert(!stmg_stream_push(&stream, &again, &window, &event) && window.end == 1968);
}

static void a_log_has_units(void) {
    stmg_scale scale;
    assert(!stmg_int8_open(&model, file, load("trained/log/int8.stmg", file)));
    assert(!stmg_input_scale(&model, 2, &scale) && scale.offset > 5 && scale.scale < 0.1f);
    assert(!stmg_int8_stream_start(&stream, &model, state, INT8_STATE, scratch, INT8_SCRATCH));
    assert(!stmg_stream_set_unit(&stream, 2, 0.01f));
}

static void a_blank_frame_is_unknown(const char *path, open_call *open, assess_call *assess,
                                     map_call *heat_map) {
    static uint8_t pixels[32 * 24 * 2], storage[STMG_RESIZER_BYTES(16, 16, 1)];
    const stmg_frame frame = {STMG_RGB565_BE, 32, 24, 0};
    stmg_resizer resizer;
    stmg_image image;
    stmg_assessment found;
    size_t rows, columns;
    float places[9];
    assert(!open(&model, file, load(path, file)));
    assert(!stmg_resizer_start(&resizer, &model, &frame, storage, sizeof storage));
    assert(!stmg_resizer_take_row(&resizer, 0, pixels, 32 * 2, &image) && !image.pixels);
    assert(!stmg_resizer_take_frame(&resizer, pixels, sizeof pixels, &image));
    assert(!assess(&model, &image, scratch, sizeof scratch, &found) && found.unknown);
    assert(!stmg_novelty_grid(&model, &rows, &columns) && rows == 3 && columns == 3);
    assert(!heat_map(&model, &image, scratch, sizeof scratch, places, 9) && places[4] > 1);
}

static void a_watcher_resumes(void) {
    const stmg_shape shape = {1, 24, 2};
    stmg_watcher_options options = stmg_watcher_defaults(shape);
    stmg_watcher watcher;
    const void *saved;
    size_t storage_bytes, bytes;
    options.filter_samples = options.threshold_samples = 20;
    options.normal_samples = 40;
    options.filters = 4;
    options.false_alarms = 0.05f;
    assert(!stmg_watcher_measure(&options, &storage_bytes, &bytes) && bytes <= WATCHER_STATE);
    assert(!stmg_watcher_start(&watcher, &options, state, WATCHER_STORAGE));
    bytes = load("states/watcher/after-40.bin", file);
    assert(!stmg_watcher_resume(&watcher, &options, state, WATCHER_STORAGE, file, bytes));
    assert(load("states/watcher/samples.bin", file) == 86 * SAMPLE);
    for (size_t at = 40; at < 86; at++) {
        const stmg_image image = {file + at * SAMPLE, SAMPLE, shape, STMG_U8, STMG_INTERLEAVED, 0};
        stmg_assessment found;
        uint32_t is_learning;
        assert(!stmg_watch(&watcher, &image, &is_learning, &found));
        assert(is_learning == (at < 80) && found.unknown == (at >= 80 && at % 2));
    }
    assert(!stmg_watcher_save(&watcher, &saved, &bytes) && bytes <= WATCHER_STATE);
}

int main(void) {
    words_are_heard("trained/sound/int8.stmg", stmg_int8_open, stmg_int8_stream_start, INT8_STATE,
                    INT8_SCRATCH);
    words_are_heard("trained/sound/f32.stmg", stmg_f32_open, stmg_f32_stream_start, F32_STATE,
                    F32_SCRATCH);
    a_log_has_units();
    a_blank_frame_is_unknown("trained/novelty/int8.stmg", stmg_int8_open, stmg_int8_assess,
                             stmg_int8_heat_map);
    a_blank_frame_is_unknown("trained/novelty/f32.stmg", stmg_f32_open, stmg_f32_assess,
                             stmg_f32_heat_map);
    a_watcher_resumes();
    return 0;
}
