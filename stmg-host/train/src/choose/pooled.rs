//! The plan with a pooled head, and whether to keep its model.

use std::collections::HashMap;

use stmg_core::Shape;

use super::plan::{Plan, no_larger};
use super::series;
use super::widths::WIDEST;
use crate::recipe::{Recipe, Sides};
use crate::train::HeldOut;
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
/// The side of the square that has as many pixels as a photo is given: with fewer labels than
/// these, and with more. A small picture lets the last layer see the whole of a thing.
const SIDES: [f64; 2] = [24.0, 32.0];
const LABELS_FOR_DETAIL: usize = 2000;
/// About the cells along that side.
const CELLS: f64 = 14.0;
/// The cells along a sensor's window.
const CELLS_IN_TIME: usize = 32;
/// Few filters need few patches.
const PATCHES: usize = 30_000;
/// With no more labels in a class, folds would show little but their own luck.
const FEW_LABELS: usize = 5;

/// There is none for vectors, or for series that are whole arrays: neither has views to learn from.
pub(super) fn plan(data: &Dataset, resizes: bool) -> Option<Plan> {
    let mut input = data.shape();
    let is_stream = data.windowed().is_some_and(|it| it.recordings.kind != Kind::Array);
    let axis = series::long_axis(input);
    if !(are_pictures(data) && axis.is_none()
        || is_stream && input.height * input.width >= CELLS_IN_TIME)
    {
        return None;
    }
    if resizes && !is_stream {
        let [long, short] = [input.height.max(input.width), input.height.min(input.width)];
        let side = SIDES[usize::from(data.len() >= LABELS_FOR_DETAIL)];
        input = no_larger(input, (side * (long as f64 / short as f64).sqrt()).round() as usize);
    }
    // In a steady signal, when a thing happens says nothing.
    let is_steady = data.windowed().is_some_and(|it| it.cut.placing != Placing::Bursts);
    let grid = match (is_steady, axis) {
        (true, None) => Sides::Pair([1, 2]),
        (true, Some(_)) => Sides::Square(1),
        (false, _) => Sides::Square(2),
    };
    Some(Plan::new(input, 0, move |width| {
        let (filters, inputs, layers) = WIDTHS[width * (WIDTHS.len() - 1) / WIDEST];
        let mut recipe = axis.map_or_else(|| of_pictures(input), |axis| of_series(input, axis))?;
        let stage = &mut recipe.stages[0];
        (stage.filters, stage.patches, stage.grid) = (filters, PATCHES, Sides::Square(1));
        (stage.smoothing, stage.projection) = (0, 0);
        (recipe.classifier.layer_inputs, recipe.classifier.layers) = (inputs.into(), layers.into());
        recipe.classifier.layer_grid = grid;
        Ok(recipe)
    }))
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
    data.labels().is_some_and(|labels| data.len() <= FEW_LABELS * labels.classes().len())
}

/// Whether the linear head leaves another nothing to mend.
pub(super) fn is_flawless(linear: &[HeldOut]) -> bool {
    !linear.is_empty() && linear.iter().all(|it| it.class == it.label)
}

/// Compares the samples that both held out. Labels too few for that favour the pooled head.
pub(super) fn is_better(pooled: &[HeldOut], linear: &[HeldOut]) -> bool {
    let theirs: HashMap<_, _> = linear.iter().map(|it| (it.sample, it)).collect();
    let is_right = |it: &HeldOut| i64::from(it.class == it.label);
    let gain = |own: &HeldOut| Some(is_right(own) - is_right(theirs.get(&own.sample)?));
    pooled.iter().filter_map(gain).sum::<i64>() >= 0
}
