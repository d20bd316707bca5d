/* The product of patches and filters, in tiles of TILE_ROWS patches by TILE_FILTERS filters.
 *
 * A tile's patches are interleaved, TILE_RUN values of each at a time. A table of weights holds
 * filters in pairs, interleaved value by value. */
#if defined(USES_HELIUM)
#define TILE_ROWS 4
#define TILE_RUN 8
#elif defined(USES_SMLAD) || defined(USES_RV32)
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
#ifdef USES_RV32
#define TILE_FILTERS 4
#else
#define TILE_FILTERS 2
#endif

/* The filters whose sums are held at a time. The assembly relies on it. */
#define BLOCK 16

/* Where value `at` of a patch lies, from the patch's first. */
INLINE int in_tile(int at) { return at + (at & -TILE_RUN) * (TILE_ROWS - 1); }

/* Copies `count` values into a patch, from its value `at` on. `is_even` if `from` is an even number
 * of values into its array. */
INLINE void put_values(int16_t *patch, int at, const int16_t *from, int count, int is_even) {
    const int16_t *const end = from + count;
#if TILE_RUN == 2
    if (is_even && count % 2 == 0 && at % 2 == 0) {
        typedef uint32_t __attribute__((may_alias)) pair;
        const pair *pairs = (const pair *)(const void *)from;
        pair *to = (pair *)(void *)patch + at * 2;
        /* Only a count that the compiler knows is unrolled. */
        const int known = __builtin_constant_p(count) ? count : 0;
        const int group = known <= 32 ? known : known % 16 == 0 ? 16 : 0;
        for (; group > 0 && count > 0; count -= group) {
            WHOLLY_UNROLLED
            for (int left = group; left >= 4; left -= 4, pairs += 2, to += 2 * TILE_ROWS) {
                const uint32_t a = pairs[0], b = pairs[1];
                to[0] = a, to[TILE_ROWS] = b;
            }
            if (group % 4 != 0) *to = *pairs;
        }
        for (; count > 0; count -= 2, to += TILE_ROWS) *to = *pairs++;
        return;
    }
#else
    (void)is_even;
#endif
#ifdef USES_HELIUM
    if (count % TILE_RUN == 0 && at % TILE_RUN == 0) {
        patch += at * TILE_ROWS;
        do vstrhq_s16(patch, vldrhq_s16(from)), patch += TILE_RUN * TILE_ROWS;
        while ((from += TILE_RUN) != end);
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

/* A kernel is no C function, not even a naked one: compilers add a stack protector's code to those,
 * and GCC 7 takes them to change no register. Its symbol is global for link-time optimisation. */
#define KERNEL(symbol, mode, code) \
    __asm__(".pushsection .text." symbol ", \"ax\", %progbits\n .p2align 2\n .global " symbol "\n" \
            ".type " symbol ", %function\n" mode symbol ":\n" code \
            ".size " symbol ", . - " symbol "\n .popsection\n")
#define THUMB ".syntax unified\n .thumb\n .thumb_func\n"

#if defined(USES_HELIUM)
void {{name}}_tiles(const int16_t *patches, const int8_t *weights, int32_t *sums, int pairs, int runs,
                int gap) __asm__("{{name}}_tiles");

/* VMLAVA sums only into even registers, so the odd ones hold the pointers. */
KERNEL("{{name}}_tiles", THUMB,
       "push {r3-r11, lr}\n"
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
/* The tile takes all 14 registers. A step loads two weights of each filter into r12, and `split`
 * leaves the first filter's in lr and the second's in r12. The loop has 16 steps and is entered
 * `entry` bytes in, so no depth leaves a remainder. */
#define SMLAD_KERNEL(symbol, split, finish) \
    void symbol(const int16_t *patches, const int8_t *weights, int32_t *sums, int pairs, \
                const int16_t *end, int gap, int entry) __asm__(#symbol); \
    KERNEL(#symbol, THUMB, \
           "push {r2-r11, lr}\n" \
           "ldr r2, [sp, #52]\n movs r4, #0\n movs r5, #0\n" \
           ".rept 4\n push {r4, r5}\n .endr\n push {r0, r2}\n" \
           "1: ldm sp, {r0, r2, r4-r11}\n add pc, r2\n nop\n" \
           "2: .rept 16\n" \
           "ldr r12, [r1], #4\n" split \
           "ldrd r2, r3, [r0], #8\n" \
           "smlad r4, r2, lr, r4\n smlad r5, r2, r12, r5\n" \
           "smlad r6, r3, lr, r6\n smlad r7, r3, r12, r7\n" \
           "ldrd r2, r3, [r0], #8\n" \
           "smlad r8, r2, lr, r8\n smlad r9, r2, r12, r9\n" \
           "smlad r10, r3, lr, r10\n smlad r11, r3, r12, r11\n" \
           ".endr\n" \
           "ldrd r2, r3, [sp, #84]\n cmp r0, r2\n bne 2b\n" finish \
           "add r1, r3\n ldrd r2, r3, [sp, #40]\n" \
           "strd r6, r7, [r2, #64]\n strd r8, r9, [r2, #128]\n strd r10, r11, [r2, #192]\n" \
           "strd r4, r5, [r2], #8\n" \
           "subs r3, #1\n strd r2, r3, [sp, #40]\n bne 1b\n" \
           "add sp, #48\n pop {r4-r11, pc}\n")
//% if any_plain

/* 16 multiply-adds in a step of 13 instructions, or 52 bytes. */
SMLAD_KERNEL({{name}}_tiles, "sxtb16 lr, r12\n sxtb16 r12, r12, ror #8\n", "");
//% endif
//% if any_packed

/* In a packed table the 16 bits of two weights a and b read as a + 256 b. That serves as it is, and
 * saves an instruction in each step. The second filter's sums must fit in 24 bits. */
SMLAD_KERNEL({{name}}_tiles_packed, "sxtb16 lr, r12\n",
             "subs r5, r4\n asrs r5, #8\n subs r7, r6\n asrs r7, #8\n"
             "sub r9, r8\n asr r9, r9, #8\n sub r11, r10\n asr r11, r11, #8\n");
//% endif
#elif defined(USES_RV32)
void {{name}}_tiles(const int16_t *patches, const int8_t *weights, int32_t *sums, int filters,
                int runs, int stride) __asm__("{{name}}_tiles");

/* One value of a patch times the weights in t3 to t6, into four sums: to start them, or to add. */
#define START_ROW(at, a, b, c, d) \
    "lh t0, " at "(a0)\n" \
    "mul " a ", t0, t3\n mul " b ", t0, t4\n mul " c ", t0, t5\n mul " d ", t0, t6\n"
#define ADD_ONE(sum, weight) "mul t1, t0, " weight "\n add " sum ", " sum ", t1\n"
#define ADD_ROW(at, a, b, c, d) \
    "lh t0, " at "(a0)\n" ADD_ONE(a, "t3") ADD_ONE(b, "t4") ADD_ONE(c, "t5") ADD_ONE(d, "t6")
#define STORE_ROW(at, a, b, c, d) \
    "sw " a ", " at "(a2)\n sw " b ", " at "+4(a2)\n" \
    "sw " c ", " at "+8(a2)\n sw " d ", " at "+12(a2)\n"
#define EACH_ROW(row, at, step) \
    row(at, "s0", "s1", "s2", "s3") row(at "+" step, "s4", "s5", "s6", "s7") \
    row(at "+2*" step, "s8", "s9", "s10", "s11") row(at "+3*" step, "a5", "a6", "a7", "ra")
/* 16 multiply-adds in 40 instructions, for one `half` of a run. */
#define STEP(row, run, half) \
    "lb t3, 4*" run "+2*" half "(a1)\n lb t4, 4*" run "+2*" half "+1(a1)\n" \
    "lb t5, 4*" run "+2*" half "(a3)\n lb t6, 4*" run "+2*" half "+1(a3)\n" \
    EACH_ROW(row, "16*" run "+2*" half, "4")
#define EACH_SAVED(move) \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n" move " s\\n, 16+4*\\n(sp)\n .endr\n" \
    move " ra, 64(sp)\n"

/* a0 reads the patches up to a4, and a1 and a3 a pair of filters each. After the first run comes a
 * loop of 12, which is entered at t2, so no depth leaves a remainder. On the stack are the patches,
 * the end of the sums, the way to the next weights, and the bytes of weights that come before
 * the loop's first end. */
KERNEL("{{name}}_tiles", "",
       "addi sp, sp, -80\n" EACH_SAVED("sw")
       "sw a0, 0(sp)\n slli a3, a3, 2\n add a3, a3, a2\n sw a3, 4(sp)\n"
       "slli t0, a4, 2\n slli t1, a5, 1\n sub t1, t1, t0\n sw t1, 8(sp)\n"
       "addi t0, t0, -4\n li ra, 48\n remu t0, t0, ra\n addi t1, t0, 4\n sw t1, 12(sp)\n"
       "lla t1, 2f\n lla t2, 3f\n sub t1, t2, t1\n"
       "mul t1, t1, t0\n divu t1, t1, ra\n sub t2, t2, t1\n"
       "slli a4, a4, 4\n add a4, a4, a0\n add a3, a1, a5\n"
       "1:" STEP(START_ROW, "0", "0") STEP(ADD_ROW, "0", "1")
       "lw t0, 12(sp)\n add a1, a1, t0\n add a3, a3, t0\n slli t0, t0, 2\n add a0, a0, t0\n jr t2\n"
       "4: addi a0, a0, 192\n addi a1, a1, 48\n addi a3, a3, 48\n"
       "2: .irp run, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1\n"
       STEP(ADD_ROW, "\\run", "0") STEP(ADD_ROW, "\\run", "1") ".endr\n"
       "3: bne a0, a4, 4b\n" EACH_ROW(STORE_ROW, "0", "64")
       "lw a0, 0(sp)\n lw t0, 4(sp)\n lw t1, 8(sp)\n"
       "addi a2, a2, 16\n add a1, a1, t1\n add a3, a3, t1\n bne a2, t0, 1b\n"
       EACH_SAVED("lw") "addi sp, sp, 80\n ret\n");
#endif

/* sums[row * BLOCK + filter] = the product of a tile's patches, `depth` values deep, and `filters`,
 * a multiple of TILE_FILTERS. Each pair of them starts `stride` bytes after the one before. */
#ifdef USES_SMLAD
//% for kind, step in [["", 52], ["_packed", 48]]
//% if (any_packed if kind else any_plain)
INLINE void multiply{{kind}}(const int16_t *patches, int depth, const int8_t *weights, int stride,
                     int filters, int32_t *sums) {
    const int runs = (depth + 1) >> 1;
    {{name}}_tiles{{kind}}(patches, weights, sums, filters >> 1, patches + 8 * runs,
                stride - 4 * runs, {{step}} * (-runs & 15));
}
//% endif
//% endfor
#else
#define multiply_packed multiply
static void multiply(const int16_t *patches, int depth, const int8_t *weights, int stride,
                     int filters, int32_t *sums) {
#if defined(USES_HELIUM)
    const int runs = (depth + 7) >> 3;
    {{name}}_tiles(patches, weights, sums, filters >> 1, runs, stride - 16 * runs);
#elif defined(USES_RV32)
    {{name}}_tiles(patches, weights, sums, filters, (depth + 1) >> 1, stride);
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
#endif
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
