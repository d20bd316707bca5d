/* Start-up for QEMU's boards, with no C library. The emulator exits with 0 if `main` returns 0. */
#include <stddef.h>

#include "board.h"

#define PAINT 0xC5ACCE55u

int main(void);
extern uint32_t flash_start[], flash_end[], ram_start[], static_end[], stack_top[];

static void leave(int has_failed) {
    call_host(HOST_EXIT, (const void *)(uintptr_t)(has_failed ? 0x20023 : 0x20026));
}

__attribute__((used, aligned(4))) static void fault(void) { leave(1); }

#ifdef __arm__
#define SYSTICK ((volatile uint32_t *)0xE000E010)
#define PERIOD (1u << 24)

static volatile uint32_t wraps;

static void on_wrap(void) { wraps++; }

static void start_board(void) {
    /* The FPU and Helium, where there are any. */
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
#endif
    SYSTICK[1] = PERIOD - 1, SYSTICK[2] = 0, SYSTICK[0] = 7;
}

uintptr_t call_host(uintptr_t operation, const void *argument) {
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = (uintptr_t)argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

uint64_t instructions(void) {
    for (;;) {
        const uint32_t before = wraps, left = SYSTICK[2];
        /* At 0 it is not known whether the interrupt has counted this wrap yet. */
        if (left != 0 && before == wraps) {
            return ((uint64_t)before * PERIOD + PERIOD - left) * 1000 / (CLOCK_HZ / 1000000);
        }
    }
}

void reset(void);
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[15])(void);
} vectors = {stack_top, {reset, fault, fault, [14] = on_wrap}};
#else
#define WITH_CSRS(code) ".option push\n.option arch, +zicsr\n" code "\n.option pop\n"

__asm__(".section .vectors, \"ax\"\n la sp, stack_top\n la t0, fault\n" WITH_CSRS("csrw mtvec, t0")
        "j reset\n .text");

static void start_board(void) {}

uintptr_t call_host(uintptr_t operation, const void *argument) {
    register uintptr_t a0 __asm__("a0") = operation, a1 __asm__("a1") = (uintptr_t)argument;
    __asm__ volatile(".balign 16\n.option push\n.option norvc\n"
                     "slli zero, zero, 31\n ebreak\n srai zero, zero, 7\n.option pop"
                     : "+r"(a0) : "r"(a1) : "memory");
    return a0;
}

uint64_t instructions(void) {
    uint32_t high, low, again;
    do {
        __asm__ volatile(WITH_CSRS("csrr %0, minstreth\n csrr %1, minstret\n csrr %2, minstreth")
                         : "=r"(high), "=r"(low), "=r"(again));
    } while (high != again);
    return (uint64_t)high << 32 | low;
}
#endif

void reset(void) {
    /* The margin is more than this function's own frame. */
    volatile uint32_t *word = static_end;
    while ((uintptr_t)word < (uintptr_t)stack_top - 128) *word++ = PAINT;
    start_board();
    leave(main() != 0 || static_end[0] != PAINT);
}

uint32_t ram_bytes(void) {
    const uint32_t *word = static_end;
    while (*word == PAINT) word++;
    return (uintptr_t)stack_top - (uintptr_t)word + ((uintptr_t)static_end - (uintptr_t)ram_start);
}

uint32_t flash_bytes(void) { return (uintptr_t)flash_end - (uintptr_t)flash_start; }

/* GCC may call these in any program. */
void *memset(void *to, int value, size_t count) {
    while (count-- > 0) ((volatile char *)to)[count] = (char)value;
    return to;
}

void *memmove(void *to, const void *from, size_t count) {
    for (size_t step = 0; step < count; step++) {
        const size_t at = (uintptr_t)to < (uintptr_t)from ? step : count - 1 - step;
        ((volatile char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t count) { return memmove(to, from, count); }
