/* Brings a finished cell's outputs to 16 bits, and passes them on. */
INLINE void close_cell_$(memory *m, int cell, const lanes *pooled, int filter) {
    const lanes shift = table_8(cell_shift_$ + filter);
    UNROLLED
    for (int sign = 0; sign < SIGNS_$; sign++) {
        const lanes value = signed_16(rounded(pooled[sign], shift));
//% if cell_row
        store_16(m->cells_$ + cell * OUTPUTS_$ + sign * FILTERS_$ + filter, value);
//% endif
//% if mix
        UNROLLED
        for (int column = 0; column < GRID_X_$; column++) {
            int32_t *const mixed = m->mixed_$ + filter + (column * OUTPUTS_$ + sign * FILTERS_$);
            const int32_t weight = READ_16(column_mix_$ + cell * GRID_X_$ + column);
            store_32(mixed, load_32(mixed) + value * weight);
        }
//% endif
    }
}

/* Pools the responses in m->sums into a cell, from `position` of the strip on. */
static APART void pool_block_$(memory *m, const strip *s, int position, int cell, int block,
                               int count) {
    int lane = 0;
    do {
        const int filter = block + lane;
        lanes pooled[SIGNS_$];
//% if small_cells
        (void)s;
        UNROLLED
        for (int sign = 0; sign < SIGNS_$; sign++) pooled[sign] = each(EMPTY_CELL_$);
        UNROLLED
        for (int step = 0; step < CELL_POSITIONS_$; step++) {
//% else
        int32_t *const unfinished = m->unfinished_$ + cell * OUTPUTS_$ + filter;
        UNROLLED
        for (int sign = 0; sign < SIGNS_$; sign++) {
            pooled[sign] = load_32(unfinished + sign * FILTERS_$);
        }
        for (int step = 0; step < s->count; step++) {
//% endif
            const lanes response = response_$(m, position + step, block, lane);
            pooled[0] = pooled_$(m, pooled[0], position + step, response, 0, filter);
//% if sign_split
            pooled[1] = pooled_$(m, pooled[1], position + step, response, 1, filter);
//% endif
        }
//% if small_cells
        close_cell_$(m, cell, pooled, filter);
//% else
        UNROLLED
        for (int sign = 0; sign < SIGNS_$; sign++) {
            store_32(unfinished + sign * FILTERS_$, pooled[sign]);
        }
//% endif
    } while ((lane += LANES) != count);
}

/* Takes a strip that starts in `cell` through every filter. */
static void pool_strip_$(memory *m, const strip *s, int cell) {
//% if unit_length
    measure_lengths_$(m, s);
//% endif
    for (int block = 0; block < FILTERS_$; block += BLOCK) {
        const int count = fewer(FILTERS_$ - block, BLOCK);
//% if unit_length
        /* The sums of a lone block are still there. */
        if (FILTERS_$ > BLOCK) respond_$(m, s, block, count);
//% else
        respond_$(m, s, block, count);
//% endif
//% if small_cells
        for (int at = 0; at * CELL_POSITIONS_$ < s->count; at++) {
            pool_block_$(m, s, at * CELL_POSITIONS_$, cell + at, block, count);
        }
//% else
        pool_block_$(m, s, 0, cell, block, count);
//% endif
    }
}

/* Pools the band of positions that starts at row y. Returns whether that finishes row `row` of the
 * cells. */
static int pool_band_$(memory *m, int y, int row) {
//% if small_cells
    const int most = TILE_ROWS == 1 ? 1 : STRIP_CELLS_$;
    (void)row;
    for (int cell = 0; cell < CELLS_X_$; cell += most) {
        const int count = fewer(CELLS_X_$ - cell, most) * CELL_POSITIONS_$;
        const strip s = {y, cell * (CELL_POSITIONS_$ / BAND_$), count};
        pool_strip_$(m, &s, cell);
    }
//% else
    if (y == first_position(row, POSITIONS_Y_$, CELLS_Y_$)) {
        fill_32(m->unfinished_$, CELLS_X_$ * OUTPUTS_$, EMPTY_CELL_$);
    }
    for (int cell = 0, x = 0; cell < CELLS_X_$; cell++) {
        const int end = first_position(cell + 1, POSITIONS_X_$, CELLS_X_$);
        while (x < end) {
            const strip s = {y, x, fewer(end - x, TILE_ROWS)};
            pool_strip_$(m, &s, cell);
            x += s.count;
        }
    }
    if (y + 1 < first_position(row + 1, POSITIONS_Y_$, CELLS_Y_$)) return 0;
    for (int cell = 0; cell < CELLS_X_$; cell++) {
        for (int filter = 0; filter < FILTERS_$; filter += LANES) {
            const int32_t *const unfinished = m->unfinished_$ + cell * OUTPUTS_$ + filter;
            lanes pooled[SIGNS_$];
            for (int sign = 0; sign < SIGNS_$; sign++) {
                pooled[sign] = load_32(unfinished + sign * FILTERS_$);
            }
            close_cell_$(m, cell, pooled, filter);
        }
    }
//% endif
    return 1;
}
