/* An int8-only program that prints one image's scores: the same on a desktop and on a Cortex-M. */
#include "net.h"
#include "stmg.h"

static void print(const char *text);

static int run(void) {
    uint8_t pixels[NET_HEIGHT * NET_WIDTH * NET_CHANNELS], scratch[NET_SCRATCH_BYTES];
    for (uint32_t at = 0; at < sizeof pixels; at++) pixels[at] = (uint8_t)(at * at >> 5);
    const stmg_image image = {
        pixels, sizeof pixels, {NET_HEIGHT, NET_WIDTH, NET_CHANNELS}, STMG_U8, STMG_INTERLEAVED, 0};
    stmg_model model;
    int32_t scores[NET_CLASSES];
    if (stmg_int8_open(&model, net_model, NET_MODEL_BYTES) != STMG_OK) return 1;
    if (stmg_int8_scores(&model, &image, scratch, sizeof scratch, scores, NET_CLASSES)) return 1;
    for (int index = 0; index < NET_CLASSES; index++) {
        char line[] = "00000000\n";
        for (int digit = 0; digit < 8; digit++) {
            line[7 - digit] = "0123456789abcdef"[(uint32_t)scores[index] >> 4 * digit & 15];
        }
        print(line);
    }
    return 0;
}

#ifndef __thumb__
#include <stdio.h>

static void print(const char *text) { fputs(text, stderr); }

int main(void) { return run(); }
#else
/* Start-up for QEMU's mps2-an386, with output by semihosting. No static data is written. */
enum { WRITE = 0x04, EXIT = 0x18, SUCCESS = 0x20026, FAILURE = 0x20023 };

static void semihost(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(const char *text) { semihost(WRITE, (uintptr_t)text); }

uint32_t neighbour_divide(uint32_t a, uint32_t b);

static void fault(void) { semihost(EXIT, FAILURE); }

void reset(void) {
    int (*volatile program)(void) = run; /* not inlined, since the FPU is still off */
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
    semihost(EXIT, program() == 0 && neighbour_divide(6, 3) == 2 ? SUCCESS : FAILURE);
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))0x20400000, reset, fault, fault};
#endif
