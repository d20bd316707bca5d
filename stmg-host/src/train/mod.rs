//! Training: stages one after the other without labels, and then a classifier.

pub(crate) mod fold;
mod grid;
mod groups;
mod link;
mod maps;
mod patches;
mod stage;
pub(crate) mod whitening;

use stmg_core::Architecture;

pub(crate) use maps::Pictures;
pub(crate) use patches::Patches;

use crate::classify;
use crate::data::{Dataset, Images, Labels};
use crate::error::{Error, Result};
use crate::export::int8::calibrate;
use crate::model::{Head, Model, Notes, Weights};
use crate::options::RunOptions;
use crate::recipe::Recipe;

/// The most values of unlabelled images that are read. Patches are a sample anyway.
const MOST_UNLABELLED_VALUES: usize = 1 << 28;

/// What a training run takes beside its data and recipe.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrainOptions {
    /// The same seed gives the same model on one back end, at any number of threads.
    pub seed: u64,
    /// More images for the filters alone, of the data's shape.
    pub unlabelled: Option<Dataset>,
    /// For sparse filtering's disentangling: whether each sample of the data is flagged.
    pub flagged: Option<Vec<bool>>,
    /// A model whose stages are kept in place of the recipe's, so that only a classifier is trained.
    pub from: Option<Model>,
    /// How to compute.
    pub run: RunOptions,
}

/// Learns a model. Data without labels gives one without a classifier.
pub fn train(data: &Dataset, recipe: &Recipe, options: &TrainOptions) -> Result<Model> {
    let recipe = &recipe.adapted_to(data.shape());
    check(data, recipe, options)?;
    let images = data.read(0..data.len())?;
    let (mut weights, mut notes) = match &options.from {
        Some(model) => (Weights::stages_of(model)?, model.notes().clone()),
        None => {
            let unlabelled = options.unlabelled.as_ref().map(read_sample).transpose()?;
            let parts = [&images].into_iter().chain(unlabelled.iter().flatten());
            let (mut weights, mut notes) = learn_stages(&Pictures::new(parts), recipe, options)?;
            weights.resize = data.resize();
            notes.columns = data.columns().into();
            (weights, notes)
        }
    };
    if let Some(labels) = data.labels() {
        add_classifier((&mut weights, &mut notes), (&images, labels), recipe, options)?;
    }
    notes.ranges = calibrate(&weights, &images, &options.run)?;
    weights.to_model(&notes)
}

/// Finds what would fail, before any long work.
fn check(data: &Dataset, recipe: &Recipe, options: &TrainOptions) -> Result<()> {
    if data.is_empty() {
        return Err(Error::file(data.path(), "holds no samples"));
    }
    groups::check(data, recipe, options)?;
    let architecture = planned_architecture(data, recipe, options.from.as_ref())?;
    for data in [data].into_iter().chain(&options.unlabelled) {
        let (expected, given) = (architecture.input(), data.shape());
        if expected != given {
            return Err(Error::file(data.path(), stmg_core::Error::Shape { expected, given }));
        }
    }
    data.labels().map_or(Ok(()), |_| classify::check(data, recipe, architecture.features()))
}

/// The shape of the model that [`train`] would make.
pub(crate) fn planned_architecture(
    data: &Dataset,
    recipe: &Recipe,
    from: Option<&Model>,
) -> Result<Architecture> {
    let classes = data.labels().map_or(0, |labels| labels.classes().len());
    match from.map(Model::architecture) {
        None => recipe.adapted_to(data.shape()).architecture(data.shape(), classes),
        Some(kept) if classes > 0 => Ok(Architecture::new(kept.input(), kept.stages(), classes)?),
        Some(_) => Err(Error::file(data.path(), "has no labels to train a new classifier on")),
    }
}

/// All of the data, or evenly spread runs of it where it is large.
pub(crate) fn read_sample(data: &Dataset) -> Result<Vec<Images>> {
    const RUNS: usize = 1024;
    let wanted = (MOST_UNLABELLED_VALUES / data.shape().values()).max(1);
    if data.len() <= wanted {
        return Ok(vec![data.read(0..data.len())?]);
    }
    let runs = RUNS.min(wanted);
    let starts = (0..runs).map(|run| run * data.len() / runs);
    starts.map(|start| data.read(start..start + wanted / runs)).collect()
}

/// Learns the recipe's stages greedily: each from the maps of those before it.
pub(crate) fn learn_stages(
    pictures: &Pictures,
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<(Weights, Notes)> {
    let input = pictures.shape();
    let mut weights =
        Weights { input, resize: Default::default(), stages: Vec::new(), head: Head::default() };
    let mut notes = Notes { recipe: recipe.to_string(), seed: options.seed, ..Notes::default() };
    let mut maps = maps::Maps::Pixels(pictures);
    for (index, mut geometry) in recipe.architecture(input, 0)?.geometries().enumerate() {
        if let Some(epsilon) = &mut geometry.stage.contrast_epsilon {
            *epsilon *= maps.scale().powi(2);
        }
        let learned = stage::learn(index, &geometry, &recipe.stages[index], &maps, options);
        let (stage, stage_notes) = learned.map_err(|e| e.within(format_args!("stage[{index}]")))?;
        weights.stages.push(stage);
        notes.stages.push(stage_notes);
        if geometry.stage.projection > 0 {
            maps = link::learn(&mut weights, &geometry, pictures, options)?;
        }
    }
    Ok((weights, notes))
}

fn add_classifier(
    (weights, notes): (&mut Weights, &mut Notes),
    (images, labels): (&Images, &Labels),
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<()> {
    let extractor = weights.to_model(&Notes::default())?;
    let runner = extractor.runner(&options.run)?;
    let (head, classifier_notes) = classify::learn(&runner, images, labels, recipe, options)?;
    (weights.head, notes.classifier) = (head, Some(classifier_notes));
    Ok(())
}
