/* All that inference writes. It lies in the caller's scratch. */
typedef struct {
//% for field in FIELDS
    {{field}};
//% endfor
} memory;

typedef char scratch_must_hold_the_memory[sizeof(memory) + 7 <= {{NAME}}_SCRATCH_BYTES ? 1 : -1];

/* Some positions of a stage: `count` of them from row y and column x, down a band and then on. */
typedef struct {
    int y, x, count;
} strip;

INLINE void fill_32(int32_t *values, int count, int32_t value) {
    for (int at = 0; at < count; at += LANES) store_32(values + at, each(value));
}

INLINE void clear_16(int16_t *values, int count) {
    for (int at = 0; at < count; at += LANES) store_16(values + at, each(0));
}

/* Takes the model's feature `index`, if it is among those that are wanted. */
INLINE void keep(memory *m, int index, int32_t feature) {
    if (m->kept_count == 0) return;
    const int32_t at = index - m->first_kept;
    if (at >= 0 && at < m->kept_count) m->kept[at] = (int16_t)feature;
}
//% if any_large_cells

/* Position i is in cell floor(i * cells / positions). */
static int first_position(int cell, uint32_t positions, uint32_t cells) {
    return (int)(((uint32_t)cell * positions + cells - 1) / cells);
}
//% endif
//% if classes

/* Multiplies features by their gains, and clamps them to -limit - 1 .. limit. */
static void apply_gains(int16_t *features, int count, const int16_t *gains, int32_t limit) {
    for (int at = 0; at < count; at += LANES) {
        const lanes scaled = load_16(features + at) * table_16(gains + at);
        store_16(features + at, within(rounded(scaled, each(12)), -limit - 1, limit));
    }
}
//% endif
//% if classes and not hidden

/* Adds one place's `count` features to each class's sum, and overwrites them. */
static void add_to_classes(memory *m, int16_t *features, int count, const int16_t *gains,
                           const int8_t *weights) {
    apply_gains(features, count, gains, 32767);
    for (int index = 0; index < {{NAME}}_CLASSES; index++) {
        /* The sum of 256 products fits in 32 bits. */
        for (int first = 0; first < count; first += 256) {
            const int16_t *feature = features + first;
            const int16_t *const end = feature + fewer(count - first, 256);
            lanes sum = each(0);
            do {
                UNROLLED
                for (int at = 0; at < 4; at += LANES) {
                    sum += load_16(feature + at) * table_8(weights + at);
                }
                weights += 4;
            } while ((feature += 4) != end);
            m->class_sums[index] += total(sum);
        }
    }
}
//% endif
