#if WITH_SMOOTHING
/* Replaces each cell by the mean of its 2 x 2 block, once for each pass. One halving rounds up and
 * the other down. Returns whether enough rows have come for a result. */
static APART int smooth_S(memory *m, int row) {
    for (int pass = 0; pass < SMOOTHING_S; pass++) {
        int16_t *cell = m->cells_S, *above = m->above_S + pass * (CELLS_X_S - 1) * OUTPUTS_S;
        int16_t *const end = cell + (CELLS_X_S - 1 - pass) * OUTPUTS_S;
        if (row == pass) clear_16(above, (int)(end - cell));
        do {
            const lanes pair = (load_16(cell) + load_16(cell + OUTPUTS_S) + 1) >> 1;
            store_16(cell, (pair + load_16(above)) >> 1);
            store_16(above, pair);
            above += LANES;
        } while ((cell += LANES) != end);
        if (row == pass) return 0;
    }
    return 1;
}

#endif
#if WITH_LINK
/* Makes row y of the next stage's input from the row of cells, which it overwrites. */
static APART void project_S(memory *m, int y) {
    int16_t *const cells = m->cells_S;
    int16_t *const out =
        m->rows_NEXT + (int)((unsigned)y % HELD_ROWS_NEXT) * WIDTH_NEXT * CHANNELS_NEXT;
#if WITH_SQUARE_ROOT
    take_roots(cells, WIDTH_NEXT * OUTPUTS_S);
#endif
#if WITH_LINK_LIMIT
    for (int at = 0; at < WIDTH_NEXT * OUTPUTS_S; at += LANES) {
        store_16(cells + at, within(load_16(cells + at), -LINK_LIMIT_S, LINK_LIMIT_S));
    }
#endif
    for (int x = 0; x < WIDTH_NEXT; x += TILE_ROWS) {
        const int pixels = fewer(WIDTH_NEXT - x, TILE_ROWS);
        for (int block = 0; block < CHANNELS_NEXT; block += BLOCK) {
            const int count = fewer(CHANNELS_NEXT - block, BLOCK), even = (count + 1) & -2;
            const int8_t *const weights = projection_S + block * OUTPUTS_S;
#if WITH_LINK_CHUNKS
            for (int first = 0; first < OUTPUTS_S; first += LINK_CHUNK_S) {
                const int depth = fewer(OUTPUTS_S - first, LINK_CHUNK_S);
                for (int row = 0; row < TILE_ROWS; row++) {
                    const int16_t *const cell = cells + (x + fewer(row, pixels - 1)) * OUTPUTS_S;
                    put_values(m->patches + row * TILE_RUN, 0, cell + first, depth);
                    end_patch(m->patches + row * TILE_RUN, depth);
                }
                multiply_chunk(m->patches, first, depth, weights, 2 * OUTPUTS_S, even, m->sums);
            }
#else
            for (int row = 0; block == 0 && row < TILE_ROWS; row++) {
                const int16_t *const cell = cells + (x + fewer(row, pixels - 1)) * OUTPUTS_S;
                put_values(m->patches + row * TILE_RUN, 0, cell, OUTPUTS_S);
                end_patch(m->patches + row * TILE_RUN, OUTPUTS_S);
            }
            multiply(m->patches, OUTPUTS_S, weights, 2 * OUTPUTS_S, even, m->sums);
#endif
            for (int lane = 0; lane < count; lane++) {
                const int32_t bias = READ_32(projection_bias_S + block + lane);
                const int shift = READ_8(projection_shift_S + block + lane);
                for (int row = 0; row < pixels; row++) {
                    const int32_t value = (m->sums[row * BLOCK + lane] + bias) >> shift;
                    out[(x + row) * CHANNELS_NEXT + block + lane] =
                        (int16_t)clamp(value, -LIMIT_NEXT, LIMIT_NEXT);
                }
            }
        }
    }
}
#endif
