//! Targets for samples with no label. The classes compete for a mild view of each, the inhibitor
//! shares out the wins, and a sure winner is the target of a strong view. FixMatch (Sohn and
//! others, 2020) is a relative, which has no inhibitor.

use stmg_core::Backend;

use crate::base::aligned::Aligned;
use crate::base::matrix::Matrix;
use crate::train::classify::trial::softmax;
use stmg_core::internal::Inhibitor;

/// The probability that makes a winner a target.
const SURE: f32 = 0.8;
/// The steps that the classes' shares of the targets are taken over.
const MEMORY: f32 = 50.0;

pub(super) struct Guesser {
    inhibition: f32,
    backend: Backend,
    /// Each class's recent targets.
    counts: Vec<f32>,
}

impl Guesser {
    pub fn new(classes: usize, inhibition: f32, backend: Backend) -> Self {
        Self { inhibition, backend, counts: vec![1.0; classes] }
    }

    /// Each row's winner, if it is sure.
    pub fn guess(&mut self, mut scores: Matrix) -> Vec<Option<usize>> {
        let classes = self.counts.len();
        let fair = (self.counts.iter().sum::<f32>() / classes as f32).max(1.0);
        let mut memory = Aligned::zeroed(Inhibitor::memory(classes));
        let mut inhibitor = Inhibitor::new(classes, 0.0, &mut memory);
        for (start, count) in inhibitor.start().iter_mut().zip(&mut self.counts) {
            *start = self.inhibition * *count / fair;
            *count *= 1.0 - MEMORY.recip();
        }
        let guess = |scores: &mut [f32]| {
            let winners = inhibitor.choose(self.backend, scores, 1);
            let class = (0..classes).find(|at| winners[at / 64] >> (at % 64) & 1 == 1)?;
            scores.iter_mut().zip(inhibitor.start()).for_each(|(score, start)| *score -= *start);
            softmax(scores, class);
            let is_sure = scores[class] >= SURE;
            self.counts[class] += f32::from(is_sure);
            is_sure.then_some(class)
        };
        scores.each_row_mut().map(guess).collect()
    }
}
