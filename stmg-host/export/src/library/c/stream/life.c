typedef char the_stream_must_fit_its_budget[sizeof(NAME_stream) <= $STREAM_BYTES ? 1 : -1];

static void forget(NAME_stream *stream) {
    stream->windows = 0;
    stream->rows.filled = stream->rows.gap = 0;
#if WITH_SPECTROGRAM
    stream->frame = stream->rows;
#else
    stream->channel = 0;
#endif
#if WITH_EVENTS && WITH_BURSTS
    stream->is_due = stream->has_noise = stream->is_in_burst = 0;
#elif WITH_EVENTS
    stream->is_due = 0, stream->streak = 0;
    stream->settled = stream->winner = -1;
#if WITH_NOVELTY
    stream->was_unknown = 0, stream->doubt = 0;
#endif
#endif
}

void NAME_stream_start(NAME_stream *stream) {
    forget(stream);
#if WITH_CLASSES
    stream->lead = $LEAD, stream->background = $BACKGROUND;
    for (int index = 0; index < NAME_CLASSES; index++) stream->scores[index] = 0;
#endif
#if !WITH_SPECTROGRAM
    for (int channel = 0; channel < NAME_CHANNELS; channel++) {
        struct NAME_conversion *const own = stream->conversions + channel;
        const int32_t *const first = first_conversions + 4 * channel;
        own->low = READ_32(first), own->high = READ_32(first + 1);
        own->gain = READ_32(first + 2), own->bias = READ_32(first + 3);
        own->unit = 1.0f;
    }
#endif
}

#if WITH_EVENTS
int NAME_stream_finish(NAME_stream *stream, NAME_event *event) {
#if WITH_BURSTS
    const int has_event = end_burst(stream, event);
#else
    const int has_event = 0;
    (void)event;
#endif
    forget(stream);
    return has_event;
}
#else
void NAME_stream_finish(NAME_stream *stream) { forget(stream); }
#endif
