//! Targets for samples with no label. The classes compete for a mild view of each, the inhibitor
//! shares out the wins, and a sure winner is the target of a strong view. FixMatch (Sohn and
//! others, 2020) is a relative, which has no inhibitor.

use stmg_core::Prediction;

use crate::base::matrix::Matrix;
use crate::train::classify::trial::softmax;

/// The probability that makes a winner a target.
const SURE: f32 = 0.8;
/// The steps that the classes' shares of the targets are taken over.
const MEMORY: f32 = 50.0;

pub(super) struct Guesser {
    inhibition: f32,
    /// Each class's recent targets.
    counts: Vec<f32>,
}

impl Guesser {
    pub fn new(classes: usize, inhibition: f32) -> Self {
        Self { inhibition, counts: vec![1.0; classes] }
    }

    /// Each row's winner, if it is sure.
    pub fn guess(&mut self, mut scores: Matrix) -> Vec<Option<usize>> {
        let classes = self.counts.len();
        let fair = (self.counts.iter().sum::<f32>() / classes as f32).max(1.0);
        let inhibitor =
            Vec::from_iter(self.counts.iter().map(|count| self.inhibition * count / fair));
        self.counts.iter_mut().for_each(|count| *count *= 1.0 - MEMORY.recip());
        let guess = |scores: &mut [f32]| {
            scores.iter_mut().zip(&inhibitor).for_each(|(score, own)| *score -= own);
            let class = Prediction::from_scores(scores).class;
            softmax(scores, class);
            let is_sure = scores[class] >= SURE;
            self.counts[class] += f32::from(is_sure);
            is_sure.then_some(class)
        };
        scores.each_row_mut().map(guess).collect()
    }
}
