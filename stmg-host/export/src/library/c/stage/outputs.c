/* The response at a position of the strip, in the units of the bias. */
INLINE lanes response_$(const memory *m, int position, int block, int lane) {
    lanes response = load_32(m->sums + position * BLOCK + lane);
//% if contrast
    const factors *const own = m->scales + position;
    response = (response >> own->response_shift) * own->response_gain;
//% endif
    return response >> table_8(response_shift_$ + block + lane);
}

/* One output, times its weight: at most 2^30 in size. */
INLINE lanes output_$(const memory *m, int position, lanes response, int sign, int filter) {
    const lanes bias = table_16(bias_$ + sign * FILTERS_$ + filter);
    const lanes z = sign ? bias - response : bias + response;
//% if kept_contrast
    const lanes weight = each(m->scales[position].weight);
//% elif unit_length
    const lanes weight = table_16(gain_$ + sign * FILTERS_$ + filter);
    (void)m, (void)position;
//% elif squared_relu
    (void)m, (void)position;
//% else
    const lanes weight = each(32768);
    (void)m, (void)position;
//% endif
//% if relu
    return positive_15(z) * weight;
//% elif squared_relu and kept_contrast or squared_relu and unit_length
    const lanes positive = positive_15(z);
    return positive * ((positive * weight) >> 15);
//% elif squared_relu
    const lanes positive = positive_15(z);
    return positive * positive;
//% elif soft_abs
    return within(larger(z, -z), 1, 32767) * weight;
//% elif hard_sigmoid
    return positive_15(((signed_16(z) * table_16(slope_$ + filter)) >> 5) + 16384) * weight;
//% elif sigmoid
    return ((saturating(signed_16(z) * table_16(slope_$ + filter)) + 32767) >> 1) * weight;
//% else
    return saturating(signed_16(z) * table_16(slope_$ + filter)) * weight;
//% endif
}
//% if unit_length

/* A position's length needs every filter's output. Computing them twice saves the room. */
static void measure_lengths_$(memory *m, const strip *s) {
    for (int position = 0; position < s->count; position++) m->squares[position] = SOFTENING_$;
    for (int block = 0; block < FILTERS_$; block += BLOCK) {
        const int count = fewer(FILTERS_$ - block, BLOCK);
        respond_$(m, s, block, count);
        for (int position = 0; position < s->count; position++) {
            for (int lane = 0; lane < count; lane += LANES) {
                const lanes response = response_$(m, position, block, lane);
                for (int sign = 0; sign < SIGNS_$; sign++) {
                    m->squares[position] +=
                        squares_of(output_$(m, position, response, sign, block + lane));
                }
            }
        }
    }
    for (int position = 0; position < s->count; position++) {
        set_length(m->scales + position, m->squares[position]);
    }
}
//% endif

/* `pooled`, with one more output. */
INLINE lanes pooled_$(const memory *m, lanes pooled, int position, lanes response, int sign,
                      int filter) {
    lanes output = output_$(m, position, response, sign, filter);
//% if unit_length
    output = (output >> m->scales[position].output_shift) * m->scales[position].weight;
//% endif
//% if max
    return larger(pooled, output);
//% else
    return pooled + (output >> POOL_SHIFT_$);
//% endif
}
