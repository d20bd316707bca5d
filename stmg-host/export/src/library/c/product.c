/* The product of patches and filters, in tiles of TILE_ROWS patches by 2 filters.
 *
 * A tile's patches are interleaved, TILE_RUN values of each at a time. A table of weights holds
 * filters in pairs, interleaved value by value. */
#if defined(USES_HELIUM)
#define TILE_ROWS 4
#define TILE_RUN 8
#elif defined(USES_SMLAD)
#define TILE_ROWS 4
#define TILE_RUN 2
#elif defined(__AVR__) || (defined(__thumb__) && !defined(__thumb2__)) || \
    defined(STMG_FEW_REGISTERS)
#define TILE_ROWS 1
#define TILE_RUN 1
#else
#define TILE_ROWS 4
#define TILE_RUN 1
#endif

/* The filters whose sums are held at a time. The assembly relies on it. */
#define BLOCK 16

/* Where value `at` of a patch lies, from the patch's first. */
INLINE int in_tile(int at) { return at + (at & -TILE_RUN) * (TILE_ROWS - 1); }

/* Copies `count` values into a patch, from its value `at` on. */
INLINE void put_values(int16_t *patch, int at, const int16_t *from, int count) {
    const int16_t *const end = from + count;
#if TILE_RUN > 1
    if (count % TILE_RUN == 0 && at % TILE_RUN == 0) {
        patch += at * TILE_ROWS;
        do {
#ifdef USES_HELIUM
            vstrhq_s16(patch, vldrhq_s16(from));
#else
            typedef uint32_t __attribute__((may_alias, aligned(2))) pair;
            *(pair *)patch = *(const pair *)from;
#endif
            patch += TILE_RUN * TILE_ROWS;
        } while ((from += TILE_RUN) != end);
        return;
    }
#endif
    do patch[in_tile(at++)] = *from++;
    while (from != end);
}

/* Fills the last run of a patch of `depth` values with zeros. */
INLINE void end_patch(int16_t *patch, int depth) {
    for (; depth % TILE_RUN != 0; depth++) patch[in_tile(depth)] = 0;
}

#if defined(USES_HELIUM) || defined(USES_SMLAD)
/* A kernel is no C function, not even a naked one: compilers add a stack protector's code to those,
 * and GCC 7 takes them to change no register. Its symbol is global for link-time optimisation. */
#define KERNEL(code) \
    __asm__(".pushsection .text.{{name}}_tiles, \"ax\", %progbits\n" \
            ".syntax unified\n .thumb\n .p2align 2\n .global {{name}}_tiles\n" \
            ".type {{name}}_tiles, %function\n .thumb_func\n {{name}}_tiles:\n" code \
            ".size {{name}}_tiles, . - {{name}}_tiles\n .popsection\n")
#endif

#if defined(USES_HELIUM)
void {{name}}_tiles(const int16_t *patches, const int8_t *weights, int32_t *sums, int pairs, int runs,
                int gap) __asm__("{{name}}_tiles");

/* VMLAVA sums only into even registers, so the odd ones hold the pointers. */
KERNEL("push {r3-r11, lr}\n"
       "mov r7, r0\n mov r11, r3\n mov r3, r1\n mov r9, r2\n"
       "movs r0, #0\n movs r1, #0\n"
       ".rept 4\n push {r0, r1}\n .endr\n"
       "1: ldm sp, {r0, r2, r4, r6, r8, r10, r12, lr}\n"
       "mov r1, r7\n ldr r5, [sp, #72]\n"
       "2: vldrb.u8 q0, [r3], #16\n vmovlb.s8 q1, q0\n vmovlt.s8 q0, q0\n"
       "vldrh.u16 q2, [r1], #16\n vmlava.s16 r0, q2, q1\n vmlava.s16 r2, q2, q0\n"
       "vldrh.u16 q3, [r1], #16\n vmlava.s16 r4, q3, q1\n vmlava.s16 r6, q3, q0\n"
       "vldrh.u16 q2, [r1], #16\n vmlava.s16 r8, q2, q1\n vmlava.s16 r10, q2, q0\n"
       "vldrh.u16 q3, [r1], #16\n vmlava.s16 r12, q3, q1\n vmlava.s16 lr, q3, q0\n"
       "subs r5, #1\n bne 2b\n"
       "strd r4, r6, [r9, #64]\n strd r8, r10, [r9, #128]\n strd r12, lr, [r9, #192]\n"
       "strd r0, r2, [r9], #8\n"
       "ldr r0, [sp, #76]\n add r3, r0\n"
       "subs r11, #1\n bne 1b\n"
       "add sp, #32\n pop {r3-r11, pc}\n");
#elif defined(USES_SMLAD)
void {{name}}_tiles(const int16_t *patches, const int8_t *weights, int32_t *sums, int pairs,
                const int16_t *end, int entry, int gap) __asm__("{{name}}_tiles");

/* The tile takes all 14 registers: 16 multiply-adds in a step of 13 instructions, or 52 bytes. The
 * loop has 16 steps and is entered `entry` bytes in, so no depth leaves a remainder. */
KERNEL("push {r0, r2-r11, lr}\n"
       "movs r2, #0\n movs r3, #0\n"
       ".rept 4\n push {r2, r3}\n .endr\n"
       "1: ldm sp, {r4-r11}\n"
       "ldr r0, [sp, #32]\n ldr r2, [sp, #84]\n add pc, r2\n nop\n"
       "2: .rept 16\n"
       "ldr r12, [r1], #4\n sxtb16 lr, r12\n sxtb16 r12, r12, ror #8\n"
       "ldrd r2, r3, [r0], #8\n"
       "smlad r4, r2, lr, r4\n smlad r5, r2, r12, r5\n"
       "smlad r6, r3, lr, r6\n smlad r7, r3, r12, r7\n"
       "ldrd r2, r3, [r0], #8\n"
       "smlad r8, r2, lr, r8\n smlad r9, r2, r12, r9\n"
       "smlad r10, r3, lr, r10\n smlad r11, r3, r12, r11\n"
       ".endr\n"
       "ldr r2, [sp, #80]\n cmp r0, r2\n bne 2b\n"
       "ldrd r2, r3, [sp, #36]\n"
       "strd r6, r7, [r2, #64]\n strd r8, r9, [r2, #128]\n strd r10, r11, [r2, #192]\n"
       "strd r4, r5, [r2], #8\n"
       "ldr r0, [sp, #88]\n add r1, r0\n"
       "subs r3, #1\n strd r2, r3, [sp, #36]\n bne 1b\n"
       "add sp, #44\n pop {r4-r11, pc}\n");
#endif

/* sums[row * BLOCK + filter] = the product of a tile's patches, `depth` values deep, and an even
 * number of `filters`. Each pair of them starts `stride` bytes after the one before. */
static void multiply(const int16_t *patches, int depth, const int8_t *weights, int stride,
                     int filters, int32_t *sums) {
#if defined(USES_HELIUM)
    const int runs = (depth + 7) >> 3;
    {{name}}_tiles(patches, weights, sums, filters >> 1, runs, stride - 16 * runs);
#elif defined(USES_SMLAD)
    const int runs = (depth + 1) >> 1;
    {{name}}_tiles(patches, weights, sums, filters >> 1, patches + 8 * runs, 52 * (-runs & 15),
                stride - 4 * runs);
#else
    const int16_t *const end = patches + depth * TILE_ROWS;
    for (int filter = 0; filter < filters; filter += 2) {
        const int8_t *weight = weights + (filter >> 1) * stride;
        const int16_t *value = patches;
        int32_t a0 = 0, b0 = 0;
#if TILE_ROWS == 4
        int32_t a1 = 0, b1 = 0, a2 = 0, b2 = 0, a3 = 0, b3 = 0;
#endif
        do {
            const int32_t a = READ_8(weight), b = READ_8(weight + 1);
            a0 += value[0] * a, b0 += value[0] * b;
#if TILE_ROWS == 4
            a1 += value[1] * a, b1 += value[1] * b;
            a2 += value[2] * a, b2 += value[2] * b;
            a3 += value[3] * a, b3 += value[3] * b;
#endif
            weight += 2;
        } while ((value += TILE_ROWS) != end);
        sums[filter] = a0, sums[filter + 1] = b0;
#if TILE_ROWS == 4
        sums[BLOCK + filter] = a1, sums[BLOCK + filter + 1] = b1;
        sums[2 * BLOCK + filter] = a2, sums[2 * BLOCK + filter + 1] = b2;
        sums[3 * BLOCK + filter] = a3, sums[3 * BLOCK + filter + 1] = b3;
#endif
    }
#endif
}
//% if any_chunks

/* The same for a chunk of the patches that starts at their value `first`. Later chunks add. */
static void multiply_chunk(const int16_t *patches, int first, int depth, const int8_t *weights,
                           int stride, int filters, int32_t *sums) {
    int32_t part[TILE_ROWS * BLOCK];
    multiply(patches, depth, weights + 2 * first, stride, filters, first == 0 ? sums : part);
    for (int row = 0; first > 0 && row < TILE_ROWS * BLOCK; row += BLOCK) {
        for (int at = row; at < row + filters; at++) sums[at] += part[at];
    }
}
//% endif
