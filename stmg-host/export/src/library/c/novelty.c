//% if novelty
#define PLACES ({{NAME}}_MAP_ROWS * {{NAME}}_MAP_COLUMNS)
#define PLACE_VALUES {{PLACE_VALUES}}

/* The square of the distance from a place's features to one normal. */
static APART uint64_t squared_distance(const int16_t *features, int normal, int16_t *deviations) {
    const int first = normal * PLACE_VALUES, shift = READ_8(normal_shifts + normal);
    for (int at = 0; at < PLACE_VALUES; at++) {
        const int32_t deviation = (int32_t)features[at] - READ_16(normal_means + first + at);
        const int32_t scaled = (deviation * READ_16(normal_gains + first + at)) >> shift;
        deviations[at] = (int16_t)clamp(scaled, -32768, 32767);
    }
//% if directions
    /* What lies along the directions in which good samples vary is mostly taken away. */
    for (int direction = normal * {{DIRECTIONS}}; direction < (normal + 1) * {{DIRECTIONS}};
         direction++) {
        const int8_t *const weights = normal_directions + direction * PLACE_VALUES;
        const int32_t most = 2147483647, longest = (int32_t)1 << 23;
        int64_t dot = 0;
        for (int at = 0; at < PLACE_VALUES; at++) {
            dot += (int32_t)deviations[at] * READ_8(weights + at);
        }
        const int32_t along = dot > most ? most : dot < -most ? -most - 1 : (int32_t)dot;
        const int64_t pulled = ((int64_t)along * READ_32(normal_pulls + direction)) >> {{PULL_BITS}};
        const int32_t step = clamp((int32_t)pulled, -longest, longest);
        for (int at = 0; at < PLACE_VALUES; at++) {
            const int32_t change =
                (step * READ_8(weights + at) + (1 << {{STEP_BITS}} >> 1)) >> {{STEP_BITS}};
            deviations[at] = (int16_t)clamp(deviations[at] - change, -32768, 32767);
        }
    }
//% endif
    uint64_t squares = 0;
    for (int at = 0; at < PLACE_VALUES; at++) {
        squares += (uint32_t)((int32_t)deviations[at] * deviations[at]);
    }
    return squares;
}

int {{name}}_assess(const uint8_t *input, void *scratch, {{name}}_assessment *out, int32_t *heat_map) {
    if (!input || !scratch) return -1;
    memory *const m = (memory *)aligned_within(scratch);
    m->input = input, m->kept = m->features_read;
    m->first_kept = {{FIRST_READ_FEATURE}}, m->kept_count = {{READ_FEATURES}};
//% if classes
    const int best = score_classes(m, out ? out->scores : NULL);
    if (out) out->class_index = best;
//% else
    run_stages(m);
//% endif
//% if painted
    /* What the layers see of a defect lies before the levels, which then move down over it. */
    int16_t *const painted = m->features_read + PLACES * PLACE_VALUES - {{LEVEL_FEATURES}};
    for (int place = 0; place < PLACES; place++) {
        m->distances[place] = (clamp(painted[place], 0, 32767) * {{PAINT_GAIN}}) >> {{PAINT_BITS}};
    }
    for (int at = 0; at < {{LEVEL_FEATURES}}; at++) painted[at] = painted[at + PLACES];
//% endif
    for (int place = 0; place < PLACES; place++) {
        const int16_t *const features = m->features_read + place * PLACE_VALUES;
        uint64_t nearest = ~(uint64_t)0;
        for (int mode = 0; mode < {{MODES}}; mode++) {
            const uint64_t squares =
                squared_distance(features, place * {{OWN_NORMALS}} + mode, m->deviations);
            if (squares < nearest) nearest = squares;
        }
        m->distances[place] {{ "+=" if painted else "=" }} (int32_t)long_root(nearest);
        if (heat_map) heat_map[place] = m->distances[place] * {{WORST}};
    }
    /* The novelty is the sum of the worst places' distances. */
    int32_t novelty = 0;
    for (int count = 0; count < {{WORST}}; count++) {
        int32_t *worst = m->distances;
        for (int place = 1; place < PLACES; place++) {
            if (m->distances[place] > *worst) worst = m->distances + place;
        }
        novelty += *worst, *worst = 0;
    }
    if (out) out->novelty = novelty;
    return novelty > {{NAME}}_NOVELTY_THRESHOLD;
}
//% endif
