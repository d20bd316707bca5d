//! Reading a patch where it lies, and normalising its contrast.

use crate::simd::{Backend, Simd, dispatch};

/// `x ← (x − mean) / √(variance + ε)` for each patch. A patch is the first `length` values of a
/// row of `stride`, which must be padded to whole vectors.
pub fn normalise_contrast(
    backend: Backend,
    patches: &mut [f32],
    length: usize,
    stride: usize,
    epsilon: f32,
) {
    dispatch!(backend, |s| for values in patches.chunks_exact_mut(stride) {
        let (mean, variance) = Patch::of_row(values, length).moments(s);
        let gain = 1.0 / libm::sqrtf(variance + epsilon);
        let (patch, padding) = values.split_at_mut(length);
        patch.iter_mut().for_each(|value| *value = (*value - mean) * gain);
        padding.fill(0.0);
    });
}

/// `runs` runs of `length` values, each of which is read in whole vectors.
#[derive(Clone, Copy)]
pub(crate) struct Patch<'a> {
    pub values: &'a [f32],
    pub runs: usize,
    pub length: usize,
    /// More than 1 where dilation breaks up a row.
    pub runs_per_row: usize,
    /// From the start of a run to that of the next: within a row, and after the row's last.
    pub steps: [usize; 2],
}

impl<'a> Patch<'a> {
    /// The first `length` of `values`.
    #[inline(always)]
    pub const fn of_row(values: &'a [f32], length: usize) -> Self {
        Self { values, runs: 1, length, runs_per_row: 1, steps: [0; 2] }
    }

    /// Gives `visit` each vector of `x − centre`, in order, with the index of its first value.
    /// Lanes past the end of a run are zero.
    #[inline(always)]
    pub fn for_each<S: Simd>(self, s: S, centre: f32, mut visit: impl FnMut(usize, S::Vector)) {
        let (centre, whole) = (s.splat(centre), (self.length - 1) / S::LANES);
        let in_run = s.mask_of_bits((2 << ((self.length - 1) % S::LANES)) - 1);
        let (mut start, mut left) = (0, self.runs_per_row);
        for run in 0..self.runs {
            let (mut from, mut to) = (start, run * self.length);
            (start, left) = match left {
                1 => (start + self.steps[1], self.runs_per_row),
                _ => (start + self.steps[0], left - 1),
            };
            for _ in 0..whole {
                visit(to, s.sub(s.load(&self.values[from..from + S::LANES]), centre));
                (from, to) = (from + S::LANES, to + S::LANES);
            }
            let last = s.sub(s.load(&self.values[from..from + S::LANES]), centre);
            visit(to, s.select(in_run, last, s.zero()));
        }
    }

    /// `Σ (x − centre)²`.
    #[inline(always)]
    pub fn squares<S: Simd>(self, s: S, centre: f32) -> f32 {
        let mut sum = s.zero();
        self.for_each(
            s,
            centre,
            #[inline(always)]
            |_, x| sum = s.mul_add(x, x, sum),
        );
        s.sum_lanes(sum)
    }

    /// The mean and the variance, in two passes: one would lose the digits of a bright, flat patch.
    #[inline(always)]
    pub fn moments<S: Simd>(self, s: S) -> (f32, f32) {
        let (mut sum, count) = (s.zero(), (self.runs * self.length) as f32);
        self.for_each(
            s,
            0.0,
            #[inline(always)]
            |_, x| sum = s.add(sum, x),
        );
        let mean = s.sum_lanes(sum) / count;
        (mean, self.squares(s, mean) / count)
    }
}
