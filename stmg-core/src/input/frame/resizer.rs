//! Cropping and resizing a frame as its rows arrive.

use super::format::{Frame, grey_of};
use super::triangle::{MAX_SIDE, Triangle};
use crate::error::require;
use crate::{Error, Image, Layout, Resize, Shape};

/// What one column of the input remembers: the red, green and blue of two rows, an even one and an
/// odd one. They are the input's unfinished rows if the frame shrinks, and else the frame's latest.
type Column = [[u32; 3]; 2];

/// The binary places that a value keeps between the two axes.
const FRACTION_BITS: u32 = 8;

/// Takes a camera's frames to a model's input, with the crop and the filter that training used.
///
/// It works in integers, and keeps nothing of a frame but the input that it is making. Each byte is
/// within 1 of what `stmg` makes of the same picture in a file, for frames up to 200 times the
/// input's size.
///
/// ```
/// use stmg_core::{Frame, PixelFormat, Resize, Resizer, Shape};
///
/// // `model.architecture().input()` and `model.resize()`.
/// const INPUT: Shape = Shape::new(32, 32, 3);
/// let resize = Resize::Crop;
///
/// let mut storage = [0; Resizer::storage_bytes(INPUT)];
/// let frame = Frame::new(PixelFormat::Rgb565Be, 320, 240);
/// let mut resizer = Resizer::new(frame, INPUT, resize, &mut storage)?;
/// let red_row = [[0xf8, 0x00]; 320];
/// for y in 0..240 {
///     if let Some(image) = resizer.take_row(y, red_row.as_flattened())? {
///         assert_eq!(image.shape(), INPUT); // ready for `model.classify`
///     }
/// }
/// assert_eq!(resizer.bytes()[..3], [255, 0, 0]);
/// # Ok::<(), stmg_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Resizer<'a> {
    frame: Frame,
    input: Shape,
    down: Triangle,
    across: Triangle,
    columns: &'a mut [Column],
    bytes: &'a mut [u8],
    /// The rows of the frame that have arrived, and those of the input that are finished.
    arrived: usize,
    finished: usize,
}

impl<'a> Resizer<'a> {
    /// The exact storage for an input of this shape, which it holds. The frame's size does not count.
    pub const fn storage_bytes(input: Shape) -> usize {
        let columns = input.width.saturating_mul(size_of::<Column>());
        input.values().saturating_add(columns).saturating_add(align_of::<Column>() - 1)
    }

    /// `input` and `resize` are the model's own. The storage may have any alignment.
    pub fn new(
        frame: Frame,
        input: Shape,
        resize: Resize,
        storage: &'a mut [u8],
    ) -> Result<Self, Error> {
        let fits = |side| (1..=MAX_SIDE).contains(&side);
        require!(
            fits(frame.width) && fits(frame.height),
            "frame",
            "must have sides of 1 to 16,384"
        );
        require!(
            fits(input.width) && fits(input.height),
            "input",
            "must have sides of 1 to 16,384"
        );
        require!(matches!(input.channels, 1 | 3), "input", "must be a grey or a colour picture");
        require!(
            frame.row_stride >= frame.row_bytes(),
            "row stride",
            "must be at least the length of a row"
        );
        let [left, top, width, height] = frame.rectangle.map(usize::from);
        require!(
            width.min(height) > 0 && left + width <= frame.width && top + height <= frame.height,
            "rectangle",
            "must have pixels, and lie within the frame"
        );
        let (needed, given) = (Self::storage_bytes(input), storage.len());
        if given < needed {
            return Err(Error::Storage { needed, given });
        }
        let skip = storage.as_ptr().addr().wrapping_neg() % align_of::<Column>();
        let (columns, rest) = storage[skip..].split_at_mut(input.width * size_of::<Column>());
        let (columns, bytes) = (bytemuck::cast_slice_mut(columns), &mut rest[..input.values()]);
        let [down, across] = Triangle::pair(height, width, input, resize);
        Ok(Self { frame, input, down, across, columns, bytes, arrived: 0, finished: 0 })
    }

    /// Takes a whole frame, and gives the model's input. The last row's padding may be left off.
    pub fn take_frame(&mut self, pixels: &[u8]) -> Result<Image<'_>, Error> {
        let (stride, row_bytes) = (self.frame.row_stride, self.frame.row_bytes());
        let (expected, given) = (stride.saturating_mul(self.frame.height), pixels.len());
        if expected == usize::MAX || (given != expected && given != expected - (stride - row_bytes))
        {
            return Err(Error::Length { buffer: "frame", expected, given });
        }
        for (y, row) in pixels.chunks(stride).enumerate() {
            self.take_row(y, row)?;
        }
        self.image()
    }

    /// Takes row `y` of a frame, with or without its padding. The last row gives the model's input.
    ///
    /// Row 0 always starts a new frame. Any other must follow the one before, so that a frame with
    /// a lost row is an error and never an image.
    pub fn take_row(&mut self, y: usize, row: &[u8]) -> Result<Option<Image<'_>>, Error> {
        let (expected, given) = (self.frame.row_bytes(), row.len());
        if given != expected && given != self.frame.row_stride {
            return Err(Error::Length { buffer: "row", expected, given });
        }
        if y == 0 {
            (self.arrived, self.finished) = (0, 0);
            self.columns.fill(Column::default());
        }
        if y != self.arrived || y == self.frame.height {
            return Err(Error::OutOfOrder("a frame's rows must come in order, from row 0"));
        }
        self.arrived += 1;
        let top = usize::from(self.frame.rectangle[1]);
        if self.next_taps().is_some_and(|taps| y >= top + taps.start) {
            self.add_row(y - top, row);
        }
        while self.next_taps().is_some_and(|taps| top + taps.end <= self.arrived) {
            self.finish_row();
        }
        (self.arrived == self.frame.height).then(|| self.image()).transpose()
    }

    /// The interleaved bytes of the last frame's input, until the next frame starts to replace them.
    pub fn bytes(&self) -> &[u8] {
        self.bytes
    }

    fn image(&self) -> Result<Image<'_>, Error> {
        Image::new(self.bytes(), self.input, Layout::Interleaved)
    }

    /// The frame's rows that the first unfinished row of the input reads.
    fn next_taps(&self) -> Option<core::ops::Range<usize>> {
        (self.finished < self.input.height).then(|| self.down.taps(self.finished))
    }

    fn add_row(&mut self, y: usize, row: &[u8]) {
        let (format, has_colour) = (self.frame.format, self.input.channels == 3);
        let mut weights = [0; 2];
        for output in self.finished..self.input.height.min(self.finished + 2) {
            weights[output % 2] = self.down.weight(output, y);
        }
        let (across, left) = (self.across, usize::from(self.frame.rectangle[0]));
        for (output, column) in self.columns.iter_mut().enumerate() {
            let (mut sums, mut total) = ([0; 3], 0);
            for x in across.taps(output) {
                let ([red, green, blue], weight) =
                    (format.pixel(row, left + x, has_colour), across.weight(output, x));
                add(&mut sums, weight, [red.into(), green.into(), blue.into()]);
                total += weight;
            }
            let means = sums.map(|sum| ((sum << FRACTION_BITS) + total / 2) / total);
            if self.down.shrinks() {
                add(&mut column[0], weights[0], means);
                add(&mut column[1], weights[1], means);
            } else {
                column[y % 2] = means;
            }
        }
    }

    fn finish_row(&mut self) {
        let (output, down, channels) = (self.finished, &self.down, self.input.channels);
        let total: u32 = down.taps(output).map(|y| down.weight(output, y)).sum();
        let pixels = self.bytes[output * self.input.width * channels..].chunks_exact_mut(channels);
        for (column, pixel) in self.columns.iter_mut().zip(pixels) {
            let mut sums = [0; 3];
            if down.shrinks() {
                sums = core::mem::take(&mut column[output % 2]);
            } else {
                down.taps(output)
                    .for_each(|y| add(&mut sums, down.weight(output, y), column[y % 2]));
            }
            let half = 1 << (FRACTION_BITS - 1);
            let colour = sums.map(|sum| ((sum / total + half) >> FRACTION_BITS) as u8);
            match pixel.first_chunk_mut() {
                Some(pixel) => *pixel = colour,
                None => pixel[0] = grey_of(colour),
            }
        }
        self.finished += 1;
    }
}

#[inline(always)]
fn add(sums: &mut [u32; 3], weight: u32, [red, green, blue]: [u32; 3]) {
    *sums = [sums[0] + weight * red, sums[1] + weight * green, sums[2] + weight * blue];
}
