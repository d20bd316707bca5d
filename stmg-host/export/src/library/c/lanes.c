/* Define STMG_PORTABLE to leave out all assembly and intrinsics. The scores are the same. */
#if defined(__GNUC__) && defined(__ARM_ARCH_PROFILE) && !defined(__ARM_BIG_ENDIAN) && \
    !defined(STMG_PORTABLE)
#if __ARM_ARCH_PROFILE == 'M' && defined(__ARM_FEATURE_MVE)
#define USES_HELIUM
#elif __ARM_ARCH_PROFILE == 'M' && defined(__ARM_FEATURE_DSP)
#define USES_SMLAD
#endif
#elif defined(__GNUC__) && defined(__riscv_muldiv) && !defined(STMG_PORTABLE)
#if __riscv_xlen == 32 && !defined(__riscv_32e)
#define USES_RV32
#endif
#endif

//% if any_packed
/* Only the kernel of SMLAD reads packed tables, where a negative weight borrows from the next. */
#ifdef USES_SMLAD
#define BORROW 1
#else
#define BORROW 0
#endif

//% endif
/* A `lanes` holds one 32-bit value for each of LANES neighbouring filters. */
#ifdef USES_HELIUM
#include <arm_mve.h>
#define LANES 4
typedef int32x4_t lanes;

INLINE lanes each(int32_t value) { return vdupq_n_s32(value); }
INLINE lanes table_8(const int8_t *at) { return vldrbq_s32(at); }
INLINE lanes table_16(const int16_t *at) { return vldrhq_s32(at); }
INLINE lanes load_16(const int16_t *at) { return vldrhq_s32(at); }
INLINE lanes load_32(const int32_t *at) { return vldrwq_s32(at); }
INLINE void store_16(int16_t *at, lanes value) { vstrhq_s32(at, value); }
INLINE void store_32(int32_t *at, lanes value) { vstrwq_s32(at, value); }
INLINE lanes larger(lanes a, lanes b) { return vmaxq_s32(a, b); }
INLINE lanes smaller(lanes a, lanes b) { return vminq_s32(a, b); }
INLINE lanes rounded(lanes value, lanes bits) { return vrshlq_s32(value, -bits); }
INLINE int32_t total(lanes value) { return vaddvq_s32(value); }
#else
#define LANES 1
typedef int32_t lanes;

INLINE lanes each(int32_t value) { return value; }
INLINE lanes table_8(const int8_t *at) { return READ_8(at); }
INLINE lanes table_16(const int16_t *at) { return READ_16(at); }
INLINE lanes load_16(const int16_t *at) { return *at; }
INLINE lanes load_32(const int32_t *at) { return *at; }
INLINE void store_16(int16_t *at, lanes value) { *at = (int16_t)value; }
INLINE void store_32(int32_t *at, lanes value) { *at = value; }
INLINE lanes larger(lanes a, lanes b) { return a > b ? a : b; }
INLINE lanes smaller(lanes a, lanes b) { return a < b ? a : b; }
/* value / 2^bits, to the nearest, with halves up. */
INLINE lanes rounded(lanes value, lanes bits) {
    return (value + ((int32_t)1 << bits >> 1)) >> bits;
}
INLINE int32_t total(lanes value) { return value; }
#endif

INLINE lanes within(lanes value, int32_t low, int32_t high) {
    return smaller(larger(value, each(low)), each(high));
}

/* Clamps to -limit .. limit, with one comparison for a value that is within them. */
INLINE int32_t limited(int32_t value, int32_t limit) {
    if ((uint32_t)value + (uint32_t)limit <= 2 * (uint32_t)limit) return value;
    return value < 0 ? -limit : limit;
}

INLINE int32_t one_signed_16(int32_t value) {
#if defined(USES_SMLAD) || defined(USES_HELIUM)
    __asm__("ssat %0, #16, %1" : "=r"(value) : "r"(value));
    return value;
#else
    return clamp(value, -32768, 32767);
#endif
}

/* Where a clamp is a branch anyway, work on an output of 0 is skipped. */
#if !defined(USES_HELIUM) && !defined(USES_SMLAD)
#define SKIPS_ZEROS
#endif

#ifdef USES_SMLAD
/* Has a value computed here. GCC would put that off, and run out of registers. */
INLINE lanes finished(lanes value) { __asm__ volatile("" : "+r"(value)); return value; }
#define SATURATE(instruction, value) __asm__(instruction ", %1" : "=r"(value) : "r"(value))
INLINE lanes positive_15(lanes value) { SATURATE("usat %0, #15", value); return value; }
INLINE lanes capped_15(lanes value) { return positive_15(value); }
INLINE lanes signed_16(lanes value) { SATURATE("ssat %0, #16", value); return value; }
INLINE lanes signed_20(lanes value) { SATURATE("ssat %0, #20", value); return value; }
#else
INLINE lanes finished(lanes value) { return value; }
INLINE lanes positive_15(lanes value) { return within(value, 0, 32767); }
/* The same for a value that is not negative. */
INLINE lanes capped_15(lanes value) { return smaller(value, each(32767)); }
INLINE lanes signed_16(lanes value) { return within(value, -32768, 32767); }
INLINE lanes signed_20(lanes value) { return within(value, -524288, 524287); }
#endif
