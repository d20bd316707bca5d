/* A trained model as plain C, with no heap and no other library. It gives the same scores, bit for
 * bit, as the int8 model does on a desktop. */
#ifndef NAME_STMG_LIBRARY_H
#define NAME_STMG_LIBRARY_H

#include <stddef.h>
#include <stdint.h>

/* One sample. */
#define NAME_HEIGHT $HEIGHT
#define NAME_WIDTH $WIDTH
#define NAME_CHANNELS $CHANNELS
#define NAME_INPUT_BYTES $INPUT_BYTES

/* The memory that a call works in. An AVR takes fewer patches at a time. */
#ifndef __AVR__
#define NAME_SCRATCH_BYTES $SCRATCH_BYTES
#else
#define NAME_SCRATCH_BYTES $LEAST_SCRATCH_BYTES
#endif

#define NAME_CLASSES $CLASSES
#if WITH_CLASSES
/* The softmax of the scores, each times this, gives the classes' confidences. */
#define NAME_SCORE_SCALE $SCORE_SCALE
#else
#define NAME_FEATURES $FEATURES
#endif

/* The checksum of the int8 model: it tells one training from another. */
#define NAME_EXPORT_ID $EXPORT_ID

#ifdef __cplusplus
extern "C" {
#endif

#if WITH_CLASSES
/* Returns the class with the highest score, or -1 if `input` or `scratch` is null.
 *
 * input    NAME_INPUT_BYTES bytes: row by row, with each pixel's channels together.
 * scratch  NAME_SCRATCH_BYTES bytes, with any alignment and any contents, apart from the input.
 * scores   Takes NAME_CLASSES scores, or is null.
 *
 * It writes nothing else, so calls that each have their own scratch may overlap. */
int NAME_classify(const uint8_t *input, void *scratch, int32_t *scores);

/* The classes, in the order of the scores, in UTF-8. */
static const char *const NAME_class_names[NAME_CLASSES] = {
    /* insert: class names */
};
#else
/* Writes NAME_FEATURES features. Returns 0, or -1 if a pointer is null.
 *
 * input    NAME_INPUT_BYTES bytes: row by row, with each pixel's channels together.
 * scratch  NAME_SCRATCH_BYTES bytes, with any alignment and any contents, apart from the input. */
int NAME_features(const uint8_t *input, void *scratch, int16_t *features);
#endif
#if WITH_COLUMN_NAMES

/* What each channel holds, in order. */
static const char *const NAME_column_names[] = {
    /* insert: column names */
};
#endif
#if WITH_FLOAT_INPUT

/* Makes the input from NAME_INPUT_BYTES values in the units of the training data. Returns 0, or -1
 * if a value is not finite. Only a program that calls this has any floating point. */
int NAME_input_from_floats(const float *values, uint8_t *input);
#endif
