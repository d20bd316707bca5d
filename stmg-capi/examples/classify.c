/* Classifies one image with an int8 model: classify < IMAGE
 *
 * IMAGE is raw planar bytes, such as a CIFAR-10 record without its label.
 * net.h comes from `stmg export MODEL --format c --name net --out net.h`. */
#include <stdio.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "net.h"
#include "stmg.h"

static uint8_t pixels[NET_HEIGHT * NET_WIDTH * NET_CHANNELS];
static uint8_t scratch[NET_SCRATCH_BYTES];

int main(void) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
#endif
    const stmg_image image = {
        .pixels = pixels,
        .bytes = fread(pixels, 1, sizeof pixels, stdin),
        .shape = {NET_HEIGHT, NET_WIDTH, NET_CHANNELS},
        .type = STMG_U8,
        .layout = STMG_PLANAR,
    };
    stmg_model model;
    stmg_prediction best;
    stmg_status status = stmg_int8_open(&model, net_model, NET_MODEL_BYTES);
    if (status == STMG_OK) {
        status = stmg_int8_classify(&model, &image, scratch, sizeof scratch, &best);
    }
    if (status != STMG_OK && status != STMG_UNKNOWN) {
        fprintf(stderr, "%s\n", stmg_status_message(status));
        return 1;
    }
    const char *name = status == STMG_UNKNOWN ? "unknown" : net_class_names[best.class_index];
    printf("%s %.2f\n", name, (double)best.confidence);
    return 0;
}
