/* Copies the patch at one of a strip's positions into its tile. A position past the strip's end
 * repeats the last. */
#if WITH_CHUNKS
static void gather_S(memory *m, const strip *s, int position, int first) {
    int16_t *const patch = m->patches + position % TILE_ROWS * TILE_RUN;
    const int end = first + fewer(DEPTH_S - first, CHUNK_S);
#else
static void gather_S(memory *m, const strip *s, int position) {
    int16_t *const patch = m->patches + (position & -TILE_ROWS) * CHUNK_S +
                           (position & (TILE_ROWS - 1)) * TILE_RUN;
    const int first = 0, end = DEPTH_S;
#endif
    const unsigned own = (unsigned)fewer(position, s->count - 1);
    const int top = (s->y + (int)(own % BAND_S)) * STRIDE_Y_S - PADDING_Y_S;
    const int left = (s->x + (int)(own / BAND_S)) * STRIDE_X_S - PADDING_X_S;
#if WITH_CONTRAST
    int32_t sum = 0, squares = 0;
#endif
    /* A row of the patch is PIECES pieces, in each of which PIECE values lie side by side. */
    int down = first / PIECE_S / PIECES_S, across = first / PIECE_S % PIECES_S;
#if WITH_SHORT_PATCH
    WHOLLY_UNROLLED
#endif
    for (int at = first; at < end;) {
        int y = top + down * DILATION_Y_S, x = left + across * DILATION_X_S;
#if WITH_CHUNKS
        const int skipped = at % PIECE_S, count = fewer(PIECE_S - skipped, end - at);
#else
        const int skipped = 0, count = PIECE_S;
#endif
#if WITH_PADDING
        y = (int)clamp(y, 0, HEIGHT_S - 1), x = (int)clamp(x, 0, WIDTH_S - 1);
#endif
#if WITH_FIRST && WITH_MIRROR
        if (m->is_mirrored) x = WIDTH_S - 1 - x;
#endif
#if WITH_FIRST
        const uint8_t *from = m->input + (y * WIDTH_S + x) * CHANNELS_S + skipped;
#else
        const int row = (int)((unsigned)y % HELD_ROWS_S);
        const int16_t *from = m->rows_S + (row * WIDTH_S + x) * CHANNELS_S + skipped;
#endif
#if WITH_FIRST || WITH_CONTRAST
#if WITH_SHORT_PATCH
        WHOLLY_UNROLLED
#endif
        for (int step = 0; step < count; step++) {
#if WITH_FIRST
            const int32_t value = (int32_t)*from++ - 128;
#else
            const int32_t value = *from++;
#endif
            patch[in_tile(at + step - first)] = (int16_t)value;
#if WITH_CONTRAST
            sum += value, squares += value * value;
#endif
        }
#else
        put_values(patch, at - first, from, count);
#endif
        at += count;
        if (++across == PIECES_S) across = 0, down++;
    }
    end_patch(patch, end - first);
#if WITH_CONTRAST
    const int64_t spread = (int64_t)DEPTH_S * squares - (int64_t)sum * sum + EPSILON_S;
    set_contrast(m->scales + position, (uint64_t)spread, TOP_EXPONENT_S, KEEPS_CONTRAST_S);
#endif
}

/* Leaves the strip's responses to `count` filters from `block` on in m->sums. */
static void respond_S(memory *m, const strip *s, int block, int count) {
    const int8_t *const weights = filters_S + block / 2 * PAIR_BYTES_S;
    for (int position = 0; position < s->count; position += TILE_ROWS) {
        int32_t *const sums = m->sums + position * BLOCK;
#if WITH_CHUNKS
        /* There is no room for whole patches, so each block gathers them again. */
        for (int first = 0; first < DEPTH_S; first += CHUNK_S) {
            const int depth = fewer(DEPTH_S - first, CHUNK_S);
            for (int row = 0; row < TILE_ROWS; row++) gather_S(m, s, position + row, first);
            multiply_chunk(m->patches, first, depth, weights, PAIR_BYTES_S, count, sums);
        }
#else
        for (int row = 0; block == 0 && row < TILE_ROWS; row++) gather_S(m, s, position + row);
        multiply(m->patches + position * CHUNK_S, DEPTH_S, weights, PAIR_BYTES_S, count, sums);
#endif
    }
}
