//! Training: stages one after the other without labels, and then a head for the targets.

pub(crate) mod augment;
pub(crate) mod calibrate;
pub(crate) mod classify;
pub(crate) mod events;
pub(crate) mod fold;
mod grid;
pub(crate) mod groups;
pub(crate) mod input;
#[cfg(test)]
mod int8_tests;
pub(crate) mod layers;
pub(crate) mod learners;
mod link;
mod maps;
mod memory;
pub(crate) mod network;
pub(crate) mod novelty;
mod options;
mod patches;
pub(crate) mod places;
pub(crate) mod refuse;
mod sample;
pub(crate) mod scenes;
mod stage;
mod targets;
pub(crate) mod teach;
pub(crate) mod values;
pub(crate) mod whitening;
mod wide;

use rayon::prelude::*;
use stmg_core::Architecture;

pub(crate) use classify::FEW_LABELS;
pub use classify::HeldOut;
pub(crate) use maps::Pictures;
pub(crate) use memory::Memory;
pub use options::TrainOptions;
pub(crate) use patches::Patches;
pub(crate) use sample::{Sample, Subset};
pub(crate) use scenes::Scenes;
pub(crate) use targets::Targets;

use crate::model::{ClassifierNotes, Model, Notes, Runner, Weights};
use crate::recipe::Recipe;
use calibrate::calibrate;
use stmg_base::error::{Error, Result};
use stmg_data::{Dataset, Images, Labels};

/// More stages than these, each of which pools, would leave the last no map to read.
const USUAL_DEPTH: usize = 4;

/// What training gives.
pub(crate) struct Learned {
    pub model: Model,
    /// The recipe as it was followed, with `augment` selected.
    pub recipe: Recipe,
    pub held_out: Vec<HeldOut>,
    /// The samples as they were read.
    pub images: Images,
}

/// Learns a model by this recipe. Data without labels gives one without a classifier.
///
/// A [`Trainer`](crate::Trainer) also chooses the recipe, tests the model and gives warnings.
pub fn train(data: &Dataset, recipe: &Recipe, options: &TrainOptions) -> Result<Model> {
    if options.from.is_some() {
        Targets::require(data)?;
    }
    let options = TrainOptions { monitor: options.monitor.for_new_job(), ..options.clone() };
    Ok(train_in_job(data, recipe, &options)?.model)
}

/// The same within a job, which then gets the warnings.
pub(crate) fn train_in_job(
    data: &Dataset,
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<Learned> {
    let recipe = &followed(data, recipe, options.from.as_ref())?;
    check(data, recipe, options)?;
    let context = &options.context();
    for data in [data].into_iter().chain(&options.unlabelled) {
        data.forward_warnings(&context.monitor);
    }
    data.labels().and_then(Labels::strays).into_iter().for_each(|warning| context.warn(warning));
    let images = data.read(0..data.len())?;
    let can_teach = options.from.is_none() || !recipe.classifier.layers.is_empty();
    let others = options.unlabelled.as_ref().filter(|_| can_teach).map(Subset::read).transpose()?;
    let (mut weights, mut notes) = match &options.from {
        Some(model) => {
            let mut notes = Notes {
                classifier: None,
                layers: 0,
                values: Vec::new(),
                objects: None,
                ..model.notes().clone()
            };
            if !notes.stages.is_empty() {
                notes.stage_seed.get_or_insert(notes.seed);
            }
            (notes.recipe, notes.seed) = (recipe.record_over(model), options.seed);
            refuse::scale(&model.input_for(data)?, data, &images, context)?;
            if let Some(Subset { data, images, .. }) = &others {
                refuse::scale(&model.input_for(data)?, data, images, context)?;
            }
            let mut weights = kept_stages(model, data, recipe)?;
            if weights.stages.len() < model.frozen_stages() {
                context.monitor.say("The pooled head takes the place of the later stages");
            }
            if !weights.input.seen.is_empty() {
                weights.input.take_in(&images);
            }
            weights.levels |= recipe.views.levels;
            // Neither is possible until there are classes again.
            (weights.input.smoothing.background, weights.input.smoothing.pause) = (None, 0);
            (weights, notes)
        }
        None => {
            let parts = [&images].into_iter().chain(others.iter().map(|it| &it.images));
            let (mut step, far) = input::fit(&images, data);
            input::order::check(data, &images, &step)?;
            far.warning(data, &step).into_iter().for_each(|warning| context.warn(warning));
            step.take_in(&images);
            if let Some(Subset { data, images, .. }) = &others {
                refuse::scale(&step, data, images, context)?;
            }
            let learned = learn_stages(&Pictures::new(parts).through(step), recipe, options)?;
            refuse::filters(&learned, data)?;
            learned
        }
    };
    if let Some(windowed) = data.windowed().filter(|_| !weights.input.least.is_empty()) {
        weights.input.take_in(&windowed.silence()?);
    }
    let (recipe, held_out) = match Targets::of(data) {
        Targets::Classes(labels) => {
            let samples = (data, &images, labels);
            add_classifier((&mut weights, &mut notes), samples, others.as_ref(), recipe, options)?
        }
        Targets::None => {
            if options.from.is_none() && !recipe.classifier.layers.is_empty() {
                notes.layer_losses =
                    layers::pile::learn(&mut weights, (data, &images), recipe, options)?;
                notes.layers = recipe.classifier.layers.len();
            }
            (recipe.clone(), Vec::new())
        }
    };
    (notes.novelty, notes.fingerprints) = (None, Some(scenes::fingerprints(&images)));
    (notes.ranges, notes.int8) = (calibrate(&weights, &images, context)?, None);
    let model =
        weights.to_model(&notes)?.with_silence_noted(data)?.with_int8_checked(data, context)?;
    refuse::features(&model, (data, &images), context)?;
    refuse::columns(&model, (data, &images), &held_out, context)?;
    Ok(Learned { model, recipe, held_out, images })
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
    match Targets::of(data) {
        Targets::Classes(labels) => classify::check(data, labels, recipe)?,
        Targets::None => {}
    }
    Memory::for_data(data)?.check(data, recipe, &architecture, options)
}

/// The recipe as [`train`] follows it. What holds for many labels needs stages of its own.
pub(crate) fn followed(data: &Dataset, recipe: &Recipe, from: Option<&Model>) -> Result<Recipe> {
    let recipe = if from.is_none() { &recipe.for_labels_of(data)? } else { recipe };
    Ok(recipe.adapted_to_data(data))
}

/// The shape of the model that [`train`] would make.
pub(crate) fn planned_architecture(
    data: &Dataset,
    recipe: &Recipe,
    from: Option<&Model>,
) -> Result<Architecture> {
    let classes = Targets::of(data).names().len();
    let kept = from.map(|model| kept_stages(model, data, recipe)?.architecture()).transpose()?;
    match kept {
        None => followed(data, recipe, None)?.architecture(data.shape(), classes),
        Some(kept) if classes > 0 => recipe.finish(kept.with_classes(classes)?),
        Some(kept) => Ok(kept.with_classes(0)?),
    }
}

/// The stages of `model` that saw no label, but for those whose place the recipe's layers take.
fn kept_stages(model: &Model, data: &Dataset, recipe: &Recipe) -> Result<Weights> {
    let (layers, all) = (recipe.classifier.layers.len(), model.architecture().stages().len());
    let count = match Targets::of(data) {
        _ if model.has_maps() => model.frozen_stages(),
        Targets::Classes(_) if layers > model.notes().layers => {
            model.frozen_stages().min(USUAL_DEPTH.saturating_sub(layers))
        }
        _ if model.class_names().is_empty() && (layers == 0 || Targets::of(data).is_none()) => all,
        _ => model.frozen_stages(),
    };
    let weights = Weights::stages_of(model, count.max(1))?;
    let last = &weights.stages[weights.stages.len() - 1].stage;
    // Layers read none of its features, and each would cost a weight for every class.
    let is_spare = last.has_window() && (layers > 0 && count < all || last.features() == 0);
    if is_spare {
        grid::regridded(&weights, if model.has_maps() && layers == 0 { 2 } else { 1 })
    } else {
        Ok(weights)
    }
}

/// Learns the recipe's stages greedily: each from the maps of those before it.
pub(crate) fn learn_stages(
    pictures: &Pictures,
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<(Weights, Notes)> {
    let input = pictures.shape();
    let mut weights = Weights { input: pictures.input.clone(), ..Weights::new(input, Vec::new()) };
    let mut notes = Notes { recipe: recipe.to_string(), seed: options.seed, ..Notes::default() };
    let mut maps = maps::Maps::Pixels(pictures);
    let tree = recipe.frozen_tree(input)?;
    let learn = |index: usize, maps: &maps::Maps| {
        stage::learn(index, &tree.geometry(index), &recipe.stages[index], maps, options)
            .map_err(|e| e.within(format_args!("stage[{index}]")))
    };
    // The stages of a bank wait for no other, and each is too small to share among threads.
    let is_bank = tree.stages().len() > 1
        && tree.nodes().len() == tree.stages().len()
        && tree.stages().iter().all(|it| it.projection == 0);
    let side_by_side = (0..if is_bank { tree.stages().len() } else { 0 })
        .into_par_iter()
        .map(|index| learn(index, &maps));
    let mut side_by_side = Vec::from_par_iter(side_by_side).into_iter();
    for (index, geometry) in tree.geometries().enumerate() {
        for (at, op) in tree.ops_before(index) {
            maps = maps::Maps::Through(op, tree.input_of(at), Box::new(maps));
            weights.ops.push((index, op));
        }
        let (stage, stage_notes) = side_by_side.next().unwrap_or_else(|| learn(index, &maps))?;
        weights.stages.push(stage);
        notes.stages.push(stage_notes);
        maps = match geometry.stage.projection {
            0 => maps::Maps::Pixels(pictures),
            _ => link::learn(&mut weights, &geometry, pictures, options)?,
        };
    }
    weights.levels = recipe.views.levels;
    Ok((weights, notes))
}

/// Returns the recipe as it was followed, and the held-out answers.
fn add_classifier(
    (weights, notes): (&mut Weights, &mut Notes),
    samples @ (data, images, labels): (&Dataset, &Images, &Labels),
    unlabelled: Option<&Subset>,
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<(Recipe, Vec<HeldOut>)> {
    let extractor = weights.to_model(&Notes::default())?;
    let runner = extractor.runner_in(&options.context())?;
    let select =
        |runner: &Runner| augment::select::by_validation(runner, (data, images), recipe, options);
    let (recipe, (classifier_notes, held_out)) = if let Some(windowed) = events::of(data) {
        let samples = (data, windowed, images, labels);
        (recipe.clone(), (events::learn((weights, &runner), samples, recipe, options)?, Vec::new()))
    } else if recipe.classifier.layers.is_empty() {
        let recipe = select(&runner)?;
        let (heads, notes, held_out) = classify::learn(&runner, samples, &recipe, options)?;
        weights.heads.extend(heads);
        (recipe, (notes, held_out))
    } else {
        // Augmentations are tried on features that show where things are, as the cells do.
        let probe = grid::regridded(weights, 4)?.to_model(&Notes::default())?;
        let recipe = select(&probe.runner_in(&options.context())?)?;
        let learned =
            classify::layers::learn((weights, &runner), samples, unlabelled, &recipe, options)?;
        (recipe, learned)
    };
    notes.layers = recipe.classifier.layers.len();
    weights.input.set_background(labels.classes());
    notes.classifier = Some(ClassifierNotes { samples: data.len(), ..classifier_notes });
    notes.recipe = options.from.as_ref().map_or(recipe.to_string(), |it| recipe.record_over(it));
    Ok((recipe, held_out))
}
