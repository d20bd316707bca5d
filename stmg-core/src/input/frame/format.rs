//! How a frame lies in memory, and the colour of each pixel.

use crate::storage::smaller;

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
    /// `Y U Y V` in video's limited range, as from an ESP32's camera: black is 16 and white 235.
    YuyvLimited,
    /// The same as `U Y V Y`.
    UyvyLimited,
}

/// The format and size of a camera's frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub(super) format: PixelFormat,
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) row_stride: usize,
    /// The left, top, width and height of the part that is read.
    pub(super) rectangle: [u16; 4],
}

impl Frame {
    /// Frames with no gaps between their rows. The width comes first, as in 320 × 240.
    pub const fn new(format: PixelFormat, width: usize, height: usize) -> Self {
        let frame = Self { format, width, height, row_stride: 0, rectangle: [0; 4] };
        frame.with_row_stride(frame.row_bytes()).with_rectangle(0, 0, width, height)
    }

    /// The same frames, with rows that start this many bytes apart.
    #[must_use]
    pub const fn with_row_stride(self, row_stride: usize) -> Self {
        Self { row_stride, ..self }
    }

    /// The same frames, of which a resizer reads only this rectangle, as if it were the whole picture.
    /// It is still given whole frames, or all of their rows.
    #[must_use]
    pub const fn with_rectangle(
        self,
        left: usize,
        top: usize,
        width: usize,
        height: usize,
    ) -> Self {
        const fn short(pixels: usize) -> u16 {
            smaller(pixels, u16::MAX as usize) as u16
        }
        Self { rectangle: [short(left), short(top), short(width), short(height)], ..self }
    }

    /// The bytes of one row's pixels.
    pub const fn row_bytes(&self) -> usize {
        match self.format {
            PixelFormat::Grey => self.width,
            PixelFormat::Rgb888 | PixelFormat::Bgr888 => self.width.saturating_mul(3),
            PixelFormat::Rgb565Le | PixelFormat::Rgb565Be => self.width.saturating_mul(2),
            PixelFormat::Yuyv
            | PixelFormat::Uyvy
            | PixelFormat::YuyvLimited
            | PixelFormat::UyvyLimited => self.width.div_ceil(2).saturating_mul(4),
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
            Self::Yuyv | Self::Uyvy | Self::YuyvLimited | Self::UyvyLimited => {
                let pair: &[u8; 4] = &row.as_chunks().0[x / 2];
                let luma = usize::from(matches!(self, Self::Uyvy | Self::UyvyLimited));
                let chroma = if has_colour { [pair[1 - luma], pair[3 - luma]] } else { [128; 2] };
                from_yuv(pair[x % 2 * 2 + luma], chroma, matches!(self, Self::Yuyv | Self::Uyvy))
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

/// The equations of JFIF for the full range, or else of ITU-R BT.601, with 16 binary places.
#[inline(always)]
fn from_yuv(y: u8, chroma: [u8; 2], is_full: bool) -> [u8; 3] {
    let (y, [u, v]) = (i32::from(y), chroma.map(|value| i32::from(value) - 128));
    let (luma, chroma) = if is_full {
        (y << 16, [91_881 * v, -22_554 * u - 46_802 * v, 116_130 * u])
    } else {
        (76_309 * (y - 16), [104_597 * v, -25_675 * u - 53_279 * v, 132_201 * u])
    };
    let plus = |chroma: i32| ((luma + chroma + (1 << 15)) >> 16).clamp(0, 255) as u8;
    [plus(chroma[0]), plus(chroma[1]), plus(chroma[2])]
}

/// The grey of ITU-R BT.601, which training takes too.
pub(super) fn grey_of([red, green, blue]: [u8; 3]) -> u8 {
    ((299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue) + 500) / 1000) as u8
}
