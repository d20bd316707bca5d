//! The linear head: a weighted sum of the features for each class.

use super::convolution::int8::limits::FRACTION_BITS;
use crate::kernels::PANEL;
use crate::kernels::elementwise::dot;
use crate::model::tensor::Tensor;
use crate::simd::Simd;
use crate::simd::ints::{Block, Half, Ints};

/// The blocks whose products with any bytes add up to at most 2³⁰.
const BLOCKS_PER_SUM: usize = 16;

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
pub(crate) fn add_scores<S: Simd>(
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

/// Multiplies each cell's features by `gains`, and clamps them to `−limit − 1 ..= limit`.
#[inline(never)]
pub(crate) fn apply_gains<S: Ints>(
    s: S,
    cells: &mut [Block<i16>],
    gains: &[Block<Half>],
    limit: i32,
) {
    s.run(
        #[inline(always)]
        || {
            for (at, features) in cells.iter_mut().enumerate() {
                let gains = &gains[at % gains.len()];
                for lane in s.lanes() {
                    let value = s.mul(s.load_i16(&features[lane..]), s.load_halves(&gains[lane..]));
                    let value = s.round(value, s.splat(FRACTION_BITS));
                    let value = s.min(s.max(value, s.splat(!limit)), s.splat(limit));
                    s.store_i16(value, &mut features[lane..]);
                }
            }
        },
    );
}

#[inline(always)]
pub(crate) fn add_to_sums<S: Ints>(
    s: S,
    cell: &[Block<i16>],
    weights: &[Block<i8>],
    sums: &mut [i64],
) {
    for (total, weights) in sums.iter_mut().zip(weights.chunks_exact(cell.len())) {
        for (cell, weights) in cell.chunks(BLOCKS_PER_SUM).zip(weights.chunks(BLOCKS_PER_SUM)) {
            let mut sum = s.splat(0);
            for (features, weights) in cell.iter().zip(weights) {
                s.for_lanes(
                    #[inline(always)]
                    |lane| {
                        let term =
                            s.mul(s.load_i16(&features[lane..]), s.load_i8(&weights[lane..]));
                        sum = s.add(sum, term);
                    },
                );
            }
            *total += i64::from(s.sum(sum));
        }
    }
}
