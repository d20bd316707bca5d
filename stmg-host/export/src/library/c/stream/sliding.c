{{STREAM_TABLES}}

/* A buffer fills up, and then drops its oldest `step` bytes to fill up again. */
static APART void slide(struct {{name}}_sliding *own, uint8_t *bytes, uint32_t size, uint32_t step) {
    const uint32_t dropped = step < size ? step : size;
    for (const uint8_t *from = bytes + dropped, *const end = bytes + size; from != end;) {
        *bytes++ = *from++;
    }
    own->filled = size - dropped, own->gap = step - dropped;
}

/* The place of a buffer's next `count` bytes, or null if they fall between two windows. */
INLINE void *next_place(struct {{name}}_sliding *own, void *buffer, uint32_t size, uint32_t step,
                        uint32_t count) {
    if (own->filled == size) slide(own, (uint8_t *)buffer, size, step);
    if (own->gap > 0) {
        own->gap -= count;
        return NULL;
    }
    own->filled += count;
    return (uint8_t *)buffer + (own->filled - count);
}

static int complete_window({{name}}_stream *stream) {
    const int is_sound = stream->losses <= {{BEARABLE_LOSSES}};
    stream->losses = stream->losses > {{NAME}}_HOP_SAMPLES ? stream->losses - {{NAME}}_HOP_SAMPLES : 0;
    stream->windows++;
//% if events
    stream->is_due = is_sound;
//% endif
    return is_sound ? 1 : -1;
}
