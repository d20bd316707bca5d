//! Contrast normalisation of one patch.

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
    dispatch!(backend, |s| for patch in patches.chunks_exact_mut(stride) {
        Contrast::of(s, patch, length, epsilon).normalise(s, patch);
    });
}

/// The statistics of one patch.
#[derive(Clone, Copy)]
pub(crate) struct Contrast {
    length: usize,
    mean: f32,
    gain: f32,
}

impl Contrast {
    /// Takes two passes, because a one-pass variance loses the digits of a bright, flat patch.
    #[inline(always)]
    pub(crate) fn of<S: Simd>(s: S, patch: &[f32], length: usize, epsilon: f32) -> Self {
        let (body, tail) = patch.split_at((length - 1) / S::LANES * S::LANES);
        let (tail, in_patch) = (s.load(tail), tail_mask(s, length));
        let mut sum = s.select(in_patch, tail, s.zero());
        for values in body.chunks_exact(S::LANES) {
            sum = s.add(sum, s.load(values));
        }
        let mean = s.sum_lanes(sum) / length as f32;
        let centred = s.select(in_patch, s.sub(tail, s.splat(mean)), s.zero());
        let mut squares = s.mul(centred, centred);
        for values in body.chunks_exact(S::LANES) {
            let centred = s.sub(s.load(values), s.splat(mean));
            squares = s.mul_add(centred, centred, squares);
        }
        let variance = s.sum_lanes(squares) / length as f32;
        Self { length, mean, gain: 1.0 / libm::sqrtf(variance + epsilon) }
    }

    /// The statistics that leave a patch as it is.
    pub(crate) const fn unchanged(length: usize) -> Self {
        Self { length, mean: 0.0, gain: 1.0 }
    }

    /// `(variance + ε)^¼`.
    #[inline(always)]
    pub(crate) fn kept(self) -> f32 {
        libm::sqrtf(1.0 / self.gain)
    }

    /// Normalises the patch in place.
    #[inline(always)]
    pub(crate) fn normalise<S: Simd>(self, s: S, patch: &mut [f32]) {
        for start in (0..self.length).step_by(S::LANES) {
            s.store(self.vector_at(s, patch, start, 1.0), &mut patch[start..]);
        }
    }

    /// Normalises the patch, multiplies it by `scale`, and leaves it as `i16` at its own start.
    #[inline(always)]
    pub(crate) fn normalise_to_i16<S: Simd>(self, s: S, patch: &mut [f32], scale: f32) {
        for start in (0..self.length).step_by(S::LANES) {
            let rounded = s.round_to_int(self.vector_at(s, patch, start, scale));
            s.store_int_as_i16(rounded, &mut bytemuck::cast_slice_mut(patch)[start..]);
        }
    }

    /// Zero past the end of the patch.
    #[inline(always)]
    fn vector_at<S: Simd>(self, s: S, patch: &[f32], start: usize, scale: f32) -> S::Vector {
        let centred = s.sub(s.load(&patch[start..]), s.splat(self.mean));
        let vector = s.mul(centred, s.splat(self.gain * scale));
        if start + S::LANES < self.length {
            vector
        } else {
            s.select(tail_mask(s, self.length), vector, s.zero())
        }
    }
}

/// The lanes of the last vector that hold values of the patch.
#[inline(always)]
fn tail_mask<S: Simd>(s: S, length: usize) -> S::Mask {
    s.mask_of_bits((2 << ((length - 1) % S::LANES)) - 1)
}
