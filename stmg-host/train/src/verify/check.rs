//! Comparing computed values with golden ones.

use std::fmt::Display;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use stmg_core::{Backend, Shape};

use super::table::expect_length;
use crate::base::options::RunOptions;
use crate::model::{Notes, StageWeights, Weights};
use stmg_base::error::Result;
use stmg_data::{Images, Pixels};

/// An `f32` result matches when it is within this share of the expected value, or of 1.
const TOLERANCE: f64 = 1e-5;

/// How one back end does on one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The file's name.
    pub file: String,
    /// The back end.
    #[serde(serialize_with = "by_name")]
    pub backend: Backend,
    /// The cases in the file.
    pub cases: usize,
    /// The values compared.
    pub values: usize,
    /// The largest error, as a share of what is allowed.
    pub worst: f64,
    /// The values that are wrong.
    pub mismatches: usize,
    /// Where the first of them is.
    pub first_mismatch: Option<String>,
}

fn by_name<S: Serializer>(backend: &Backend, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(backend.name())
}

impl Check {
    pub(super) fn new(path: &Path, backend: Backend) -> Self {
        let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { file, backend, cases: 0, values: 0, worst: 0.0, mismatches: 0, first_mismatch: None }
    }

    /// What a model of this one stage makes of some samples, on the back end that is checked.
    pub(super) fn features(
        &self,
        stage: StageWeights,
        (input, values): (Shape, Vec<f32>),
        exact: bool,
    ) -> Result<Vec<f32>> {
        let model = Weights::new(input, vec![stage]).to_model(&Notes::default())?;
        let runner = model.runner(&RunOptions { backend: self.backend, exact })?;
        runner.features(&Images::new(input, Pixels::F32(values))?)
    }

    /// Compares the values of `key` at the usual tolerance.
    pub(super) fn close<T: Into<f64>>(
        &mut self,
        key: &str,
        actual: impl IntoIterator<Item = T>,
        expected: &[f64],
    ) -> Result<()> {
        self.within(key, actual, expected, |_| 0.0)
    }

    /// The same for an inexact path, which may be off by `bound(index)` more.
    pub(super) fn within<T: Into<f64>>(
        &mut self,
        key: &str,
        actual: impl IntoIterator<Item = T>,
        expected: &[f64],
        bound: impl Fn(usize) -> f64,
    ) -> Result<()> {
        let actual: Vec<f64> = actual.into_iter().map(Into::into).collect();
        expect_length(key, expected.len(), actual.len())?;
        for (index, (actual, expected)) in actual.into_iter().zip(expected).enumerate() {
            let allowed = TOLERANCE * expected.abs().max(1.0) + bound(index);
            let share = (actual - expected).abs() / allowed;
            self.worst = self.worst.max(share);
            self.record(share <= 1.0, format_args!("{key}[{index}] is {actual}, not {expected}"));
        }
        Ok(())
    }

    /// Counts one comparison. `difference` describes it if it fails.
    pub(super) fn record(&mut self, matches: bool, difference: impl Display) {
        self.values += 1;
        if !matches {
            self.mismatches += 1;
            self.first_mismatch.get_or_insert_with(|| format!("case {}: {difference}", self.cases));
        }
    }
}

/// One entry of a golden file.
pub(super) trait Case: DeserializeOwned {
    /// Computes the case and records how it compares. An error means that it is malformed.
    fn run(&self, check: &mut Check) -> Result<()>;
}
