#if WITH_STREAM
/* Checks the model, and then runs it on the standard input: 16-bit samples, channels in turn. */
#else
/* Checks the model, and then runs it on each NAME_INPUT_BYTES bytes of the standard input. */
#endif
#include <stdio.h>

#include "NAME.h"

static uint8_t scratch[NAME_SCRATCH_BYTES];

#if WITH_EVENTS
static void show(const NAME_event *event) {
    printf("%s from sample %lu to %lu\n",
#if WITH_CLASSES
           event->is_unknown ? "unknown" : NAME_class_names[event->class_index],
#else
           event->is_unknown ? "unknown" : "normal",
#endif
           (unsigned long)event->start, (unsigned long)event->end);
}
#elif WITH_NOVELTY && WITH_CLASSES
static void show(const uint8_t *input) {
    NAME_assessment found;
    puts(NAME_assess(input, scratch, &found, NULL) ? "unknown"
                                                   : NAME_class_names[found.class_index]);
}
#elif WITH_NOVELTY
static void show(const uint8_t *input) {
    puts(NAME_assess(input, scratch, NULL, NULL) ? "unknown" : "normal");
}
#elif WITH_CLASSES
static void show(const uint8_t *input) {
    puts(NAME_class_names[NAME_classify(input, scratch, NULL)]);
}
#else
static void show(const uint8_t *input) {
    static int16_t features[NAME_FEATURES];
    NAME_features(input, scratch, features);
    for (int at = 0; at < NAME_FEATURES; at++) printf("%d ", features[at]);
    putchar('\n');
}
#endif

int main(void) {
    if (NAME_self_test() != 0) {
        fputs("self-test FAILED\n", stderr);
        return 1;
    }
    fputs("self-test passed\n", stderr);
#if WITH_STREAM
    static NAME_stream stream;
    int16_t sample;
#if WITH_EVENTS
    NAME_event event;
#endif
    NAME_stream_start(&stream);
    while (fread(&sample, sizeof sample, 1, stdin) == 1) {
        if (!NAME_stream_push(&stream, sample)) continue;
#if WITH_EVENTS
        if (NAME_stream_event(&stream, scratch, &event) == 1) show(&event);
    }
    if (NAME_stream_finish(&stream, &event) == 1) show(&event);
#else
        show(stream.window);
    }
#endif
#else
    static uint8_t input[NAME_INPUT_BYTES];
    while (fread(input, sizeof input, 1, stdin) == 1) show(input);
#endif
    return 0;
}
