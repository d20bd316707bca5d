//! `stmg train`.

mod inputs;
mod summary;

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::Reply;
use super::group_args::GroupArgs;
use super::overrides::Overrides;
use crate::auto::{Budget, Search};
use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::options::RunOptions;
use crate::output::OutputFile;
use crate::recipe::{PRESETS, Recipe};
use crate::train::{TrainOptions, planned_architecture, train};
use inputs::Inputs;
use summary::Summary;

const AUTO: &str = "auto";

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Train {
    #[command(flatten)]
    inputs: Inputs,
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// A built-in recipe; auto chooses one by cross-validation [default: fast for CIFAR files,
    /// otherwise auto]
    #[arg(long, value_parser = PossibleValuesParser::new([AUTO].into_iter().chain(PRESETS.map(|(name, _)| name))))]
    preset: Option<String>,
    /// A recipe of your own; `stmg recipe` prints one to start from
    #[arg(long, value_name = "FILE", conflicts_with = "preset")]
    recipe: Option<PathBuf>,
    /// Keep this model's filters, and train only a new classifier
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["unlabelled", "size", "resize"])]
    from: Option<PathBuf>,
    /// The most bytes of the exported int8 model, such as 64K
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    flash: Option<usize>,
    /// The most bytes of its scratch, one image and 4K of stack, such as 32K
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    ram: Option<usize>,
    /// The same seed gives the same model
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    groups: GroupArgs,
    #[command(flatten)]
    overrides: Overrides,
}

/// K and M are powers of two, as in a chip's data sheet.
fn bytes(text: &str) -> Result<usize, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.to_lowercase().as_str() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "m" | "mb" | "mib" => Some(20),
        _ => None,
    };
    let size = number.trim().parse::<f64>().ok().zip(shift);
    let size = size.map(|(number, shift)| (number * f64::from(1 << shift)) as usize);
    size.filter(|&size| size > 0).ok_or_else(|| "must be like 65536, 64K or 1M".into())
}

impl Train {
    pub fn run(self, run: &RunOptions) -> Result<Reply> {
        self.train(run).map_err(|error| self.overrides.blame(error))
    }

    fn train(&self, run: &RunOptions) -> Result<Reply> {
        let started = Instant::now();
        let file = OutputFile::sparing(&self.out, self.inputs.paths().chain(&self.recipe))?;
        let from = self.from.as_ref().map(Model::open).transpose()?;
        let named = self.named_recipe(from.as_ref())?;
        let mut options = TrainOptions { seed: self.seed, run: *run, ..TrainOptions::default() };
        let mut opened = self.inputs.open(from.as_ref(), named.is_none())?;
        options.flagged = self.groups.flags(&opened.train)?;

        let wants_auto = self.preset.is_some() || self.budget() != Budget::default();
        let mut optimism = None;
        let recipe = match named {
            Some(recipe) => self.checked(recipe, &opened.train, from.as_ref())?,
            None if opened.train.is_cifar() && !wants_auto => {
                self.overrides.apply(&Recipe::preset("fast")?)?
            }
            None => {
                let choice = Search {
                    data: &opened.train,
                    resizes: self.inputs.size_is_open(),
                    budget: self.budget(),
                    adjust: &|recipe: &Recipe| self.overrides.apply(recipe),
                    options: &options,
                }
                .run()?;
                opened = self.inputs.resize(opened, choice.size)?;
                optimism = Some(choice.optimism);
                choice.recipe
            }
        };

        (options.unlabelled, options.from) = (opened.unlabelled, from);
        let model = train(&opened.train, &recipe, &options)?;
        let test = opened.test.map(|test| model.runner(run)?.evaluate(&test)).transpose()?;
        file.write_all_and_commit(model.bytes())?;
        let (test_accuracy, seconds) = (test.map(|t| t.accuracy), started.elapsed().as_secs_f64());
        let (model, recipe, out, backend) = (&model, &recipe, &*self.out, run.backend);
        Ok(Summary { model, recipe, out, backend, seconds, optimism, test_accuracy }.reply())
    }

    fn budget(&self) -> Budget {
        Budget { flash: self.flash, ram: self.ram }
    }

    /// The recipe that the flags name, if they name one, with the other flags applied.
    fn named_recipe(&self, from: Option<&Model>) -> Result<Option<Recipe>> {
        if let Some(flag) = from.and(self.overrides.first_stage_flag()) {
            return Err(Error::setting(flag, "cannot change the filters that --from keeps"));
        }
        let preset = self.preset.as_deref().filter(|&name| name != AUTO);
        let recipe = match (&self.recipe, preset, from.map(|model| &model.notes().recipe)) {
            (Some(path), ..) => Recipe::open(path)?,
            (_, Some(name), _) => Recipe::preset(name)?,
            (.., None) => return Ok(None),
            // A model that a chip has learned records no recipe.
            (.., Some(text)) if text.is_empty() => {
                Recipe { mirror: false, mirror_vote: false, ..Recipe::preset("fast")? }
            }
            (.., Some(text)) => text.parse()?,
        };
        self.overrides.apply(&recipe).map(Some)
    }

    /// Refuses a named recipe whose model would not fit the device.
    fn checked(&self, recipe: Recipe, data: &Dataset, from: Option<&Model>) -> Result<Recipe> {
        let names = data.labels().map_or(&[][..], |labels| labels.classes());
        let model = planned_architecture(data, &recipe, from)?;
        if self.budget().admits(&model, names) {
            Ok(recipe)
        } else {
            Err(self.budget().refusal("this recipe's model", &[model], names))
        }
    }
}
