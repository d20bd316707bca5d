/* A trained model as plain C, with no heap and no other library. It gives the same scores, bit for
 * bit, as the int8 model does on a desktop. */
#ifndef {{NAME}}_STMG_LIBRARY_H
#define {{NAME}}_STMG_LIBRARY_H

#include <stddef.h>
#include <stdint.h>

/* One sample. */
#define {{NAME}}_HEIGHT {{HEIGHT}}
#define {{NAME}}_WIDTH {{WIDTH}}
#define {{NAME}}_CHANNELS {{CHANNELS}}
#define {{NAME}}_INPUT_BYTES {{INPUT_BYTES}}

/* The memory that a call works in. An AVR takes fewer patches at a time. */
#ifndef __AVR__
#define {{NAME}}_SCRATCH_BYTES {{SCRATCH_BYTES}}
#else
#define {{NAME}}_SCRATCH_BYTES {{LEAST_SCRATCH_BYTES}}
#endif

#define {{NAME}}_CLASSES {{CLASSES}}
//% if classes
/* The answer for a sample that is unlike those of training. It has a name, and no score. */
#define {{NAME}}_UNKNOWN {{CLASSES}}
/* The softmax of the scores, each times this, gives the classes' confidences. */
#define {{NAME}}_SCORE_SCALE {{SCORE_SCALE}}
//% endif
#define {{NAME}}_FEATURES {{FEATURES}}

/* The checksum of the int8 model: it tells one training from another. */
#define {{NAME}}_EXPORT_ID {{EXPORT_ID}}

#ifdef __cplusplus
extern "C" {
#endif

//% if classes
//% if novelty
/* Returns the class with the highest score, or {{NAME}}_UNKNOWN; or -1 if `input` or `scratch` is null.
//% else
/* Returns the class with the highest score, or -1 if `input` or `scratch` is null. This model has no
 * novelty head, so it never returns {{NAME}}_UNKNOWN.
//% endif
 *
 * input    {{NAME}}_INPUT_BYTES bytes: row by row, with each pixel's channels together.
 * scratch  {{NAME}}_SCRATCH_BYTES bytes, with any alignment and any contents, apart from the input.
 * scores   Takes {{NAME}}_CLASSES scores, or is null.
 *
 * It writes nothing else, so calls that each have their own scratch may overlap. */
int {{name}}_classify(const uint8_t *input, void *scratch, int32_t *scores);

/* The classes, in the order of the scores, and then {{NAME}}_UNKNOWN. In UTF-8. */
static const char *const {{name}}_class_names[{{NAME}}_CLASSES + 1] = {
//% for literal in CLASS_NAMES
    {{literal}},
//% endfor
    "unknown",
};

//% endif
/* Writes {{NAME}}_FEATURES features: the very floats of `stmg extract`. Returns 0, or -1 if a pointer is null.
 *
 * input    {{NAME}}_INPUT_BYTES bytes: row by row, with each pixel's channels together.
 * scratch  {{NAME}}_SCRATCH_BYTES bytes, with any alignment and any contents, apart from the input. */
int {{name}}_extract(const uint8_t *input, void *scratch, float *features);

/* The same with no floating point. Each feature is then in a unit of its own. */
int {{name}}_features(const uint8_t *input, void *scratch, int16_t *features);
//% if values

#define {{NAME}}_VALUES {{VALUES}}

/* Writes the {{NAME}}_VALUES numbers that it reads. Returns 0; or 1 if the sample is unlike those of training,
 * so that they are not to be relied on; or -1 if a pointer is null. */
int {{name}}_values(const uint8_t *input, void *scratch, float *values);

/* What each is, and how near to it the truth was for nine in ten held-out samples. */
static const char *const {{name}}_value_names[{{NAME}}_VALUES] = {
//% for literal in VALUE_NAMES
    {{literal}},
//% endfor
};
static const float {{name}}_value_reaches[{{NAME}}_VALUES] = { {{VALUE_REACHES}} };
//% endif
//% if objects

#define {{NAME}}_OBJECT_CLASSES {{OBJECT_CLASSES}}

/* The centre of a thing. x and y run from 0 at the picture's left and top to 1 at its right and bottom. */
typedef struct {
    int class_index;
    float x, y, confidence;
} {{name}}_object;

/* Returns the number of objects, or -1 if a pointer that it needs is null.
 *
 * objects  Takes the first `most` of them: class by class, and from the top down.
 * counts   Takes the number in each of the {{NAME}}_OBJECT_CLASSES classes, or is null. */
int {{name}}_objects(const uint8_t *input, void *scratch, {{name}}_object *objects, int most, int *counts);

static const char *const {{name}}_object_names[{{NAME}}_OBJECT_CLASSES] = {
//% for literal in OBJECT_NAMES
    {{literal}},
//% endfor
};
//% endif
//% if column_names

/* What each channel holds, in order. */
static const char *const {{name}}_column_names[] = {
//% for literal in COLUMN_NAMES
    {{literal}},
//% endfor
};
//% endif
//% if float_input

/* Makes the input from {{NAME}}_INPUT_BYTES values in the units of the training data. Returns 0, or -1
 * if a value is not finite. Only a program that calls this has any floating point. */
int {{name}}_input_from_floats(const float *values, uint8_t *input);
//% endif
