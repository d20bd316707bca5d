//! What the experiments share: their data, recipes and measures.

use std::path::Path;

use crate::model::{Model, Notes, Weights, labels_among};
use crate::recipe::{Learner, Overrides, Recipe, StageRecipe};
use crate::train::{TrainOptions, train};
use stmg_base::error::{InFile, Result};
use stmg_base::output::OutputFile;
use stmg_core::internal::Sparsity;
use stmg_data::{Dataset, Splits};

/// Nh in the paper's second and third tables.
pub(super) const SMALL_BANK: usize = 100;
/// The patches that sparsity is measured on: about the paper's N.
const SPARSITY_PATCHES: usize = 400_000;

pub(super) struct Experiment<'a> {
    pub splits: Splits,
    pub options: TrainOptions,
    /// They can make an experiment smaller.
    pub overrides: &'a Overrides,
    /// Where plots and pictures go.
    pub folder: &'a Path,
}

/// What an experiment found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results {
    /// As Markdown.
    pub text: String,
    /// The same figures, under the keys that `stmg reproduce --json` prints.
    pub json: serde_json::Value,
}

impl Experiment<'_> {
    /// The test data, once it is known to go with the training data.
    pub fn test_data(&self) -> Result<&Dataset> {
        let Splits { train, test, .. } = &self.splits;
        let labels = train.labels().ok_or("has no labels").in_file(train.path())?;
        let test = test.as_ref().ok_or("has no test split; give `test`").in_file(train.path())?;
        labels_among(test, labels.classes()).map(|_| test)
    }

    /// Checks that a figure can be written, before the work that makes it.
    pub fn figure(&self, name: &str) -> Result<OutputFile> {
        std::fs::create_dir_all(self.folder).in_file(self.folder)?;
        let (file, Splits { train, test, .. }) = (self.folder.join(name), &self.splits);
        [train].into_iter().chain(test).try_for_each(|data| data.spare(&file))?;
        OutputFile::create(file)
    }

    /// The paper's recipe with this many filters, then the overrides, then `change`.
    pub fn paper_recipe(
        &self,
        filters: usize,
        change: impl Fn(&mut StageRecipe),
    ) -> Result<Recipe> {
        let mut recipe = Recipe::preset("paper")?;
        recipe.stages[0].filters = filters;
        let mut recipe = self.overrides.apply(&recipe)?;
        change(&mut recipe.stages[0]);
        Ok(recipe)
    }

    /// Trains a model, and returns it with its test accuracy.
    pub fn measure(&self, name: &str, recipe: &Recipe) -> Result<(Model, f64)> {
        self.options.context().monitor.say("");
        self.options.context().monitor.say(name);
        let model = train(&self.splits.train, recipe, &self.options)?;
        let accuracy =
            model.runner_in(&self.options.context())?.evaluate(self.test_data()?)?.accuracy;
        Ok((model, accuracy))
    }

    /// The lifetime KL and the kurtosis of one stage's outputs, all over some training images.
    pub fn sparsity(&self, mut weights: Weights) -> Result<[f64; 2]> {
        let positions = weights.to_model(&Notes::default())?.architecture().geometry(0).positions;
        let stage = &mut weights.stages[0].stage;
        stage.grid = positions;
        let mut filter_sums = vec![0.0; stage.outputs()];
        let mut sparsity = Sparsity::new(&mut filter_sums);
        let width = stage.outputs();

        let model = weights.to_model(&Notes::default())?;
        let (runner, data) = (model.runner_in(&self.options.context())?, &self.splits.train);
        let count = SPARSITY_PATCHES.div_ceil(positions[0] * positions[1]).min(data.len());
        for index in (0..count).map(|at| at * data.len() / count) {
            let outputs = runner.features(&data.read(index..index + 1)?)?;
            outputs.chunks_exact(width).for_each(|patch| sparsity.add(patch));
        }
        let measures = [sparsity.lifetime_kl(), sparsity.population_kurtosis()];
        let is_finite = measures.iter().all(|measure| measure.is_finite());
        is_finite.then_some(measures).ok_or(stmg_core::Error::NotFinite).in_file(data.path())
    }
}

/// One winner for each patch. It moves a filter far less often, so it needs a higher rate.
pub(super) fn one_winner(stage: &mut StageRecipe) {
    (stage.winners, stage.unit_patches, stage.rate, stage.batch) = (1, true, 0.3, 128);
    (stage.initial_size, stage.epochs) = (0.001, stage.epochs.min(2));
}

pub(super) fn epls(stage: &mut StageRecipe) {
    one_winner(stage);
    stage.learner = Learner::Epls;
}

/// A figure, or a dash for one that does not exist.
pub(super) fn or_dash(figure: Option<f64>, format: impl Fn(f64) -> String) -> String {
    figure.map_or("-".into(), format)
}

/// A share, to the paper's one decimal.
pub(super) fn tenths(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
