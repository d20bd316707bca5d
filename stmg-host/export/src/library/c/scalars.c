//% if any_root
/* floor(16 sqrt(value)), for a value under 256. */
INLINE uint8_t small_root(uint32_t value) { return (uint8_t)READ_8(root_table + value); }

/* The same for a larger value, from a near guess: one of Newton's steps is at most 1 too high. */
INLINE int32_t refined_root(uint32_t value, uint32_t guess) {
    const uint32_t better = (guess + (value << 8) / guess) >> 1;
    return (int32_t)(better - (better * better > value << 8));
}

/* The same for a value from 2^12 up to 2^15. */
INLINE int32_t large_root(uint32_t value) {
    return refined_root(value, 16 * (uint32_t)small_root(value >> 8) + 16);
}

static APART int32_t rare_root(uint32_t value) { return value >> 15 ? 0 : large_root(value); }

/* The same for any 16 bits. The root of a negative value is 0. */
INLINE int32_t root(uint32_t value) {
    if (value < 256) return small_root(value);
    if (value < 4096) return refined_root(value, 4 * (uint32_t)small_root(value >> 4));
    return rare_root(value);
}

//% endif
//% if any_square_root
/* `count` is a multiple of 4. */
static APART void take_roots(int16_t *values, int count) {
    int16_t *const end = values + count;
    do {
        UNROLLED
        for (int at = 0; at < 4; at++) values[at] = (int16_t)root((uint16_t)values[at]);
    } while ((values += 4) != end);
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
/* What scales one position's responses and outputs. */
typedef struct {
    int32_t response_shift, response_gain; /* the division by the patch's contrast */
    int32_t weight;                        /* the contrast that is kept, or one over the length */
//% if any_unit_length
    int32_t output_shift;
//% endif
} factors;

//% if any_contrast
typedef {{"uint64_t" if any_long_spread else "uint32_t"}} spread_t;

/* `spread` is n^2 (variance + epsilon) for a patch of n values, and `top` the exponent of the
 * largest that can occur. With no `kept_gain`, the weight stays: it may be a length's. */
static void set_contrast(factors *own, spread_t spread, int top, int kept_gain) {
    const int bits = sizeof spread > 4 ? highest_bit_of_64(spread) : highest_bit((uint32_t)spread);
    const int exponent = ((bits + 1) >> 1) - 7;
    const int32_t deviation = large_root(exponent < 0 ? (uint32_t)spread << -2 * exponent
                                                      : (uint32_t)(spread >> 2 * exponent));
    const uint32_t inverse = ((uint32_t)1 << 28) / (uint32_t)(2 * deviation + 1);
    own->response_shift = exponent > 4 ? exponent - 4 : 0;
    own->response_gain = (int32_t)((inverse << 7) >> (7 + fewer(exponent, 4)));
    if (kept_gain == 0) return;
    const uint32_t kept = (uint32_t)(8 * deviation) >> (top - exponent);
    own->weight = kept_gain * root(kept);
}

/* Few patches have so much contrast that their sums must shrink before the gain. */
INLINE void shrink_sums(int32_t *sums, int count, const factors *own) {
    int32_t any = 0;
    UNROLLED
    for (int row = 0; row < TILE_ROWS; row++) any |= own[row].response_shift;
    for (int row = 0; any && row < TILE_ROWS; row++, sums += BLOCK) {
        for (int at = 0; at < count; at += LANES) {
            store_32(sums + at, load_32(sums + at) >> own[row].response_shift);
        }
    }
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
