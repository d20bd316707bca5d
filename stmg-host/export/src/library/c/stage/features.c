//% if mix
/* Adds row `row` of the cells, already mixed into the grid's columns, to the features. */
static APART void mix_row_$(memory *m, int row) {
    const int16_t *const weights = row_mix_$ + row * GRID_Y_$;
    for (int first = 0; first < GRID_X_$ * OUTPUTS_$; first += FILTERS_$) {
        int32_t *mixed = m->mixed + first;
        int16_t *features = m->features_$ + first;
        const int8_t *shift = mix_shift_$;
        do {
            const lanes value = signed_20(rounded(load_32(mixed), table_8(shift)));
            store_32(mixed, each(0));
            UNROLLED
            for (int y = 0; y < GRID_Y_$; y++) {
                int16_t *const feature = features + y * GRID_X_$ * OUTPUTS_$;
                const lanes share = rounded(value * (int32_t)READ_16(weights + y), each(12));
                store_16(feature, signed_16(load_16(feature) + share));
            }
            mixed += LANES, features += LANES;
        } while ((shift += LANES) != mix_shift_$ + FILTERS_$);
    }
}

//% endif
//% if grid
/* Takes, and overwrites, the features of `count` places of the grid from `first` on. */
static void give_features_$(memory *m, int16_t *features, int first, int count) {
//% if square_root
    take_roots(features, count * OUTPUTS_$);
//% endif
    for (int place = first; place < first + count; place++) {
        int16_t *const own = features + (place - first) * OUTPUTS_$;
        for (int sign = 0; sign < SIGNS_$ && m->kept_count > 0; sign++) {
            const int index = FIRST_FEATURE_$ + (place * SIGNS_$ + sign) * REAL_FILTERS_$;
            for (int at = 0; at < REAL_FILTERS_$; at++) {
                keep(m, index + at, own[sign * FILTERS_$ + at]);
            }
        }
//% if classes and not hidden
        const int8_t *const weights = classifier_$ + place * {{NAME}}_CLASSES * OUTPUTS_$;
        add_to_classes(m, own, OUTPUTS_$, class_gain_$, weights);
//% endif
    }
//% if hidden
    add_to_hidden(m, &part_$, features, first, count);
//% endif
}

//% endif
