//! How sparse filtering went, for a model's notes.

use std::f64::consts::FRAC_2_PI;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::run::{End, Run};

/// Features whose density is above this are not sparse.
const DENSE: f64 = 0.98;
/// A loss of 0 is easy for a rectifier: it can answer nothing.
const FEWEST_ANSWERED: f64 = 0.5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// The mean L1 norm of a sample's features, over what chance gives: the lower of that at the
    /// random start and that of independent normal responses.
    pub density: f64,
    /// The share of the samples that any feature answers to.
    pub answered: f64,
    /// The run that was kept.
    pub kept: Ending,
    /// Every run, in order.
    pub runs: Vec<Ending>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub iterations: usize,
    pub loss: f64,
    pub end: End,
}

impl Ending {
    pub(super) fn of(run: &Run) -> Self {
        Self { iterations: run.losses.len() - 1, loss: run.last.loss, end: run.end }
    }
}

impl Outcome {
    pub(super) fn new(kept: &Run, runs: Vec<Ending>, features: usize) -> Self {
        let chance = kept.first.mean_size.min(normal_size(features));
        let density = if chance > 0.0 { kept.last.mean_size / chance } else { 1.0 };
        Self { density, answered: kept.last.answered, kept: Ending::of(kept), runs }
    }

    /// What to tell the user of a run that ended without sparse features.
    pub fn warning(&self) -> Option<String> {
        let cause = if self.answered < FEWEST_ANSWERED {
            format!("only {:.0}% of the patches get any answer", 100.0 * self.answered)
        } else if self.density > DENSE {
            format!("their L1 norm is {:.1}% of what chance gives", 100.0 * self.density)
        } else {
            return None;
        };
        Some(format!(
            "sparse filtering ended without sparse features: {cause}. More iterations or restarts \
             may help, unless the data have no sparse structure"
        ))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "density {:.3} after {} iterations", self.density, self.kept.iterations)?;
        if self.kept.end == End::Roundness {
            f.write_str(", stopped by roundness")?;
        }
        if self.runs.len() > 1 {
            let dropped = self.runs.iter().filter(|run| run.end == End::Dropped).count();
            write!(f, ", the best of {} runs, {dropped} dropped early", self.runs.len())?;
        }
        Ok(())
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
