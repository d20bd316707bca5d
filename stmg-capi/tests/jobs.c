/* Numbers and objects, from the released models in fixtures/jobs, which is the working folder. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "objects.h"
#include "stmg.h"
#include "values.h"

static int is_near(float found, float truth, float most) { return found > truth - most && found < truth + most; }

static void a_value_is_read(void) {
    static uint8_t scratch[VALUES_SCRATCH_BYTES];
    float row[3], truth, value;
    FILE *const table = fopen("values.csv", "r");
    assert(fscanf(table, "%*s %f,%f,%f,%f", row, row + 1, row + 2, &truth) == 4 && !fclose(table));
    const stmg_image image = {row, sizeof row, {1, 1, 3}, STMG_F32, STMG_INTERLEAVED, 0};
    stmg_model model;
    assert(!stmg_int8_open(&model, values_model, VALUES_MODEL_BYTES));
    assert(stmg_int8_values(&model, &image, scratch, sizeof scratch - 1, &value, 1) == STMG_ERROR_STORAGE);
    assert(!stmg_int8_values(&model, &image, scratch, sizeof scratch, &value, 1) && is_near(value, truth, 0.1f));
    row[0] = 40;
    assert(stmg_int8_values(&model, &image, scratch, sizeof scratch, &value, 1) == STMG_UNKNOWN);
}

/* The picture lies within a wider and higher frame. */
static void objects_are_found_in_a_rectangle(void) {
    enum { LEFT = 9, TOP = 5, WIDE = 70, HIGH = 40 };
    static uint8_t scratch[OBJECTS_SCRATCH_BYTES], rows[HIGH][WIDE];
    static uint8_t storage[STMG_RESIZER_BYTES(OBJECTS_HEIGHT, OBJECTS_WIDTH, OBJECTS_CHANNELS)];
    FILE *const picture = fopen("objects.pgm", "rb");
    assert(!fseek(picture, -OBJECTS_HEIGHT * OBJECTS_WIDTH, SEEK_END));
    for (int y = 0; y < OBJECTS_HEIGHT; y++) assert(fread(&rows[TOP + y][LEFT], OBJECTS_WIDTH, 1, picture));
    fclose(picture);

    const stmg_frame frame = {STMG_GREY, WIDE, HIGH, 0};
    const stmg_rectangle within = {LEFT, TOP, OBJECTS_WIDTH, OBJECTS_HEIGHT}, beyond = {1, 0, WIDE, HIGH};
    stmg_model model;
    stmg_resizer resizer;
    stmg_image image;
    stmg_object found[2];
    size_t count;
    assert(!stmg_int8_open(&model, objects_model, OBJECTS_MODEL_BYTES));
    assert(stmg_resizer_start_within(&resizer, &model, &frame, &beyond, storage, sizeof storage));
    assert(!stmg_resizer_start_within(&resizer, &model, &frame, &within, storage, sizeof storage));
    assert(!stmg_resizer_take_frame(&resizer, rows, sizeof rows, &image));
    assert(!stmg_int8_objects(&model, &image, scratch, sizeof scratch, NULL, 0, &count) && count == 3);
    assert(!stmg_int8_objects(&model, &image, scratch, sizeof scratch, found, 2, &count) && count == 3);
    assert(!strcmp(objects_object_names[found[1].class_index], "square"));
    assert(is_near(found[0].x * OBJECTS_WIDTH, 24, 2) && is_near(found[0].y * OBJECTS_HEIGHT, 20, 2));
}

int main(void) {
    a_value_is_read();
    objects_are_found_in_a_rectangle();
    return 0;
}
