/* Brings a finished cell's outputs to 16 bits, and passes them on. */
INLINE void close_cell_S(memory *m, int cell, const lanes *pooled, int filter) {
    const lanes shift = table_8(cell_shift_S + filter);
    UNROLLED
    for (int sign = 0; sign < SIGNS_S; sign++) {
        const lanes value = signed_16(rounded(pooled[sign], shift));
#if WITH_CELL_ROW
        store_16(m->cells_S + cell * OUTPUTS_S + sign * FILTERS_S + filter, value);
#endif
#if WITH_MIX
        UNROLLED
        for (int column = 0; column < GRID_X_S; column++) {
            int32_t *const mixed = m->mixed_S + filter + (column * OUTPUTS_S + sign * FILTERS_S);
            const int32_t weight = READ_16(column_mix_S + cell * GRID_X_S + column);
            store_32(mixed, load_32(mixed) + value * weight);
        }
#endif
    }
}

/* Pools the responses in m->sums into a cell, from `position` of the strip on. */
static APART void pool_block_S(memory *m, const strip *s, int position, int cell, int block,
                               int count) {
    int lane = 0;
    do {
        const int filter = block + lane;
        lanes pooled[SIGNS_S];
#if WITH_SMALL_CELLS
        (void)s;
        UNROLLED
        for (int sign = 0; sign < SIGNS_S; sign++) pooled[sign] = each(EMPTY_CELL_S);
        UNROLLED
        for (int step = 0; step < CELL_POSITIONS_S; step++) {
#else
        int32_t *const unfinished = m->unfinished_S + cell * OUTPUTS_S + filter;
        UNROLLED
        for (int sign = 0; sign < SIGNS_S; sign++) {
            pooled[sign] = load_32(unfinished + sign * FILTERS_S);
        }
        for (int step = 0; step < s->count; step++) {
#endif
            const lanes response = response_S(m, position + step, block, lane);
            pooled[0] = pooled_S(m, pooled[0], position + step, response, 0, filter);
#if WITH_SIGN_SPLIT
            pooled[1] = pooled_S(m, pooled[1], position + step, response, 1, filter);
#endif
        }
#if WITH_SMALL_CELLS
        close_cell_S(m, cell, pooled, filter);
#else
        UNROLLED
        for (int sign = 0; sign < SIGNS_S; sign++) {
            store_32(unfinished + sign * FILTERS_S, pooled[sign]);
        }
#endif
    } while ((lane += LANES) != count);
}

/* Takes a strip that starts in `cell` through every filter. */
static void pool_strip_S(memory *m, const strip *s, int cell) {
#if WITH_UNIT_LENGTH
    measure_lengths_S(m, s);
#endif
    for (int block = 0; block < FILTERS_S; block += BLOCK) {
        const int count = fewer(FILTERS_S - block, BLOCK);
#if WITH_UNIT_LENGTH
        /* The sums of a lone block are still there. */
        if (FILTERS_S > BLOCK) respond_S(m, s, block, count);
#else
        respond_S(m, s, block, count);
#endif
#if WITH_SMALL_CELLS
        for (int at = 0; at * CELL_POSITIONS_S < s->count; at++) {
            pool_block_S(m, s, at * CELL_POSITIONS_S, cell + at, block, count);
        }
#else
        pool_block_S(m, s, 0, cell, block, count);
#endif
    }
}

/* Pools the band of positions that starts at row y. Returns whether that finishes row `row` of the
 * cells. */
static int pool_band_S(memory *m, int y, int row) {
#if WITH_SMALL_CELLS
    const int most = TILE_ROWS == 1 ? 1 : STRIP_CELLS_S;
    (void)row;
    for (int cell = 0; cell < CELLS_X_S; cell += most) {
        const int count = fewer(CELLS_X_S - cell, most) * CELL_POSITIONS_S;
        const strip s = {y, cell * (CELL_POSITIONS_S / BAND_S), count};
        pool_strip_S(m, &s, cell);
    }
#else
    if (y == first_position(row, POSITIONS_Y_S, CELLS_Y_S)) {
        fill_32(m->unfinished_S, CELLS_X_S * OUTPUTS_S, EMPTY_CELL_S);
    }
    for (int cell = 0, x = 0; cell < CELLS_X_S; cell++) {
        const int end = first_position(cell + 1, POSITIONS_X_S, CELLS_X_S);
        while (x < end) {
            const strip s = {y, x, fewer(end - x, TILE_ROWS)};
            pool_strip_S(m, &s, cell);
            x += s.count;
        }
    }
    if (y + 1 < first_position(row + 1, POSITIONS_Y_S, CELLS_Y_S)) return 0;
    for (int cell = 0; cell < CELLS_X_S; cell++) {
        for (int filter = 0; filter < FILTERS_S; filter += LANES) {
            const int32_t *const unfinished = m->unfinished_S + cell * OUTPUTS_S + filter;
            lanes pooled[SIGNS_S];
            for (int sign = 0; sign < SIGNS_S; sign++) {
                pooled[sign] = load_32(unfinished + sign * FILTERS_S);
            }
            close_cell_S(m, cell, pooled, filter);
        }
    }
#endif
    return 1;
}
