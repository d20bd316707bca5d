/* Runs the export MODEL on the inputs of case.h, and compares each result with the core's. */
#ifdef __AVR__
#include <avr/io.h>
#include <avr/sleep.h>
#define ROM __flash
#else
#define ROM
#endif

#include "MODEL.h"
#include "case.h"

#define COUNT(array) (sizeof array / sizeof *array)

/* One byte in, it is misaligned, and ends where the sanitiser starts to watch. */
static uint8_t memory[1 + MODEL_SCRATCH_BYTES];
static size_t results;
static int has_failed;

static void *scratch(void) {
    for (size_t at = 0; at < sizeof memory; at++) memory[at] = (uint8_t)(at * 37 + results);
    return memory + 1;
}

static void give(int64_t result) {
    if (results >= COUNT(expected) || expected[results++] != result) has_failed = 1;
}

static inline void give_digest(const uint8_t *bytes) {
    uint32_t digest = 0;
    for (size_t at = 0; at < MODEL_INPUT_BYTES; at++) digest = digest * 31 + bytes[at];
    give(digest);
}

static inline void give_bits(float value) {
    union { float value; uint32_t bits; } it;
    it.value = value;
    give(it.bits);
}

static void give_results(const uint8_t *input) {
#ifdef MODEL_NOVELTY_THRESHOLD
    MODEL_assessment found;
    int32_t map[MODEL_MAP_ROWS * MODEL_MAP_COLUMNS];
    give(MODEL_assess(input, scratch(), &found, map));
    give(found.novelty);
    for (size_t at = 0; at < COUNT(map); at++) give(map[at]);
#if MODEL_CLASSES
    give(found.class_index);
    for (size_t at = 0; at < MODEL_CLASSES; at++) give(found.scores[at]);
#endif
#endif
#if MODEL_CLASSES
    int32_t scores[MODEL_CLASSES];
    give(MODEL_classify(input, scratch(), scores));
    for (size_t at = 0; at < COUNT(scores); at++) give(scores[at]);
#endif
#ifdef MODEL_OBJECT_CLASSES
    static MODEL_object objects[MODEL_FEATURES];
    int counts[MODEL_OBJECT_CLASSES];
    const int count = MODEL_objects(input, scratch(), objects, MODEL_FEATURES, counts);
    has_failed |= MODEL_objects(input, scratch(), objects + MODEL_FEATURES - 1, 1, NULL) != count;
    for (int at = 0; at < count; at++) {
        give(objects[at].class_index), counts[objects[at].class_index]--;
        give_bits(objects[at].x), give_bits(objects[at].y), give_bits(objects[at].confidence);
    }
    for (size_t at = 0; at < COUNT(counts); at++) has_failed |= counts[at];
#endif
#ifdef MODEL_VALUES
    float value;
    give(MODEL_values(input, scratch(), &value)), give_bits(value);
#endif
    /* An AVR has no room for the floats of many. */
#if defined(__AVR__) && MODEL_FEATURES > 400
    results++;
#else
    static union { float values[MODEL_FEATURES]; uint32_t bits[MODEL_FEATURES]; } features;
    uint32_t digest = 0;
    has_failed |= MODEL_extract(input, scratch(), features.values);
    for (size_t at = 0; at < MODEL_FEATURES; at++) {
        const int is_nan = (features.bits[at] & 0x7fffffff) > 0x7f800000;
        digest = digest * 31 + (is_nan ? 0 : features.bits[at]);
    }
    give(digest);
#endif
}

#ifdef MODEL_SIGNAL_CHANNELS
static MODEL_stream stream;
#define INPUT stream.window
#define TESTED &stream

#ifdef HAS_EVENTS
static void give_event(int is_there, const MODEL_event *event) {
    give(is_there);
    if (!is_there) return;
#if MODEL_CLASSES
    give(event->class_index);
#endif
    give(event->is_unknown);
    give((int64_t)event->start), give((int64_t)event->end);
}
#endif

/* The signal goes by twice: as integers, and then as floats, in other units and with losses. */
static void check_stream(void) {
    volatile float zero = 0.0f;
    for (size_t at = 0; at < sizeof stream; at++) ((uint8_t *)&stream)[at] = 0xA5;
    MODEL_stream_start(&stream);
    for (int pass = 0; pass < 2; pass++) {
#ifdef HAS_EVENTS
        MODEL_event event;
#endif
        for (size_t at = 0; at < COUNT(samples); at++) {
            const int is_lost = at % 97 == 0 || at - COUNT(samples) / 2 < 60;
            const float value = is_lost ? zero / zero : (float)samples[at] * (at % 3 ? UNIT : OFF_UNIT);
            if ((pass ? MODEL_stream_push_float(&stream, value)
                      : MODEL_stream_push(&stream, samples[at])) != 1) {
                continue;
            }
            give_digest(stream.window);
#ifdef HAS_EVENTS
            give_event(MODEL_stream_event(&stream, scratch(), &event), &event);
#endif
        }
#ifdef HAS_EVENTS
        give_event(MODEL_stream_finish(&stream, &event), &event);
#else
        MODEL_stream_finish(&stream);
#endif
#ifdef HAS_UNITS
        for (int at = 0; at < MODEL_SIGNAL_CHANNELS; at++) {
            has_failed |= MODEL_stream_set_unit(&stream, at, UNIT);
        }
        has_failed |= MODEL_stream_set_unit(&stream, MODEL_SIGNAL_CHANNELS, UNIT) != -1;
#endif
    }
}
#else
static uint8_t input[MODEL_INPUT_BYTES];
#define INPUT input
#define TESTED input
#endif

#ifdef HAS_FLOATS
static void check_floats(void) {
    static float values[MODEL_INPUT_BYTES];
    volatile float zero = 0.0f;
    for (size_t at = 0; at < COUNT(values); at++) values[at] = floats[at];
    has_failed |= MODEL_input_from_floats(values, INPUT);
    give_digest(INPUT);
    values[COUNT(values) - 1] = 1.0f / zero;
    has_failed |= MODEL_input_from_floats(values, INPUT) != -1;
}
#endif

#ifdef HAS_FRAMES
static void check_frames(void) {
    static MODEL_resizer resizer;
    static uint8_t pixels[COUNT(frame_bytes)];
    for (size_t at = 0; at < COUNT(frames); at += 9) {
        const size_t height = frames[at + 2], stride = frames[at + 3], bytes = frames[at + 4];
        /* The frame ends where the sanitiser starts to watch. */
        uint8_t *const frame = pixels + (sizeof pixels - bytes);
        for (size_t byte = 0; byte < bytes; byte++) frame[byte] = frame_bytes[byte];
        has_failed |= MODEL_resizer_start(&resizer, (MODEL_pixel_format)frames[at], frames[at + 1],
                                          (int)height);
        has_failed |= MODEL_resizer_rectangle(&resizer, 1, 0, frames[at + 1], 1) != -1;
        if (frames[at] % 2) {
            has_failed |= MODEL_resizer_rectangle(&resizer, frames[at + 5], frames[at + 6], frames[at + 7],
                                                  frames[at + 8]);
        }
        has_failed |= MODEL_resize_frame(&resizer, frame, bytes - 1, stride, input) != -1;
        /* A frame with a lost row is refused, and leaves no trace in the next. */
        has_failed |= MODEL_resize_row(&resizer, 0, frame, input) != (height == 1);
        has_failed |= MODEL_resize_row(&resizer, 2, frame, input) != -1;
        has_failed |= MODEL_resize_frame(&resizer, frame, bytes, stride, input);
        give_digest(input);
    }
    has_failed |= MODEL_resizer_start(&resizer, MODEL_GREY, 0, 1) != -1;
    has_failed |= MODEL_resize_row(&resizer, 0, pixels, input) != -1;
}
#endif

#if defined(__SSP_ALL__) && defined(__thumb__)
uintptr_t __stack_chk_guard = 0x5eed;
void __stack_chk_fail(void) { __builtin_trap(); }
#endif

int main(void) {
    has_failed =
        MODEL_self_test_with(TESTED, scratch()) != 0 || MODEL_self_test_with(TESTED, NULL) != -1;
    for (size_t first = 0; first < COUNT(inputs); first += MODEL_INPUT_BYTES) {
        for (size_t at = 0; at < MODEL_INPUT_BYTES; at++) INPUT[at] = inputs[first + at];
        give_results(INPUT);
    }
#ifdef MODEL_SIGNAL_CHANNELS
    check_stream();
#endif
#ifdef HAS_FRAMES
    check_frames();
#endif
#ifdef HAS_FLOATS
    check_floats();
#endif
    has_failed |= results != COUNT(expected);
#ifdef __AVR__
    /* simavr has no exit status. It prints the serial port, and stops at a sleep without end. */
    UCSR0B = 1 << TXEN0;
    for (const char *text = has_failed ? "differs\n" : "matches\n"; *text;
         UDR0 = (uint8_t)*text++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
    }
    sleep_mode();
#endif
    return has_failed;
}
