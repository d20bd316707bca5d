static void run_stages(memory *m) {
//% if hidden
    fill_32(m->hidden_sums, {{HIDDEN_SUMS}}, 0);
//% endif
//% for branch in BRANCHES
    start_{{branch}}(m);
    advance_{{branch}}(m, {{NAME}}_HEIGHT);
//% endfor
//% if levels
    give_levels(m);
//% endif
//% if hidden
    finish_hidden(m);
//% endif
}

//% if classes
static int score_classes(memory *m, int32_t *scores) {
    for (int index = 0; index < {{NAME}}_CLASSES; index++) m->class_sums[index] = 0;
//% if mirror
    for (m->is_mirrored = 0; m->is_mirrored < 2; m->is_mirrored++) {
        run_stages(m);
        m->kept_count = 0;
    }
//% else
    run_stages(m);
//% endif
    int best = 0;
    int32_t top = 0;
    for (int index = 0; index < {{NAME}}_CLASSES; index++) {
        const int64_t sum = (m->class_sums[index] >> {{SCORE_SHIFT}}) + READ_32(class_bias + index);
        const int32_t most = 2147483647;
        const int32_t score = sum > most ? most : sum < -most ? -most - 1 : (int32_t)sum;
        if (index == 0 || score > top) best = index, top = score;
        if (scores) scores[index] = score;
    }
    return best;
}

int {{name}}_classify(const uint8_t *input, void *scratch, int32_t *scores) {
//% if novelty
    {{name}}_assessment found;
    const int is_unknown = {{name}}_assess(input, scratch, &found, NULL);
    if (is_unknown < 0) return -1;
    for (int index = 0; scores && index < {{NAME}}_CLASSES; index++) scores[index] = found.scores[index];
    return is_unknown ? {{NAME}}_UNKNOWN : found.class_index;
//% else
    if (!input || !scratch) return -1;
    memory *const m = (memory *)aligned_within(scratch);
    m->input = input, m->kept_count = 0;
    return score_classes(m, scores);
//% endif
}

//% endif
int {{name}}_features(const uint8_t *input, void *scratch, int16_t *features) {
    if (!input || !scratch || !features) return -1;
    memory *const m = (memory *)aligned_within(scratch);
    m->input = input, m->kept = features;
    m->first_kept = 0, m->kept_count = {{NAME}}_FEATURES;
//% if classes
    for (int index = 0; index < {{NAME}}_CLASSES; index++) m->class_sums[index] = 0;
//% endif
//% if mirror
    m->is_mirrored = 0;
//% endif
    run_stages(m);
    return 0;
}
