//! Judging held-out scores, and choosing between the settings that gave them.

use stmg_core::Prediction;
use wide::f32x8;

use super::linear::shares;
use crate::base::matrix::Matrix;
use crate::train::Scenes;
use stmg_data::Labels;

/// The training accuracy is measured on at most this many images.
const MOST_CHECKED: usize = 10_000;
/// The range that the scores' factor is searched in.
const INVERSE_TEMPERATURES: [f32; 2] = [0.1, 40.0];
/// Calibration may also have to say that the scores mean nothing.
const CALIBRATED: [f32; 2] = [0.001, 40.0];
/// The parts that the scenes are dealt into, to see what choosing gains by luck.
const PARTS: usize = 10;

/// How one setting did on each held-out image.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub correct: Vec<bool>,
    /// The cross-entropy at the best temperature. It tells settings apart where accuracy is too coarse.
    losses: Vec<f32>,
}

impl Trial {
    /// With `balance`, every class weighs the same in the loss.
    pub fn new(scores: &Matrix, labels: &[u32], balance: bool) -> Self {
        let shares = shares(labels.iter().copied(), scores.columns());
        let present = shares.iter().filter(|&&share| share > 0.0).count() as f32;
        let losses_at = |inverse_temperature: f32| {
            let mut scaled = scores.clone();
            scaled.scale(inverse_temperature);
            let weight = |label: usize| if balance { 1.0 / (present * shares[label]) } else { 1.0 };
            let rows = scaled.each_row_mut().zip(labels.iter().map(|&label| label as usize));
            rows.map(|(row, label)| weight(label) * softmax(row, label)).collect::<Vec<_>>()
        };
        let inverse_temperature = least(INVERSE_TEMPERATURES, |at| losses_at(at).iter().sum());
        let is_right = |(row, &label)| Prediction::from_scores(row).class == label as usize;
        let correct = scores.each_row().zip(labels).map(is_right).collect();
        Self { correct, losses: losses_at(inverse_temperature) }
    }

    pub fn accuracy(&self) -> f64 {
        share_right(&self.correct)
    }

    pub fn loss(&self) -> f64 {
        self.loss_on(|_| true) / self.losses.len() as f64
    }

    /// How much greater its loss is than that of `other`, on the same samples.
    pub fn loss_over(&self, other: &Self, scenes: &Scenes) -> Gap {
        Gap::of(scenes, |at| f64::from(self.losses[at] - other.losses[at]))
    }

    /// The same for the share that it gets wrong.
    pub fn errors_over(&self, other: &Self, scenes: &Scenes) -> Gap {
        Gap::of(scenes, |at| f64::from(other.correct[at]) - f64::from(self.correct[at]))
    }

    fn loss_on(&self, counts: impl Fn(usize) -> bool) -> f64 {
        let counted = self.losses.iter().enumerate().filter(|&(image, _)| counts(image));
        counted.map(|(_, &loss)| f64::from(loss)).sum()
    }
}

/// A mean difference between two trials, and its standard error.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    pub mean: f64,
    error: f64,
}

impl Gap {
    /// The samples of a scene go wrong together, so it is the scenes that vary.
    fn of(scenes: &Scenes, difference: impl Fn(usize) -> f64) -> Self {
        let count = scenes.indices().len();
        let mean = (0..count).map(&difference).sum::<f64>() / count as f64;
        let mut sums = vec![0.0; scenes.count()];
        for (at, &scene) in scenes.indices().iter().enumerate() {
            sums[scene as usize] += difference(at) - mean;
        }
        Self { mean, error: sums.iter().map(|sum| sum * sum).sum::<f64>().sqrt() / count as f64 }
    }

    /// Whether it is over `slack` by more than this many standard errors.
    pub fn exceeds(self, slack: f64, errors: f64) -> bool {
        self.mean > slack + errors * self.error
    }
}

/// The index of the trial with the lowest loss.
pub(crate) fn best<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> usize {
    lowest(trials.into_iter().map(Trial::loss))
}

fn lowest(losses: impl Iterator<Item = f64>) -> usize {
    losses.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
}

/// Which samples choosing the [`best`] trial gets right. The best one's own answers are biased, so
/// each sample is scored by the trial that the other scenes would have chosen.
pub(crate) fn outcome_of_choosing(trials: &[&Trial], scenes: &Scenes) -> Vec<bool> {
    let part = |at: usize| scenes.indices()[at] as usize % PARTS;
    let choice = |own| lowest(trials.iter().map(|trial| trial.loss_on(|at| part(at) != own)));
    let chosen: Vec<_> = (0..PARTS).map(choice).collect();
    (0..scenes.indices().len()).map(|at| trials[chosen[part(at)]].correct[at]).collect()
}

/// The samples that the training accuracy is measured on.
pub(crate) fn checked_samples(labels: &Labels) -> Vec<usize> {
    let count = labels.indices().len();
    (0..count).step_by(count.div_ceil(MOST_CHECKED)).collect()
}

pub(crate) fn training_accuracy(scores: &Matrix, labels: &Labels) -> f64 {
    let truth: Vec<_> =
        checked_samples(labels).into_iter().map(|at| labels.indices()[at]).collect();
    Trial::new(scores, &truth, false).accuracy()
}

pub(crate) fn share_right(correct: &[bool]) -> f64 {
    correct.iter().filter(|&&correct| correct).count() as f64 / correct.len() as f64
}

/// The factor on held-out scores that makes their softmax the best probabilities. As in Platt's
/// scaling, a label counts as a little less than sure, so that a few scenes without a mistake
/// promise no certainty.
pub(super) fn fit_inverse_temperature(scores: &Matrix, labels: &[u32], scenes: usize) -> f32 {
    let doubt = 1.0 / (scenes + 2) as f32;
    let mut scaled = vec![0.0; scores.columns()];
    least(CALIBRATED, |inverse_temperature| {
        let loss = |(row, &label): (&[f32], &u32)| {
            let others = row.iter().zip(0..).filter(|&(_, class)| class != label);
            let rival = others.fold(f32::MIN, |best, (&score, _)| best.max(score));
            scaled.iter_mut().zip(row).for_each(|(to, score)| *to = inverse_temperature * score);
            let lead = (row[label as usize] - rival).max(0.0);
            softmax(&mut scaled, label as usize) + doubt * inverse_temperature * lead
        };
        scores.each_row().zip(labels).map(loss).sum()
    })
}

/// Where in `range` a convex `loss` is least, by golden-section search on the logarithm.
fn least(range: [f32; 2], mut loss: impl FnMut(f32) -> f32) -> f32 {
    const GOLDEN: f32 = 0.618_034;
    let [mut near, mut far] = range.map(f32::ln);
    let mut best = far + GOLDEN * (near - far);
    let mut lowest = loss(best.exp());
    for _ in 0..14 {
        let next = near + GOLDEN * (far - near);
        let found = loss(next.exp());
        // Of equal losses, the one at the larger factor is kept.
        if found < lowest || found == lowest && next > best {
            (near, best, lowest) = (best, next, found);
        } else {
            (near, far) = (next, near);
        }
    }
    best.exp()
}

/// Turns scores into probabilities, and returns the cross-entropy of `label`.
pub(super) fn softmax(scores: &mut [f32], label: usize) -> f32 {
    // Odds smaller than this would make denormals of the gradient, which are slow.
    const FLOOR: f32 = -30.0;
    let own = scores[label];
    let (vectors, rest) = scores.as_chunks_mut::<8>();
    let tops = vectors.iter().fold(f32x8::splat(f32::MIN), |top, &it| top.fast_max(it.into()));
    let top = tops.to_array().iter().chain(&*rest).copied().fold(f32::MIN, f32::max);
    let mut sums = f32x8::ZERO;
    for vector in vectors {
        let odds = (f32x8::from(*vector) - top).max(f32x8::splat(FLOOR)).exp();
        (*vector, sums) = (odds.to_array(), sums + odds);
    }
    rest.iter_mut().for_each(|score| *score = (*score - top).max(FLOOR).exp());
    let sum: f32 = sums.to_array().iter().chain(&*rest).sum();
    scores.iter_mut().for_each(|odds| *odds /= sum);
    top - own + sum.ln()
}

#[cfg(test)]
#[test]
fn the_least_loss_is_found_anywhere_in_its_range() {
    for best in [0.1f32, 0.3, 2.0, 17.0, 40.0] {
        let found = least(INVERSE_TEMPERATURES, |at| (at / best).ln().powi(2));
        assert!((found / best - 1.0).abs() < 0.01, "{found} is not {best}");
    }
}

#[cfg(test)]
#[test]
fn softmax_is_the_plain_formula_for_any_number_of_classes() {
    for classes in [1, 7, 8, 21] {
        let mut scores = Vec::from_iter((0..classes).map(|at| (at * 5 % 11) as f32 - 100.0));
        let odds = Vec::from_iter(scores.iter().map(|&score| f64::from(score).exp()));
        let (sum, loss) = (odds.iter().sum::<f64>(), softmax(&mut scores, 0));
        assert!((f64::from(loss) + (odds[0] / sum).ln()).abs() < 1e-5);
        assert!(scores.iter().zip(odds).all(|(&a, b)| (f64::from(a) - b / sum).abs() < 1e-6));
    }
}
