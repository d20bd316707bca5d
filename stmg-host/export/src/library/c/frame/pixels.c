static uint32_t row_bytes({{name}}_pixel_format format, uint32_t width) {
    if (format == {{NAME}}_GREY) return width;
    if (format == {{NAME}}_RGB888 || format == {{NAME}}_BGR888) return 3 * width;
    return 2 * (format >= {{NAME}}_YUYV ? width + width % 2 : width);
}

INLINE uint32_t with_chroma(int32_t luma, int32_t chroma) {
    return (uint32_t)clamp((luma + chroma + 32768) >> 16, 0, 255);
}

/* The red, green and blue of pixel x. */
INLINE void read_pixel({{name}}_pixel_format format, const uint8_t *row, size_t x, uint32_t *colour) {
    if (format == {{NAME}}_GREY) {
        colour[0] = colour[1] = colour[2] = row[x];
    } else if (format == {{NAME}}_RGB888 || format == {{NAME}}_BGR888) {
        const int red = format == {{NAME}}_RGB888 ? 0 : 2;
        row += 3 * x;
        colour[0] = row[red], colour[1] = row[1], colour[2] = row[2 - red];
    } else if (format == {{NAME}}_RGB565_LE || format == {{NAME}}_RGB565_BE) {
        const unsigned high = row[2 * x + (format == {{NAME}}_RGB565_LE)],
                       low = row[2 * x + (format == {{NAME}}_RGB565_BE)];
        const unsigned red = high >> 3, green = (high & 7) << 3 | low >> 5, blue = low & 31;
        /* The top bits are repeated below, so that white stays 255. */
        colour[0] = red << 3 | red >> 2, colour[1] = green << 2 | green >> 4,
        colour[2] = blue << 3 | blue >> 2;
    } else {
        const int first = format == {{NAME}}_UYVY || format == {{NAME}}_UYVY_LIMITED;
        const uint8_t *const pair = row + x / 2 * 4;
        const int32_t y = row[2 * x + (size_t)first];
        /* The equations of JFIF, or else of ITU-R BT.601. A grey model takes the frame's own grey. */
        const int is_full = format <= {{NAME}}_UYVY;
        const int32_t luma = is_full ? 65536 * y : 76309 * (y - 16);
        const int32_t u = {{NAME}}_CHANNELS == 3 ? pair[1 - first] - 128 : 0;
        const int32_t v = {{NAME}}_CHANNELS == 3 ? pair[3 - first] - 128 : 0;
        colour[0] = with_chroma(luma, (is_full ? 91881 : 104597) * v);
        colour[1] = with_chroma(luma, is_full ? -22554 * u - 46802 * v : -25675 * u - 53279 * v);
        colour[2] = with_chroma(luma, (is_full ? 116130 : 132201) * u);
    }
}
