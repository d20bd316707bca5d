//! A borrowed image with an explicit pixel layout.

use crate::error::require;
use crate::{Error, Shape};

/// The order of an image's values in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// Row, column, channel: `RGBRGB…`.
    Interleaved,
    /// Channel, row, column: `RR…GG…BB…`.
    Planar,
}

/// An image's values.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Pixels<'a> {
    /// Bytes. To an f32 model they are values from 0 to 255, and to an int8 model each stands for
    /// what its [`ChannelScale`](crate::ChannelScale) says.
    U8(&'a [u8]),
    /// Floats, on the scale of the training data.
    F32(&'a [f32]),
}

impl<'a> From<&'a [u8]> for Pixels<'a> {
    fn from(values: &'a [u8]) -> Self {
        Self::U8(values)
    }
}

impl<'a> From<&'a [f32]> for Pixels<'a> {
    fn from(values: &'a [f32]) -> Self {
        Self::F32(values)
    }
}

/// One image, checked against its buffer.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    pub(crate) pixels: Pixels<'a>,
    shape: Shape,
    /// The distances between rows, columns and channels.
    steps: [usize; 3],
    mirrored: bool,
}

impl<'a> Image<'a> {
    /// An image with no gaps between its rows.
    pub fn new(pixels: impl Into<Pixels<'a>>, shape: Shape, layout: Layout) -> Result<Self, Error> {
        Self::with_row_stride(pixels, shape, layout, row_length(shape, layout))
    }

    /// An image whose rows start `row_stride` values apart. The last row's padding may be left off.
    pub fn with_row_stride(
        pixels: impl Into<Pixels<'a>>,
        shape: Shape,
        layout: Layout,
        row_stride: usize,
    ) -> Result<Self, Error> {
        let pixels = pixels.into();
        let row = row_length(shape, layout);
        require!(shape.values() > 0, "shape", "must not be empty");
        require!(row_stride >= row, "row stride", "must be at least the length of a row");
        let plane = row_stride.saturating_mul(shape.height);
        let (steps, expected) = match layout {
            Layout::Interleaved => ([row_stride, shape.channels, 1], plane),
            Layout::Planar => ([row_stride, 1, plane], plane.saturating_mul(shape.channels)),
        };
        let given = match pixels {
            Pixels::U8(values) => values.len(),
            Pixels::F32(values) => values.len(),
        };
        if expected == usize::MAX || (given != expected && given != expected - (row_stride - row)) {
            return Err(Error::Length { buffer: "pixel", expected, given });
        }
        Ok(Self { pixels, shape, steps, mirrored: false })
    }

    /// The image's size.
    pub const fn shape(&self) -> Shape {
        self.shape
    }

    /// The same image, flipped left to right. Nothing is copied.
    #[must_use]
    pub const fn mirrored(self) -> Self {
        Self { mirrored: !self.mirrored, ..self }
    }

    /// Refuses an image that a model with this input cannot take.
    pub(crate) fn check_shape(&self, expected: Shape) -> Result<(), Error> {
        if self.shape == expected {
            Ok(())
        } else {
            Err(Error::Shape { expected, given: self.shape })
        }
    }

    /// Refuses an image of another size, or with a value that is not finite.
    pub(crate) fn check(&self, expected: Shape) -> Result<(), Error> {
        self.check_shape(expected)?;
        if self.is_finite() { Ok(()) } else { Err(Error::NotFinite) }
    }

    /// Whether no pixel is NaN or infinite. What lies between the rows does not count.
    pub(crate) fn is_finite(&self) -> bool {
        let Pixels::F32(values) = self.pixels else { return true };
        let (row_step, column_step) = (self.steps[0], self.steps[1]);
        let finite = |row: &[f32]| row.iter().fold(true, |all, value| all & value.is_finite());
        values.chunks(row_step).all(|row| finite(&row[..self.shape.width * column_step]))
    }

    /// Writes row `y` to `out`, interleaved and in order. `values` is the slice in `self.pixels`.
    #[inline(always)]
    pub(crate) fn read_row<T: Copy, U>(
        &self,
        values: &[T],
        y: usize,
        out: &mut [U],
        mut convert: impl FnMut(T) -> U,
    ) {
        let Shape { width, channels, .. } = self.shape;
        let [row_step, column_step, channel_step] = self.steps;
        let (row, out) = (&values[y * row_step..], &mut out[..width * channels]);
        // A chip saves the room of a second loop.
        if !cfg!(target_os = "none") && column_step == channels && !self.mirrored {
            out.iter_mut().zip(row).for_each(|(to, &from)| *to = convert(from));
            return;
        }
        for (x, pixel) in out.chunks_exact_mut(channels).enumerate() {
            let x = if self.mirrored { width - 1 - x } else { x };
            for (channel, to) in pixel.iter_mut().enumerate() {
                *to = convert(row[x * column_step + channel * channel_step]);
            }
        }
    }

    /// One value of the image as it is stored, whether or not it is mirrored.
    pub(crate) fn stored_value(&self, y: usize, x: usize, channel: usize) -> f32 {
        let at = y * self.steps[0] + x * self.steps[1] + channel * self.steps[2];
        match self.pixels {
            Pixels::U8(values) => values[at].into(),
            Pixels::F32(values) => values[at],
        }
    }

    /// Writes row `y` to `out` as interleaved floats.
    #[inline(always)]
    pub(crate) fn read_float_row(&self, y: usize, out: &mut [f32]) {
        match self.pixels {
            Pixels::U8(values) => self.read_row(values, y, out, f32::from),
            Pixels::F32(values) => self.read_row(values, y, out, |value| value),
        }
    }
}

fn row_length(shape: Shape, layout: Layout) -> usize {
    match layout {
        Layout::Interleaved => shape.width.saturating_mul(shape.channels),
        Layout::Planar => shape.width,
    }
}
