//! Algorithms 1 and 2 of the paper.

use stmg_core::Activation;
use stmg_core::algorithms::{Competition, Rule};

use super::{Matrix, activate, column, dot, length, matrix, times};

/// The indices of the `k` largest scores, in index order. Ties go to the lower index.
pub fn top_k(scores: &[f64], k: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].partial_cmp(&scores[a]).unwrap());
    order.truncate(k);
    order.sort_unstable();
    order
}

pub struct Learner {
    pub rule: Rule,
    pub weights: Matrix,
    pub bias: Vec<f64>,
    pub inhibitor: Vec<f64>,
}

impl Learner {
    /// S, before rescaling.
    pub fn similarities(&self, batch: &Matrix) -> Matrix {
        matrix([batch.len(), self.bias.len()], |patch, index| {
            let (patch, filter) = (&batch[patch], column(&self.weights, index));
            let (response, lengths) = (dot(patch, &filter), length(patch) * length(&filter));
            match self.rule.competition {
                Competition::Cosine | Competition::EitherSign if lengths == 0.0 => 0.0,
                Competition::EitherSign => response.abs() / lengths,
                Competition::Cosine => response / lengths,
                Competition::Output => {
                    activate(self.rule.activation, response + self.bias[index]).0
                }
            }
        })
    }

    /// Each patch's winners. `choose` gets the patch's index and its scores.
    pub fn compete(
        &mut self,
        batch: &Matrix,
        mut choose: impl FnMut(usize, &[f64]) -> Vec<usize>,
    ) -> Vec<Vec<usize>> {
        let Rule { inhibition, winners, patches, .. } = self.rule;
        let step = f64::from(inhibition) * self.bias.len() as f64 / (winners * patches) as f64;
        let similarities = self.similarities(batch);
        let [low, high] = [f64::min, f64::max]
            .map(|pick| similarities.iter().flatten().copied().reduce(pick).unwrap());
        let rescale = |value| if high > low { (value - low) / (high - low) } else { 0.0 };
        let winners_of = |(patch, row): (usize, &Vec<f64>)| {
            let scores = row.iter().zip(&self.inhibitor).map(|(&value, a)| rescale(value) - a);
            let winners = choose(patch, &scores.collect::<Vec<_>>());
            winners.iter().for_each(|&filter| self.inhibitor[filter] += step);
            winners
        };
        similarities.iter().enumerate().map(winners_of).collect()
    }

    /// One step of gradient descent. Returns the loss before it.
    pub fn descend(&mut self, batch: &Matrix, winners: &[Vec<usize>]) -> f64 {
        let Rule { activation, rate, weight_decay, .. } = self.rule;
        let (rate, count) = (f64::from(rate), batch.len() as f64);
        let inactive = if activation == Activation::Tanh { -1.0 } else { 0.0 };
        let responses: Matrix = batch.iter().map(|patch| times(patch, &self.weights)).collect();
        let flips = self.rule.competition == Competition::EitherSign;
        let sign = |response: f64| if flips && response < 0.0 { -1.0 } else { 1.0 };
        let mut loss = 0.0;
        let gradient = matrix([batch.len(), self.bias.len()], |patch, filter| {
            let response = responses[patch][filter];
            let (output, slope) =
                activate(activation, sign(response) * response + self.bias[filter]);
            let error = output - if winners[patch].contains(&filter) { 1.0 } else { inactive };
            loss += error * error / (2.0 * count);
            error * slope / count
        });
        let signed = matrix([batch.len(), self.bias.len()], |patch, filter| {
            gradient[patch][filter] * sign(responses[patch][filter])
        });
        for (value, row) in self.weights.iter_mut().enumerate() {
            for (weight, gradient) in row.iter_mut().zip(times(&column(batch, value), &signed)) {
                *weight -= rate * (gradient + f64::from(weight_decay) * *weight);
            }
        }
        for (filter, bias) in self.bias.iter_mut().enumerate() {
            *bias -= rate * column(&gradient, filter).iter().sum::<f64>();
        }
        loss
    }
}
