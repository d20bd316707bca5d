//! `preprocess.json`: contrast normalisation and whitening.

use serde::Deserialize;

use super::check::{Case, Check};
use super::table::Table;
use crate::train::whitening::zca;
use stmg_base::error::Result;
use stmg_core::internal::normalise_contrast;

#[derive(Deserialize)]
pub(super) struct Preprocess {
    patches: Table,
    contrast_epsilon: f32,
    normalised: Table,
    zca_epsilon: f32,
    mean: Vec<f64>,
    zca: Table,
}

impl Case for Preprocess {
    fn run(&self, check: &mut Check) -> Result<()> {
        let mut patches = self.patches.to_matrix();
        let (count, depth, stride) = (patches.rows(), patches.columns(), patches.stride());
        let expected_patches = self.normalised.sized("normalised", [count, depth])?;
        let expected_zca = self.zca.sized("zca", [depth, depth])?;
        let epsilon = self.contrast_epsilon;
        normalise_contrast(check.backend, patches.values_mut(), depth, stride, epsilon);
        check.close("normalised", patches.each_row().flatten().copied(), expected_patches)?;
        check.close("mean", patches.centre(), &self.mean)?;
        let zca = zca(&patches, self.zca_epsilon)?;
        check.close("zca", zca.each_row().flatten().copied(), expected_zca)
    }
}
