/* One value of the row that has just arrived. */
static int32_t read_$(const memory *m, int y, int x, int channel) {
//% if first
//% if mirror
    if (m->is_mirrored) x = WIDTH_$ - 1 - x;
//% endif
    return (int32_t)m->input[(y * WIDTH_$ + x) * CHANNELS_$ + channel] - 128;
//% else
    (void)y;
    return m->rows_$[x * CHANNELS_$ + channel];
//% endif
}

static int take_row_$(memory *m, int y, int16_t *out);

static void start_$(memory *m) {
    m->y_$ = m->row_$ = 0;
    for (int at = 0; at < KEPT_$; at++) m->kept_$[at] = 0;
    start_{{NEXT}}(m);
}

static void advance_$(memory *m, int arrived) {
    while (m->y_$ < arrived) {
        const int row = (int)m->row_$ % HELD_ROWS_{{NEXT}};
        int16_t *const out = m->rows_{{NEXT}} + row * WIDTH_{{NEXT}} * CHANNELS_{{NEXT}};
        if (take_row_$(m, (int)m->y_$++, out)) advance_{{NEXT}}(m, (int)++m->row_$);
    }
}
