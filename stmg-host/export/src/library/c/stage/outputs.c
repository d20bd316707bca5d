/* A sum, in the units of the bias. */
INLINE lanes response_$(const factors *own, lanes sum, int filter) {
//% if contrast
    sum = sum * own->response_gain;
//% else
    (void)own;
//% endif
    return sum >> table_8(response_shift_$ + filter);
}

//% if rectified
#ifdef SKIPS_ZEROS
/* Whether the output is 0. If so, output_$ must not be asked for it. */
INLINE int is_zero_$(int32_t response, int sign, int filter) {
    const int32_t bias = table_16(bias_$ + sign * FILTERS_$ + filter);
    return sign ? response >= bias : response <= -bias;
}
#endif

//% endif
/* One output, times its weight: at most 2^30 in size. */
INLINE lanes output_$(const factors *own, lanes response, int sign, int filter) {
    const lanes bias = table_16(bias_$ + sign * FILTERS_$ + filter);
    const lanes z = sign ? bias - response : bias + response;
//% if kept_contrast
    const lanes weight = each(own->weight);
//% elif unit_length
    const lanes weight = table_16(gain_$ + sign * FILTERS_$ + filter);
    (void)own;
//% elif squared_relu
    (void)own;
//% else
    const lanes weight = each(32768);
    (void)own;
//% endif
//% if rectified
#ifdef SKIPS_ZEROS
    const lanes positive = capped_15(z);
#else
    const lanes positive = positive_15(z);
#endif
//% elif relu or squared_relu
    const lanes positive = positive_15(z);
//% endif
//% if relu
    return positive * weight;
//% elif squared_relu and kept_contrast or squared_relu and unit_length
    return positive * ((positive * weight) >> 15);
//% elif squared_relu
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
                const factors *const own = m->scales + position;
                const lanes sum = load_32(m->sums + position * BLOCK + lane);
                const lanes response = response_$(own, sum, block + lane);
                for (int sign = 0; sign < SIGNS_$; sign++) {
                    m->squares[position] += squares_of(output_$(own, response, sign, block + lane));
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
INLINE lanes pooled_$(const factors *own, lanes pooled, lanes response, int sign, int filter) {
//% if rectified
#ifdef SKIPS_ZEROS
    if (is_zero_$(response, sign, filter)) return pooled;
#endif
//% endif
    lanes output = output_$(own, response, sign, filter);
//% if unit_length
    output = (output >> own->output_shift) * own->weight;
//% endif
//% if max
    return larger(pooled, output);
//% else
    return finished(pooled + (output >> POOL_SHIFT_$));
//% endif
}
