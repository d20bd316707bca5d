//! The mean and the variance of every patch of a band at once. With few channels, a vector is better
//! spent on neighbouring patches than on the values of one.

use core::ops::Range;

use crate::ops::convolution::geometry::Geometry;
use crate::simd::{MAX_LANES, Simd, outline, padded};

/// Whether patches start so near each other that a patch at every value costs less.
pub(crate) const fn pays(geometry: &Geometry) -> bool {
    geometry.stage.contrast_epsilon.is_some()
        && geometry.has_unbroken_rows()
        && geometry.axes[1].stride * geometry.input.channels <= 4
}

/// The floats from one row of means or variances to the next.
const fn pitch(geometry: &Geometry) -> usize {
    padded(geometry.padded_input().width * geometry.input.channels) + MAX_LANES
}

/// The floats for this many rows of cells. The first cell is the largest.
pub(crate) const fn words(geometry: &Geometry, band: usize) -> usize {
    2 * (band * geometry.span(0, 0).end + 1) * pitch(geometry)
}

pub(crate) struct Sliding<'a> {
    /// For the columns of a row of patches, and then for each such row: means, and then variances.
    moments: &'a mut [f32],
    first_row: usize,
    pitch: usize,
    step: usize,
}

impl<'a> Sliding<'a> {
    pub fn new(geometry: &Geometry, moments: &'a mut [f32]) -> Self {
        moments[..2 * pitch(geometry)].fill(0.0);
        let step = geometry.axes[1].stride * geometry.input.channels;
        Self { moments, first_row: 0, pitch: pitch(geometry), step }
    }

    /// Measures these rows of positions. A patch's variance is the mean of its columns' own, plus
    /// that of their means, so a bright, flat patch loses no digits.
    #[inline(never)]
    pub fn measure<S: Simd>(&mut self, s: S, geometry: &Geometry, map: &[f32], rows: Range<usize>) {
        let [down, across] = &geometry.axes;
        // The usual sizes are spelled out, so that their loops unroll.
        outline!(
            s,
            match [down.patch, across.patch * geometry.input.channels] {
                [3, 9] => self.measure_patches(s, (geometry, map), rows, [3, 9]),
                [5, 5] => self.measure_patches(s, (geometry, map), rows, [5, 5]),
                size => self.measure_patches(s, (geometry, map), rows, size),
            }
        );
    }

    #[inline(always)]
    fn measure_patches<S: Simd>(
        &mut self,
        s: S,
        (geometry, map): (&Geometry, &[f32]),
        rows: Range<usize>,
        [height, run]: [usize; 2],
    ) {
        let (down, input) = (&geometry.axes[0], geometry.padded_input());
        let length = input.width * input.channels;
        let (columns, patches) = self.moments.split_at_mut(2 * self.pitch);
        let (means, variances) = columns.split_at_mut(self.pitch);
        self.first_row = rows.start;
        for (y, out) in rows.zip(patches.chunks_exact_mut(2 * self.pitch)) {
            for at in (0..length).step_by(S::LANES) {
                let column = &map[y * down.stride * length + at..];
                let [mean, variance] = moments(s, column, height, down.dilation * length);
                s.store(mean, &mut means[at..]);
                s.store(variance, &mut variances[at..]);
            }
            for at in (0..length - run + 1).step_by(S::LANES) {
                let [mean, between] = moments(s, &means[at..], run, 1);
                s.store(mean, &mut out[at..]);
                let within = mean_of(s, &variances[at..], run, 1);
                s.store(s.add(within, between), &mut out[self.pitch + at..]);
            }
        }
    }

    /// The mean and the variance of the patch at a position.
    #[inline(always)]
    pub fn at(&self, y: usize, x: usize) -> (f32, f32) {
        let at = 2 * (y - self.first_row + 1) * self.pitch + x * self.step;
        (self.moments[at], self.moments[at + self.pitch])
    }
}

/// That of `count` vectors which start `step` apart.
#[inline(always)]
fn mean_of<S: Simd>(s: S, values: &[f32], count: usize, step: usize) -> S::Vector {
    let (values, mut sum) = (&values[..(count - 1) * step + S::LANES], s.zero());
    for at in 0..count {
        sum = s.add(sum, s.load(&values[at * step..at * step + S::LANES]));
    }
    s.div(sum, s.splat(count as f32))
}

/// Their mean, and their variance.
#[inline(always)]
fn moments<S: Simd>(s: S, values: &[f32], count: usize, step: usize) -> [S::Vector; 2] {
    let (mean, mut squares) = (mean_of(s, values, count, step), s.zero());
    for at in 0..count {
        let centred = s.sub(s.load(&values[at * step..at * step + S::LANES]), mean);
        squares = s.mul_add(centred, centred, squares);
    }
    [mean, s.mul(squares, s.splat(1.0 / count as f32))]
}
