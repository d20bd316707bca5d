//! `sparsity.json`: the two measures of sparsity.

use serde::Deserialize;

use super::check::{Case, Check};
use super::table::Table;
use stmg_base::error::Result;
use stmg_core::internal::Sparsity;

#[derive(Deserialize)]
pub(super) struct Measures {
    #[serde(rename = "H")]
    activations: Table,
    lifetime_kl: f64,
    population_kurtosis: f64,
}

impl Case for Measures {
    fn run(&self, check: &mut Check) -> Result<()> {
        let mut sums = vec![0.0; self.activations.columns];
        let mut sparsity = Sparsity::new(&mut sums);
        self.activations.to_matrix().each_row().for_each(|row| sparsity.add(row));
        check.close("lifetime_kl", [sparsity.lifetime_kl()], &[self.lifetime_kl])?;
        let kurtosis = sparsity.population_kurtosis();
        check.close("population_kurtosis", [kurtosis], &[self.population_kurtosis])
    }
}
