//! `stmg train`.

use std::path::PathBuf;
use std::time::Instant;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use serde_json::json;
use stmg_core::Resize;

use super::data_args::DataArgs;
use super::group_args::GroupArgs;
use super::overrides::Overrides;
use super::{Reply, percent};
use crate::data::{self, Dataset, OpenOptions, Splits};
use crate::error::{Error, Result};
use crate::learners::sparse_filtering::Outcome;
use crate::model::{Model, labels_among};
use crate::options::RunOptions;
use crate::output::OutputFile;
use crate::recipe::{PRESETS, Recipe};
use crate::train::{TrainOptions, train};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Train {
    #[command(flatten)]
    data: DataArgs,
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// A built-in recipe [default: fast]
    #[arg(long, value_parser = PossibleValuesParser::new(PRESETS.map(|(name, _)| name)))]
    preset: Option<String>,
    /// A recipe of your own; `stmg recipe` prints one to start from
    #[arg(long, value_name = "FILE", conflicts_with = "preset")]
    recipe: Option<PathBuf>,
    /// Labelled data to test on [default: DATA's test split, if it has one]
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// A file with one label for each sample of --test
    #[arg(long, value_name = "FILE", requires = "test")]
    test_labels: Option<PathBuf>,
    /// More images, for the filters alone
    #[arg(long, value_name = "DATA", visible_alias = "unlabeled")]
    unlabelled: Option<PathBuf>,
    /// Keep this model's filters, and train only a new classifier
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["unlabelled", "size", "resize"])]
    from: Option<PathBuf>,
    /// The size to work at: one side, or WIDTHxHEIGHT
    #[arg(long, value_parser = size)]
    size: Option<(usize, usize)>,
    /// How images of other proportions get that size [default: crop]
    #[arg(long)]
    resize: Option<ResizeFlag>,
    /// The same seed gives the same model
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    groups: GroupArgs,
    #[command(flatten)]
    overrides: Overrides,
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
    pub fn run(self, run: &RunOptions) -> Result<Reply> {
        let started = Instant::now();
        let file = OutputFile::create(&self.out)?;
        let from = self.from.as_ref().map(Model::open).transpose()?;
        let recipe = self.overrides.apply(&self.base_recipe(from.as_ref())?)?;
        let (Splits { train: data, test }, unlabelled) = self.open_data(from.as_ref())?;
        let flagged = self.groups.flags(&data)?;
        let options = TrainOptions { seed: self.seed, unlabelled, flagged, from, run: *run };
        let model = train(&data, &recipe, &options).map_err(|error| self.overrides.blame(error))?;
        let test_accuracy = match test.filter(|_| data.labels().is_some()) {
            Some(test) => Some(model.runner(run)?.evaluate(&test)?.accuracy),
            None => None,
        };
        file.write_all_and_commit(model.bytes())?;
        Ok(self.reply(&model, test_accuracy, run, started))
    }

    fn base_recipe(&self, from: Option<&Model>) -> Result<Recipe> {
        if let Some(flag) = from.and(self.overrides.first_stage_flag()) {
            return Err(Error::setting(flag, "cannot change the filters that --from keeps"));
        }
        match (&self.recipe, &self.preset) {
            (Some(path), _) => Recipe::open(path),
            (_, Some(name)) => Recipe::preset(name),
            _ => match from.map(|model| &model.notes().recipe).filter(|text| !text.is_empty()) {
                Some(text) => text.parse(),
                None => Recipe::preset("fast"),
            },
        }
    }

    /// The splits, and the unlabelled data.
    fn open_data(&self, from: Option<&Model>) -> Result<(Splits, Option<Dataset>)> {
        let options = OpenOptions {
            size: self.size,
            resize: self.resize.map(|flag| match flag {
                ResizeFlag::Crop => Resize::Crop,
                ResizeFlag::Stretch => Resize::Stretch,
            }),
            ..from.map_or(self.data.options(), |model| self.data.options().for_model(model))
        };
        let mut splits = data::open(&self.data.data, &options)?;
        if let Some(path) = &self.test {
            let options =
                OpenOptions { labels: self.test_labels.clone(), ..options.like(&splits.train) };
            splits.test = Some(data::open_test(path, &options)?);
        } else if splits.test.as_ref().is_some_and(|test| test.labels().is_none()) {
            splits.test = None;
        }
        match (splits.train.labels(), &splits.test) {
            (Some(labels), Some(test)) => _ = labels_among(test, labels.classes())?,
            (None, _) if self.test.is_some() => {
                return Err(Error::setting("--test", "needs training data with labels"));
            }
            _ => {}
        }
        let open = |path: &PathBuf| data::open(path, &OpenOptions::default().like(&splits.train));
        let unlabelled = self.unlabelled.as_ref().map(open).transpose()?;
        Ok((splits, unlabelled.map(|splits| splits.train)))
    }

    fn reply(&self, model: &Model, test: Option<f64>, run: &RunOptions, started: Instant) -> Reply {
        let (notes, architecture) = (model.notes(), model.architecture());
        let dead: usize = notes.stages.iter().map(|stage| stage.dead_filters).sum();
        let (features, seconds) = (architecture.features(), started.elapsed().as_secs_f64());
        let mut json = json!({
            "backend": run.backend.name(),
            "features": features,
            "classes": architecture.classes(),
            "multiply_adds": architecture.multiply_adds(),
            "dead_filters": dead,
            "seconds": seconds,
        });
        let mut text = format!(
            "Wrote {}: {features} features, {dead} dead filters, in {seconds:.0} s on {}\n",
            self.out.display(),
            run.backend
        );
        let mut warnings = Vec::new();
        for (stage, number) in notes.stages.iter().zip(1..) {
            if let Some(warning) = stage.sparse_filtering.as_ref().and_then(Outcome::warning) {
                warnings.push(format!("stage {number}: {warning}"));
            }
        }
        text.extend(warnings.iter().map(|warning| format!("Warning: {warning}.\n")));
        json["warnings"] = warnings.into();
        match &notes.classifier {
            None => {
                text += "The data has no labels, so the model is for `stmg extract` or --from.\n"
            }
            Some(classifier) => {
                json["penalty"] = classifier.penalty.into();
                json["train_accuracy"] = classifier.train_accuracy.into();
                if let Some(accuracy) = classifier.validation_accuracy {
                    json["validation_accuracy"] = accuracy.into();
                    text += &format!("Validation accuracy: {}\n", percent(accuracy));
                }
                if let Some(accuracy) = classifier.validation_accuracy_without_vote {
                    json["validation_accuracy_without_vote"] = accuracy.into();
                }
            }
        }
        if let Some(accuracy) = test {
            json["test_accuracy"] = accuracy.into();
            text += &format!("Test accuracy: {}\n", percent(accuracy));
        }
        Reply { text, json }
    }
}
