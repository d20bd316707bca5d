//! Training's resize along one axis: each output is a mean of the pixels under a triangle.
//!
//! The outputs lie `n / d` pixels apart, around the middle of the frame. The triangle reaches that
//! far to each side, and at least one pixel. In units of `1 / 2d` pixels, all of this is whole.

use core::ops::Range;

use crate::{Resize, Shape};

/// The longest side of a frame or an input, which keeps every place within 31 bits.
pub(super) const MAX_SIDE: usize = 1 << 14;

#[derive(Clone, Copy, Debug)]
pub(super) struct Triangle {
    pixels: usize,
    /// The distances between pixels and between outputs.
    pixel_step: i32,
    output_step: i32,
    /// Where the first output lies, from the first pixel.
    origin: i32,
    /// The bits that a weight gives up, so that one output's weights add up to less than 2¹⁶.
    shift: u32,
}

impl Triangle {
    /// The triangles down and across that take a frame of this size to `input`.
    pub fn pair(height: usize, width: usize, input: Shape, resize: Resize) -> [Self; 2] {
        let (down, across) = ([height, input.height], [width, input.width]);
        let steps = match resize {
            Resize::Stretch => [down, across],
            // A model that was trained at its own size takes a crop, as it does of photos.
            _ if height * input.width <= width * input.height => [down; 2],
            _ => [across; 2],
        };
        [Self::new(height, input.height, steps[0]), Self::new(width, input.width, steps[1])]
    }

    fn new(pixels: usize, outputs: usize, [n, d]: [usize; 2]) -> Self {
        let reach = 2 * n.max(d);
        let largest_total = reach * (reach / (2 * d) + 2);
        Self {
            pixels,
            pixel_step: 2 * d as i32,
            output_step: 2 * n as i32,
            origin: ((pixels - 1) * d) as i32 - ((outputs - 1) * n) as i32,
            shift: largest_total.ilog2().saturating_sub(14),
        }
    }

    /// If so, a pixel reaches at most two outputs. Otherwise an output reads at most two pixels.
    pub fn shrinks(&self) -> bool {
        self.output_step >= self.pixel_step
    }

    /// The pixels under this output's triangle.
    #[inline(always)]
    pub fn taps(&self, output: usize) -> Range<usize> {
        let (centre, step) = (self.centre(output), self.pixel_step as usize);
        let first = (centre - self.reach() + self.pixel_step).max(0) as usize / step;
        first..((centre + self.reach()) as usize).div_ceil(step).min(self.pixels)
    }

    /// The height of this output's triangle over a pixel.
    #[inline(always)]
    pub fn weight(&self, output: usize, pixel: usize) -> u32 {
        let distance = (pixel as i32 * self.pixel_step - self.centre(output)).abs();
        ((self.reach() - distance).max(0) as u32 + (1 << self.shift >> 1)) >> self.shift
    }

    #[inline(always)]
    fn centre(&self, output: usize) -> i32 {
        self.origin + output as i32 * self.output_step
    }

    #[inline(always)]
    fn reach(&self) -> i32 {
        self.output_step.max(self.pixel_step)
    }
}
