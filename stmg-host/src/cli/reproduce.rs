//! `stmg reproduce`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::Reply;
use super::data_args::DataArgs;
use super::group_args::GroupArgs;
use super::overrides::Overrides;
use crate::data;
use crate::error::Result;
use crate::options::RunOptions;
use crate::recipe::{Recipe, require};
use crate::reproduce::{Experiment, sparse_filtering, table1, table2, table3};
use crate::train::TrainOptions;

#[derive(Clone, Copy, ValueEnum)]
enum Study {
    /// Accuracy of STMG and its controls
    Table1,
    /// Lifetime and population sparsity
    Table2,
    /// The sweep of the inhibitor's strength
    Table3,
    /// Sparse filtering's experiments; with --groups, its disentangling
    SparseFiltering,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Reproduce {
    study: Study,
    #[command(flatten)]
    data: DataArgs,
    /// Labelled data to test on [default: DATA's test split]
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// The folder for the plots and pictures
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    out: PathBuf,
    /// The seed of every run
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    groups: GroupArgs,
    #[command(flatten)]
    overrides: Overrides,
}

impl Reproduce {
    pub fn run(self, run: &RunOptions) -> Result<Reply> {
        let mut splits = data::open(&self.data.data, &self.data.options())?;
        if let Some(path) = &self.test {
            let options =
                data::OpenOptions { labels: None, ..self.data.options().like(&splits.train) };
            splits.test = Some(data::open_test(path, &options)?);
        }
        let flagged = self.groups.flags(&splits.train)?;
        let is_used = flagged.is_none() || matches!(self.study, Study::SparseFiltering);
        require(is_used, "--groups", "goes with `stmg reproduce sparse-filtering` only")?;
        let experiment = &Experiment {
            splits,
            options: TrainOptions {
                seed: self.seed,
                flagged,
                run: *run,
                ..TrainOptions::default()
            },
            adjust: &|recipe: &Recipe| self.overrides.apply(recipe),
            folder: &self.out,
        };
        let reply = match self.study {
            Study::Table1 => table1::run(experiment),
            Study::Table2 => table2::run(experiment),
            Study::Table3 => table3::run(experiment),
            Study::SparseFiltering => sparse_filtering::run(experiment),
        };
        reply.map_err(|error| self.overrides.blame(error))
    }
}
