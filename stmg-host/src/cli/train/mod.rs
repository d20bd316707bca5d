//! `stmg train`.

mod summary;

use std::path::PathBuf;
use std::time::Instant;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};

use super::data_args::DataArgs;
use super::group_args::GroupArgs;
use super::settings::SettingFlags;
use super::{Reply, Setup};
use crate::settings::PRESETS;
use crate::{Budget, Head, Model, Recipe, RecipeSource, Resize, Result, Trainer};
use stmg_base::output::OutputFile;

const AUTO: &str = "auto";

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Train {
    #[command(flatten)]
    data: DataArgs,
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Labelled data to test on [default: DATA's test split, if it has one]
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// A file with one label for each sample of --test
    #[arg(long, value_name = "FILE", requires = "test")]
    test_labels: Option<PathBuf>,
    /// More samples with no label, for the filters and any pooled head
    #[arg(long, value_name = "DATA", visible_alias = "unlabeled")]
    unlabelled: Option<PathBuf>,
    /// The size to work at: one side, or WIDTHxHEIGHT
    #[arg(long, value_parser = size)]
    size: Option<(usize, usize)>,
    /// How images of other proportions get that size [default: stretch]
    #[arg(long)]
    resize: Option<ResizeFlag>,
    /// A built-in recipe; auto chooses one by cross-validation [default: auto]
    #[arg(long, value_parser = PossibleValuesParser::new([AUTO].into_iter().chain(PRESETS.map(|(name, _)| name))))]
    preset: Option<String>,
    /// A recipe of your own; `stmg recipe` prints one to start from
    #[arg(long, value_name = "FILE", conflicts_with = "preset")]
    recipe: Option<PathBuf>,
    /// Start from this model: keep its filters and budget, and teach its classifier
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["size", "resize"])]
    from: Option<PathBuf>,
    /// What becomes of that model's classifier [default: keep, unless the data or the settings call for a new one]
    #[arg(long, requires = "from")]
    head: Option<Head>,
    /// The most bytes of the export in plain C, code included, such as 64K
    #[arg(long, value_name = "BYTES", value_parser = Budget::bytes)]
    flash: Option<usize>,
    /// The most bytes of its scratch, one sample and the stack, such as 32K
    #[arg(long, value_name = "BYTES", value_parser = Budget::bytes)]
    ram: Option<usize>,
    /// The most instructions for one sample or window on a Cortex-M4, such as 5M
    #[arg(long, value_name = "N", value_parser = Budget::count)]
    instructions: Option<usize>,
    /// Learn what is normal, so that the model can say "unknown". One class needs no flag
    #[arg(long)]
    novelty: bool,
    /// Leave out a classifier's "unknown", which takes up to 15% of its flash
    #[arg(long)]
    no_novelty: bool,
    /// The share of good samples that may be called unknown [default: 1%]
    #[arg(long, value_name = "SHARE", value_parser = super::novelty::share)]
    false_alarms: Option<f64>,
    /// Take labels that are numbers for classes
    #[arg(long, conflicts_with_all = ["values", "period"])]
    classes: bool,
    /// What the values wrap around at, such as 360 for an angle
    #[arg(long, value_name = "P")]
    period: Option<f64>,
    /// Whether the classes are brief events amid background [default: as the data looks]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    events: Option<bool>,
    /// For brief events: the false ones that the threshold is set for [default: 2/h]
    #[arg(long, value_name = "RATE", value_parser = Trainer::rate_of_events)]
    false_events: Option<f64>,
    /// The same seed gives the same model
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    groups: GroupArgs,
    #[command(flatten)]
    settings: SettingFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum ResizeFlag {
    /// Scale until the image covers the size, and keep the centre
    Crop,
    /// Scale each side on its own
    Stretch,
}

/// Height and width, from the width-first form that picture sizes are written in.
fn size(text: &str) -> Result<(usize, usize), String> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    let sides = height.parse().ok().zip(width.parse().ok());
    sides.ok_or_else(|| "must be like 64 or 96x64".into())
}

impl Train {
    pub fn run(self, setup: &Setup) -> Result<Reply> {
        let started = Instant::now();
        let named = [&self.test, &self.test_labels, &self.unlabelled, &self.recipe, &self.from];
        let inputs =
            self.data.paths().chain(named.into_iter().flatten()).chain(&self.groups.groups);
        let file = OutputFile::sparing(&self.out, inputs)?;
        let trainer = self.trainer(setup)?;
        let data = trainer.open(&self.data.data)?;
        for data in [&data.train].into_iter().chain(&data.test).chain(&data.unlabelled) {
            data.spare(&self.out)?;
            setup.tell_of(data);
        }
        let trained = trainer.train(data)?;
        file.write_all_and_commit(trained.model.bytes())?;
        Ok(summary::of(&trained, &self.out, setup.run.backend, started.elapsed().as_secs_f64()))
    }

    fn trainer(&self, setup: &Setup) -> Result<Trainer> {
        let resize = self.resize.map(|flag| match flag {
            ResizeFlag::Crop => Resize::Crop,
            ResizeFlag::Stretch => Resize::Stretch,
        });
        let recipe = match (&self.recipe, self.preset.as_deref()) {
            (Some(path), _) => RecipeSource::Given(Recipe::open(path)?),
            (None, None | Some(AUTO)) => RecipeSource::Auto,
            (None, Some(name)) => RecipeSource::Given(Recipe::preset(name)?),
        };
        let from = self.from.as_ref().map(Model::open).transpose()?;
        let mut it = Trainer::default();
        (it.data, it.options) = (self.data.options(setup), setup.train_options(self.seed));
        (it.data.size, it.data.resize, it.options.from) = (self.size, resize, from);
        (it.test, it.test_labels) = (self.test.clone(), self.test_labels.clone());
        (it.groups, it.flagged) = (self.groups.groups.clone(), self.groups.flagged.clone());
        (it.unlabelled, it.recipe) = (self.unlabelled.clone(), recipe);
        (it.overrides, it.budget.instructions) = (self.settings.0.clone(), self.instructions);
        (it.budget.flash, it.budget.ram) = (self.flash, self.ram);
        (it.no_novelty, it.head) = (self.no_novelty, self.head);
        (it.novelty, it.false_alarms) = (self.novelty, self.false_alarms);
        (it.data.events, it.options.false_events) = (self.events, self.false_events);
        (it.classes, it.period) = (
            self.classes.then_some(true).or(self.data.values.as_ref().map(|_| false)),
            self.period,
        );
        Ok(it)
    }
}
