//% if frames
/* How a camera writes its pixels. */
typedef enum {
    {{NAME}}_GREY,
    {{NAME}}_RGB888,
    {{NAME}}_BGR888,    /* what an ESP32's camera library calls RGB888 */
    {{NAME}}_RGB565_LE, /* the low byte first: a uint16_t on a little-endian chip */
    {{NAME}}_RGB565_BE, /* the high byte first, as a sensor sends it */
    {{NAME}}_YUYV,      /* YUV 4:2:2, in JPEG's full range */
    {{NAME}}_UYVY,
    {{NAME}}_YUYV_LIMITED, /* the same in video's range of 16 to 235, as from an ESP32's camera */
    {{NAME}}_UYVY_LIMITED
} {{name}}_pixel_format;

struct {{name}}_triangle { int32_t pixels, pixel_step, output_step, reach, origin, shift; };

/* Takes a camera's frames to the input, with the crop and the filter that training used. Its fields
 * are private. */
typedef struct {
    {{name}}_pixel_format format;
    struct {{name}}_triangle down, across;
    int frame_width, frame_height, left, top, arrived, finished;
    uint32_t columns[{{NAME}}_WIDTH][2][3];
} {{name}}_resizer;

/* Call this once. Returns 0, or -1 for an unknown format or a side that is not from 1 to 16,384. */
int {{name}}_resizer_start({{name}}_resizer *resizer, {{name}}_pixel_format format, int width, int height);

/* After that, makes it read only this rectangle of each frame, as if that were the whole picture. Call
 * it again between frames for another. Returns 0, or -1 if the rectangle does not lie within the frame. */
int {{name}}_resizer_rectangle({{name}}_resizer *resizer, int left, int top, int width, int height);

/* Makes the input from a whole frame, whose rows start `row_stride` bytes apart: 0 means no gaps.
 * Returns 0, or -1 if `bytes` is not the size of such a frame. The last gap may be left off. */
int {{name}}_resize_frame({{name}}_resizer *resizer, const uint8_t *frame, size_t bytes, size_t row_stride,
                      uint8_t *input);

/* The same, a row at a time and always into the same `input`. Row 0 starts a frame. Returns 1 for
 * the last row, 0 for any other, or -1 for one that does not follow the row before. */
int {{name}}_resize_row({{name}}_resizer *resizer, int y, const uint8_t *row, uint8_t *input);

/* {{name}}_resize_frame and {{name}}_extract in one call. */
int {{name}}_extract_frame({{name}}_resizer *resizer, const uint8_t *frame, size_t bytes, size_t row_stride,
                       uint8_t *input, void *scratch, float *features);
//% endif
