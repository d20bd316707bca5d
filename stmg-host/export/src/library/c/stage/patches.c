/* Copies the patch at one of a strip's positions into its tile. A position past the strip's end
 * repeats the last. */
//% if chunks
static void gather_$(memory *m, const strip *s, int position, int first) {
    int16_t *const patch = m->patches + position % TILE_ROWS * TILE_RUN;
    const int end = first + fewer(DEPTH_$ - first, CHUNK_$);
//% else
static void gather_$(memory *m, const strip *s, int position) {
    int16_t *const patch = m->patches + (position & -TILE_ROWS) * CHUNK_$ +
                           (position & (TILE_ROWS - 1)) * TILE_RUN;
    const int first = 0, end = DEPTH_$;
//% endif
    const unsigned own = (unsigned)fewer(position, s->count - 1);
    const int top = (s->y + (int)(own % BAND_$)) * STRIDE_Y_$ - PADDING_Y_$;
    const int left = (s->x + (int)(own / BAND_$)) * STRIDE_X_$ - PADDING_X_$;
//% if contrast
    int32_t sum = 0, squares = 0;
//% endif
    /* A row of the patch is PIECES pieces, in each of which PIECE values lie side by side. */
    int down = first / PIECE_$ / PIECES_$, across = first / PIECE_$ % PIECES_$;
//% if short_patch
    WHOLLY_UNROLLED
//% endif
    for (int at = first; at < end;) {
        int y = top + down * DILATION_Y_$, x = left + across * DILATION_X_$;
//% if chunks
        const int skipped = at % PIECE_$, count = fewer(PIECE_$ - skipped, end - at);
//% else
        const int skipped = 0, count = PIECE_$;
//% endif
//% if padding
        y = (int)clamp(y, 0, HEIGHT_$ - 1), x = (int)clamp(x, 0, WIDTH_$ - 1);
//% endif
//% if first and mirror
        if (m->is_mirrored) x = WIDTH_$ - 1 - x;
//% endif
//% if first
        const uint8_t *from = m->input + (y * WIDTH_$ + x) * CHANNELS_$ + skipped;
//% else
        const int row = (int)((unsigned)y % HELD_ROWS_$);
        const int16_t *from = m->rows_$ + (row * WIDTH_$ + x) * CHANNELS_$ + skipped;
//% endif
//% if first or contrast
//% if short_patch
        WHOLLY_UNROLLED
//% endif
        for (int step = 0; step < count; step++) {
//% if first
            const int32_t value = (int32_t)*from++ - 128;
//% else
            const int32_t value = *from++;
//% endif
            patch[in_tile(at + step - first)] = (int16_t)value;
//% if contrast
            sum += value, squares += value * value;
//% endif
        }
//% else
        put_values(patch, at - first, from, count);
//% endif
        at += count;
        if (++across == PIECES_$) across = 0, down++;
    }
    end_patch(patch, end - first);
//% if contrast
    const int64_t spread = (int64_t)DEPTH_$ * squares - (int64_t)sum * sum + EPSILON_$;
    set_contrast(m->scales + position, (uint64_t)spread, TOP_EXPONENT_$, KEEPS_CONTRAST_$);
//% endif
}

/* Leaves the strip's responses to `count` filters from `block` on in m->sums. */
static void respond_$(memory *m, const strip *s, int block, int count) {
    const int8_t *const weights = filters_$ + block / 2 * PAIR_BYTES_$;
    for (int position = 0; position < s->count; position += TILE_ROWS) {
        int32_t *const sums = m->sums + position * BLOCK;
//% if chunks
        /* There is no room for whole patches, so each block gathers them again. */
        for (int first = 0; first < DEPTH_$; first += CHUNK_$) {
            const int depth = fewer(DEPTH_$ - first, CHUNK_$);
            for (int row = 0; row < TILE_ROWS; row++) gather_$(m, s, position + row, first);
            multiply_chunk(m->patches, first, depth, weights, PAIR_BYTES_$, count, sums);
        }
//% else
        for (int row = 0; block == 0 && row < TILE_ROWS; row++) gather_$(m, s, position + row);
        multiply(m->patches + position * CHUNK_$, DEPTH_$, weights, PAIR_BYTES_$, count, sums);
//% endif
    }
}
