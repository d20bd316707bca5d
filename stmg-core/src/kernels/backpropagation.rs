//! The steps of training a network that are no product, forward and backward.
//!
//! Each matrix is row-major, with a row for each place and `width` channels, in whole vectors.

use super::elementwise::square_root;
use crate::simd::{Backend, Simd, Vectors, dispatch};

/// What a stage does to its cells before a projection reads them.
pub fn take_roots(backend: Backend, cells: &mut [f32]) {
    dispatch!(backend, |s| square_root(s, cells));
}

/// `out[i] = map[sources[i]]`, row by row.
pub fn gather_rows(backend: Backend, map: &[f32], width: usize, sources: &[u32], out: &mut [f32]) {
    dispatch!(backend, |s| for (out, &source) in out.chunks_exact_mut(width).zip(sources) {
        let row = &map[source as usize * width..][..width];
        for_lanes(
            s,
            width,
            #[inline(always)]
            |at| {
                s.store(s.load(&row[at..]), &mut out[at..]);
            },
        );
    });
}

/// `map[sources[i]] += rows[i]`: the transpose of [`gather_rows`].
pub fn scatter_rows(
    backend: Backend,
    rows: &[f32],
    width: usize,
    sources: &[u32],
    map: &mut [f32],
) {
    dispatch!(backend, |s| for (row, &source) in rows.chunks_exact(width).zip(sources) {
        let sums = &mut map[source as usize * width..][..width];
        for_lanes(
            s,
            width,
            #[inline(always)]
            |at| {
                s.store(s.add(s.load(&sums[at..]), s.load(&row[at..])), &mut sums[at..]);
            },
        );
    });
}

/// The largest of each `area` rows.
pub fn max_pool(backend: Backend, values: &[f32], [area, width]: [usize; 2], out: &mut [f32]) {
    let cells = values.chunks_exact(area * width).zip(out.chunks_exact_mut(width));
    dispatch!(backend, |s| for (cell, out) in cells {
        for_lanes(
            s,
            width,
            #[inline(always)]
            |at| {
                s.store(largest(s, cell, width, at), &mut out[at..]);
            },
        );
    });
}

/// Replaces what [`max_pool`] read by its gradients. Of equal values, the first gets it all.
pub fn max_pool_backward(
    backend: Backend,
    values: &mut [f32],
    [area, width]: [usize; 2],
    gradients: &[f32],
) {
    let cells = values.chunks_exact_mut(area * width).zip(gradients.chunks_exact(width));
    dispatch!(backend, |s| for (cell, gradients) in cells {
        for_lanes(
            s,
            width,
            #[inline(always)]
            |at| {
                let (top, mut left) = (largest(s, cell, width, at), s.load(&gradients[at..]));
                for row in 0..area {
                    let value = &mut cell[row * width + at..];
                    let is_top = s.at_least(s.load(value), top);
                    s.store(s.select(is_top, left, s.zero()), value);
                    left = s.select(is_top, s.zero(), left);
                }
            },
        );
    });
}

/// Writes two rows: each channel's mean, and its mean square.
pub fn channel_moments(backend: Backend, values: &[f32], moments: &mut [f32]) {
    dispatch!(backend, |s| add_up(
        s,
        [values; 2],
        moments,
        #[inline(always)]
        |value, _, _| value
    ));
}

/// Batch normalisation with its activation: `max((value − mean) · gain + bias, floor)`.
#[derive(Clone, Copy, Debug)]
pub struct Normalisation<'a> {
    /// One for each channel.
    pub gain: &'a [f32],
    /// Likewise.
    pub bias: &'a [f32],
    /// 0 for a ReLU, or −∞ for no activation.
    pub floor: f32,
}

impl Normalisation<'_> {
    /// Writes the outputs, and leaves `(value − mean) · gain` in `values`.
    pub fn forward(self, backend: Backend, values: &mut [f32], mean: &[f32], out: &mut [f32]) {
        let (Self { gain, bias, floor }, width) = (self, self.gain.len());
        let rows = values.chunks_exact_mut(width).zip(out.chunks_exact_mut(width));
        dispatch!(backend, |s| for (values, out) in rows {
            for_lanes(
                s,
                width,
                #[inline(always)]
                |at| {
                    let centred = s.sub(s.load(&values[at..]), s.load(&mean[at..]));
                    let normal = s.mul(centred, s.load(&gain[at..]));
                    s.store(normal, &mut values[at..]);
                    s.store(
                        s.max(s.splat(floor), s.add(normal, s.load(&bias[at..]))),
                        &mut out[at..],
                    );
                },
            );
        });
    }

    /// Turns the gradients of the outputs into those of the values. The first of the two rows of
    /// `moments` gets the mean gradient of the bias.
    pub fn backward(
        self,
        backend: Backend,
        gradients: &mut [f32],
        normal: &[f32],
        moments: &mut [f32],
    ) {
        let (Self { gain, bias, floor }, width) = (self, self.gain.len());
        dispatch!(backend, |s| {
            // What passes the activation.
            macro_rules! passed {
                ($gradient:expr, $normal:expr, $at:expr) => {{
                    let sum = s.add($normal, s.load(&bias[$at..]));
                    s.select(s.at_least(s.splat(floor), sum), s.zero(), $gradient)
                }};
            }
            add_up(
                s,
                [gradients, normal],
                moments,
                #[inline(always)]
                |gradient, normal, at| passed!(gradient, normal, at),
            );
            let (mean, along) = moments.split_at(width);
            for (gradients, normal) in
                gradients.chunks_exact_mut(width).zip(normal.chunks_exact(width))
            {
                for_lanes(
                    s,
                    width,
                    #[inline(always)]
                    |at| {
                        let (normal, gradient) = (s.load(&normal[at..]), &mut gradients[at..]);
                        let shared = s.mul_add(normal, s.load(&along[at..]), s.load(&mean[at..]));
                        let own = s.sub(passed!(s.load(gradient), normal, at), shared);
                        s.store(s.mul(own, s.load(&gain[at..])), gradient);
                    },
                );
            }
        });
    }
}

/// Writes two rows: each channel's mean of `term(value, factor, channel)`, and that of its product
/// with the factor. A few rows at a time are summed in registers.
#[inline(always)]
fn add_up<S: Simd>(
    s: S,
    [values, factors]: [&[f32]; 2],
    moments: &mut [f32],
    term: impl Fn(S::Vector, S::Vector, usize) -> S::Vector,
) {
    const ROWS: usize = 8;
    let width = moments.len() / 2;
    moments.fill(0.0);
    let (sums, products) = moments.split_at_mut(width);
    for (values, factors) in values.chunks(ROWS * width).zip(factors.chunks(ROWS * width)) {
        let factors = &factors[..values.len()];
        for first in (0..width).step_by(S::LANES) {
            let (mut sum, mut product, mut at) = (s.zero(), s.zero(), first);
            while at + S::LANES <= values.len() {
                let factor = s.load(&factors[at..at + S::LANES]);
                let term = term(s.load(&values[at..at + S::LANES]), factor, first);
                (sum, product, at) =
                    (s.add(sum, term), s.mul_add(term, factor, product), at + width);
            }
            s.store(s.add(s.load(&sums[first..]), sum), &mut sums[first..]);
            s.store(s.add(s.load(&products[first..]), product), &mut products[first..]);
        }
    }
    let share = width as f32 / values.len() as f32;
    moments.iter_mut().for_each(|moment| *moment *= share);
}

#[inline(always)]
fn for_lanes<S: Simd>(_: S, width: usize, mut each: impl FnMut(usize)) {
    for vector in 0..width / S::LANES {
        each(vector * S::LANES);
    }
}

#[inline(always)]
fn largest<S: Simd>(s: S, cell: &[f32], width: usize, at: usize) -> S::Vector {
    let (mut top, mut place) = (s.load(&cell[at..]), at + width);
    while place < cell.len() {
        (top, place) = (s.max(top, s.load(&cell[place..])), place + width);
    }
    top
}
