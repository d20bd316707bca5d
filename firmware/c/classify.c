/* Scores planar images with an export named net. It uses the runner's files as ../chip does. */
#include "board.h"
#include "net.h"

enum { READING = 1, WRITING = 5, PIXELS = NET_HEIGHT * NET_WIDTH };

#define OPEN(name, mode) transfer(HOST_OPEN, (uintptr_t)name, (void *)mode, sizeof name - 1)

/* Reading and writing return the bytes that are left over. */
static uintptr_t transfer(uintptr_t operation, uintptr_t file, void *bytes, uintptr_t count) {
    const uintptr_t block[] = {file, (uintptr_t)bytes, count};
    return call_host(operation, block);
}

static int read_image(uintptr_t file, uint8_t *image, uint8_t *row) {
    for (int at = 0; at < NET_INPUT_BYTES; at += NET_WIDTH) {
        if (transfer(HOST_READ, file, row, NET_WIDTH) != 0) return 0;
        for (int x = 0; x < NET_WIDTH; x++) {
            image[(at % PIXELS + x) * NET_CHANNELS + at / PIXELS] = row[x];
        }
    }
    return 1;
}

int main(void) {
    static uint8_t image[NET_INPUT_BYTES], row[NET_WIDTH], scratch[NET_SCRATCH_BYTES];
    const uintptr_t input = OPEN("input", READING), output = OPEN("output", WRITING);
    uint64_t count = 0;
    while (read_image(input, image, row)) {
        int32_t scores[NET_CLASSES];
        const uint64_t before = instructions();
        net_classify(image, scratch, scores);
        count += instructions() - before;
        if (transfer(HOST_WRITE, output, scores, sizeof scores) != 0) return 1;
    }
    uint64_t measures[] = {count, ram_bytes(), flash_bytes()};
    return transfer(HOST_WRITE, OPEN("measures", WRITING), measures, sizeof measures) != 0;
}
