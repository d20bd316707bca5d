/* Each column of the input remembers two rows, an even one and an odd one, with 8 binary places.
 * They are the input's unfinished rows if the frame shrinks, and else the frame's latest. */
INLINE int shrinks(const {{name}}_resizer *r) { return r->down.output_step >= r->down.pixel_step; }

static void add_row({{name}}_resizer *r, int y, const uint8_t *row) {
    uint32_t weights[2] = {0, 0};
    for (int output = r->finished; output < fewer({{NAME}}_HEIGHT, r->finished + 2); output++) {
        weights[output & 1] = weight_of(&r->down, output, y);
    }
    for (int output = 0; output < {{NAME}}_WIDTH; output++) {
        uint32_t sums[3] = {0, 0, 0}, total = 0, colour[3];
        const int end = end_of_taps(&r->across, output);
        for (int x = first_tap(&r->across, output); x < end; x++) {
            const uint32_t weight = weight_of(&r->across, output, x);
            read_pixel(r->format, row, (size_t)(r->left + x), colour);
            sums[0] += weight * colour[0], sums[1] += weight * colour[1],
                sums[2] += weight * colour[2];
            total += weight;
        }
        for (int at = 0; at < 3; at++) {
            uint32_t (*const column)[3] = r->columns[output];
            const uint32_t mean = ((sums[at] << 8) + total / 2) / total;
            if (shrinks(r)) {
                column[0][at] += weights[0] * mean, column[1][at] += weights[1] * mean;
            } else {
                column[y & 1][at] = mean;
            }
        }
    }
}

static void finish_row({{name}}_resizer *r, uint8_t *input) {
    const int output = r->finished++, first = first_tap(&r->down, output),
              end = end_of_taps(&r->down, output);
    uint32_t total = 0, colour[3];
    for (int y = first; y < end; y++) total += weight_of(&r->down, output, y);
    input += output * {{NAME}}_WIDTH * {{NAME}}_CHANNELS;
    for (int x = 0; x < {{NAME}}_WIDTH; x++) {
        for (int at = 0; at < 3; at++) {
            uint32_t sum = 0;
            if (shrinks(r)) {
                sum = r->columns[x][output & 1][at], r->columns[x][output & 1][at] = 0;
            } else {
                for (int y = first; y < end; y++) {
                    sum += weight_of(&r->down, output, y) * r->columns[x][y & 1][at];
                }
            }
            colour[at] = (sum / total + 128) >> 8;
        }
        /* The grey of ITU-R BT.601, which training takes too. */
        if ({{NAME}}_CHANNELS == 1) {
            colour[0] = (299 * colour[0] + 587 * colour[1] + 114 * colour[2] + 500) / 1000;
        }
        for (int at = 0; at < {{NAME}}_CHANNELS; at++) *input++ = (uint8_t)colour[at];
    }
}

int {{name}}_resizer_start({{name}}_resizer *r, {{name}}_pixel_format format, int width, int height) {
    if (!r) return -1;
    r->frame_width = r->frame_height = r->arrived = 0;
    if ((unsigned)format > {{NAME}}_UYVY_LIMITED || width < 1 || height < 1 || width > 16384 ||
        height > 16384) {
        return -1;
    }
    r->format = format, r->frame_width = width, r->frame_height = height;
    return {{name}}_resizer_rectangle(r, 0, 0, width, height);
}

int {{name}}_resizer_rectangle({{name}}_resizer *r, int left, int top, int width, int height) {
    if (!r || (left | top) < 0 || width < 1 || height < 1 || width > r->frame_width - left ||
        height > r->frame_height - top) {
        return -1;
    }
    r->left = left, r->top = top, r->arrived = 0;
//% if stretch
    set_taps(&r->down, height, {{NAME}}_HEIGHT, height, {{NAME}}_HEIGHT);
    set_taps(&r->across, width, {{NAME}}_WIDTH, width, {{NAME}}_WIDTH);
//% else
    const int is_wide = (int32_t)height * {{NAME}}_WIDTH <= (int32_t)width * {{NAME}}_HEIGHT;
    const int32_t n = is_wide ? height : width, d = is_wide ? {{NAME}}_HEIGHT : {{NAME}}_WIDTH;
    set_taps(&r->down, height, {{NAME}}_HEIGHT, n, d);
    set_taps(&r->across, width, {{NAME}}_WIDTH, n, d);
//% endif
    return 0;
}

int {{name}}_resize_row({{name}}_resizer *r, int y, const uint8_t *row, uint8_t *input) {
    if (!r || !row || !input) return -1;
    if (y == 0) {
        r->arrived = r->finished = 0;
        for (int x = 0; x < {{NAME}}_WIDTH; x++) {
            for (int at = 0; at < 3; at++) r->columns[x][0][at] = r->columns[x][1][at] = 0;
        }
    }
    if (y != r->arrived || y >= r->frame_height) return -1;
    r->arrived++, y -= r->top;
    if (r->finished < {{NAME}}_HEIGHT && y >= first_tap(&r->down, r->finished)) add_row(r, y, row);
    while (r->finished < {{NAME}}_HEIGHT && end_of_taps(&r->down, r->finished) <= y + 1) {
        finish_row(r, input);
    }
    return r->arrived == r->frame_height;
}

int {{name}}_resize_frame({{name}}_resizer *r, const uint8_t *frame, size_t bytes, size_t row_stride,
                      uint8_t *input) {
    if (!r || !frame || !input || r->frame_height == 0) return -1;
    const uint32_t length = row_bytes(r->format, (uint32_t)r->frame_width);
    const size_t stride = row_stride ? row_stride : (size_t)length, rows = (size_t)r->frame_height;
    if (stride < length || stride > (size_t)-1 / rows) return -1;
    if (bytes != stride * rows && bytes != stride * (rows - 1) + length) return -1;
    for (size_t y = 0; y < rows; y++) {{name}}_resize_row(r, (int)y, frame + y * stride, input);
    return 0;
}
