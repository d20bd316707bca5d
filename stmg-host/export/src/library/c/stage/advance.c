static void start_$(memory *m) {
    m->y_$ = m->row_$ = 0;
//% if mix
    fill_32(m->mixed, GRID_X_$ * OUTPUTS_$, 0);
    clear_16(m->features_$, GRID_Y_$ * GRID_X_$ * OUTPUTS_$);
//% endif
//% if link
    start_{{NEXT}}(m);
//% endif
}

/* Goes as far, in this stage and those after it, as the first `arrived` rows of its input allow. */
static void advance_$(memory *m, int arrived) {
    while (m->row_$ < CELLS_Y_$) {
        const int y = (int)m->y_$, row = (int)m->row_$;
        if (arrived < clamp(y * STRIDE_Y_$ + REACH_$ - PADDING_Y_$, 1, HEIGHT_$)) return;
        m->y_$ += BAND_$;
        if (!pool_band_$(m, y, row)) continue;
        m->row_$++;
//% if mix
        mix_row_$(m, row);
        if (row == CELLS_Y_$ - 1) give_features_$(m, m->features_$, 0, GRID_Y_$ * GRID_X_$);
//% elif grid
        give_features_$(m, m->cells, row * GRID_X_$, GRID_X_$);
//% endif
//% if smoothing
        if (!smooth_$(m, row)) continue;
//% endif
//% if link
        project_$(m, row - SMOOTHING_$);
        advance_{{NEXT}}(m, row - SMOOTHING_$ + 1);
//% endif
    }
}
