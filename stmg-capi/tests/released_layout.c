/* Prints the layouts and numbers of the second release's header. Built with a later
 * header in its place, it must print the same. */
#include <stdio.h>

#include "../../fixtures/models/v2/stmg.h"

#define NUMBER(name) printf(#name " %zu\n", (size_t)(name))
#define SIZE(type) NUMBER(sizeof(stmg_##type))
#define AT(type, field) \
    (NUMBER(offsetof(stmg_##type, field)), NUMBER(sizeof((stmg_##type *)0)->field))

/* The functions that the other two programs do not call must keep their types, and link. */
#define CALL(name, ...) stmg_status (*const kept_##name)(__VA_ARGS__) = stmg_##name
const char *(*const kept_status_message)(stmg_status) = stmg_status_message;
CALL(describe, const stmg_model *, stmg_model_info *);
CALL(class_name, const stmg_model *, size_t, const char **, size_t *);
CALL(int8_classify, const stmg_model *, const stmg_image *, void *, size_t, stmg_prediction *);
CALL(int8_features, const stmg_model *, const stmg_image *, void *, size_t, int16_t *, size_t);
CALL(f32_features, const stmg_model *, const stmg_image *, void *, size_t, float *, size_t);
CALL(learner_measure, const stmg_learner_options *, stmg_learner_sizes *);
CALL(learner_explain, const stmg_learner_options *, char *, size_t);
CALL(learner_start, stmg_learner *, const stmg_learner_options *, void *, size_t);
CALL(learn_filters, stmg_learner *, const stmg_image *);
CALL(learner_samples, const stmg_learner *, uint32_t *, uint32_t *);
CALL(learner_save, stmg_learner *, const void **, size_t *);

int main(void) {
    NUMBER(STMG_OK); NUMBER(STMG_ERROR_NULL); NUMBER(STMG_ERROR_ALIGNMENT);
    NUMBER(STMG_ERROR_OVERLAP); NUMBER(STMG_ERROR_NOT_OPEN); NUMBER(STMG_ERROR_STORAGE);
    NUMBER(STMG_ERROR_LENGTH); NUMBER(STMG_ERROR_SHAPE); NUMBER(STMG_ERROR_ARGUMENT);
    NUMBER(STMG_ERROR_NOT_FINITE); NUMBER(STMG_ERROR_DAMAGED_MODEL);
    NUMBER(STMG_ERROR_NEWER_FORMAT); NUMBER(STMG_ERROR_PRECISION); NUMBER(STMG_ERROR_NO_CLASSIFIER);
    NUMBER(STMG_ERROR_DAMAGED_STATE); NUMBER(STMG_ERROR_ORDER); NUMBER(STMG_ERROR_INTERNAL);
    NUMBER(STMG_ERROR_NO_NOVELTY); NUMBER(STMG_ERROR_NO_SIGNAL); NUMBER(STMG_U8); NUMBER(STMG_F32);
    NUMBER(STMG_INTERLEAVED); NUMBER(STMG_PLANAR); NUMBER(STMG_GREY); NUMBER(STMG_RGB888);
    NUMBER(STMG_BGR888); NUMBER(STMG_RGB565_LE); NUMBER(STMG_RGB565_BE); NUMBER(STMG_YUYV);
    NUMBER(STMG_UYVY); NUMBER(STMG_I16); NUMBER(STMG_NO_CLASS);

    SIZE(shape); AT(shape, height); AT(shape, width); AT(shape, channels);
    SIZE(image); AT(image, pixels); AT(image, bytes); AT(image, shape); AT(image, type);
    AT(image, layout); AT(image, row_stride);
    SIZE(model_info); AT(model_info, input); AT(model_info, classes); AT(model_info, features);
    AT(model_info, scratch_bytes); AT(model_info, score_scale); AT(model_info, input_scale);
    AT(model_info, input_offset);
    SIZE(prediction); AT(prediction, class_index); AT(prediction, confidence);
    SIZE(scale); AT(scale, scale); AT(scale, offset); AT(scale, baseline_share);
    SIZE(assessment); AT(assessment, novelty); AT(assessment, unknown); AT(assessment, prediction);
    SIZE(frame); AT(frame, format); AT(frame, width); AT(frame, height); AT(frame, row_stride);
    SIZE(signal); AT(signal, rate); AT(signal, channels); AT(signal, span_samples);
    AT(signal, hop_samples); AT(signal, state_bytes);
    SIZE(samples); AT(samples, values); AT(samples, count); AT(samples, type);
    SIZE(result); AT(result, found); AT(result, confidence); AT(result, class_index);
    AT(result, start); AT(result, end); AT(result, novelty); AT(result, unknown);
    SIZE(smoothing); AT(smoothing, rise_db); AT(smoothing, quiet_db); AT(smoothing, hold);
    AT(smoothing, lead); AT(smoothing, background);
    SIZE(learner_options); AT(learner_options, input); AT(learner_options, classes);
    AT(learner_options, patch); AT(learner_options, stride); AT(learner_options, filters);
    AT(learner_options, grid_rows); AT(learner_options, grid_columns); AT(learner_options, batch);
    AT(learner_options, batches_per_sample); AT(learner_options, rate);
    AT(learner_options, threshold); AT(learner_options, ridge); AT(learner_options, seed);
    SIZE(learner_sizes); AT(learner_sizes, storage_bytes); AT(learner_sizes, state_bytes);
    AT(learner_sizes, model_bytes);
    SIZE(watcher_options); AT(watcher_options, input); AT(watcher_options, patch_height);
    AT(watcher_options, patch_width); AT(watcher_options, filters); AT(watcher_options, grid_rows);
    AT(watcher_options, grid_columns); AT(watcher_options, directions);
    AT(watcher_options, filter_samples); AT(watcher_options, normal_samples);
    AT(watcher_options, threshold_samples); AT(watcher_options, false_alarms);
    AT(watcher_options, seed);
    SIZE(model); SIZE(resizer); SIZE(stream); SIZE(learner); SIZE(watcher);
    return 0;
}
