/* Brings a finished cell's outputs to 16 bits, and passes them on. A small cell's sums already hold
 * the half that rounds them. */
INLINE void close_cell_$(memory *m, int cell, const lanes *pooled, int filter) {
    const lanes shift = table_8(cell_shift_$ + filter);
    lanes values[SIGNS_$];
    UNROLLED
    for (int sign = 0; sign < SIGNS_$; sign++) {
//% if small_cells and not max
        const lanes whole = pooled[sign] >> shift;
//% else
        const lanes whole = rounded(pooled[sign], shift);
//% endif
        values[sign] = {{"capped_15" if rectified else "signed_16"}}(whole);
//% if cell_row
        store_16(m->cells + (cell * OUTPUTS_$ + filter) + sign * FILTERS_$, values[sign]);
//% endif
    }
//% if mix
    UNROLLED
    for (int column = 0; column < GRID_X_$; column++) {
        const int32_t weight = READ_16(column_mix_$ + cell * GRID_X_$ + column);
        UNROLLED
        for (int sign = 0; sign < SIGNS_$; sign++) {
            int32_t *const mixed = m->mixed + filter + (column * OUTPUTS_$ + sign * FILTERS_$);
            store_32(mixed, load_32(mixed) + values[sign] * weight);
        }
    }
//% endif
}

/* Pools some positions' sums into a cell. `own` has their factors, if the stage has any. */
static APART void pool_block_$(memory *m, const int32_t *sums, const factors *own, int positions,
                               int cell, int filter, int count) {
    const int32_t *const end = sums + count;
//% if small_cells
    (void)positions;
//% if kept_contrast
#ifdef USES_RV32
    /* There are registers enough for four positions' factors. */
    factors held[4];
    if (CELL_POSITIONS_$ <= 4) {
        UNROLLED
        for (int step = 0; step < fewer(CELL_POSITIONS_$, 4); step++) {
            held[step].response_gain = own[step].response_gain, held[step].weight = own[step].weight;
        }
        own = held;
    }
#endif
//% endif
//% endif
    do {
        lanes pooled[SIGNS_$];
//% if max_first
        /* The largest sum gives the largest output. */
        lanes sum = load_32(sums);
        UNROLLED
        for (int step = 1; step < CELL_POSITIONS_$; step++) {
            sum = larger(sum, load_32(sums + step * BLOCK));
        }
        const lanes response = response_$(own, sum, filter);
#ifdef SKIPS_ZEROS
        if (is_zero_$(response, 0, filter)) {
//% if cell_row
            m->cells[cell * OUTPUTS_$ + filter] = 0;
//% endif
            continue;
        }
#endif
        pooled[0] = output_$(own, response, 0, filter);
//% else
//% if small_cells
//% if max
        const lanes empty = each(EMPTY_CELL_$);
//% else
        const lanes empty = each(1) << table_8(cell_shift_$ + filter) >> 1;
//% endif
        UNROLLED
        for (int sign = 0; sign < SIGNS_$; sign++) pooled[sign] = empty;
        UNROLLED
        for (int step = 0; step < CELL_POSITIONS_$; step++) {
//% else
        int32_t *const unfinished = m->unfinished_$ + cell * OUTPUTS_$ + filter;
        UNROLLED
        for (int sign = 0; sign < SIGNS_$; sign++) {
            pooled[sign] = load_32(unfinished + sign * FILTERS_$);
        }
        for (int step = 0; step < positions; step++) {
//% endif
            const factors *const scale = {{"own + step" if contrast or unit_length else "own"}};
            const lanes response = response_$(scale, load_32(sums + step * BLOCK), filter);
            pooled[0] = pooled_$(scale, pooled[0], response, 0, filter);
//% if sign_split
            pooled[1] = pooled_$(scale, pooled[1], response, 1, filter);
//% endif
        }
//% endif
//% if small_cells
        close_cell_$(m, cell, pooled, filter);
//% else
        UNROLLED
        for (int sign = 0; sign < SIGNS_$; sign++) {
            store_32(unfinished + sign * FILTERS_$, pooled[sign]);
        }
//% endif
    } while (filter += LANES, (sums += LANES) != end);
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
        const int positions = CELL_POSITIONS_$;
//% else
        const int positions = s->count;
//% endif
        for (int at = 0, next = cell; at < s->count; at += positions, next++) {
            const factors *const own = {{"m->scales + at" if contrast or unit_length else "NULL"}};
            pool_block_$(m, m->sums + at * BLOCK, own, positions, next, block, count);
        }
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
