//! `sparse_filtering.json`: the objective, its gradient, and the features of lone samples.

use serde::Deserialize;
use stmg_core::{Activation, Shape, Stage};

use super::check::{Case, Check};
use super::table::{Table, expect_length};
use crate::base::matrix::Matrix;
use crate::model::StageWeights;
use crate::recipe::require;
use crate::train::learners::JOIN;
use stmg_base::error::Result;
use stmg_core::algorithms::{Group, Objective, Samples, SparseFiltering};
use stmg_core::internal::Part;

#[derive(Deserialize)]
pub(super) struct Filtering {
    #[serde(rename = "D")]
    samples: Table,
    #[serde(rename = "W")]
    weights: Table,
    #[serde(default)]
    decay: f32,
    group: Option<Vec<u8>>,
    #[serde(default)]
    tied: usize,
    #[serde(default)]
    lam_a: f32,
    #[serde(default)]
    lam_d: f32,
    loss: f64,
    features: Table,
    gradient: Table,
}

impl Case for Filtering {
    fn run(&self, check: &mut Check) -> Result<()> {
        let (count, inputs, features) =
            (self.samples.rows, self.samples.columns, self.weights.columns);
        let weights: Vec<_> =
            self.weights.sized("W", [inputs, features])?.iter().map(|&w| w as f32).collect();
        let (rows, groups) = (self.samples.to_matrix(), &self.groups()?);
        let samples = Samples { values: rows.values(), inputs, groups };
        let objective = Objective {
            weight_decay: self.decay,
            tied: self.tied,
            lambda_d: self.lam_d,
            lambda_a: self.lam_a,
            ..Objective::new(features)
        };
        let mut storage = vec![0; SparseFiltering::storage_bytes(&samples, &objective)?];
        let mut filtering =
            SparseFiltering::on(samples, objective, (check.backend, JOIN), &mut storage)?;
        let mut gradient = vec![f32::NAN; weights.len()];
        check.close("loss", [filtering.evaluate(&weights, &mut gradient)?.loss], &[self.loss])?;
        check.close("gradient", gradient, self.gradient.sized("gradient", [inputs, features])?)?;

        let expected = self.features.sized("features", [count, features])?;
        check.close("features", self.encode(&rows, filtering.gains(&weights)?, check)?, expected)
    }
}

impl Filtering {
    fn groups(&self) -> Result<Vec<Group>> {
        let Some(flags) = &self.group else { return Ok(Vec::new()) };
        expect_length("group", flags.len(), self.samples.rows)?;
        require(flags.iter().all(|&flag| flag <= 1), "group", "must hold only 0 and 1")?;
        let group = |&flag: &u8| if flag == 1 { Group::Flagged } else { Group::Unflagged };
        Ok(flags.iter().map(group).collect())
    }

    /// Each sample on its own, through a model that stores the gains.
    fn encode(&self, rows: &Matrix, gains: &[f32], check: &Check) -> Result<Vec<f32>> {
        let (input, mut stage) = (Shape::new(1, 1, rows.columns()), Stage::new(1, gains.len()));
        (stage.contrast_epsilon, stage.grid) = (None, [1, 1]);
        (stage.activation, stage.unit_length) = (Activation::SoftAbs, true);
        let parts = [
            (Part::Filters, self.weights.to_matrix()),
            (Part::Bias, Matrix::zeros(1, gains.len())),
            (Part::Gain, Matrix::from_fn(1, gains.len(), |_, filter| gains[filter])),
        ];
        let values = rows.each_row().flatten().copied().collect();
        check.features(StageWeights { stage, parts: parts.into() }, (input, values), false)
    }
}
