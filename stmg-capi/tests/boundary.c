/* Learns a model through the C interface, and makes each mistake that the header promises to catch. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stmg.h"

#define EXPECT(status, call) expect(status, call, __LINE__)
#define OK(call) EXPECT(STMG_OK, call)

enum { HEIGHT = 9, WIDTH = 11, CHANNELS = 2, VALUES = HEIGHT * WIDTH * CHANNELS };
enum { UNLABELLED = 40, STEPS = 60, FEATURES = 2 * 5 * 2 * 3 };

static const stmg_shape shape = {HEIGHT, WIDTH, CHANNELS};
static const char *const names[] = {"rows", "col\xc3\xbcmns"};
static uint8_t pixels[VALUES], storage[1 << 15], saved[1 << 15], file[1 << 13], again[1 << 13];
static size_t file_bytes;

static void expect(stmg_status expected, stmg_status status, int line) {
    if (status != expected) {
        fprintf(stderr, "line %d: %s\n", line, stmg_status_message(status));
        exit(1);
    }
}

/* Noisy rows for an even number, noisy columns for an odd one. */
static stmg_image sample(uint32_t number) {
    uint32_t random = number;
    for (int at = 0; at < VALUES; at++) {
        const int line = number % 2 ? at / CHANNELS % WIDTH : at / CHANNELS / WIDTH;
        random = random * 1664525 + 1013904223;
        pixels[at] = (uint8_t)(line % 3 * 60 + (int)(random >> 26));
    }
    return (stmg_image){pixels, VALUES, shape, STMG_U8, STMG_INTERLEAVED, 0};
}

static void feed(stmg_learner *learner, uint32_t from, uint32_t to) {
    for (uint32_t step = from; step < to; step++) {
        const stmg_image image = sample(step);
        OK(step < UNLABELLED ? stmg_learn_filters(learner, &image)
                             : stmg_learn_class(learner, &image, step % 2));
    }
}

static void options_are_checked(void) {
    stmg_learner_options options = stmg_learner_defaults(shape, 2);
    stmg_learner_sizes sizes;
    char text[40];
    assert(options.filters == 16 && options.grid_rows == 2 && options.grid_columns == 3);
    assert(options.batch == 16 && options.batches_per_sample == 1 && options.seed == 0);
    OK(stmg_learner_explain(&options, text, sizeof text));
    assert(strcmp(text, "") == 0);
    options.rate = 0;
    EXPECT(STMG_ERROR_ARGUMENT, stmg_learner_measure(&options, &sizes));
    OK(stmg_learner_explain(&options, text, sizeof text));
    assert(strcmp(text, "rate must be above 0") == 0);
    OK(stmg_learner_explain(&options, text, 8));
    assert(strcmp(text, "rate mu") == 0);
    EXPECT(STMG_ERROR_NULL, stmg_learner_measure(NULL, &sizes));
}

static void learning_resumes_to_the_same_model(void) {
    stmg_learner_options options = stmg_learner_defaults(shape, 2);
    options.filters = 5;
    stmg_learner_sizes sizes;
    stmg_learner learner = {{0}};
    const stmg_image image = sample(0);
    OK(stmg_learner_measure(&options, &sizes));
    const size_t room = sizes.storage_bytes;
    assert(room < sizeof storage);
    EXPECT(STMG_ERROR_NOT_OPEN, stmg_learn_filters(&learner, &image));
    EXPECT(STMG_ERROR_STORAGE, stmg_learner_start(&learner, &options, storage, room - 1));
    OK(stmg_learner_start(&learner, &options, storage + 1, room));
    EXPECT(STMG_ERROR_ORDER, stmg_learn_class(&learner, &image, 0));
    feed(&learner, 0, 45);
    EXPECT(STMG_ERROR_ARGUMENT, stmg_learn_class(&learner, &image, 2));

    const void *state;
    size_t bytes;
    OK(stmg_learner_save(&learner, &state, &bytes));
    assert(bytes == sizes.state_bytes);
    memcpy(saved, state, bytes);
    feed(&learner, 45, STEPS);
    const char *const not_text[] = {"a", "\xff"}, *const missing[] = {"a", NULL};
    EXPECT(STMG_ERROR_ARGUMENT, stmg_learner_write_model(&learner, not_text, 2, file, 8000, &bytes));
    EXPECT(STMG_ERROR_NULL, stmg_learner_write_model(&learner, missing, 2, file, 8000, &bytes));
    EXPECT(STMG_ERROR_STORAGE, stmg_learner_write_model(&learner, names, 2, file, 100, &bytes));
    EXPECT(STMG_ERROR_OVERLAP, stmg_learner_write_model(&learner, names, 2, storage, 8000, &bytes));
    OK(stmg_learner_write_model(&learner, names, 2, file, sizeof file, &file_bytes));
    assert(file_bytes == sizes.model_bytes + strlen(names[0]) + strlen(names[1]));

    for (int in_place = 0; in_place < 2; in_place++) {
        uint32_t unlabelled, labelled;
        uint8_t *from = in_place ? memcpy(storage, saved, sizeof saved) : saved;
        from[200] ^= 1;
        EXPECT(STMG_ERROR_DAMAGED_STATE,
               stmg_learner_resume(&learner, &options, storage, room, from, sizeof saved));
        EXPECT(STMG_ERROR_NOT_OPEN, stmg_learn_class(&learner, &image, 0));
        from[200] ^= 1;
        OK(stmg_learner_resume(&learner, &options, storage, room, from, sizeof saved));
        OK(stmg_learner_samples(&learner, &unlabelled, &labelled));
        assert(unlabelled == UNLABELLED && labelled == 5);
        feed(&learner, 45, STEPS);
        OK(stmg_learner_write_model(&learner, names, 2, again, sizeof again, &bytes));
        assert(bytes == file_bytes && memcmp(again, file, bytes) == 0);
    }
}

static void the_model_classifies_every_layout(const stmg_model *model) {
    stmg_model_info info;
    stmg_prediction best;
    const char *name;
    size_t length;
    OK(stmg_describe(model, &info));
    assert(info.input.width == WIDTH && info.classes == 2 && info.features == FEATURES);
    assert(info.score_scale == 1 && info.input_scale == 1 && info.input_offset == 0);
    OK(stmg_class_name(model, 1, &name, &length));
    assert(length == strlen(names[1]) && memcmp(name, names[1], length) == 0);
    EXPECT(STMG_ERROR_ARGUMENT, stmg_class_name(model, 2, &name, &length));

    for (uint32_t number = 100; number < 120; number++) {
        const stmg_image image = sample(number);
        OK(stmg_f32_classify(model, &image, storage + 3, info.scratch_bytes, &best));
        assert(best.class_index == number % 2 && best.confidence > 0.5f);

        float planes[CHANNELS * HEIGHT][WIDTH + 2], expected[FEATURES], features[FEATURES];
        for (int row = 0; row < CHANNELS * HEIGHT; row++) {
            for (int x = 0; x < WIDTH + 2; x++) {
                const int at = (row % HEIGHT * WIDTH + x) * CHANNELS + row / HEIGHT;
                planes[row][x] = x < WIDTH ? (float)pixels[at] : NAN;
            }
        }
        stmg_image planar = {planes, sizeof planes, shape, STMG_F32, STMG_PLANAR, sizeof planes[0]};
        OK(stmg_f32_features(model, &image, storage, sizeof storage, expected, FEATURES));
        OK(stmg_f32_features(model, &planar, storage, sizeof storage, features, FEATURES));
        assert(memcmp(features, expected, sizeof features) == 0);
        planes[3][4] = INFINITY;
        EXPECT(STMG_ERROR_NOT_FINITE, stmg_f32_classify(model, &planar, storage, 1 << 15, &best));
    }
}

static void frames_become_images(void) {
    enum { SIDE = 8, BYTES = STMG_RESIZER_BYTES(SIDE, SIDE, 3), WIDE = 40, HIGH = 20 };
    static uint8_t memory[BYTES], rows[HIGH][2 * WIDE + 6];
    const stmg_learner_options options = stmg_learner_defaults((stmg_shape){SIDE, SIDE, 3}, 0);
    stmg_image image = {pixels, SIDE * SIDE * 3, options.input, STMG_U8, STMG_INTERLEAVED, 0};
    stmg_learner learner;
    stmg_model model;
    size_t bytes;
    OK(stmg_learner_start(&learner, &options, storage, sizeof storage));
    OK(stmg_learn_filters(&learner, &image));
    OK(stmg_learner_write_model(&learner, NULL, 0, again, sizeof again, &bytes));
    OK(stmg_f32_open(&model, again, bytes));

    /* Red, with blue margins that the crop leaves out. */
    for (int y = 0; y < HIGH; y++) {
        for (int x = 0; x < WIDE; x++) {
            const int is_margin = x < 8 || x >= WIDE - 8;
            rows[y][2 * x + is_margin] = is_margin ? 0x1f : 0xf8;
        }
    }
    stmg_frame frame = {0, WIDE, HIGH, sizeof rows[0]};
    stmg_resizer resizer;
    EXPECT(STMG_ERROR_ARGUMENT, stmg_resizer_start(&resizer, &model, &frame, memory, BYTES));
    frame.format = STMG_RGB565_BE;
    EXPECT(STMG_ERROR_STORAGE, stmg_resizer_start(&resizer, &model, &frame, memory, BYTES - 1));
    OK(stmg_resizer_start(&resizer, &model, &frame, memory, BYTES));
    EXPECT(STMG_ERROR_LENGTH, stmg_resizer_take_frame(&resizer, rows, sizeof rows - 1, &image));
    EXPECT(STMG_ERROR_ORDER, stmg_resizer_take_row(&resizer, 1, rows[1], 2 * WIDE, &image));
    for (int whole = 0; whole < 2; whole++) {
        for (size_t y = 0; y < HIGH && !whole; y++) {
            OK(stmg_resizer_take_row(&resizer, y, rows[y], 2 * WIDE, &image));
            assert((image.pixels != NULL) == (y + 1 == HIGH));
        }
        if (whole) OK(stmg_resizer_take_frame(&resizer, rows, sizeof rows, &image));
        for (size_t at = 0; at < image.bytes; at++) {
            assert(((const uint8_t *)image.pixels)[at] == (at % 3 ? 0 : 255));
        }
        float features[2 * 16 * 2 * 3];
        OK(stmg_f32_features(&model, &image, storage, sizeof storage, features, 2 * 16 * 2 * 3));
    }
    stmg_signal signal;
    EXPECT(STMG_ERROR_NO_SIGNAL, stmg_describe_signal(&model, &signal));
}

static void wrong_calls_are_refused(stmg_model *model) {
    const stmg_image good = sample(0);
    const size_t room = sizeof storage;
    stmg_image image;
    float scores[3], floats[VALUES + 1] = {0};
    int32_t integers[2];
#define WITH(status, change) \
    (image = good, (change), EXPECT(status, stmg_f32_scores(model, &image, storage, room, scores, 2)))
    WITH(STMG_OK, image.row_stride = WIDTH * CHANNELS);
    WITH(STMG_ERROR_NULL, image.pixels = NULL);
    WITH(STMG_ERROR_OVERLAP, image.pixels = storage + 99);
    WITH(STMG_ERROR_LENGTH, image.bytes--);
    WITH(STMG_ERROR_LENGTH, image.bytes = SIZE_MAX);
    WITH(STMG_ERROR_LENGTH, image.row_stride = SIZE_MAX);
    WITH(STMG_ERROR_LENGTH, image.shape.height = SIZE_MAX);
    WITH(STMG_ERROR_SHAPE, (image.shape = (stmg_shape){WIDTH, HEIGHT, CHANNELS}));
    WITH(STMG_ERROR_ARGUMENT, image.type = 0);
    WITH(STMG_ERROR_ARGUMENT, image.layout = 0);
    WITH(STMG_ERROR_ARGUMENT, image.row_stride = 1);
    WITH(STMG_ERROR_ALIGNMENT,
         (image.type = STMG_F32, image.pixels = (char *)floats + 1, image.bytes *= 4));

    EXPECT(STMG_ERROR_NULL, stmg_f32_scores(NULL, &good, storage, room, scores, 2));
    EXPECT(STMG_ERROR_NULL, stmg_f32_scores(model, NULL, storage, room, scores, 2));
    EXPECT(STMG_ERROR_NULL, stmg_f32_scores(model, &good, NULL, room, scores, 2));
    EXPECT(STMG_ERROR_NULL, stmg_f32_classify(model, &good, storage, room, NULL));
    EXPECT(STMG_ERROR_STORAGE, stmg_f32_scores(model, &good, storage, 100, scores, 2));
    EXPECT(STMG_ERROR_LENGTH, stmg_f32_scores(model, &good, storage, room, scores, 3));
    EXPECT(STMG_ERROR_OVERLAP, stmg_f32_scores(model, &good, file, sizeof file, scores, 2));
    EXPECT(STMG_ERROR_PRECISION, stmg_int8_scores(model, &good, storage, room, integers, 2));

    EXPECT(STMG_ERROR_PRECISION, stmg_int8_open(model, file, file_bytes));
    EXPECT(STMG_ERROR_NOT_OPEN, stmg_f32_scores(model, &good, storage, room, scores, 2));
    EXPECT(STMG_ERROR_DAMAGED_MODEL, stmg_f32_open(model, file, file_bytes - 1));
    file[4] = 99;
    EXPECT(STMG_ERROR_NEWER_FORMAT, stmg_f32_open(model, file, file_bytes));
}

int main(void) {
    stmg_model model;
    options_are_checked();
    learning_resumes_to_the_same_model();
    OK(stmg_f32_open(&model, file, file_bytes));
    the_model_classifies_every_layout(&model);
    frames_become_images();
    wrong_calls_are_refused(&model);
    assert(strstr(stmg_status_message(STMG_ERROR_NO_CLASSIFIER), "classifier"));
    assert(strstr(stmg_status_message(STMG_ERROR_INTERNAL), "bug"));
    assert(strstr(stmg_status_message(-1), "unknown"));
    return 0;
}
