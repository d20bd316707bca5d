/* Two exported models in one program, one int8 and one f32.
 * For each CIFAR-10 record on standard input, prints both models' classes and confidences. */
#include <assert.h>
#include <stdio.h>

#include "net.h"
#include "other.h"
#include "stmg.h"

static uint8_t record[1 + 32 * 32 * 3];
static uint8_t net_scratch[NET_SCRATCH_BYTES], other_scratch[OTHER_SCRATCH_BYTES];

int main(void) {
    const stmg_image image = {record + 1, sizeof record - 1, {32, 32, 3}, STMG_U8, STMG_PLANAR, 0};
    stmg_model net, other;
    stmg_model_info info;
    assert(stmg_int8_open(&net, net_model, NET_MODEL_BYTES) == STMG_OK);
    assert(stmg_f32_open(&other, other_model, OTHER_MODEL_BYTES) == STMG_OK);
    assert(stmg_describe(&net, &info) == STMG_OK && info.scratch_bytes == NET_SCRATCH_BYTES);
    assert(stmg_describe(&other, &info) == STMG_OK && info.scratch_bytes == OTHER_SCRATCH_BYTES);

    int16_t features[NET_FEATURES];
    assert(!stmg_int8_features(&net, &image, net_scratch, NET_SCRATCH_BYTES, features, NET_FEATURES));

    while (fread(record, sizeof record, 1, stdin) == 1) {
        stmg_prediction a, b;
        assert(stmg_int8_classify(&net, &image, net_scratch, sizeof net_scratch, &a) == STMG_OK);
        assert(stmg_f32_classify(&other, &image, other_scratch, sizeof other_scratch, &b) == STMG_OK);
        printf("%s,%f,%s,%f\n", net_class_names[a.class_index], (double)a.confidence,
               other_class_names[b.class_index], (double)b.confidence);
    }
    return 0;
}
