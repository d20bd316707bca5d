/* Takes row y of its input. Returns whether that ends a window, whose means are then in `out`.
 * Each value is lifted by 32,768, so that the sums have no sign. */
static int take_row_$(memory *m, int y, int16_t *out) {
    const uint32_t area = (uint32_t)WINDOW_Y_$ * WINDOW_X_$;
    const int is_last = (y + 1) % WINDOW_Y_$ == 0;
    for (int at = 0; at < WIDTH_{{NEXT}} * CHANNELS_$; at++) {
        uint32_t total = m->kept_$[at];
        for (int x = 0; x < WINDOW_X_$; x++) {
            total += (uint32_t)(read_$(m, y, at / CHANNELS_$ * WINDOW_X_$ + x, at % CHANNELS_$) + 32768);
        }
        if (is_last) out[at] = (int16_t)((int32_t)((total + area / 2) / area) - 32768);
        m->kept_$[at] = is_last ? 0 : total;
    }
    return is_last;
}
