static void start_S(memory *m) {
    m->y_S = m->row_S = 0;
#if WITH_MIX
    fill_32(m->mixed_S, GRID_X_S * OUTPUTS_S, 0);
    clear_16(m->features_S, GRID_Y_S * GRID_X_S * OUTPUTS_S);
#endif
#if WITH_LINK
    start_NEXT(m);
#endif
}

/* Goes as far, in this stage and those after it, as the first `arrived` rows of its input allow. */
static void advance_S(memory *m, int arrived) {
    while (m->row_S < CELLS_Y_S) {
        const int y = (int)m->y_S, row = (int)m->row_S;
        if (arrived < clamp(y * STRIDE_Y_S + REACH_S - PADDING_Y_S, 1, HEIGHT_S)) return;
        m->y_S += BAND_S;
        if (!pool_band_S(m, y, row)) continue;
        m->row_S++;
#if WITH_MIX
        mix_row_S(m, row);
        if (row == CELLS_Y_S - 1) give_features_S(m, m->features_S, 0, GRID_Y_S * GRID_X_S);
#elif WITH_GRID
        give_features_S(m, m->cells_S, row * GRID_X_S, GRID_X_S);
#endif
#if WITH_SMOOTHING
        if (!smooth_S(m, row)) continue;
#endif
#if WITH_LINK
        project_S(m, row - SMOOTHING_S);
        advance_NEXT(m, row - SMOOTHING_S + 1);
#endif
    }
}
