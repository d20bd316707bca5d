//% if first
typedef uint8_t value_$;
//% else
typedef int16_t value_$;
//% endif

/* The row of the input that holds row `down` of a patch. */
INLINE const value_$ *row_of_$(const memory *m, int top, int down) {
    int y = top + down * DILATION_Y_$;
//% if padding
    if ((unsigned)y >= HEIGHT_$) y = y < 0 ? 0 : HEIGHT_$ - 1;
//% endif
//% if first
    const uint8_t *row = m->input + y * WIDTH_$ * CHANNELS_$;
#if defined(USES_SMLAD) || defined(USES_RV32)
    /* GCC would add the input's address again for each piece. */
    __asm__("" : "+r"(row));
#endif
    return row;
//% else
    return m->rows_$ + (int)((unsigned)y % HELD_ROWS_$) * WIDTH_$ * CHANNELS_$;
//% endif
}

/* A row of a patch is PIECES pieces, in each of which PIECE values lie side by side. */
INLINE const value_$ *piece_$(const memory *m, const value_$ *row, int left, int across) {
    int x = left + across * DILATION_X_$;
//% if padding
    if ((unsigned)x >= WIDTH_$) x = x < 0 ? 0 : WIDTH_$ - 1;
//% endif
//% if first and mirror
    if (m->is_mirrored) x = WIDTH_$ - 1 - x;
//% else
    (void)m;
//% endif
    return row + x * CHANNELS_$;
}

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
//% if drops_last
    /* Each filter sums to zero, so any origin gives the same responses. This saves a product. */
    const int32_t origin = piece_$(m, row_of_$(m, top, PATCH_Y_$ - 1), left, PIECES_$ - 1)[PIECE_$ - 1];
//% elif first
    const int32_t origin = 128;
//% endif
//% if contrast
    int32_t sum = 0, squares = 0;
//% endif
//% if short_patch
    WHOLLY_UNROLLED
//% endif
    for (int down = first / (PIECES_$ * PIECE_$); down * PIECES_$ * PIECE_$ < end; down++) {
        const value_$ *const row = row_of_$(m, top, down);
//% if short_patch
        WHOLLY_UNROLLED
//% endif
        for (int across = 0; across < PIECES_$; across++) {
            const int start = (down * PIECES_$ + across) * PIECE_$;
//% if chunks
            const int at = start > first ? start : first, count = fewer(start + PIECE_$, end) - at;
            if (count <= 0) continue;
//% else
            const int at = start, count = PIECE_$;
//% endif
            const value_$ *from = piece_$(m, row, left, across) + (at - start);
//% if first or contrast
//% if short_patch
            WHOLLY_UNROLLED
//% endif
            for (int step = 0; step < count; step++) {
//% if first
                const int32_t value = *from++ - origin;
//% else
                const int32_t value = *from++;
//% endif
                patch[in_tile(at + step - first)] = (int16_t)value;
//% if contrast
                sum += value, squares += value * value;
//% endif
            }
//% else
            put_values(patch, at - first, from, count, CHANNELS_$ % 2 == 0);
//% endif
        }
    }
    end_patch(patch, end - first);
//% if contrast
    const spread_t spread = DEPTH_$ * (spread_t)squares - (spread_t)sum * (spread_t)sum + EPSILON_$;
    set_contrast(m->scales + position, spread, TOP_EXPONENT_$, KEPT_GAIN_$);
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
        const int16_t *const tile = m->patches + position * CHUNK_$;
        multiply{{"_packed" if packed else ""}}(tile, PRODUCTS_$, weights, PAIR_BYTES_$, count, sums);
//% endif
//% if contrast
        if (TOP_EXPONENT_$ > 4) shrink_sums(sums, count, m->scales + position);
//% endif
    }
}
