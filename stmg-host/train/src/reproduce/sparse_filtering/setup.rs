//! The data and the recipe that the experiments share.

use std::collections::HashMap;

use stmg_core::{Shape, Stage};

use crate::base::matrix::Matrix;
use crate::base::random::{shuffled, stream};
use crate::model::{Model, Notes, Outcome, StageWeights, Weights};
use crate::recipe::{Learner, Recipe, Sides, StageRecipe};
use crate::reproduce::experiment::Experiment;
use crate::train::{Pictures, TrainOptions, learn_stages, train};
use stmg_base::error::{Error, InFile, Result};
use stmg_core::internal::Part;
use stmg_data::{Dataset, Images, Labels, Pixels};

const FILTERS: usize = 256;
const FEWEST_SAMPLES: usize = 10;
/// The labels for each class in the column with few, unless that is over a tenth of them.
const FEW_IN_A_CLASS: usize = 100;
/// The most labels for the experiments that train many classifiers.
const SOME: usize = 10_000;
/// Raw values are shifted by this many standard deviations, so that ReLU lets them all through.
const RAW_SHIFT: f32 = 16.0;

/// Labelled images in memory.
#[derive(Clone)]
pub(super) struct Sample {
    pub images: Images,
    pub labels: Labels,
}

impl Sample {
    pub fn of(data: &Dataset) -> Result<Self> {
        let labels = data.labels().ok_or("has no labels").in_file(data.path())?.clone();
        if data.len() < FEWEST_SAMPLES {
            return Err(format!("needs {FEWEST_SAMPLES} samples or more")).in_file(data.path());
        }
        Ok(Self { images: data.read(0..data.len())?, labels })
    }

    pub fn len(&self) -> usize {
        self.images.len()
    }

    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        let labels = indices.iter().map(|&at| self.labels.indices()[at]).collect();
        let labels = Labels::new(self.labels.classes().into(), labels)?;
        Ok(Self { images: self.images.select(indices), labels })
    }

    pub fn dataset(&self) -> Result<Dataset> {
        Dataset::in_memory("DATA", self.images.clone(), Some(self.labels.clone()))
    }

    /// The samples, shuffled and class by class: evenly spaced ones have every class's share.
    fn by_class(&self, seed: u64) -> Vec<usize> {
        let mut order = shuffled(self.len(), &mut stream(seed, "samples"));
        order.sort_by_key(|&at| self.labels.indices()[at]);
        order
    }

    /// The samples to train on, and a fifth to test on.
    pub fn split(&self, seed: u64) -> [Vec<usize>; 2] {
        let (mut parts, order) = ([Vec::new(), Vec::new()], self.by_class(seed));
        (0..).zip(order).for_each(|(place, at)| parts[usize::from(place % 5 == 1)].push(at));
        parts
    }

    fn at_most(&self, count: usize, seed: u64) -> Result<Self> {
        if count >= self.len() {
            return Ok(self.clone());
        }
        let order = self.by_class(seed);
        self.select(&Vec::from_iter((0..count).map(|at| order[at * self.len() / count])))
    }
}

pub(super) struct Setup {
    /// One stage of sparse filtering.
    pub recipe: Recipe,
    /// The filters always learn from these.
    pub all: Sample,
    pub some: Sample,
    pub few: Sample,
    pub test: Dataset,
    pub options: TrainOptions,
}

impl Setup {
    pub fn new(experiment: &Experiment) -> Result<Self> {
        let (data, seed) = (&experiment.splits.train, experiment.options.seed);
        let recipe = recipe(experiment, data.shape(), FILTERS)?;
        if recipe.stages[0].tied > 0 {
            return Err(Error::setting("tied", "needs `groups` and `flagged`"));
        }
        let mut all = Sample::of(data)?;
        let test = if experiment.splits.test.is_some() {
            experiment.test_data()?.clone()
        } else {
            let [kept, held_out] = all.split(seed);
            let test = all.select(&held_out)?.dataset()?;
            all = all.select(&kept)?;
            test
        };
        let classes = all.labels.classes().len();
        let few = (all.len() / 10).clamp(2 * classes, FEW_IN_A_CLASS * classes);
        let (some, few) = (all.at_most(SOME, seed)?, all.at_most(few, seed)?);
        crate::train::classify::check(&few.dataset()?, &few.labels, &recipe)?;
        Ok(Self { recipe, all, some, few, test, options: experiment.options.clone() })
    }

    /// The shared recipe, with a change to its stage.
    pub fn with(&self, change: impl FnOnce(&mut StageRecipe)) -> Recipe {
        let mut recipe = self.recipe.clone();
        change(&mut recipe.stages[0]);
        recipe
    }

    /// The stage of that recipe, learned.
    pub fn learn_with(&self, change: impl FnOnce(&mut StageRecipe)) -> Result<Model> {
        extractor(&self.all.images, &self.with(change), &self.options)
    }

    pub fn accuracy(&self, extractor: &Model, labelled: &Sample, recipe: &Recipe) -> Result<f64> {
        accuracy(extractor, (labelled, &self.test), recipe, &self.options)
    }
}

/// The paper's recipe with sparse filtering, cut to the size of the input, and the user's flags.
pub(super) fn recipe(experiment: &Experiment, input: Shape, filters: usize) -> Result<Recipe> {
    let mut recipe = Recipe::preset("paper")?;
    let (stage, side) = (&mut recipe.stages[0], input.height.min(input.width));
    (stage.learner, stage.filters, stage.patches) = (Learner::SparseFiltering, filters, 50_000);
    let patch = (side / 4).clamp(2, 6).min(side);
    (stage.patch, stage.threshold) = (Sides::Square(patch), 0.5);
    stage.grid = Sides::Pair([input.height, input.width].map(|side| 2.min(side + 1 - patch)));
    if side == 1 {
        stage.contrast_epsilon = 0.0;
    }
    let mut recipe = experiment.overrides.apply(&recipe)?.adapted_to(input);
    recipe.stages[0].learner = Learner::SparseFiltering;
    recipe.architecture(input, 0).map(|_| recipe)
}

/// A model with the recipe's stages and no classifier.
pub(super) fn extractor(images: &Images, recipe: &Recipe, options: &TrainOptions) -> Result<Model> {
    let (weights, notes) = learn_stages(&Pictures::new([images]), recipe, options)?;
    weights.to_model(&notes)
}

/// How the first stage of an [`extractor`] by sparse filtering went.
pub(super) fn outcome(model: &Model) -> &Outcome {
    model.notes().stages[0].sparse_filtering.as_ref().expect("the learner leaves its outcome")
}

/// The test accuracy of the recipe's classifier on a model's features.
pub(super) fn accuracy(
    extractor: &Model,
    (labelled, test): (&Sample, &Dataset),
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<f64> {
    let quietly = TrainOptions { from: Some(extractor.clone()), ..options.for_trial() };
    let model = train(&labelled.dataset()?, recipe, &quietly)?;
    let accuracy = model.runner_in(&quietly.context())?.evaluate(test)?.accuracy;
    let (count, percent) = (labelled.len(), 100.0 * accuracy);
    options.context().monitor.say(format_args!("Classifier: {percent:.1}% with {count} labels"));
    Ok(accuracy)
}

/// A model whose features are its input, each channel scaled and shifted.
pub(super) fn identity(images: &Images) -> Result<Model> {
    let input = images.shape();
    let mut moments = vec![[0.0; 2]; input.channels];
    let share = 1.0 / (images.len() * input.height * input.width) as f64;
    let add = |(at, value): (usize, f64)| {
        let [mean, square] = &mut moments[at % input.channels];
        (*mean, *square) = (*mean + share * value, *square + share * value * value);
    };
    match images.pixels() {
        Pixels::U8(values) => values.iter().map(|&value| value.into()).enumerate().for_each(add),
        Pixels::F32(values) => values.iter().map(|&value| value.into()).enumerate().for_each(add),
    }
    let gain = |channel: usize| match moments[channel] {
        [mean, square] if square - mean * mean > 1e-10 * square => {
            (square - mean * mean).powf(-0.5)
        }
        _ => 0.0,
    };
    let diagonal = |row, column| if row == column { gain(row) as f32 } else { 0.0 };
    let shift = |_, channel: usize| RAW_SHIFT - (moments[channel][0] * gain(channel)) as f32;
    let parts = HashMap::from([
        (Part::Filters, Matrix::from_fn(input.channels, input.channels, diagonal)),
        (Part::Bias, Matrix::from_fn(1, input.channels, shift)),
    ]);
    let mut stage = Stage::new(1, input.channels);
    (stage.contrast_epsilon, stage.grid) = (None, [input.height, input.width]);
    Weights::new(input, vec![StageWeights { stage, parts }]).to_model(&Notes::default())
}
