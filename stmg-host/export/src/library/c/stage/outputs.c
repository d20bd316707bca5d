/* The response at a position of the strip, in the units of the bias. */
INLINE lanes response_S(const memory *m, int position, int block, int lane) {
    lanes response = load_32(m->sums + position * BLOCK + lane);
#if WITH_CONTRAST
    const factors *const own = m->scales + position;
    response = (response >> own->response_shift) * own->response_gain;
#endif
    return response >> table_8(response_shift_S + block + lane);
}

/* One output, times its weight: at most 2^30 in size. */
INLINE lanes output_S(const memory *m, int position, lanes response, int sign, int filter) {
    const lanes bias = table_16(bias_S + sign * FILTERS_S + filter);
    const lanes z = sign ? bias - response : bias + response;
#if WITH_KEPT_CONTRAST
    const lanes weight = each(m->scales[position].weight);
#elif WITH_UNIT_LENGTH
    const lanes weight = table_16(gain_S + sign * FILTERS_S + filter);
    (void)m, (void)position;
#elif WITH_SQUARED_RELU
    (void)m, (void)position;
#else
    const lanes weight = each(32768);
    (void)m, (void)position;
#endif
#if WITH_RELU
    return positive_15(z) * weight;
#elif WITH_SQUARED_RELU && WITH_KEPT_CONTRAST || WITH_SQUARED_RELU && WITH_UNIT_LENGTH
    const lanes positive = positive_15(z);
    return positive * ((positive * weight) >> 15);
#elif WITH_SQUARED_RELU
    const lanes positive = positive_15(z);
    return positive * positive;
#elif WITH_SOFT_ABS
    return within(larger(z, -z), 1, 32767) * weight;
#elif WITH_SIGMOID
    return ((saturating(signed_16(z) * table_16(slope_S + filter)) + 32767) >> 1) * weight;
#else
    return saturating(signed_16(z) * table_16(slope_S + filter)) * weight;
#endif
}
#if WITH_UNIT_LENGTH

/* A position's length needs every filter's output. Computing them twice saves the room. */
static void measure_lengths_S(memory *m, const strip *s) {
    for (int position = 0; position < s->count; position++) m->squares[position] = SOFTENING_S;
    for (int block = 0; block < FILTERS_S; block += BLOCK) {
        const int count = fewer(FILTERS_S - block, BLOCK);
        respond_S(m, s, block, count);
        for (int position = 0; position < s->count; position++) {
            for (int lane = 0; lane < count; lane += LANES) {
                const lanes response = response_S(m, position, block, lane);
                for (int sign = 0; sign < SIGNS_S; sign++) {
                    m->squares[position] +=
                        squares_of(output_S(m, position, response, sign, block + lane));
                }
            }
        }
    }
    for (int position = 0; position < s->count; position++) {
        set_length(m->scales + position, m->squares[position]);
    }
}
#endif

/* `pooled`, with one more output. */
INLINE lanes pooled_S(const memory *m, lanes pooled, int position, lanes response, int sign,
                      int filter) {
    lanes output = output_S(m, position, response, sign, filter);
#if WITH_UNIT_LENGTH
    output = (output >> m->scales[position].output_shift) * m->scales[position].weight;
#endif
#if WITH_MAX
    return larger(pooled, output);
#else
    return pooled + (output >> POOL_SHIFT_S);
#endif
}
