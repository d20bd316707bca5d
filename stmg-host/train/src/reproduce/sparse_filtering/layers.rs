//! One layer against two, with controls for the second layer's width and for what it learns.

use serde_json::json;

use super::setup::{Setup, extractor};
use crate::recipe::{Recipe, Sides};
use crate::reproduce::experiment::{Results, tenths};
use stmg_base::error::Result;
use stmg_base::text::table;

/// The first layer is pooled into about this many cells a side.
const CELLS: usize = 9;
const CHANNELS: usize = 32;

pub(super) fn run(setup: &Setup, one_layer: f64) -> Result<Results> {
    let (input, iterations) = (setup.all.images.shape(), setup.recipe.stages[0].iterations());
    let mut results =
        vec![("One layer", setup.recipe.architecture(input, 0)?.features(), one_layer)];
    for (name, recipe) in [
        ("One layer, twice as wide", setup.with(|stage| stage.filters *= 2)),
        ("Two layers, the second random", stacked(setup, 0)?),
        ("Two layers", stacked(setup, iterations)?),
    ] {
        let model = extractor(&setup.all.images, &recipe, &setup.options)?;
        let accuracy = setup.accuracy(&model, &setup.some, &recipe)?;
        results.push((name, model.architecture().features(), accuracy));
    }
    let cells = results.iter().map(|&(name, features, accuracy)| {
        vec![name.into(), features.to_string(), tenths(accuracy)]
    });
    let text = table(&["Model", "Features", "Accuracy"], cells);
    let rows = results.iter().map(|(name, features, accuracy)| {
        json!({"model": name, "features": features, "accuracy": accuracy})
    });
    Ok(Results { text, json: rows.collect() })
}

/// The classifier sees both layers.
fn stacked(setup: &Setup, second_iterations: usize) -> Result<Recipe> {
    let input = setup.all.images.shape();
    let positions = setup.recipe.architecture(input, 0)?.geometry(0).positions;
    let window = (positions[0].min(positions[1]) / CELLS).max(1);
    let cells = positions.map(|positions| positions / window);
    let mut recipe =
        setup.with(|first| (first.window, first.projection) = (Sides::Square(window), CHANNELS));
    let mut second = setup.recipe.stages[0].clone();
    let patch = cells[0].min(cells[1]).min(3);
    [second.patch, second.stride, second.dilation, second.padding] =
        [patch, 1, 1, 0].map(Sides::Square);
    second.grid = Sides::Pair(cells.map(|cells| 2.min(cells + 1 - patch)));
    (second.contrast_epsilon, second.iterations) = (0.0, Some(second_iterations));
    recipe.stages.push(second);
    Ok(recipe)
}
