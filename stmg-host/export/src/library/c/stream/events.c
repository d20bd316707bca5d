//% if events
/* Returns whether the window is unknown. */
static int score_window({{name}}_stream *stream, void *scratch) {
//% if not classes
    return {{name}}_assess(stream->window, scratch, NULL, NULL);
//% else
    return {{name}}_classify(stream->window, scratch, stream->scores) == {{NAME}}_UNKNOWN;
//% endif
}

//% if classes
/* The first class with the largest sum, if it leads by enough, or else -1. `lead` takes by how much. */
static int leader(const {{name}}_stream *stream, int64_t weight, int64_t *lead) {
    int best = 0;
    for (int index = 1; index < {{NAME}}_CLASSES; index++) {
        if (stream->sums[index] > stream->sums[best]) best = index;
    }
    *lead = (int64_t)1 << 62;
    for (int index = 0; index < {{NAME}}_CLASSES; index++) {
        const int64_t own = stream->sums[best] - stream->sums[index];
        if (index != best && own < *lead) *lead = own;
    }
    return *lead < weight * stream->lead ? -1 : best;
}

static int announce(const {{name}}_stream *stream, int index, int64_t lead, uint64_t start,
                      uint64_t last_start, {{name}}_event *event) {
    if (!event || index < 0 || index == stream->background) return 0;
    event->score = lead >> 32 ? 0xFFFFFFFFu : (uint32_t)lead;
    event->class_index = index, event->is_unknown = stream->is_unknown;
    event->start = start, event->end = last_start + {{NAME}}_SPAN_SAMPLES;
    return 1;
}
//% endif

//% if bursts
/* The level of the mean power around the window's middle. `least` takes its quietest frame's. */
static int32_t loudness(const {{name}}_stream *stream, int32_t *least) {
    uint64_t powers = 0, weights = 0;
    *least = 0;
    for (int frame = 0; frame < {{SPAN}}; frame++) {
        const int32_t level =
            clamp(loudest(stream->levels + frame * ROW, ROW, -32768), -32 * 256, 0);
        const int off_centre = 2 * frame + 1 - {{SPAN}};
        const int weight =
            {{MIDDLE_BASE}} - fewer(off_centre < 0 ? -off_centre : off_centre, {{MIDDLE_BASE}});
        /* A straight line between powers of two is near enough. */
        powers += (uint64_t)(weight * (256 + (level & 255))) << (32 + (level >> 8));
        weights += (uint64_t)weight;
        if (level < *least) *least = level;
    }
    return logarithm(powers) - logarithm(weights) - 40 * 256;
}

static int end_burst({{name}}_stream *stream, {{name}}_event *event) {
    if (!stream->is_in_burst) return 0;
    stream->is_in_burst = 0;
//% if classes
    int64_t lead, weight = stream->weight;
    const int index = leader(stream, weight, &lead);
    /* A division of 64 bits would take much code. */
    while (lead >> 32 && weight > 1) lead >>= 1, weight >>= 1;
    if (!(lead >> 32)) lead = (uint32_t)lead / (uint32_t)weight;
    return announce(stream, index, lead, stream->peak_start, stream->peak_start, event);
//% else
    if (!event) return 0;
    event->is_unknown = stream->is_unknown;
    event->start = stream->peak_start, event->end = stream->peak_start + {{NAME}}_SPAN_SAMPLES;
    return 1;
//% endif
}

static int follow({{name}}_stream *stream, void *scratch, uint64_t start, {{name}}_event *event) {
    int32_t least;
    const int32_t level = loudness(stream, &least);
    if (!stream->is_in_burst) {
        /* The first window may hold a word already, so its quietest frame has a say. */
        const int32_t noise = stream->has_noise ? stream->noise : (level + least) >> 1;
        if (level < noise + {{RISE}} || level < -{{QUIETEST_BURST}}) {
            /* The floor drops at once, and climbs over a few spans. */
            const int32_t climbed = noise + (level - noise) / (2 * {{HOPS_IN_SPAN}});
            stream->noise = level < climbed ? level : climbed, stream->has_noise = 1;
            return 0;
        }
//% if classes
        for (int index = 0; index < {{NAME}}_CLASSES; index++) stream->sums[index] = 0;
        stream->weight = 0;
//% endif
        stream->is_in_burst = 1;
        stream->peak = level, stream->peak_start = start, stream->since_peak = 0;
    }
    const int is_unknown = score_window(stream, scratch);
//% if classes
    /* A burst's scores are summed, each weighed by its window's power. */
    const int doublings = (int)((level >> 8) - (stream->peak >> 8));
    if (level > stream->peak) {
        for (int index = 0; index < {{NAME}}_CLASSES; index++) stream->sums[index] >>= doublings;
        stream->weight >>= doublings;
    }
    const int64_t weight = 256 >> clamp(-doublings, 0, 9);
    for (int index = 0; index < {{NAME}}_CLASSES; index++) {
        stream->sums[index] += weight * stream->scores[index];
    }
    stream->weight += weight;
//% endif
    if (level > stream->peak) {
        stream->peak = level, stream->peak_start = start, stream->since_peak = 0;
    }
    if (stream->peak_start == start) stream->is_unknown = is_unknown;
    /* A sound that goes on becomes the floor. */
    if (++stream->since_peak <= {{HOPS_IN_SPAN}} && level > stream->peak - {{RISE}}) return 0;
    stream->noise = level, stream->has_noise = 1;
    return end_burst(stream, event);
}
//% elif peaks
static int end_peak({{name}}_stream *stream, {{name}}_event *event) {
    const int index = stream->winner;
    stream->winner = -1;
    for (int at = 0; at < {{NAME}}_CLASSES; at++) stream->sums[at] = 0;
    return announce(stream, index, stream->peak >> {{HOLD_BITS}}, stream->peak_start, stream->peak_start, event);
}

/* An event is given at the first window that does not lead by more than the one before. */
static int follow({{name}}_stream *stream, void *scratch, uint64_t start, {{name}}_event *event) {
    if (stream->resting) return stream->resting--, 0;
    const int is_unknown = score_window(stream, scratch);
    for (int index = 0; index < {{NAME}}_CLASSES; index++) {
        stream->sums[index] += stream->scores[index] - (stream->sums[index] >> {{HOLD_BITS}});
    }
    int64_t lead;
    const int winner = leader(stream, {{HOLD}}, &lead);
    if (winner >= 0 && winner != stream->background && (stream->winner < 0 || lead > stream->peak)) {
        stream->winner = winner, stream->is_unknown = is_unknown;
        stream->peak = lead, stream->peak_start = start;
        return 0;
    }
    if (stream->winner < 0) return 0;
    stream->resting = {{PAUSE_HOPS}};
    return end_peak(stream, event);
}
//% else
/* A class takes over when it has won {{HOLD}} windows in a row. */
static int follow({{name}}_stream *stream, void *scratch, uint64_t start, {{name}}_event *event) {
    stream->is_unknown = score_window(stream, scratch);
    for (int index = 0; index < {{NAME}}_CLASSES; index++) stream->sums[index] = stream->scores[index];
    int64_t lead;
    const int winner = leader(stream, 1, &lead);
    if (winner != stream->winner) stream->winner = winner, stream->streak = 0;
    const int takes_over = winner >= 0 && stream->streak != {{HOLD}} && ++stream->streak == {{HOLD}} &&
                           winner != stream->settled;
//% if novelty
    /* Turning unknown or known is a change too, once it outlasts the windows on an edge. */
    if (stream->is_unknown == stream->was_unknown) stream->doubt = 0;
    else if (stream->doubt != {{DOUBTS}}) stream->doubt++;
    if (!takes_over && (winner < 0 || stream->doubt != {{DOUBTS}})) return 0;
    stream->was_unknown = stream->is_unknown, stream->doubt = 0;
    const uint64_t earlier = takes_over ? {{HOLD}} - 1 : {{DOUBTS}} - 1;
//% else
    if (!takes_over) return 0;
    const uint64_t earlier = {{HOLD}} - 1;
//% endif
    stream->settled = winner;
    return announce(stream, winner, lead, start - earlier * {{NAME}}_HOP_SAMPLES, start, event);
}
//% endif

int {{name}}_stream_event({{name}}_stream *stream, void *scratch, {{name}}_event *event) {
    if (!stream || !scratch || !event) return -1;
    if (!stream->is_due) return 0;
    stream->is_due = 0;
//% if spectrogram
    if (stream->rows.filled != sizeof stream->levels) return -1;
//% else
    if (stream->rows.filled != sizeof stream->window) return -1;
//% endif
    return follow(stream, scratch, (stream->windows - 1) * {{NAME}}_HOP_SAMPLES, event);
}
//% endif
