//% if smoothing
/* Replaces each cell by the mean of its 2 x 2 block, once for each pass. One halving rounds up and
 * the other down. Returns whether enough rows have come for a result. */
static APART int smooth_$(memory *m, int row) {
    for (int pass = 0; pass < SMOOTHING_$; pass++) {
        int16_t *cell = m->cells, *above = m->above_$ + pass * (CELLS_X_$ - 1) * OUTPUTS_$;
        int16_t *const end = cell + (CELLS_X_$ - 1 - pass) * OUTPUTS_$;
        if (row == pass) clear_16(above, (int)(end - cell));
        do {
            const lanes pair = (load_16(cell) + load_16(cell + OUTPUTS_$) + 1) >> 1;
            store_16(cell, (pair + load_16(above)) >> 1);
            store_16(above, pair);
            above += LANES;
        } while ((cell += LANES) != end);
        if (row == pass) return 0;
    }
    return 1;
}

//% endif
//% if link
/* Makes row y of the next op's input from the row of cells, which it overwrites. */
static APART void project_$(memory *m, int y) {
    int16_t *const cells = m->cells;
    int16_t *const out =
        m->rows_{{NEXT}} + (int)((unsigned)y % HELD_ROWS_{{NEXT}}) * WIDTH_{{NEXT}} * CHANNELS_{{NEXT}};
//% if square_root
    take_roots(cells, WIDTH_{{NEXT}} * OUTPUTS_$);
//% endif
//% if link_limit
    for (int at = 0; at < WIDTH_{{NEXT}} * OUTPUTS_$; at += LANES) {
        store_16(cells + at, within(load_16(cells + at), -LINK_LIMIT_$, LINK_LIMIT_$));
    }
//% endif
    for (int x = 0; x < WIDTH_{{NEXT}}; x += TILE_ROWS) {
        const int pixels =
            WIDTH_{{NEXT}} % TILE_ROWS ? fewer(WIDTH_{{NEXT}} - x, TILE_ROWS) : TILE_ROWS;
        for (int block = 0; block < CHANNELS_{{NEXT}}; block += BLOCK) {
            const int count = fewer(CHANNELS_{{NEXT}} - block, BLOCK);
            const int padded = (count + TILE_FILTERS - 1) & -TILE_FILTERS;
            const int8_t *const weights = projection_$ + block * OUTPUTS_$;
//% if link_chunks
            for (int first = 0; first < OUTPUTS_$; first += LINK_CHUNK_$) {
                const int depth = fewer(OUTPUTS_$ - first, LINK_CHUNK_$);
                for (int row = 0; row < TILE_ROWS; row++) {
                    const int16_t *const cell = cells + (x + fewer(row, pixels - 1)) * OUTPUTS_$;
                    put_values(m->patches + row * TILE_RUN, 0, cell + first, depth, 1);
                    end_patch(m->patches + row * TILE_RUN, depth);
                }
                multiply_chunk(m->patches, first, depth, weights, 2 * OUTPUTS_$, padded, m->sums);
            }
//% else
            for (int row = 0; block == 0 && row < TILE_ROWS; row++) {
                const int16_t *const cell = cells + (x + fewer(row, pixels - 1)) * OUTPUTS_$;
                put_values(m->patches + row * TILE_RUN, 0, cell, OUTPUTS_$, 1);
                end_patch(m->patches + row * TILE_RUN, OUTPUTS_$);
            }
            multiply(m->patches, OUTPUTS_$, weights, 2 * OUTPUTS_$, padded, m->sums);
//% endif
            for (int lane = 0; lane < count; lane++) {
                const int32_t bias = READ_32(projection_bias_$ + block + lane);
                const int shift = READ_8(projection_shift_$ + block + lane);
//% if multiplier
                const int32_t multiplier = READ_16(multiplier_$ + block + lane);
//% endif
                const int32_t *sum = m->sums + lane;
                int16_t *to = out + x * CHANNELS_{{NEXT}} + block + lane;
                UNROLLED
                for (int row = 0; row < TILE_ROWS; row++) {
                    if (row == pixels) break;
                    int32_t value = (sum[row * BLOCK] + bias) >> shift;
//% if multiplier
                    value = (one_signed_16(value) * multiplier) >> 14;
//% endif
                    to[row * CHANNELS_{{NEXT}}] = (int16_t)limited(value, LIMIT_$);
                }
            }
        }
    }
}
//% endif
