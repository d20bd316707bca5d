//% if stream
/* Checks the model, and then runs it on the standard input: 16-bit samples, channels in turn. */
//% else
/* Checks the model, and then runs it on each {{NAME}}_INPUT_BYTES bytes of the standard input. */
//% endif
#include <stdio.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "{{name}}.h"

static uint8_t scratch[{{NAME}}_SCRATCH_BYTES];

//% if events
static void show(const {{name}}_event *event) {
    printf("%s from sample %lu to %lu\n",
//% if classes
           event->is_unknown ? "unknown" : {{name}}_class_names[event->class_index],
//% else
           event->is_unknown ? "unknown" : "normal",
//% endif
           (unsigned long)event->start, (unsigned long)event->end);
}
//% elif objects
static void show(const uint8_t *input) {
    int counts[{{NAME}}_OBJECT_CLASSES];
    if ({{name}}_objects(input, scratch, NULL, 0, counts) < 0) return;
    for (int at = 0; at < {{NAME}}_OBJECT_CLASSES; at++) printf("%s: %d\t", {{name}}_object_names[at], counts[at]);
    putchar('\n');
}
//% elif values
static void show(const uint8_t *input) {
    float values[{{NAME}}_VALUES];
    const int is_unknown = {{name}}_values(input, scratch, values);
    for (int at = 0; at < {{NAME}}_VALUES && !is_unknown; at++) printf("%g ", (double)values[at]);
    puts(is_unknown ? "unknown" : "");
}
//% elif novelty and not classes
static void show(const uint8_t *input) {
    puts({{name}}_assess(input, scratch, NULL, NULL) ? "unknown" : "normal");
}
//% elif classes
static void show(const uint8_t *input) {
    puts({{name}}_class_names[{{name}}_classify(input, scratch, NULL)]);
}
//% else
static void show(const uint8_t *input) {
    static int16_t features[{{NAME}}_FEATURES];
    {{name}}_features(input, scratch, features);
    for (int at = 0; at < {{NAME}}_FEATURES; at++) printf("%d ", features[at]);
    putchar('\n');
}
//% endif

int main(void) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
#endif
//% if stream
    static {{name}}_stream stream;
    if ({{name}}_self_test_with(&stream, scratch) != 0) {
//% else
    static uint8_t input[{{NAME}}_INPUT_BYTES];
    if ({{name}}_self_test_with(input, scratch) != 0) {
//% endif
        fputs("self-test FAILED\n", stderr);
        return 1;
    }
    fputs("self-test passed\n", stderr);
//% if stream
    int16_t sample;
//% if events
    {{name}}_event event;
//% endif
    {{name}}_stream_start(&stream);
    while (fread(&sample, sizeof sample, 1, stdin) == 1) {
        if (!{{name}}_stream_push(&stream, sample)) continue;
//% if events
        if ({{name}}_stream_event(&stream, scratch, &event) == 1) show(&event);
    }
    if ({{name}}_stream_finish(&stream, &event) == 1) show(&event);
//% else
        show(stream.window);
    }
//% endif
//% else
    while (fread(input, sizeof input, 1, stdin) == 1) show(input);
//% endif
    return 0;
}
