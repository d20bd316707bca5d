//! The loss of a network that gives classes.

use super::linear::Linear;
use super::trial::softmax;
use crate::base::matrix::Matrix;
use crate::train::network::{Layer, Network};

/// The share of each label that is spread over all classes, as often as they occur.
const SMOOTHING: f32 = 0.1;

/// Turns each row of scores into the gradient of its cross-entropy with a class, times a weight.
/// Returns the sum of those losses.
pub(super) fn cross_entropy(
    scores: &mut Matrix,
    targets: impl Iterator<Item = (usize, f32)>,
    shares: &[f32],
) -> f32 {
    smoothed_cross_entropy(scores, targets, (SMOOTHING, shares))
}

/// The same with another share than [`SMOOTHING`].
pub(crate) fn smoothed_cross_entropy(
    scores: &mut Matrix,
    targets: impl Iterator<Item = (usize, f32)>,
    (smoothing, shares): (f32, &[f32]),
) -> f32 {
    let each = scores.each_row_mut().zip(targets).map(|(odds, (class, weight))| {
        let loss = softmax(odds, class);
        odds[class] -= 1.0 - smoothing;
        for (odds, share) in odds.iter_mut().zip(shares) {
            *odds = weight * (*odds - smoothing * share);
        }
        weight * loss
    });
    each.sum()
}

/// See [`Linear::adjust`].
pub(super) fn adjusted(mut network: Network, shares: &[f32], balance: bool) -> Network {
    if let Some(Layer { weights, bias }) = network.layers.last_mut() {
        let mut last = Linear { weights: std::mem::take(weights), bias: bias[0].into() };
        last.adjust(shares, balance);
        bias[0].copy_from_slice(&last.bias);
        *weights = last.weights;
    }
    network
}
