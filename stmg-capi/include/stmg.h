/* STMG from C: run a model on images, camera frames or streams, or learn one on the device.
 * C99 and C++.
 *
 * - Nothing allocates, and there is no global state. The caller owns all memory.
 * - Model files, scratch, storage and saved states may have any alignment. Their sizes are in bytes;
 *   a `count` is in elements.
 * - A null or misaligned pointer, a wrong size, or a written buffer that overlaps another argument
 *   gives an error status.
 * - What is only written needs no first values. What is read needs them all, padding included.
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
    STMG_ERROR_NOT_OPEN = 4,       /* the model, learner, stream or resizer is not open */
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
    STMG_ERROR_ORDER = 15,         /* a learner's steps or a frame's rows are out of order */
    STMG_ERROR_INTERNAL = 16,      /* a bug in STMG; without an operating system, a trap instead */
    STMG_ERROR_NO_NOVELTY = 17,    /* the model has no novelty head */
    STMG_ERROR_NO_SIGNAL = 18,     /* the model was not trained on sound or a sensor's log */
    STMG_UNKNOWN = 19,             /* the sample is unlike those of training, so it has no class */
    STMG_ERROR_NOT_TEACHABLE = 20  /* the model was not exported with --teachable */
};

/* A constant sentence for any status, or "unknown" for STMG_UNKNOWN. Never null. */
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
    /* To an int8 model, a byte stands for input_offset + byte * input_scale. Otherwise 1 and 0.
     * Both are NaN if the channels differ: see stmg_input_scale. */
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

/* To an int8 model, a byte of this channel stands for
 *     offset + baseline_share * baseline + byte * scale,
 * where the baseline is the channel's mean in that sample; or the mean of all channels, if the sample
 * has one position or over 16 channels. STMG_F32 pixels are turned into bytes in just this way. */
typedef struct {
    float scale, offset, baseline_share;
} stmg_scale;

stmg_status stmg_input_scale(const stmg_model *model, size_t channel, stmg_scale *scale);

/* The name is UTF-8 within the file, with no final NUL: print it with "%.*s". */
stmg_status stmg_class_name(const stmg_model *model, size_t class_index, const char **name,
                            size_t *name_bytes);

/* From STMG_U8 pixels, int8 scores and features take integer arithmetic only, and are the same on
 * every target. `count` must equal the model's classes, or its features. Classifying gives
 * STMG_UNKNOWN, and a prediction of zeros, where the model's novelty head says so. */
stmg_status stmg_int8_classify(const stmg_model *model, const stmg_image *image, void *scratch,
                               size_t scratch_bytes, stmg_prediction *prediction);
stmg_status stmg_int8_scores(const stmg_model *model, const stmg_image *image, void *scratch,
                             size_t scratch_bytes, int32_t *scores, size_t count);
stmg_status stmg_int8_features(const stmg_model *model, const stmg_image *image, void *scratch,
                               size_t scratch_bytes, int16_t *features, size_t count);
/* The numbers that a model of values reads: NAME_VALUES of them. With STMG_UNKNOWN, do not rely on them. */
stmg_status stmg_int8_values(const stmg_model *model, const stmg_image *image, void *scratch,
                             size_t scratch_bytes, float *values, size_t count);

/* The centre of a thing. x and y run from 0 at the picture's left and top to 1 at its right and bottom. */
typedef struct {
    size_t class_index; /* into NAME_object_names */
    float x, y, confidence;
} stmg_object;

/* Writes the first `most` objects, class by class. `count` takes the number of all, which may be more. */
stmg_status stmg_int8_objects(const stmg_model *model, const stmg_image *image, void *scratch,
                              size_t scratch_bytes, stmg_object *objects, size_t most, size_t *count);

/* The features as floats: the very ones of `stmg extract` for this file. */
stmg_status stmg_int8_extract(const stmg_model *model, const stmg_image *image, void *scratch,
                              size_t scratch_bytes, float *features, size_t count);

stmg_status stmg_f32_classify(const stmg_model *model, const stmg_image *image, void *scratch,
                              size_t scratch_bytes, stmg_prediction *prediction);
stmg_status stmg_f32_scores(const stmg_model *model, const stmg_image *image, void *scratch,
                            size_t scratch_bytes, float *scores, size_t count);
stmg_status stmg_f32_features(const stmg_model *model, const stmg_image *image, void *scratch,
                              size_t scratch_bytes, float *features, size_t count);

/* ---- Novelty --------------------------------------------------------------------------------- */

typedef struct {
    float novelty;              /* how far from the training samples; the threshold is 1 */
    uint32_t unknown;           /* 1 past the threshold, otherwise 0 */
    stmg_prediction prediction; /* zeros for a model without a classifier */
} stmg_assessment;

/* The rows and columns of the model's heat map. */
stmg_status stmg_novelty_grid(const stmg_model *model, size_t *rows, size_t *columns);

/* How normal the image is, and from the same pass its class. */
stmg_status stmg_int8_assess(const stmg_model *model, const stmg_image *image, void *scratch,
                             size_t scratch_bytes, stmg_assessment *assessment);
stmg_status stmg_f32_assess(const stmg_model *model, const stmg_image *image, void *scratch,
                            size_t scratch_bytes, stmg_assessment *assessment);

/* The novelty of each place, row by row. `count` must equal the rows times the columns. */
stmg_status stmg_int8_heat_map(const stmg_model *model, const stmg_image *image, void *scratch,
                               size_t scratch_bytes, float *places, size_t count);
stmg_status stmg_f32_heat_map(const stmg_model *model, const stmg_image *image, void *scratch,
                              size_t scratch_bytes, float *places, size_t count);

/* ---- Camera frames --------------------------------------------------------------------------- */

enum {
    STMG_GREY = 1,
    STMG_RGB888 = 2,
    STMG_BGR888 = 3,
    STMG_RGB565_LE = 4, /* the low byte first: a uint16_t on a little-endian chip */
    STMG_RGB565_BE = 5, /* the high byte first, as a sensor sends it */
    STMG_YUYV = 6,      /* YUV 4:2:2 in JPEG's full range */
    STMG_UYVY = 7,
    STMG_YUYV_LIMITED = 8, /* the same in video's range of 16 to 235, as from an ESP32's camera */
    STMG_UYVY_LIMITED = 9
};

typedef struct {
    uint32_t format;
    size_t width, height;
    size_t row_stride; /* bytes from one row to the next, or 0 for no padding */
} stmg_frame;

/* Takes frames of any size to the input of a model of 8-bit pictures, with the crop and the filter
 * that training used. It has sole use of its storage, which holds that input and no frame. */
typedef struct {
    size_t opaque[32];
} stmg_resizer;

/* The storage for a model with this input. */
#define STMG_RESIZER_BYTES(height, width, channels) (((height) * (channels) + 24) * (width) + 3)

stmg_status stmg_resizer_start(stmg_resizer *resizer, const stmg_model *model,
                               const stmg_frame *frame, void *storage, size_t storage_bytes);

/* In the frame's pixels. */
typedef struct {
    size_t left, top, width, height;
} stmg_rectangle;

/* The same for one that reads only a rectangle of each frame, as if that were the whole picture. It
 * is still given whole frames, or all of their rows. */
stmg_status stmg_resizer_start_within(stmg_resizer *resizer, const stmg_model *model,
                                      const stmg_frame *frame, const stmg_rectangle *rectangle,
                                      void *storage, size_t storage_bytes);

/* Takes a whole frame. `image` then points into the storage, until the next frame starts. */
stmg_status stmg_resizer_take_frame(stmg_resizer *resizer, const void *pixels, size_t bytes,
                                    stmg_image *image);

/* Takes row y. `image->pixels` is null until the last. Row 0 starts a frame, and any other must
 * follow the one before. */
stmg_status stmg_resizer_take_row(stmg_resizer *resizer, size_t y, const void *row, size_t bytes,
                                  stmg_image *image);

/* A whole frame's features in one call, with no resizer. The scratch is the model's, and
 * STMG_RESIZER_BYTES more. */
stmg_status stmg_int8_extract_frame(const stmg_model *model, const stmg_frame *frame,
                                    const void *pixels, size_t bytes, void *scratch,
                                    size_t scratch_bytes, float *features, size_t count);
stmg_status stmg_f32_extract_frame(const stmg_model *model, const stmg_frame *frame,
                                   const void *pixels, size_t bytes, void *scratch,
                                   size_t scratch_bytes, float *features, size_t count);

/* ---- Streams of sound or motion -------------------------------------------------------------- */

enum { STMG_I16 = 3 };
#define STMG_NO_CLASS ((size_t)-1)

typedef struct {
    float rate; /* samples a second in each channel, or 0 if the training data did not say */
    size_t channels;
    size_t span_samples, hop_samples; /* the length of a window, and the step between windows */
    size_t state_bytes;               /* for starting a stream */
} stmg_signal;

/* A block of any size, with the channels interleaved. A call moves it past what has been taken. */
typedef struct {
    const void *values;
    size_t count;
    uint32_t type; /* STMG_I16, or STMG_F32 on the scale of the training data: -1 to 1 for sound */
} stmg_samples;

/* A window's best class, or an event. */
typedef struct {
    uint32_t found; /* 0 if there is none, as after any error */
    float confidence;
    size_t class_index;  /* STMG_NO_CLASS if there is none */
    uint64_t start, end; /* in samples of one channel, from the stream's start */
    float novelty;       /* as in stmg_assessment, for a model with that head; else 0 */
    uint32_t unknown;
} stmg_result;

/* How the results of successive windows become events. In a model of brief events, an event is a peak
 * of a class's lead, in a running mean over `hold` windows. `lead` is its threshold. */
typedef struct {
    uint32_t rise_db;  /* an event is a burst this far over the noise; with 0, a change of class */
    uint32_t quiet_db; /* a burst must come within this of full scale */
    uint32_t hold;     /* a change must last this many windows */
    float lead;        /* the best score must lead the next by this logarithm of the odds */
    size_t background; /* the class that gives no event, or STMG_NO_CLASS */
} stmg_smoothing;

/* It has sole use of its state, and must not be copied. Its stmg_model must stay in place and
 * unchanged. Between its calls, other calls of this library may use its scratch. */
typedef struct {
    uint64_t opaque[80];
} stmg_stream;

stmg_status stmg_describe_signal(const stmg_model *model, stmg_signal *signal);

/* With an int8 model and STMG_I16 samples, the events are the same on every target. */
stmg_status stmg_int8_stream_start(stmg_stream *stream, const stmg_model *model, void *state,
                                   size_t state_bytes, void *scratch, size_t scratch_bytes);
stmg_status stmg_f32_stream_start(stmg_stream *stream, const stmg_model *model, void *state,
                                  size_t state_bytes, void *scratch, size_t scratch_bytes);

/* Takes samples up to the next event: call it until none is found. Between bursts the model rests.
 *
 * In the place of a sample that is not finite, its channel's last one is taken. A window that lost
 * more than about one sample in 16 is passed over. If no sound one follows it in the block, the
 * status is STMG_ERROR_NOT_FINITE: the whole block has been taken, and the stream goes on. */
stmg_status stmg_stream_next_event(stmg_stream *stream, stmg_samples *samples, stmg_result *event);

/* Takes samples up to the next window, which may complete an event: call it until no window is found. */
stmg_status stmg_stream_push(stmg_stream *stream, stmg_samples *samples, stmg_result *window,
                             stmg_result *event);

/* Takes samples up to the next window, and writes its features, as `stmg extract` gives them: call it
 * until `found` is 0. The model needs no classes. */
stmg_status stmg_stream_extract(stmg_stream *stream, stmg_samples *samples, float *features,
                                size_t count, uint32_t *found);

/* Ends the stream, as at a gap in time, and gives any event that was under way. Time starts again. */
stmg_status stmg_stream_finish(stmg_stream *stream, stmg_result *event);

/* What one count of a channel's STMG_I16 samples is worth in the training logs. It starts as 1. */
stmg_status stmg_stream_set_unit(stmg_stream *stream, size_t channel, float unit);

/* A stream starts with its model's smoothing. A change drops any event that was under way. */
stmg_status stmg_stream_smoothing(stmg_stream *stream, stmg_smoothing *smoothing);
stmg_status stmg_stream_set_smoothing(stmg_stream *stream, const stmg_smoothing *smoothing);

/* ---- Learning from the device's owner -------------------------------------------------------- */

/* An int8 model that can be corrected, and taught new classes, from a few samples of each. It keeps
 * what the model knew. `stmg export --format c --teachable` gives the model and the sizes.
 *
 * It has sole use of its storage, and must not be copied. The model's file must stay in place. */
typedef struct {
    size_t opaque[320];
} stmg_adapter;

/* A saved state. Bytes after it, such as the rest of a flash page, are ignored. */
typedef struct {
    const void *state;
    size_t bytes;
} stmg_slot;

/* Goes on from the newest of up to two slots that is whole and of this model, or else starts fresh.
 * The model's own classes come first among `classes`. A later one is never the answer until taught. */
stmg_status stmg_adapter_start(stmg_adapter *adapter, const stmg_model *model, size_t classes,
                               void *storage, size_t storage_bytes, const stmg_slot *slots,
                               size_t count);

/* As stmg_int8_classify and stmg_int8_stream_start. The adapter must stay in place for its stream. */
stmg_status stmg_adapter_classify(stmg_adapter *adapter, const stmg_image *image, void *scratch,
                                  size_t scratch_bytes, stmg_prediction *prediction);
stmg_status stmg_adapter_stream_start(stmg_stream *stream, stmg_adapter *adapter, void *state,
                                      size_t state_bytes, void *scratch, size_t scratch_bytes);

/* Says that the last image, known or not, was of this class. In a stream it is about the last event,
 * or, where events are changes of class, the last window. */
stmg_status stmg_adapter_teach(stmg_adapter *adapter, size_t class_index);

/* Forgets all that it was taught of a class. */
stmg_status stmg_adapter_forget(stmg_adapter *adapter, size_t class_index);

stmg_status stmg_adapter_samples(stmg_adapter *adapter, size_t class_index, uint32_t *samples);

/* Points to the checksummed state, within the storage. It is valid until the adapter is next taught. */
stmg_status stmg_adapter_save(stmg_adapter *adapter, stmg_slot *saved);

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

/* Says that the samples are a sensor's windows, 1 x steps x channels, at `rate` samples a second and
 * `hop` steps apart. The model can then stream, and takes 24 bytes more. Call it after each opening. */
stmg_status stmg_learner_set_signal(stmg_learner *learner, float rate, size_t hop);

/* How many samples of each kind it has taken. */
stmg_status stmg_learner_samples(const stmg_learner *learner, uint32_t *unlabelled,
                                 uint32_t *labelled);

/* Points to the checksummed state, within the storage. It is valid until the learner's next call. */
stmg_status stmg_learner_save(stmg_learner *learner, const void **state, size_t *state_bytes);

/* Writes an f32 model file, with one UTF-8 name for each class. Learning can go on afterwards. */
stmg_status stmg_learner_write_model(stmg_learner *learner, const char *const *class_names,
                                     size_t count, void *file, size_t capacity, size_t *file_bytes);

/* ---- Learning what is normal on the device --------------------------------------------------- */

typedef struct {
    stmg_shape input; /* a sensor's window is 1 x steps x channels */
    size_t patch_height, patch_width;
    size_t filters;
    size_t grid_rows, grid_columns; /* the cells that responses are summed in */
    size_t directions;              /* in which normal features may vary more than in the rest */
    uint32_t filter_samples;        /* the first samples, which the filters are learned from */
    uint32_t normal_samples;        /* the next ones, which show what is normal */
    uint32_t threshold_samples;     /* the last ones: at least 1 / false_alarms */
    float false_alarms;             /* the share of normal samples that may raise an alarm */
    uint32_t seed;
} stmg_watcher_options;

/* What holds for stmg_learner holds for it too. */
typedef struct {
    size_t opaque[72];
} stmg_watcher;

/* Options to start from. */
stmg_watcher_options stmg_watcher_defaults(stmg_shape input);

stmg_status stmg_watcher_measure(const stmg_watcher_options *options, size_t *storage_bytes,
                                 size_t *state_bytes);

/* Opens a watcher that has seen nothing. */
stmg_status stmg_watcher_start(stmg_watcher *watcher, const stmg_watcher_options *options,
                               void *storage, size_t storage_bytes);

/* As stmg_learner_resume. */
stmg_status stmg_watcher_resume(stmg_watcher *watcher, const stmg_watcher_options *options,
                                void *storage, size_t storage_bytes, const void *saved,
                                size_t saved_bytes);

/* Learns from the sample while it needs more: then `is_learning` is 1, and the assessment zeros. */
stmg_status stmg_watch(stmg_watcher *watcher, const stmg_image *image, uint32_t *is_learning,
                       stmg_assessment *assessment);

/* As stmg_learner_save. */
stmg_status stmg_watcher_save(stmg_watcher *watcher, const void **state, size_t *state_bytes);

#ifdef __cplusplus
}
#endif

#endif
