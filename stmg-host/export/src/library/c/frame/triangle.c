/* Along each axis, an output is a mean of the pixels under a triangle. The outputs lie n / d pixels
 * apart, around the middle of the frame. In units of 1 / 2d pixels, every place is whole. */
typedef struct {{name}}_triangle triangle;

static void set_taps(triangle *t, int32_t pixels, int32_t outputs, int32_t n, int32_t d) {
    t->pixels = pixels, t->pixel_step = 2 * d, t->output_step = 2 * n;
    t->reach = 2 * (n > d ? n : d);
    t->origin = (pixels - 1) * d - (outputs - 1) * n;
    /* Weights give up bits, so that one output's add up to less than 2^16. */
    t->shift = clamp(highest_bit((uint32_t)(t->reach * (t->reach / (2 * d) + 2))) - 14, 0, 31);
}

/* The first pixel under an output's triangle, and the one after the last. */
static int first_tap(const triangle *t, int output) {
    const int32_t start = t->origin + output * t->output_step - t->reach + t->pixel_step;
    return start > 0 ? (int)(start / t->pixel_step) : 0;
}

static int end_of_taps(const triangle *t, int output) {
    const int32_t end = t->origin + output * t->output_step + t->reach;
    return (int)clamp((end + t->pixel_step - 1) / t->pixel_step, 0, t->pixels);
}

INLINE uint32_t weight_of(const triangle *t, int output, int pixel) {
    const int32_t distance = pixel * t->pixel_step - (t->origin + output * t->output_step);
    const int32_t height = t->reach - (distance < 0 ? -distance : distance);
    return ((uint32_t)(height > 0 ? height : 0) + ((uint32_t)1 << t->shift >> 1)) >> t->shift;
}
