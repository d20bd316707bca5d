//% if levels
/* Each channel's mean over the sample, and the root of its deviation. */
static void give_levels(memory *m) {
    const uint64_t count = (uint64_t){{NAME}}_HEIGHT * {{NAME}}_WIDTH;
//% if hidden
    clear_16(m->hidden_values, part_of_levels.channels);
//% endif
    for (int channel = 0; channel < {{NAME}}_CHANNELS; channel++) {
        uint32_t sum = 0;
        uint64_t squares = 0;
        for (int at = channel; at < {{NAME}}_INPUT_BYTES; at += {{NAME}}_CHANNELS) {
            sum += m->input[at], squares += (uint32_t)m->input[at] * m->input[at];
        }
        const uint64_t variance = ((count * squares - (uint64_t)sum * sum) / count << 16) / count;
        const int32_t level = (int32_t)((128 * (uint64_t)sum + count / 2) / count);
        const int32_t spread = (int32_t)long_root((uint64_t)long_root(variance) << 12);
//% if hidden
        m->hidden_values[channel] = (int16_t)level;
        m->hidden_values[{{NAME}}_CHANNELS + channel] = (int16_t)spread;
//% elif classes
        for (int index = 0; index < {{NAME}}_CLASSES; index++) {
            const int32_t *const weights = level_weights + 2 * {{NAME}}_CHANNELS * index + channel;
            m->class_sums[index] += (int64_t)level * READ_32(weights);
            m->class_sums[index] += (int64_t)spread * READ_32(weights + {{NAME}}_CHANNELS);
        }
//% endif
        keep(m, {{FEATURES}} - 2 * {{NAME}}_CHANNELS + channel, level);
        keep(m, {{FEATURES}} - {{NAME}}_CHANNELS + channel, spread);
    }
//% if hidden
    add_to_hidden(m, &part_of_levels, m->hidden_values, 0, 1);
//% endif
}
//% endif
