/* A program as the first release's users wrote it, with that release's header, files and sizes.
 * Run it in fixtures/. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "../../fixtures/models/v1/stmg.h"

/* What that release's exported headers and stmg_learner_measure gave. */
enum { INT8_SCRATCH = 8215, F32_SCRATCH = 22667, STORAGE = 17931, LEARNED_BYTES = 3923 };
enum { NPY_HEADER = 128, PIXELS = 16 * 16 * 3, IMAGES = 6, SAMPLE = 9 * 11 * 2 };
static const int32_t released_scores[IMAGES][3] = {
    {5112129, -2476185, -2636988}, {-3581677, 6743733, -3161667}, {-3046119, -3343244, 6388312},
    {5833358, -2976514, -2857111}, {-2262120, 4300968, -2037882}, {-2702637, -2655841, 5357605}};

static uint8_t first[1 << 16], second[1 << 16], data[1 << 16], memory[F32_SCRATCH];

static size_t load(const char *path, uint8_t *to) {
    FILE *file = fopen(path, "rb");
    assert(file);
    const size_t bytes = fread(to, 1, 1 << 16, file);
    fclose(file);
    return bytes;
}

static void models_score_as_they_did(void) {
    stmg_model integers, floats;
    assert(!stmg_int8_open(&integers, first, load("models/v1/int8.stmg", first)));
    assert(!stmg_f32_open(&floats, second, load("models/v1/f32.stmg", second)));
    assert(load("models/v1/images.npy", data) == NPY_HEADER + IMAGES * PIXELS);
    for (size_t index = 0; index < IMAGES; index++) {
        const stmg_image image = {
            data + NPY_HEADER + index * PIXELS, PIXELS, {16, 16, 3}, STMG_U8, STMG_INTERLEAVED, 0};
        int32_t scores[3];
        stmg_prediction best;
        assert(!stmg_int8_scores(&integers, &image, memory, INT8_SCRATCH, scores, 3));
        assert(memcmp(scores, released_scores[index], sizeof scores) == 0);
        assert(!stmg_f32_classify(&floats, &image, memory, F32_SCRATCH, &best));
        assert(best.class_index == index % 3);
    }
}

static stmg_image sample(size_t index) {
    return (stmg_image){data + index * SAMPLE, SAMPLE, {9, 11, 2}, STMG_U8, STMG_INTERLEAVED, 0};
}

static void a_saved_state_resumes(void) {
    const char *const names[] = {"rows", "columns"};
    stmg_learner_options options = stmg_learner_defaults(sample(0).shape, 2);
    stmg_learner learner;
    options.filters = 3;
    size_t bytes = load("states/v1/state.bin", first);
    assert(!stmg_learner_resume(&learner, &options, memory, STORAGE, first, bytes));
    const size_t samples = load("states/v1/samples.bin", data) / SAMPLE;
    for (size_t index = 0; index < samples; index++) {
        const stmg_image image = sample(index);
        assert(!stmg_learn_class(&learner, &image, index % 2));
    }
    assert(!stmg_learner_write_model(&learner, names, 2, first, LEARNED_BYTES, &bytes));

    stmg_model ours, released;
    const stmg_image image = sample(0);
    float a[2], b[2];
    assert(!stmg_f32_open(&ours, first, bytes));
    assert(!stmg_f32_open(&released, second, load("states/v1/model.stmg", second)));
    assert(!stmg_f32_scores(&ours, &image, memory, sizeof memory, a, 2));
    assert(!stmg_f32_scores(&released, &image, memory, sizeof memory, b, 2));
    assert((a[0] - b[0]) * (a[0] - b[0]) < 1e-6f * b[0] * b[0]);
}

int main(void) {
    models_score_as_they_did();
    a_saved_state_resumes();
    return 0;
}
