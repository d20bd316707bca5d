#if WITH_STREAM
/* The signal that the model was trained on. A rate of 0 is not known. */
#define NAME_RATE_HZ $RATE
#define NAME_SIGNAL_CHANNELS $SIGNAL_CHANNELS
/* The samples of each channel in a window, and from one window to the next. */
#define NAME_SPAN_SAMPLES $SPAN_SAMPLES
#define NAME_HOP_SAMPLES $HOP_SAMPLES

struct NAME_sliding { uint32_t filled, gap; };
#if !WITH_SPECTROGRAM
struct NAME_conversion { int32_t low, high, gain, bias; float unit; };
#endif

/* All that is remembered of a stream. */
typedef struct {
    /* When a push has returned 1, and until the next push: the newest window, as an input. */
    uint8_t window[NAME_INPUT_BYTES];
#if WITH_CLASSES
    /* The last scores that NAME_stream_event computed. */
    int32_t scores[NAME_CLASSES];
    /* You may change these after NAME_stream_start. */
    uint32_t lead;  /* by how much an event's score must pass the next */
    int background; /* the class that gives no event, or -1 */
#endif

    /* The rest is private. */
    uint64_t windows;
    struct NAME_sliding rows;
#if WITH_SPECTROGRAM
    struct NAME_sliding frame;
    int16_t samples[$FRAME * NAME_SIGNAL_CHANNELS], levels[NAME_INPUT_BYTES];
    int32_t pairs[$FRAME / 2][2];
#else
    int channel;
    struct NAME_conversion conversions[NAME_CHANNELS];
#endif
#if WITH_EVENTS
    int is_due, is_unknown;
#if WITH_CLASSES
    int64_t sums[NAME_CLASSES];
#endif
#if WITH_BURSTS
    int has_noise, is_in_burst;
    int32_t noise, peak, since_peak;
#if WITH_CLASSES
    int64_t weight;
#endif
    uint64_t peak_start;
#else
    int settled, winner;
    uint32_t streak;
#if WITH_NOVELTY
    int was_unknown;
    uint32_t doubt;
#endif
#endif
#endif
} NAME_stream;

/* Call this first. */
void NAME_stream_start(NAME_stream *stream);

/* Takes the next sample. The channels take turns. Returns 1 if that completes a window. */
int NAME_stream_push(NAME_stream *stream, int16_t sample);

#if WITH_SPECTROGRAM
/* The same for a float, of which $FULL_SCALE is full scale. Returns -1 if it is not finite. */
int NAME_stream_push_float(NAME_stream *stream, float value);
#else
/* The same for a value in the units of the training data. Returns -1 if it is not finite. */
int NAME_stream_push_float(NAME_stream *stream, float value);

/* The same for a sample that is a byte of input already. */
int NAME_stream_push_byte(NAME_stream *stream, uint8_t byte);

/* Says what one count of a channel's samples is worth in the training data: 0.061f for a sensor of
 * 0.061 mg a count, if the logs were in mg. It starts as 1. Returns 0, or -1 for a bad argument. */
int NAME_stream_set_unit(NAME_stream *stream, int channel, float unit);
#endif

#if WITH_EVENTS
#if WITH_BURSTS
/* A burst of sound. Its times count the samples of one channel. */
#elif WITH_NOVELTY
/* A class that has taken over, or has become unknown or known again. Its times count the samples
 * of one channel. */
#else
/* A class that has taken over. Its times count the samples of one channel. */
#endif
typedef struct {
#if WITH_CLASSES
    int class_index;
#endif
#if WITH_NOVELTY && WITH_BURSTS
    int is_unknown; /* 1 if its loudest window is unlike those of training */
#elif WITH_NOVELTY
    int is_unknown; /* 1 if its last window is unlike those of training */
#else
    int is_unknown; /* always 0, since this model has no novelty head */
#endif
    uint64_t start, end;
} NAME_event;

/* Call this after each push that returns 1. Returns 1 if it wrote an event, 0 if there is none, and
#if WITH_BURSTS
 * -1 if a pointer is null or later samples have replaced the window.
 * The model rests between bursts. */
#else
 * -1 if a pointer is null or later samples have replaced the window. */
#endif
int NAME_stream_event(NAME_stream *stream, void *scratch, NAME_event *event);

/* Ends the stream, as at a gap in time. Returns 1 if it wrote an event that was still under way.
 * The next sample is at time 0, and the settings stay. */
int NAME_stream_finish(NAME_stream *stream, NAME_event *event);
#else
/* Ends the stream, as at a gap in time. The settings stay. */
void NAME_stream_finish(NAME_stream *stream);
#endif

#endif
