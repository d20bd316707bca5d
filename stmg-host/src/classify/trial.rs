//! Judging held-out scores, and choosing between the settings that gave them.

use stmg_core::Prediction;

use super::linear::shares;
use crate::matrix::Matrix;

/// The range that the scores' factor is searched in.
const SHARPNESS: [f32; 2] = [0.1, 40.0];
/// The parts that the images are dealt into, to see what choosing gains by luck.
const PARTS: usize = 10;

/// How one setting did on each held-out image.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub correct: Vec<bool>,
    /// The cross-entropy at the best sharpness. It tells settings apart where accuracy is too coarse.
    losses: Vec<f32>,
    /// The factor on the scores that makes their softmax the best probabilities.
    pub sharpness: f32,
}

impl Trial {
    /// With `balance`, every class weighs the same in the loss.
    pub fn new(scores: &Matrix, labels: &[u32], balance: bool) -> Self {
        let shares = shares(labels.iter().copied(), scores.columns());
        let present = shares.iter().filter(|&&share| share > 0.0).count() as f32;
        let losses_at = |sharpness: f32| {
            let mut sharpened = scores.clone();
            sharpened.scale(sharpness);
            let weight = |label: usize| if balance { 1.0 / (present * shares[label]) } else { 1.0 };
            let rows = sharpened.each_row_mut().zip(labels.iter().map(|&label| label as usize));
            rows.map(|(row, label)| weight(label) * softmax(row, label)).collect::<Vec<_>>()
        };
        // The loss is convex in the sharpness, so a ternary search finds its minimum.
        let [mut low, mut high] = SHARPNESS.map(f32::ln);
        for _ in 0..16 {
            let thirds = [(2.0 * low + high) / 3.0, (low + 2.0 * high) / 3.0];
            let [first, second] = thirds.map(|at| losses_at(at.exp()).iter().sum::<f32>());
            (low, high) = if first < second { (low, thirds[1]) } else { (thirds[0], high) };
        }
        let sharpness = low.midpoint(high).exp();
        let is_right = |(row, &label)| Prediction::from_scores(row).class == label as usize;
        let correct = scores.each_row().zip(labels).map(is_right).collect();
        Self { correct, losses: losses_at(sharpness), sharpness }
    }

    pub fn accuracy(&self) -> f64 {
        self.correct.iter().filter(|&&correct| correct).count() as f64 / self.correct.len() as f64
    }

    pub fn loss(&self) -> f64 {
        self.loss_on(|_| true) / self.losses.len() as f64
    }

    fn loss_on(&self, counts: impl Fn(usize) -> bool) -> f64 {
        let counted = self.losses.iter().enumerate().filter(|&(image, _)| counts(image));
        counted.map(|(_, &loss)| f64::from(loss)).sum()
    }
}

/// The index of the trial with the lowest loss.
pub(crate) fn best(trials: &[Trial]) -> usize {
    best_on(trials, |_| true)
}

fn best_on(trials: &[Trial], counts: impl Fn(usize) -> bool + Copy) -> usize {
    let losses = trials.iter().map(|trial| trial.loss_on(counts)).enumerate();
    losses.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
}

/// The accuracy to expect from choosing the [`best`] trial. The best one's own flatters it, so each
/// image is scored by the trial that the other images would have chosen.
pub(crate) fn accuracy_of_choosing(trials: &[Trial]) -> f64 {
    let chosen: Vec<_> = (0..PARTS).map(|part| best_on(trials, |at| at % PARTS != part)).collect();
    let images = trials[0].correct.len();
    (0..images).filter(|&at| trials[chosen[at % PARTS]].correct[at]).count() as f64 / images as f64
}

/// Turns scores into probabilities, and returns the cross-entropy of `label`.
pub(super) fn softmax(scores: &mut [f32], label: usize) -> f32 {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    let behind = top - scores[label];
    // Odds smaller than this would make denormals of the gradient, which are slow.
    scores.iter_mut().for_each(|score| *score = (*score - top).max(-30.0).exp());
    let sum: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|odds| *odds /= sum);
    behind + sum.ln()
}
