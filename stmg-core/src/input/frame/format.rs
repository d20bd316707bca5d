//! How a frame lies in memory, and the colour of each pixel.

/// How a camera writes its pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PixelFormat {
    /// One byte.
    Grey,
    /// Red, green, blue.
    Rgb888,
    /// Blue, green, red.
    Bgr888,
    /// `RRRRRGGG GGGBBBBB` with the low byte first: a `u16` on a little-endian chip.
    Rgb565Le,
    /// The same with the high byte first, as a sensor sends it.
    Rgb565Be,
    /// YUV 4:2:2 as `Y U Y V`, in JPEG's full range: black is 0 and white 255.
    Yuyv,
    /// The same as `U Y V Y`.
    Uyvy,
}

/// The format and size of a camera's frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub(super) format: PixelFormat,
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) row_stride: usize,
}

impl Frame {
    /// Frames with no gaps between their rows. The width comes first, as in 320 × 240.
    pub const fn new(format: PixelFormat, width: usize, height: usize) -> Self {
        let frame = Self { format, width, height, row_stride: 0 };
        frame.with_row_stride(frame.row_bytes())
    }

    /// The same frames, with rows that start this many bytes apart.
    #[must_use]
    pub const fn with_row_stride(self, row_stride: usize) -> Self {
        Self { row_stride, ..self }
    }

    /// The bytes of one row's pixels.
    pub const fn row_bytes(&self) -> usize {
        match self.format {
            PixelFormat::Grey => self.width,
            PixelFormat::Rgb888 | PixelFormat::Bgr888 => self.width.saturating_mul(3),
            PixelFormat::Rgb565Le | PixelFormat::Rgb565Be => self.width.saturating_mul(2),
            PixelFormat::Yuyv | PixelFormat::Uyvy => self.width.div_ceil(2).saturating_mul(4),
        }
    }
}

impl PixelFormat {
    /// The red, green and blue of pixel `x`. Without `has_colour`, YUV gives its own grey.
    #[inline(always)]
    pub(super) fn pixel(self, row: &[u8], x: usize, has_colour: bool) -> [u8; 3] {
        match self {
            Self::Grey => [row[x]; 3],
            Self::Rgb888 | Self::Bgr888 => {
                let [first, green, last] = row.as_chunks().0[x];
                if self == Self::Rgb888 { [first, green, last] } else { [last, green, first] }
            }
            Self::Rgb565Le => from_565(u16::from_le_bytes(row.as_chunks().0[x])),
            Self::Rgb565Be => from_565(u16::from_be_bytes(row.as_chunks().0[x])),
            Self::Yuyv | Self::Uyvy => {
                let (pair, luma): (&[u8; 4], _) =
                    (&row.as_chunks().0[x / 2], usize::from(self == Self::Uyvy));
                let y = pair[x % 2 * 2 + luma];
                if has_colour { from_yuv(y, pair[1 - luma], pair[3 - luma]) } else { [y; 3] }
            }
        }
    }
}

/// The top bits are repeated below, so that white stays 255.
#[inline(always)]
fn from_565(pixel: u16) -> [u8; 3] {
    let (red, green, blue) = ((pixel >> 11) as u8, (pixel >> 5) as u8 & 63, pixel as u8 & 31);
    [red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2]
}

/// The equations of JFIF, with 16 binary places.
#[inline(always)]
fn from_yuv(y: u8, u: u8, v: u8) -> [u8; 3] {
    let (u, v) = (i32::from(u) - 128, i32::from(v) - 128);
    let plus = |chroma: i32| (i32::from(y) + ((chroma + (1 << 15)) >> 16)).clamp(0, 255) as u8;
    [plus(91_881 * v), plus(-22_554 * u - 46_802 * v), plus(116_130 * u)]
}

/// The grey of ITU-R BT.601, which training takes too.
pub(super) fn grey_of([red, green, blue]: [u8; 3]) -> u8 {
    ((299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue) + 500) / 1000) as u8
}
