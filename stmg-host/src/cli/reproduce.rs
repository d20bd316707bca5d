//! `stmg reproduce`.

use std::path::PathBuf;

use clap::Args;

use super::data_args::DataArgs;
use super::group_args::GroupArgs;
use super::settings::SettingFlags;
use super::{Reply, Setup};
use crate::reproduce::Study;
use crate::{Result, Trainer};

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
    settings: SettingFlags,
}

impl Reproduce {
    pub fn run(self, setup: &Setup) -> Result<Reply> {
        let mut trainer = Trainer::default();
        (trainer.data, trainer.test) = (self.data.options(setup), self.test);
        (trainer.groups, trainer.flagged) = (self.groups.groups, self.groups.flagged);
        (trainer.overrides, trainer.options) = (self.settings.0, setup.train_options(self.seed));
        let results = self.study.run(&trainer, &self.data.data, &self.out)?;
        Ok(Reply::new(results.text, results.json))
    }
}
