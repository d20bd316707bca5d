//% if stream
/* The signal that the model was trained on. A rate of 0 is not known. */
#define {{NAME}}_RATE_HZ {{RATE}}
#define {{NAME}}_SIGNAL_CHANNELS {{SIGNAL_CHANNELS}}
/* The samples of each channel in a window, and from one window to the next. */
#define {{NAME}}_SPAN_SAMPLES {{SPAN_SAMPLES}}
#define {{NAME}}_HOP_SAMPLES {{HOP_SAMPLES}}

struct {{name}}_sliding { uint32_t filled, gap; };
//% if not spectrogram
struct {{name}}_conversion { int32_t low, high, gain, bias; float unit; };
//% endif

/* All that is remembered of a stream. */
typedef struct {
    /* When a push has returned 1, and until the next push: the newest window, as an input. */
    uint8_t window[{{NAME}}_INPUT_BYTES];
//% if classes
    /* The last scores that {{name}}_stream_event computed. */
    int32_t scores[{{NAME}}_CLASSES];
    /* You may change these after {{name}}_stream_start. */
    uint32_t lead;  /* the threshold: the least score of an event */
    int background; /* the class that gives no event, or -1 */
//% endif

    /* The rest is private. */
    uint64_t windows;
    uint32_t losses;
    struct {{name}}_sliding rows;
//% if spectrogram
    struct {{name}}_sliding frame;
    int16_t samples[{{FRAME}} * {{NAME}}_SIGNAL_CHANNELS], levels[{{NAME}}_INPUT_BYTES];
    int32_t pairs[{{FRAME}} / 2][2];
//% else
    int channel;
    struct {{name}}_conversion conversions[{{NAME}}_CHANNELS];
//% endif
//% if events
    int is_due, is_unknown;
//% if classes
    int64_t sums[{{NAME}}_CLASSES];
//% endif
//% if bursts
    int has_noise, is_in_burst;
    int32_t noise, peak, since_peak;
//% if classes
    int64_t weight;
//% endif
    uint64_t peak_start;
//% elif peaks
    int winner;
    uint32_t resting;
    int64_t peak;
    uint64_t peak_start;
//% else
    int settled, winner;
    uint32_t streak;
//% if novelty
    int was_unknown;
    uint32_t doubt;
//% endif
//% endif
//% endif
} {{name}}_stream;

/* Call this first. */
void {{name}}_stream_start({{name}}_stream *stream);

/* Takes the next sample. The channels take turns. Returns 1 if that completes a window. */
int {{name}}_stream_push({{name}}_stream *stream, int16_t sample);

/* The same, and it then writes that window's features, as {{name}}_extract does. */
int {{name}}_stream_extract({{name}}_stream *stream, int16_t sample, void *scratch, float *features);

//% if spectrogram
/* The same for a float, of which {{FULL_SCALE}} is full scale.
//% else
/* The same for a value in the units of the training data.
//% endif
 * In the place of one that is not finite, its channel's last sample is taken. For a window that lost
 * more than about one sample in {{LOSS_WEIGHT}}, a push returns -1 in place of 1, and there is no event. */
int {{name}}_stream_push_float({{name}}_stream *stream, float value);
//% if not spectrogram

/* The same for a sample that is a byte of input already. */
int {{name}}_stream_push_byte({{name}}_stream *stream, uint8_t byte);

/* Says what one count of a channel's samples is worth in the training data: 0.061f for a sensor of
 * 0.061 mg a count, if the logs were in mg. It starts as 1. Returns 0, or -1 for a bad argument. */
int {{name}}_stream_set_unit({{name}}_stream *stream, int channel, float unit);
//% endif

//% if events
//% if bursts
/* A burst of sound. Its times count the samples of one channel. */
//% elif peaks
/* A brief event. Its times are those of its best window, and count the samples of one channel. */
//% elif novelty
/* A class that has taken over, or has become unknown or known again. Its times count the samples
 * of one channel. */
//% else
/* A class that has taken over. Its times count the samples of one channel. */
//% endif
typedef struct {
//% if classes
    int class_index;
    uint32_t score; /* its lead over the next class; each {{LEAD_OF_ODDS}} multiply the odds by e */
//% endif
//% if novelty and bursts
    int is_unknown; /* 1 if its loudest window is unlike those of training */
//% elif novelty and peaks
    int is_unknown; /* 1 if that window is unlike those of training */
//% elif novelty
    int is_unknown; /* 1 if its last window is unlike those of training */
//% else
    int is_unknown; /* always 0, since this model has no novelty head */
//% endif
    uint64_t start, end;
} {{name}}_event;

/* Call this after each push that returns 1. Returns 1 if it wrote an event, 0 if there is none, and
//% if bursts
 * -1 if a pointer is null or later samples have replaced the window.
 * The model rests between bursts. */
//% else
 * -1 if a pointer is null or later samples have replaced the window. */
//% endif
int {{name}}_stream_event({{name}}_stream *stream, void *scratch, {{name}}_event *event);

/* Ends the stream, as at a gap in time. Returns 1 if it wrote an event that was still under way.
 * The next sample is at time 0, and the settings stay. */
int {{name}}_stream_finish({{name}}_stream *stream, {{name}}_event *event);
//% else
/* Ends the stream, as at a gap in time. The settings stay. */
void {{name}}_stream_finish({{name}}_stream *stream);
//% endif

//% endif
