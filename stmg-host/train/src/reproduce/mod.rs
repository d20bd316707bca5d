//! The papers' experiments, each giving what it measures beside what was published.

mod experiment;
mod sparse_filtering;
mod table1;
mod table2;
mod table3;

use std::path::Path;

use crate::choose::{RecipeSource, Trainer, TrainingData};
use crate::recipe::{Recipe, require};
use experiment::Experiment;
pub use experiment::Results;
use stmg_base::error::Result;
use stmg_data::Splits;

/// An experiment of the papers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Study {
    /// Accuracy of STMG and its controls
    Table1,
    /// Lifetime and population sparsity
    Table2,
    /// The sweep of the inhibitor's strength
    Table3,
    /// Sparse filtering's experiments; with groups, its disentangling
    SparseFiltering,
}

impl Study {
    /// Runs it on the data at `path`, and writes its figures to `folder`. The study has recipes of
    /// its own: the trainer gives the data's options, the overrides, the groups and the seed.
    pub fn run(self, trainer: &Trainer, path: &Path, folder: &Path) -> Result<Results> {
        let recipe = RecipeSource::Given(Recipe::preset("paper")?);
        let TrainingData { train, test, .. } = Trainer { recipe, ..trainer.clone() }.open(path)?;
        let options = trainer.options_for(&train)?;
        let is_used = options.flagged.is_none() || self == Self::SparseFiltering;
        require(is_used, "groups", "goes with the sparse-filtering study only")?;
        let (splits, overrides) = (Splits::new(train, test), &trainer.overrides);
        let run = match self {
            Self::Table1 => table1::run,
            Self::Table2 => table2::run,
            Self::Table3 => table3::run,
            Self::SparseFiltering => sparse_filtering::run,
        };
        run(&Experiment { splits, options, overrides, folder }).map_err(|e| overrides.blame(e))
    }
}
