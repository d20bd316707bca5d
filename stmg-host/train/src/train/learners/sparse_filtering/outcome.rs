//! Judging how sparse filtering went.

use std::f64::consts::FRAC_2_PI;

use super::descent::Descent;
use crate::model::{Ending, Outcome};

impl Ending {
    pub(super) fn of(run: &Descent) -> Self {
        Self { iterations: run.losses.len() - 1, loss: run.last.loss, end: run.end }
    }
}

impl Outcome {
    pub(super) fn new(kept: &Descent, runs: Vec<Ending>, features: usize) -> Self {
        let chance = kept.first.mean_size.min(normal_size(features));
        let density = if chance > 0.0 { kept.last.mean_size / chance } else { 1.0 };
        Self { density, answered: kept.last.answered, kept: Ending::of(kept), runs }
    }
}

/// The mean L1 norm of a random direction in this many dimensions.
fn normal_size(features: usize) -> f64 {
    let (first, mean) = if features % 2 == 1 { (1, 1.0) } else { (2, FRAC_2_PI) };
    let steps = (first..features).step_by(2).map(|size| size as f64 / (size + 1) as f64);
    features as f64 * mean * steps.product::<f64>()
}

#[cfg(test)]
#[test]
fn random_directions_have_the_known_sizes() {
    assert_eq!([normal_size(1), normal_size(3)], [1.0, 1.5]);
    assert!((normal_size(10_000) / 100.0 - FRAC_2_PI.sqrt()).abs() < 1e-4);
}
