#if WITH_MIX
/* Adds row `row` of the cells, already mixed into the grid's columns, to the features. */
static APART void mix_row_S(memory *m, int row) {
    const int16_t *const weights = row_mix_S + row * GRID_Y_S;
    for (int first = 0; first < GRID_X_S * OUTPUTS_S; first += FILTERS_S) {
        int32_t *mixed = m->mixed_S + first;
        int16_t *features = m->features_S + first;
        const int8_t *shift = mix_shift_S;
        do {
            const lanes value = signed_20(rounded(load_32(mixed), table_8(shift)));
            store_32(mixed, each(0));
            UNROLLED
            for (int y = 0; y < GRID_Y_S; y++) {
                int16_t *const feature = features + y * GRID_X_S * OUTPUTS_S;
                const lanes share = rounded(value * (int32_t)READ_16(weights + y), each(12));
                store_16(feature, signed_16(load_16(feature) + share));
            }
            mixed += LANES, features += LANES;
        } while ((shift += LANES) != mix_shift_S + FILTERS_S);
    }
}

#endif
#if WITH_GRID
/* Takes, and overwrites, the features of `count` places of the grid from `first` on. */
static void give_features_S(memory *m, int16_t *features, int first, int count) {
#if WITH_SQUARE_ROOT
    take_roots(features, count * OUTPUTS_S);
#endif
#if WITH_KEPT || !WITH_HIDDEN
    for (int place = first; place < first + count; place++) {
        int16_t *const own = features + (place - first) * OUTPUTS_S;
#if WITH_KEPT
        for (int sign = 0; sign < SIGNS_S; sign++) {
            const int index = FIRST_FEATURE_S + (place * SIGNS_S + sign) * REAL_FILTERS_S;
            for (int at = 0; at < REAL_FILTERS_S; at++) {
                keep(m, index + at, own[sign * FILTERS_S + at]);
            }
        }
#endif
#if WITH_CLASSES && !WITH_HIDDEN
        const int8_t *const weights = classifier_S + place * NAME_CLASSES * OUTPUTS_S;
        add_to_classes(m, own, OUTPUTS_S, class_gain_S, weights);
#endif
    }
#endif
#if WITH_HIDDEN
    add_features(m, &part_S, features, first, count);
#endif
}

#endif
