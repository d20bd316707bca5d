/* Tables stay in flash, which an AVR reads with instructions of its own, and an ESP8266 only in
 * whole words. */
#if defined(__AVR__) || defined(ARDUINO_ARCH_ESP8266)
#ifdef __AVR__
#include <avr/pgmspace.h>
#else
#include <pgmspace.h>
#endif
#define IN_FLASH PROGMEM
#define READ_8(at) ((int8_t)pgm_read_byte(at))
#define READ_16(at) ((int16_t)pgm_read_word(at))
#define READ_32(at) ((int32_t)pgm_read_dword(at))
#define READ_FLOAT(at) pgm_read_float(at)
#else
#ifdef __GNUC__
#define IN_FLASH __attribute__((aligned(4)))
#else
#define IN_FLASH
#endif
#define READ_8(at) (*(at))
#define READ_16(at) (*(at))
#define READ_32(at) (*(at))
#define READ_FLOAT(at) (*(at))
#endif

/* Inner loops keep their speed under -Os, and those set APART have the registers to themselves. */
#if defined(__GNUC__) && !defined(__AVR__)
#define INLINE static inline __attribute__((always_inline, unused))
#elif defined(__GNUC__)
#define INLINE static inline __attribute__((unused))
#else
#define INLINE static inline
#endif
#ifdef __GNUC__
#define APART __attribute__((noinline))
#else
#define APART
#endif
#if defined(__clang__)
#define UNROLLED _Pragma("unroll 4")
#define WHOLLY_UNROLLED _Pragma("unroll")
#elif defined(__GNUC__) && __GNUC__ >= 8 && !defined(__AVR__)
#define UNROLLED _Pragma("GCC unroll 4")
#define WHOLLY_UNROLLED _Pragma("GCC unroll 64")
#else
#define UNROLLED
#define WHOLLY_UNROLLED
#endif

typedef char right_shifts_must_keep_the_sign[(-3L >> 1) == -2 ? 1 : -1];

INLINE int32_t clamp(int32_t value, int32_t low, int32_t high) {
    return value < low ? low : value > high ? high : value;
}

INLINE int fewer(int a, int b) { return a < b ? a : b; }

/* The first multiple of 8 at or after `memory`. */
INLINE void *aligned_within(void *memory) {
    return (uint8_t *)memory + ((0u - (unsigned)(uintptr_t)memory) & 7u);
}
