//! The order and the number of a network's steps.

use rand::seq::SliceRandom;

use crate::base::random::Random;

/// The losses that are recorded, each over an equal share of the steps.
const RECORDED: usize = 20;

/// Steps grow as the root of the samples, within bounds.
pub(crate) fn usual_steps(samples: usize, for_each_root: f64, [fewest, most]: [usize; 2]) -> usize {
    ((for_each_root * (samples as f64).sqrt()) as usize).clamp(fewest, most)
}

/// Shards of some samples, without end. What a pass leaves over waits for the next.
pub(crate) struct Shards {
    order: Vec<usize>,
    size: usize,
    random: Random,
    given: usize,
}

impl Shards {
    /// Each has `size` samples, or all if there are fewer.
    pub fn new(samples: Vec<usize>, size: usize, random: Random) -> Self {
        Self { size: size.min(samples.len()), order: samples, random, given: 0 }
    }

    /// The next `count`, each with the number of its pass.
    pub fn take(&mut self, count: usize) -> Vec<(usize, Vec<usize>)> {
        let in_a_pass = self.order.len() / self.size;
        let next = |_| {
            let (pass, at) = (self.given / in_a_pass, self.given % in_a_pass);
            if at == 0 {
                self.order.shuffle(&mut self.random);
            }
            self.given += 1;
            (pass, self.order[at * self.size..][..self.size].into())
        };
        (0..count).map(next).collect()
    }
}

/// The loss of each step.
#[derive(Default)]
pub(crate) struct Losses(pub Vec<f32>);

impl Losses {
    pub fn recorded(&self) -> Vec<f32> {
        let runs = self.0.chunks(self.0.len().div_ceil(RECORDED));
        runs.map(|run| run.iter().sum::<f32>() / run.len() as f32).collect()
    }
}
