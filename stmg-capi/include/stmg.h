/* STMG from C: run a model, or learn one on the device. C99 and C++.
 *
 * - Nothing allocates, and there is no global state. The caller owns all memory.
 * - Model files, scratch, storage and saved states may have any alignment. Their sizes are in bytes;
 *   a `count` is in elements.
 * - A null or misaligned pointer, a wrong size, or a written buffer that overlaps another argument
 *   gives an error status.
 * - An open model is only read, so threads can share it, each with its own scratch.
 * - Link with --gc-sections: then only the parts that are called take flash.
 */
#ifndef STMG_H
#define STMG_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status ---------------------------------------------------------------------------------- */

typedef int32_t stmg_status;
enum {
    STMG_OK = 0,
    STMG_ERROR_NULL = 1,           /* a pointer is null */
    STMG_ERROR_ALIGNMENT = 2,      /* a pointer or a row stride does not suit its type */
    STMG_ERROR_OVERLAP = 3,        /* a buffer that is written overlaps another argument */
    STMG_ERROR_NOT_OPEN = 4,       /* the model or learner has not been opened */
    STMG_ERROR_STORAGE = 5,        /* the scratch, the storage or the file's buffer is too small */
    STMG_ERROR_LENGTH = 6,         /* the pixels or the output have the wrong length */
    STMG_ERROR_SHAPE = 7,          /* the image is not of the model's size */
    STMG_ERROR_ARGUMENT = 8,       /* an option, layout, stride, class or name is impossible */
    STMG_ERROR_NOT_FINITE = 9,     /* a value is NaN or infinite */
    STMG_ERROR_DAMAGED_MODEL = 10, /* the bytes are not a whole, intact model file */
    STMG_ERROR_NEWER_FORMAT = 11,  /* the model needs a newer library */
    STMG_ERROR_PRECISION = 12,     /* an int8 model in an f32 call, or the reverse */
    STMG_ERROR_NO_CLASSIFIER = 13, /* the model gives features only */
    STMG_ERROR_DAMAGED_STATE = 14, /* the saved state is torn, or has other options */
    STMG_ERROR_ORDER = 15,         /* filters come first, then classes, then the model */
    STMG_ERROR_INTERNAL = 16       /* a bug in STMG; without an operating system, a trap instead */
};

/* A constant sentence for any status. Never null. */
const char *stmg_status_message(stmg_status status);

/* ---- Images ---------------------------------------------------------------------------------- */

/* Neither list has a 0, so a field that is left out is an error. */
enum { STMG_U8 = 1, STMG_F32 = 2 };             /* values are on the scale of the training data */
enum { STMG_INTERLEAVED = 1, STMG_PLANAR = 2 }; /* RGBRGB..., or RR...GG...BB... */

typedef struct {
    size_t height, width, channels;
} stmg_shape;

typedef struct {
    const void *pixels;
    size_t bytes; /* exactly what the other fields call for; the last row's padding is optional */
    stmg_shape shape;
    uint32_t type;     /* STMG_U8 or STMG_F32 */
    uint32_t layout;   /* STMG_INTERLEAVED or STMG_PLANAR */
    size_t row_stride; /* bytes from one row to the next, or 0 for no padding */
} stmg_image;

/* ---- Models ---------------------------------------------------------------------------------- */

/* A view of a model file, whose bytes must stay in place and unchanged. It needs no closing. */
typedef struct {
    size_t opaque[128];
} stmg_model;

typedef struct {
    stmg_shape input;
    size_t classes; /* 0 for a model that gives features only */
    size_t features;
    size_t scratch_bytes;
    /* An int8 score times this is the f32 model's. 1 for an f32 model. */
    float score_scale;
    /* To an int8 model, a byte stands for input_offset + byte * input_scale. Otherwise 1 and 0. */
    float input_scale, input_offset;
} stmg_model_info;

typedef struct {
    size_t class_index;
    float confidence; /* the softmax probability, from 0 to 1 */
} stmg_prediction;

/* Checks the file's version, checksum and sizes. After an error, the model is not open. */
stmg_status stmg_int8_open(stmg_model *model, const void *file, size_t file_bytes);
stmg_status stmg_f32_open(stmg_model *model, const void *file, size_t file_bytes);

stmg_status stmg_describe(const stmg_model *model, stmg_model_info *info);

/* The name is UTF-8 within the file, with no final NUL: print it with "%.*s". */
stmg_status stmg_class_name(const stmg_model *model, size_t class_index, const char **name,
                            size_t *name_bytes);

/* From STMG_U8 pixels, int8 scores and features take integer arithmetic only, and are the same on
 * every target. `count` must equal the model's classes, or its features. */
stmg_status stmg_int8_classify(const stmg_model *model, const stmg_image *image, void *scratch,
                               size_t scratch_bytes, stmg_prediction *prediction);
stmg_status stmg_int8_scores(const stmg_model *model, const stmg_image *image, void *scratch,
                             size_t scratch_bytes, int32_t *scores, size_t count);
stmg_status stmg_int8_features(const stmg_model *model, const stmg_image *image, void *scratch,
                               size_t scratch_bytes, int16_t *features, size_t count);

stmg_status stmg_f32_classify(const stmg_model *model, const stmg_image *image, void *scratch,
                              size_t scratch_bytes, stmg_prediction *prediction);
stmg_status stmg_f32_scores(const stmg_model *model, const stmg_image *image, void *scratch,
                            size_t scratch_bytes, float *scores, size_t count);
stmg_status stmg_f32_features(const stmg_model *model, const stmg_image *image, void *scratch,
                              size_t scratch_bytes, float *features, size_t count);

/* ---- Learning on the device ------------------------------------------------------------------ */

typedef struct {
    stmg_shape input;
    size_t classes; /* 0 to learn filters only */
    size_t patch;   /* the side of a patch */
    size_t stride;  /* the distance between patches */
    size_t filters;
    size_t grid_rows, grid_columns; /* the cells that responses are summed in */
    size_t batch;                   /* the patches in one step */
    size_t batches_per_sample;      /* the steps that each unlabelled sample gives */
    float rate;                     /* the filters' learning rate */
    float threshold;                /* taken off each response, in standard deviations */
    float ridge;                    /* the penalty on the classifier's weights */
    uint32_t seed;
} stmg_learner_options;

typedef struct {
    size_t storage_bytes; /* for stmg_learner_start and stmg_learner_resume */
    size_t state_bytes;   /* from stmg_learner_save */
    size_t model_bytes;   /* from stmg_learner_write_model; add the strlen of each class name */
} stmg_learner_sizes;

/* It has sole use of its storage until its last call, and must not be copied. It needs no closing.
 * Once it is open, a call that fails leaves it as it was. */
typedef struct {
    size_t opaque[48];
} stmg_learner;

/* Options to start from. */
stmg_learner_options stmg_learner_defaults(stmg_shape input, size_t classes);

stmg_status stmg_learner_measure(const stmg_learner_options *options, stmg_learner_sizes *sizes);

/* Writes which option is impossible and why, or "" if none is. The text is cut to fit. */
stmg_status stmg_learner_explain(const stmg_learner_options *options, char *text, size_t capacity);

/* Opens a learner that has seen nothing. */
stmg_status stmg_learner_start(stmg_learner *learner, const stmg_learner_options *options,
                               void *storage, size_t storage_bytes);

/* Opens a learner where a saved one stopped. Bytes after the state are ignored. `saved` may equal
 * `storage`, for a state that was read into the storage from external flash. */
stmg_status stmg_learner_resume(stmg_learner *learner, const stmg_learner_options *options,
                                void *storage, size_t storage_bytes, const void *saved,
                                size_t saved_bytes);

/* Takes one unlabelled sample. */
stmg_status stmg_learn_filters(stmg_learner *learner, const stmg_image *image);

/* Takes one labelled sample. The first call fixes the filters. */
stmg_status stmg_learn_class(stmg_learner *learner, const stmg_image *image, size_t class_index);

/* How many samples of each kind it has taken. */
stmg_status stmg_learner_samples(const stmg_learner *learner, uint32_t *unlabelled,
                                 uint32_t *labelled);

/* Points to the checksummed state, within the storage. It is valid until the learner's next call. */
stmg_status stmg_learner_save(stmg_learner *learner, const void **state, size_t *state_bytes);

/* Writes an f32 model file, with one UTF-8 name for each class. Learning can go on afterwards. */
stmg_status stmg_learner_write_model(stmg_learner *learner, const char *const *class_names,
                                     size_t count, void *file, size_t capacity, size_t *file_bytes);

#ifdef __cplusplus
}
#endif

#endif
