//! How sparse filtering went, as a model's notes record it.

use std::fmt;

use serde::{Deserialize, Serialize};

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

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum End {
    /// It had all its iterations.
    Limit,
    /// No step lowers the loss any more.
    Converged,
    /// The roundness fell, and that step was taken back.
    Roundness,
    /// It fell too far behind an earlier run.
    Dropped,
}

impl Outcome {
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
