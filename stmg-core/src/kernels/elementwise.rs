//! Small loops over slices of any length.

use crate::simd::{Simd, Word};

/// `Σ a · b` over the length of `a`.
#[inline(always)]
pub(crate) fn dot<S: Simd>(s: S, a: &[f32], b: &[Word]) -> f32 {
    let (vectors, tail) = a.split_at(a.len() / S::LANES * S::LANES);
    let mut sum = s.zero();
    for (a, b) in vectors.chunks_exact(S::LANES).zip(b.chunks_exact(S::LANES)) {
        sum = s.mul_add(s.load(a), s.load_words(b), sum);
    }
    let tail = tail.iter().zip(&b[vectors.len()..]).map(|(a, &b)| a * f32::from_le_bytes(b));
    s.sum_lanes(sum) + tail.sum::<f32>()
}

/// `to += weight · from` over the length of `to`.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd>(s: S, to: &mut [f32], weight: f32, from: &[f32]) {
    let (vectors, tail) = to.split_at_mut(to.len() / S::LANES * S::LANES);
    for (to, from) in tail.iter_mut().zip(&from[vectors.len()..]) {
        *to += weight * from;
    }
    for (to, from) in vectors.chunks_exact_mut(S::LANES).zip(from.chunks_exact(S::LANES)) {
        s.store(s.mul_add(s.splat(weight), s.load(from), s.load(to)), to);
    }
}

/// `x ← √max(x, 0)`.
#[inline(always)]
pub(crate) fn square_root<S: Simd>(s: S, values: &mut [f32]) {
    let mut vectors = values.chunks_exact_mut(S::LANES);
    for vector in &mut vectors {
        s.store(s.sqrt(s.max(s.zero(), s.load(vector))), vector);
    }
    for value in vectors.into_remainder() {
        *value = libm::sqrtf(value.max(0.0));
    }
}
