//% if spectrogram
#define FRAME {{FRAME}}
#define PAIRS (FRAME / 2)
#define QUARTER (FRAME / 4)
#define BANDS {{BANDS}}
/* The levels of one frame. */
#define ROW (BANDS * {{NAME}}_SIGNAL_CHANNELS)

/* Angles are in FRAME parts of a turn, and at most half of one. The results are times 2^15. */
INLINE int32_t sine(int angle) {
    return (uint16_t)READ_16(sines + (angle <= QUARTER ? angle : 2 * QUARTER - angle));
}

INLINE int32_t cosine(int angle) {
    return angle <= QUARTER ? sine(QUARTER - angle) : -sine(angle - QUARTER);
}

INLINE int32_t mix(int32_t a, int32_t b, int32_t c, int32_t d) {
    return (int32_t)(((int64_t)a * b + (int64_t)c * d) >> 15);
}

/* The frame's even and odd samples, under Hann's window, are the two parts of a complex sequence.
 * That goes through a radix-2 transform. */
static APART void transform(int32_t (*pairs)[2], const int16_t *samples) {
    for (int at = 0, reversed = 0; at < FRAME; at++) {
        const int32_t taper = 32768 - cosine(fewer(at, FRAME - at));
        pairs[reversed][at & 1] = (samples[at * {{NAME}}_SIGNAL_CHANNELS] * taper) >> ({{FRAME_BITS}} + 1);
        /* After each pair, count on from the highest bit down. */
        for (int bit = (at & 1) * (PAIRS / 2); bit != 0 && !((reversed ^= bit) & bit);) bit >>= 1;
    }
    for (int half = 1, angle = PAIRS; half < PAIRS; half *= 2, angle >>= 1) {
        for (int first = 0; first < half; first++) {
            const int32_t c = cosine(first * angle), s = sine(first * angle);
            for (int at = first; at < PAIRS; at += 2 * half) {
                int32_t *const a = pairs[at], *const b = pairs[at + half];
                const int32_t re = mix(b[0], c, b[1], s), im = mix(b[1], c, b[0], -s);
                b[0] = a[0] - re, b[1] = a[1] - im;
                a[0] += re, a[1] += im;
            }
        }
    }
}

/* The power of twice a bin, which takes the two parts apart again. */
static uint64_t bin_power(int32_t (*pairs)[2], int bin) {
    const int32_t *const a = pairs[bin], *const b = pairs[PAIRS - bin];
    const int32_t c = cosine(bin), s = sine(bin), x = a[1] + b[1], y = b[0] - a[0];
    const int32_t re = a[0] + b[0] + mix(x, c, y, s), im = a[1] - b[1] + mix(y, c, x, -s);
    return (uint64_t)((int64_t)re * re + (int64_t)im * im);
}

/* 256 log2(value), rounded down. Each squaring gives one bit. */
static int32_t logarithm(uint64_t value) {
    int32_t result = highest_bit_of_64(value | 1);
    uint32_t mantissa = (uint32_t)(value << (63 - result) >> 32);
    for (int bit = 0; bit < 8; bit++) {
        const uint64_t square = (uint64_t)mantissa * mantissa;
        result = 2 * result + (int32_t)(square >> 63);
        mantissa = square >> 63 ? (uint32_t)(square >> 32) : (uint32_t)(square >> 31);
    }
    return result;
}

/* A bin's place says, in 2^-16, where it lies among the bands: band b rises from b to b + 1, and
 * falls to b + 2. Places only rise, so two bands are open at a time. */
static APART void sum_bands(int32_t (*pairs)[2], int16_t *levels) {
    uint64_t falling = 0;
    for (int peak = 0, bin = 0; peak <= BANDS; peak++) {
        uint64_t rising = 0;
        for (; bin < (int)(sizeof bin_places / sizeof *bin_places); bin++) {
            const uint32_t place = (uint32_t)READ_32(bin_places + bin);
            if (place >> 16 > (uint32_t)peak) break;
            if (place == 0) continue;
            const uint64_t power = bin_power(pairs, bin), share = (power >> 16) * (place & 65535);
            falling += power - share, rising += share;
        }
        /* A full-scale sine has a power of 2^58, and the level 0. */
        if (peak > 0) {
            levels[(peak - 1) * {{NAME}}_SIGNAL_CHANNELS] = (int16_t)(logarithm(falling) - 58 * 256);
        }
        falling = rising;
    }
}

static int32_t loudest(const int16_t *levels, int count, int32_t least) {
    for (int at = 0; at < count; at++) least = levels[at] > least ? levels[at] : least;
    return least;
}

static APART int add_frame({{name}}_stream *stream) {
    int16_t *const row = (int16_t *)next_place(&stream->rows, stream->levels, sizeof stream->levels,
                                               (uint32_t)2 * ROW * {{HOP}}, 2 * ROW);
    if (!row) return 0;
    for (int channel = 0; channel < {{NAME}}_SIGNAL_CHANNELS; channel++) {
        transform(stream->pairs, stream->samples + channel);
        sum_bands(stream->pairs, row + channel);
    }
    if (stream->rows.filled != sizeof stream->levels) return 0;
    const int32_t lowest =
        loudest(stream->levels, {{NAME}}_INPUT_BYTES, -{{QUIETEST_PEAK}}) - {{FLOOR_DEPTH}};
    for (int at = 0; at < {{NAME}}_INPUT_BYTES; at++) {
        const int32_t height = stream->levels[at] > lowest ? stream->levels[at] - lowest : 0;
        stream->window[at] =
            (uint8_t)((height * (((int32_t)255 << 16) / {{FLOOR_DEPTH}}) + 32768) >> 16);
    }
//% if centred
    for (int band = 0; band < ROW; band++) {
        uint32_t sum = 0;
        for (int at = band; at < {{NAME}}_INPUT_BYTES; at += ROW) sum += stream->window[at];
        const int mean = (int)(sum / {{SPAN}});
        for (int at = band; at < {{NAME}}_INPUT_BYTES; at += ROW) {
            stream->window[at] = (uint8_t)((256 + stream->window[at] - mean) >> 1);
        }
    }
//% endif
    return complete_window(stream);
}

int {{name}}_stream_push({{name}}_stream *stream, int16_t sample) {
    int16_t *const place =
        (int16_t *)next_place(&stream->frame, stream->samples, sizeof stream->samples,
                              (uint32_t)2 * {{NAME}}_SIGNAL_CHANNELS * {{STEP}}, 2);
    if (place) *place = sample;
    return stream->frame.filled == sizeof stream->samples ? add_frame(stream) : 0;
}
//% endif
