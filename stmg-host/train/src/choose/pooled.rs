//! The plan with a pooled head.

use std::ops::RangeInclusive;

use stmg_core::Shape;

use super::events;
use super::plan::{Plan, no_larger};
use super::series;
use super::widths::WIDEST;
use crate::model::Model;
use crate::recipe::{Augment, Augmentations, ClassifierRecipe, Recipe, Sides};
use crate::train::FEW_LABELS;
use crate::train::augment::are_pictures;
use stmg_base::error::Result;
use stmg_data::Dataset;
use stmg_data::signal::{Kind, Placing};

/// The frozen filters, what each layer reads, and each layer's filters, from the narrowest on.
const WIDTHS: [(usize, [usize; 3], [usize; 3]); 6] = [
    (16, [16, 16, 16], [16, 16, 32]),
    (16, [16, 16, 16], [16, 32, 48]),
    (16, [16, 16, 16], [32, 48, 64]),
    (32, [16, 16, 32], [32, 48, 64]),
    (32, [16, 32, 32], [32, 64, 64]),
    (32, [16, 32, 32], [32, 64, 96]),
];
/// The side of the square that has as many pixels as a photo is given: with fewer samples than
/// these, and with more. A small picture lets the last layer see the whole of a thing.
const SIDES: [f64; 2] = [24.0, 32.0];
const SAMPLES_FOR_DETAIL: usize = 2000;
/// About the cells along that side.
const CELLS: f64 = 14.0;
/// The cells along a sensor's window.
const CELLS_IN_TIME: usize = 32;
/// Few filters need few patches.
const PATCHES: usize = 30_000;
/// Up to this many labels are cross-validated in folds. More spare one held-out share.
pub(super) const MOST_FOLDED: usize = 5000;
/// The sizes of a pile that layers learn from. A smaller one has nothing to cluster, and a larger
/// one has more variety than they can hold: wide stages then give better features.
pub(super) const PILES: RangeInclusive<usize> = 200..=20_000;

/// There is none for vectors, or for series that are whole arrays: neither has views to learn from.
pub(super) fn plan(data: &Dataset, unlabelled: usize, resizes: bool) -> Option<Plan> {
    let mut input = data.shape();
    let is_stream = data.windowed().is_some_and(|it| it.recordings.kind != Kind::Array);
    let axis = series::long_axis(input);
    if !(are_pictures(data) && axis.is_none()
        || is_stream && input.height * input.width >= CELLS_IN_TIME)
    {
        return None;
    }
    // A few labels cannot tell what in a finer picture matters, however large the rest.
    let samples = data.len() + if has_few_labels(data) { 0 } else { unlabelled };
    let is_detailed = !is_stream && samples >= SAMPLES_FOR_DETAIL;
    let keeps_faint_responses = is_detailed && data.labels().is_some();
    if resizes && !is_stream {
        let [long, short] = [input.height.max(input.width), input.height.min(input.width)];
        let side = SIDES[usize::from(is_detailed)];
        input = no_larger(input, (side * (long as f64 / short as f64).sqrt()).round() as usize);
    }
    // With no classifier, the first stage keeps features of its own beside those of the layers.
    let (grid, side) = (grid(data), if data.labels().is_some() { 1 } else { 3 });
    let are_events = events::are_in(data);
    Some(Plan::new(input, 0, move |width| {
        let (filters, inputs, layers) = WIDTHS[width * (WIDTHS.len() - 1) / WIDEST];
        let mut recipe = axis.map_or_else(|| of_pictures(input), |axis| of_series(input, axis))?;
        let stage = &mut recipe.stages[0];
        (stage.filters, stage.patches, stage.grid) = (
            filters,
            PATCHES,
            Sides::Pair([input.height, input.width].map(|it| side.min(it.div_ceil(8)))),
        );
        (stage.smoothing, stage.projection) = (0, 0);
        if are_events && axis.is_none() {
            // Many windows a second leave little work for each.
            (stage.stride, stage.window) = (Sides::Square(2), Sides::Pair([2, 1]));
            // Its bands have lost their level already, and a word in noise is faint.
            (stage.contrast_epsilon, stage.keep_contrast, stage.threshold) = (0.0, false, 0.0);
        } else if are_events {
            let stride = input.height.div_ceil(2 * CELLS_IN_TIME);
            let patch = stage.patch.sides()[0].max(3 * stride).min(input.height);
            [stage.patch, stage.stride, stage.window] =
                [patch, stride, 2].map(|it| Sides::Pair([it, 1]));
        }
        if keeps_faint_responses {
            stage.threshold = 0.0;
        }
        (recipe.classifier.layer_inputs, recipe.classifier.layers) = (inputs.into(), layers.into());
        recipe.classifier.layer_grid = grid;
        Ok(recipe)
    }))
}

/// In a steady signal, when a thing happens says nothing.
fn grid(data: &Dataset) -> Sides {
    let is_steady = data.windowed().is_some_and(|it| it.cut.placing != Placing::Bursts);
    match (is_steady, series::long_axis(data.shape())) {
        (_, None) if events::are_in(data) => Sides::Pair([2, 1]),
        _ if events::are_in(data) => Sides::Pair([3, 1]),
        (true, None) => Sides::Pair([1, 2]),
        (true, Some(_)) => Sides::Square(1),
        (false, _) => Sides::Square(2),
    }
}

/// The recipe for new labels on the stages of `model`: its own. It gets the widest layers that fit
/// if its own do not, or if it has none and there are unlabelled samples for them.
pub(super) fn over(
    model: &Model,
    data: &Dataset,
    has_unlabelled: bool,
    fits: impl Fn(&Recipe) -> bool,
) -> Result<Recipe> {
    let mut recipe = Recipe::recorded_in(model)?;
    if data.labels().is_none() {
        return Ok(recipe);
    }
    let own = Some(recipe.clone()).filter(|it| !it.classifier.layers.is_empty());
    let wants_layers = own.is_some() || has_unlabelled && plan(data, 0, false).is_some();
    let layered = WIDTHS.iter().rev().filter(|_| wants_layers).map(|&(_, inputs, layers)| {
        let mut recipe = recipe.clone();
        if recipe.views.augment == Augment::default() {
            // Without jitter, a mild view and a strong one would be the same.
            recipe.views.augment = augment(data);
        }
        let it = &mut recipe.classifier;
        (it.layer_inputs, it.layers, it.layer_grid, it.hidden) =
            (inputs.into(), layers.into(), grid(data), Vec::new());
        recipe
    });
    recipe = own.into_iter().chain(layered).find(fits).unwrap_or(recipe.clone());
    if !recipe.classifier.layers.is_empty() {
        validate(&mut recipe.classifier, data);
    }
    Ok(recipe)
}

/// Among few labels, a mirror would pass for a help by luck, and cost the head dearly.
pub(super) fn augment(data: &Dataset) -> Augment {
    let jitter = Augment { augmentations: Augmentations::JITTER, is_auto: false };
    if has_few_labels(data) || events::are_in(data) { jitter } else { Augment::AUTO }
}

/// Sets the folds of a pooled head.
pub(super) fn validate(settings: &mut ClassifierRecipe, data: &Dataset) {
    (settings.folds, settings.holdout) = match data.len() {
        _ if has_few_labels(data) => (0, 0.0),
        labels if labels <= MOST_FOLDED || data.groups().is_some() => (3, 0.0),
        _ => (0, 0.1),
    };
}

fn of_pictures(input: Shape) -> Result<Recipe> {
    let mut recipe = Recipe::starting_point()?;
    recipe.stages.truncate(1);
    let window = ((((input.height * input.width) as f64).sqrt() / CELLS).round() as usize).max(1);
    // Nine grey values make too few patterns.
    let patch = if input.channels == 1 || window > 2 { 5 } else { 3 };
    let stage = &mut recipe.stages[0];
    [stage.patch, stage.padding, stage.window] = [patch, patch / 2, window].map(Sides::Square);
    Ok(recipe)
}

fn of_series(input: Shape, axis: usize) -> Result<Recipe> {
    series::sketches(input, axis)[0].1.for_layers(CELLS_IN_TIME)
}

pub(super) fn has_few_labels(data: &Dataset) -> bool {
    data.labels().is_none_or(|labels| data.len() <= FEW_LABELS * labels.classes().len())
}
