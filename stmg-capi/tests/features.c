/* Writes the features of each CIFAR-10 record on standard input, taken as a camera's frame. */
#include <assert.h>
#include <stdio.h>

#include "net.h"
#include "stmg.h"

enum { SIDE = 32, AREA = SIDE * SIDE };

int main(void) {
    static uint8_t scratch[NET_SCRATCH_BYTES + STMG_RESIZER_BYTES(NET_HEIGHT, NET_WIDTH, NET_CHANNELS)];
    static uint8_t record[1 + 3 * AREA], pixels[3 * AREA];
    static float features[NET_FEATURES];
    const stmg_frame frame = {STMG_RGB888, SIDE, SIDE, 0};
    stmg_model model;
    assert(!stmg_int8_open(&model, net_model, NET_MODEL_BYTES));
#define EXTRACT(precision, scratch_bytes)                                                   \
    stmg_##precision##_extract_frame(&model, &frame, pixels, sizeof pixels, scratch, scratch_bytes, \
                                     features, NET_FEATURES)
    assert(EXTRACT(f32, sizeof scratch) == STMG_ERROR_PRECISION);
    assert(EXTRACT(int8, sizeof scratch - 1) == STMG_ERROR_STORAGE);
    while (fread(record, sizeof record, 1, stdin)) {
        for (size_t at = 0; at < sizeof pixels; at++) pixels[at] = record[1 + at % 3 * AREA + at / 3];
        assert(EXTRACT(int8, sizeof scratch) == STMG_OK);
        fwrite(features, sizeof features, 1, stdout);
    }
    return 0;
}
