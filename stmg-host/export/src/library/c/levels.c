#if WITH_LEVELS
/* Each channel's mean over the sample, and the root of its deviation. */
static void give_levels(memory *m) {
    const uint64_t count = (uint64_t)NAME_HEIGHT * NAME_WIDTH;
#if WITH_HIDDEN
    clear_16(m->hidden_values, part_of_levels.channels);
#endif
    for (int channel = 0; channel < NAME_CHANNELS; channel++) {
        uint32_t sum = 0;
        uint64_t squares = 0;
        for (int at = channel; at < NAME_INPUT_BYTES; at += NAME_CHANNELS) {
            sum += m->input[at], squares += (uint32_t)m->input[at] * m->input[at];
        }
        const uint64_t variance = ((count * squares - (uint64_t)sum * sum) / count << 16) / count;
        const int32_t level = (int32_t)((128 * (uint64_t)sum + count / 2) / count);
        const int32_t spread = (int32_t)long_root((uint64_t)long_root(variance) << 12);
#if WITH_HIDDEN
        m->hidden_values[channel] = (int16_t)level;
        m->hidden_values[NAME_CHANNELS + channel] = (int16_t)spread;
#elif WITH_CLASSES
        for (int index = 0; index < NAME_CLASSES; index++) {
            const int32_t *const weights = level_weights + 2 * NAME_CHANNELS * index + channel;
            m->class_sums[index] += (int64_t)level * READ_32(weights);
            m->class_sums[index] += (int64_t)spread * READ_32(weights + NAME_CHANNELS);
        }
#endif
#if WITH_KEPT
        keep(m, $FEATURES - 2 * NAME_CHANNELS + channel, level);
        keep(m, $FEATURES - NAME_CHANNELS + channel, spread);
#endif
    }
#if WITH_HIDDEN
    add_features(m, &part_of_levels, m->hidden_values, 0, 1);
#endif
}
#endif
