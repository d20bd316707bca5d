//% if any_root
/* floor(16 sqrt(value)), for a value under 2^15. */
INLINE int32_t root(uint32_t value) {
    if (value < 256) return (uint8_t)READ_8(root_table + value);
    /* The table is within 1%, and from there one of Newton's steps is at most 1 too high. */
    const int scale = (highest_bit(value) - 6) >> 1;
    const uint32_t guess = ((uint32_t)(uint8_t)READ_8(root_table + (value >> 2 * scale)) + 1)
                           << scale;
    const uint32_t better = (guess + (value << 8) / guess) >> 1;
    return (int32_t)(better - (better * better > value << 8));
}

//% endif
//% if any_square_root
static void take_roots(int16_t *values, int count) {
    int16_t *const end = values + count;
    do *values = (int16_t)root(*values > 0 ? (uint32_t)*values : 0);
    while (++values != end);
}

//% endif
//% if any_long_root
/* floor(sqrt(value)), a bit at a time. */
static uint32_t long_root(uint64_t value) {
    uint32_t result = 0;
    for (uint32_t bit = (uint32_t)1 << 31; bit != 0; bit >>= 1) {
        if ((uint64_t)(result | bit) * (result | bit) <= value) result |= bit;
    }
    return result;
}

//% endif
//% if any_tanh
/* 32767 tanh(argument / 2^19), between the steps of a table. */
static lanes saturating(lanes arguments) {
    int32_t values[LANES];
    store_32(values, arguments);
    for (int lane = 0; lane < LANES; lane++) {
        const int32_t argument = values[lane];
        const int32_t size = clamp(argument < 0 ? -argument : argument, 0, ((int32_t)6 << 19) - 1);
        const int16_t *const step = tanh_table + (size >> 15);
        const int32_t low = READ_16(step), high = READ_16(step + 1);
        const int32_t value = low + (((high - low) * (size & 32767)) >> 15);
        values[lane] = argument < 0 ? -value : value;
    }
    return load_32(values);
}

//% endif
//% if any_factors
/* What scales one position's responses and outputs. */
typedef struct {
    int32_t response_shift, response_gain; /* the division by the patch's contrast */
    int32_t weight;                        /* the contrast that is kept, or one over the length */
    int32_t output_shift;
} factors;

//% endif
//% if any_contrast
/* `spread` is n^2 (variance + epsilon) for a patch of n values, and `top` the exponent of the
 * largest that can occur. Unless contrast is kept, the weight stays: it may be a length's. */
static void set_contrast(factors *own, uint64_t spread, int top, int is_kept) {
    const int exponent = ((highest_bit_of_64(spread) + 1) >> 1) - 7;
    const int32_t deviation =
        root(exponent < 0 ? (uint32_t)spread << -2 * exponent : (uint32_t)(spread >> 2 * exponent));
    const uint32_t inverse = ((uint32_t)1 << 28) / (uint32_t)(2 * deviation + 1);
    own->response_shift = exponent > 4 ? exponent - 4 : 0;
    own->response_gain = (int32_t)((inverse << 7) >> (7 + fewer(exponent, 4)));
    if (is_kept) own->weight = 8 * root((uint32_t)(8 * deviation) >> (top - exponent));
}

//% endif
//% if any_unit_length
static uint64_t squares_of(lanes outputs) {
    int32_t values[LANES];
    uint64_t sum = 0;
    store_32(values, outputs >> 7);
    for (int lane = 0; lane < LANES; lane++) {
        sum += (uint64_t)((int64_t)values[lane] * values[lane]);
    }
    return sum;
}

/* Makes outputs with this sum of squares come to a length of 2^30. */
static void set_length(factors *own, uint64_t squares) {
    const uint64_t length = ((uint64_t)long_root(squares) + 1) << 7;
    own->output_shift = clamp(highest_bit_of_64(length) - 14, 0, 63);
    own->weight = ((int32_t)1 << 30) / (int32_t)(length >> own->output_shift);
}

//% endif
