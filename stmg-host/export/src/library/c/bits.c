/* The place of the highest bit of `value`, which is not 0. */
INLINE int highest_bit(uint32_t value) {
#if defined(__GNUC__) && (!defined(__riscv) || defined(__riscv_zbb))
    return (int)sizeof(long) * CHAR_BIT - 1 - __builtin_clzl(value);
#else
    int place = 0;
    WHOLLY_UNROLLED
    for (int step = 4; step >= 0; step--) {
        if (value >= (uint32_t)1 << (1 << step)) value >>= 1 << step, place += 1 << step;
    }
    return place;
#endif
}

INLINE int highest_bit_of_64(uint64_t value) {
    const uint32_t upper = (uint32_t)(value >> 32);
    return upper ? 32 + highest_bit(upper) : highest_bit((uint32_t)value);
}
