typedef char the_stream_must_fit_its_budget[sizeof({{name}}_stream) <= {{STREAM_BYTES}} ? 1 : -1];

static void forget({{name}}_stream *stream) {
    stream->windows = stream->losses = 0;
    stream->rows.filled = stream->rows.gap = 0;
//% if spectrogram
    stream->frame = stream->rows;
//% else
    stream->channel = 0;
//% endif
//% if events and bursts
    stream->is_due = stream->has_noise = stream->is_in_burst = 0;
//% elif peaks
    stream->is_due = 0, stream->resting = 0, stream->winner = -1, stream->peak = 0, stream->peak_start = 0;
    for (int index = 0; index < {{NAME}}_CLASSES; index++) stream->sums[index] = 0;
//% elif events
    stream->is_due = 0, stream->streak = 0;
    stream->settled = stream->winner = -1;
//% if novelty
    stream->was_unknown = 0, stream->doubt = 0;
//% endif
//% endif
}

void {{name}}_stream_start({{name}}_stream *stream) {
    forget(stream);
//% if classes
    stream->lead = {{LEAD}}, stream->background = {{BACKGROUND}};
    for (int index = 0; index < {{NAME}}_CLASSES; index++) stream->scores[index] = 0;
//% endif
//% if not spectrogram
    for (int channel = 0; channel < {{NAME}}_CHANNELS; channel++) {
        struct {{name}}_conversion *const own = stream->conversions + channel;
        const int32_t *const first = first_conversions + 4 * channel;
        own->low = READ_32(first), own->high = READ_32(first + 1);
        own->gain = READ_32(first + 2), own->bias = READ_32(first + 3);
        own->unit = 1.0f;
    }
//% endif
}

//% if events
int {{name}}_stream_finish({{name}}_stream *stream, {{name}}_event *event) {
//% if bursts
    const int has_ended = end_burst(stream, event);
//% elif peaks
    const int has_ended = end_peak(stream, event);
//% else
    const int has_ended = 0;
    (void)event;
//% endif
    forget(stream);
    return has_ended;
}
//% else
void {{name}}_stream_finish({{name}}_stream *stream) { forget(stream); }
//% endif
