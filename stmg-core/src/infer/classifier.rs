//! The linear classifier's forward pass.

use crate::kernels::PANEL;
use crate::kernels::elementwise::dot;
use crate::model::tensor::Tensor;
use crate::simd::Simd;

/// The best class of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// Its index. Of equal scores, the first wins.
    pub class: usize,
    /// Its softmax probability, from 0 to 1.
    pub confidence: f32,
}

impl Prediction {
    /// The best of one image's scores. If any is NaN, or the best is infinite, the confidence is 0.
    pub fn from_scores(scores: &[f32]) -> Self {
        let better = |best: (usize, f32), (class, &score): (usize, &f32)| {
            if score > best.1 { (class, score) } else { best }
        };
        let (class, top) = scores.iter().enumerate().fold((0, f32::NEG_INFINITY), better);
        // micromath's `exp` is small, and ample for a probability that is only reported.
        let odds: f32 = scores.iter().map(|score| micromath::F32(score - top).exp().0).sum();
        let is_sound = top.is_finite() && !scores.iter().any(|score| score.is_nan());
        Self { class, confidence: if is_sound { 1.0 / odds.max(1.0) } else { 0.0 } }
    }
}

/// `scores += share · weights · features`.
#[inline(always)]
pub(super) fn add_scores<S: Simd>(
    s: S,
    weights: Tensor,
    features: &[f32],
    share: f32,
    scores: &mut [f32],
) {
    for (panel, features) in features.chunks(PANEL).enumerate() {
        let (rows, width) = weights.panel(panel, 0);
        for (score, row) in scores.iter_mut().zip(rows.chunks_exact(width)) {
            *score += share * dot(s, features, row);
        }
    }
}
