/* All the floating point is in this file. A program that calls none of it links none. */

INLINE int is_finite(float value) { return value - value == 0.0f; }

/* Toward zero, and within the bounds. */
static int32_t truncated(float value, int32_t low, int32_t high) {
    if (value <= (float)low) return low;
    if (value >= (float)high) return high;
    return is_finite(value) ? (int32_t)value : 0;
}

//% if stream
static int16_t nearest(float value) {
    return (int16_t)truncated(value < 0.0f ? value - 0.5f : value + 0.5f, -32768, 32767);
}

/* Pushes again the last sample of the next one's channel. */
static int push_lost({{name}}_stream *stream) {
//% if spectrogram
    const struct {{name}}_sliding *const own = &stream->frame;
    const int16_t *const values = stream->samples;
    const uint32_t size = sizeof stream->samples, step = (uint32_t)2 * {{NAME}}_SIGNAL_CHANNELS * {{STEP}};
//% else
    const struct {{name}}_sliding *const own = &stream->rows;
    const uint8_t *const values = stream->window;
    const uint32_t size = sizeof stream->window, step = (uint32_t){{NAME}}_HOP_SAMPLES * {{NAME}}_CHANNELS;
//% endif
    const uint32_t filled = own->filled / sizeof *values, bearable = {{BEARABLE_LOSSES}};
    const int is_full = own->filled == size;
    const int is_skipped = is_full ? step > size : own->gap > 0;
    const int has_last = is_full ? step < size : filled >= {{NAME}}_SIGNAL_CHANNELS;
    stream->losses += {{LOSS_WEIGHT}};
    if (!is_skipped && !has_last && stream->losses <= bearable) stream->losses = bearable + 1;
    if (stream->losses > bearable + {{NAME}}_SPAN_SAMPLES) stream->losses = bearable + {{NAME}}_SPAN_SAMPLES;
//% if spectrogram
    return {{name}}_stream_push(stream, has_last ? values[filled - {{NAME}}_SIGNAL_CHANNELS] : 0);
//% else
    return {{name}}_stream_push_byte(stream, has_last ? values[filled - {{NAME}}_SIGNAL_CHANNELS] : 0);
//% endif
}

//% endif
//% if not spectrogram
/* A channel's byte stands for offset + byte * scale. */
static const struct {
    float scale, offset;
//% if baseline
    float share; /* of the sample's own baseline, which adds to the offset */
//% endif
} channels[{{NAME}}_CHANNELS] IN_FLASH = {
//% for row in SCALES
    {{row}},
//% endfor
};

static uint8_t byte_of(float value, int channel, float offset) {
    return (uint8_t)truncated((value - offset) / READ_FLOAT(&channels[channel].scale) + 0.5f, 0,
                              255);
}

//% endif
//% if float_input
int {{name}}_input_from_floats(const float *values, uint8_t *input) {
    if (!values || !input) return -1;
    for (int at = 0; at < {{NAME}}_INPUT_BYTES; at++) {
        if (!is_finite(values[at])) return -1;
    }
//% if baseline
    float baseline = 0.0f;
//% endif
    for (int channel = 0; channel < {{NAME}}_CHANNELS; channel++) {
        float offset = READ_FLOAT(&channels[channel].offset);
//% if baseline
        if (channel < {{BASELINES}}) {
            /* Summing differences keeps the digits of a small pattern on a large baseline. */
            float sum = 0.0f;
            for (int at = channel; at < {{NAME}}_INPUT_BYTES; at += {{BASELINES}}) {
                sum += values[at] - values[channel];
            }
            baseline = values[channel] + sum / (float)({{NAME}}_INPUT_BYTES / {{BASELINES}});
        }
        /* Stored, so that no compiler fuses it with the sum and rounds otherwise. */
        const volatile float moved = READ_FLOAT(&channels[channel].share) * baseline;
        offset += moved;
//% endif
        for (int at = channel; at < {{NAME}}_INPUT_BYTES; at += {{NAME}}_CHANNELS) {
            input[at] = byte_of(values[at], channel, offset);
        }
    }
    return 0;
}
//% elif spectrogram
int {{name}}_stream_push_float({{name}}_stream *stream, float value) {
    if (!is_finite(value)) return push_lost(stream);
    /* Stored, so that no compiler fuses it with the rounding. */
    const volatile float counts = value * {{COUNTS_PER_VALUE}};
    return {{name}}_stream_push(stream, nearest(counts));
}
//% else
int {{name}}_stream_push_float({{name}}_stream *stream, float value) {
    if (!is_finite(value)) return push_lost(stream);
    const int channel = stream->channel;
    const float unit = stream->conversions[channel].unit;
    /* A log of whole readings then gives the very bytes that the sensor would. */
    const int16_t reading = nearest(value / unit);
    if ((float)reading * unit == value) return {{name}}_stream_push(stream, reading);
    return {{name}}_stream_push_byte(stream,
                                 byte_of(value, channel, READ_FLOAT(&channels[channel].offset)));
}

static int32_t fixed(float bytes) {
    const int32_t one = (int32_t)1 << {{CONVERSION_BITS}};
    return truncated(bytes * (float)one + 0.5f, -1024 * one, 1024 * one);
}

int {{name}}_stream_set_unit({{name}}_stream *stream, int channel, float unit) {
    if (!stream || channel < 0 || channel >= {{NAME}}_CHANNELS) return -1;
    if (!is_finite(unit) || unit <= 0.0f) return -1;
    struct {{name}}_conversion *const own = stream->conversions + channel;
    const float ratio = unit / READ_FLOAT(&channels[channel].scale),
                slope = ratio < 512.0f ? ratio : 512.0f;
    const float zero = READ_FLOAT(&channels[channel].offset) / unit;
    own->low = truncated(zero, -32767, 32767) - 1;
    own->high = clamp(truncated(zero + 255.0f / slope, -32768, 32766) + 1, own->low, 32767);
    const float first = ((float)own->low - zero) * slope;
    own->bias = fixed((first < -1024.0f ? -1024.0f : first > 256.0f ? 256.0f : first) + 0.5f);
    own->gain = fixed(slope), own->unit = unit;
    return 0;
}
//% endif
