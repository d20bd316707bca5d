#if WITH_FRAMES
/* How a camera writes its pixels. */
typedef enum {
    NAME_GREY,
    NAME_RGB888,
    NAME_BGR888,
    NAME_RGB565_LE, /* the low byte first: a uint16_t on a little-endian chip */
    NAME_RGB565_BE, /* the high byte first, as a sensor sends it */
    NAME_YUYV,      /* YUV 4:2:2, in JPEG's full range */
    NAME_UYVY
} NAME_pixel_format;

struct NAME_triangle { int32_t pixels, pixel_step, output_step, reach, origin, shift; };

/* Takes a camera's frames to the input, with the crop and the filter that training used. Its fields
 * are private. */
typedef struct {
    NAME_pixel_format format;
    struct NAME_triangle down, across;
    int arrived, finished;
    uint32_t columns[NAME_WIDTH][2][3];
} NAME_resizer;

/* Call this once. Returns 0, or -1 for an unknown format or a side that is not from 1 to 16,384. */
int NAME_resizer_start(NAME_resizer *resizer, NAME_pixel_format format, int width, int height);

/* Makes the input from a whole frame, whose rows start `row_stride` bytes apart: 0 means no gaps.
 * Returns 0, or -1 if `bytes` is not the size of such a frame. The last gap may be left off. */
int NAME_resize_frame(NAME_resizer *resizer, const uint8_t *frame, size_t bytes, size_t row_stride,
                      uint8_t *input);

/* The same, a row at a time and always into the same `input`. Row 0 starts a frame. Returns 1 for
 * the last row, 0 for any other, or -1 for one that does not follow the row before. */
int NAME_resize_row(NAME_resizer *resizer, int y, const uint8_t *row, uint8_t *input);
#endif
