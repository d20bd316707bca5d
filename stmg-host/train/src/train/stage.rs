//! Learning one stage: patches, whitening, filters, and the encoder that uses them.

use std::collections::HashMap;

use super::fold::fold;
use super::maps::Maps;
use super::whitening::Whitening;
use super::wide::Basis;
use super::{Patches, TrainOptions, grid, groups};
use crate::base::matrix::{Matrix, dot};
use crate::base::random::stream;
use crate::model::{Outcome, StageNotes, StageWeights, round_to_bytes};
use crate::recipe::{Encoding, StageRecipe};
use crate::train::learners::{FilterBank, Lesson};
use stmg_base::error::Result;
use stmg_core::internal::{Geometry, Part};

/// α of the encoder that the controls were published with, on whitened patches.
const PUBLISHED_THRESHOLD: f32 = 0.25;
/// The patches that the spread of the responses is measured on.
const PROBE_PATCHES: usize = 4096;
/// The slope of the sigmoid that stands for a step, in deviations of the responses.
const STEEPNESS: f32 = 30.0;
/// A flat stretch answers with 0, which must lie clear of the step, or rounding would decide.
const LEAST_BIAS: f32 = 4.0;
/// The steepest that int8 can make a sigmoid, for each step of a byte.
const LARGEST_WEIGHT: f32 = 15.0;
const PREVIEW_FILTERS: usize = 100;
const MOST_PREVIEW_VALUES: usize = 1024;

pub(super) fn learn(
    index: usize,
    geometry: &Geometry,
    recipe: &StageRecipe,
    maps: &Maps,
    options: &TrainOptions,
) -> Result<(StageWeights, StageNotes)> {
    let (run, learner, stage) = (&options.context(), recipe.learner, geometry.stage);
    let bar = run.monitor.bar(format_args!("Stage {}", index + 1), learner.work(recipe));
    let mut random = stream(options.seed, &format!("stage {index}"));
    let places = maps.len().saturating_mul(geometry.positions.iter().product());
    let count = recipe.patches_among(places);
    let (mut patches, basis) = match maps {
        Maps::Pixels(pictures) if recipe.components > 0 => {
            let basis = Basis::learn(pictures, recipe.components, &random)?;
            (basis.patches(pictures, count, &mut random)?, Some(basis))
        }
        _ => (Patches::sample(maps, geometry, count, &mut random, run)?, None),
    };
    if recipe.centre_channels {
        centre_channels(&mut patches.values, geometry.input.channels);
    }
    let whitening = Whitening::learn(&mut patches.values, geometry, recipe)?;
    let groups = &groups::of_patches(&patches, recipe, options);
    let patches = &patches.values;
    let mut bank =
        learner.learn(Lesson { recipe, patches, groups, random, options: run, bar: &bar })?;

    let bias = encoder_bias(&mut bank, recipe, patches, &whitening);
    let [mut filters, mut bias] = fold(&whitening, &bank.filters, &bias, stage.sign_split);
    if recipe.centre_channels {
        // Centring is symmetric, so centred filters on plain patches give the same responses.
        let mut rows = filters.transposed();
        centre_channels(&mut rows, geometry.input.channels);
        filters = rows.transposed();
    }
    let mut filters = basis.as_ref().map(|basis| basis.expand(&filters)).unwrap_or(filters);
    if recipe.encoder == Encoding::Share {
        filters = as_in_int8(&filters, &mut bias);
    }
    let mut parts = HashMap::from([(Part::Filters, filters), (Part::Bias, bias)]);
    for (axis, part) in [Part::RowMix, Part::ColumnMix].into_iter().enumerate() {
        parts.insert(part, grid::mix(geometry.cells[axis], stage.grid[axis], recipe.blur as f32));
    }
    let FilterBank { filters, losses, dead, gains, outcome, .. } = bank;
    if stage.unit_length {
        parts.insert(Part::Gain, Matrix::from_fn(2, gains.len(), |_, filter| gains[filter]));
    }
    if let Some(warning) = outcome.as_ref().and_then(Outcome::warning) {
        run.warn(format_args!("stage {}: {warning}", index + 1));
    }
    let how = outcome.as_ref().map(|outcome| format!(", {outcome}")).unwrap_or_default();
    bar.finish(format_args!("{} filters by {learner}, {dead} of them dead{how}", stage.filters));
    let is_shown = index == 0 && basis.is_none() && geometry.depth <= MOST_PREVIEW_VALUES;
    let shown = if is_shown { PREVIEW_FILTERS } else { 0 };
    let preview = filters.each_row().take(shown).map(to_bytes).collect();
    let notes = StageNotes {
        learner: learner.to_string(),
        losses,
        dead_filters: dead,
        sparse_filtering: outcome,
        preview,
    };
    Ok((StageWeights { stage, parts }, notes))
}

/// Takes each channel's own mean off each row.
fn centre_channels(rows: &mut Matrix, channels: usize) {
    for row in rows.each_row_mut() {
        for channel in 0..channels {
            let mean = row[channel..].iter().step_by(channels).sum::<f32>()
                / (row.len() / channels) as f32;
            row[channel..].iter_mut().step_by(channels).for_each(|value| *value -= mean);
        }
    }
}

/// The bias of each filter. For a threshold, it also scales the filters to length 1.
fn encoder_bias(
    bank: &mut FilterBank,
    recipe: &StageRecipe,
    patches: &Matrix,
    whitening: &Whitening,
) -> Vec<f32> {
    if let (Encoding::Native, Some(bias)) = (recipe.encoder, bank.bias.take()) {
        return bias;
    }
    bank.filters.normalise_rows();
    if recipe.encoder == Encoding::Native {
        return vec![-PUBLISHED_THRESHOLD * whitening.scale; recipe.filters];
    }
    let responses = patches.spread_rows(PROBE_PATCHES).times_transposed(&bank.filters);
    if recipe.encoder == Encoding::Share {
        let each = bank.filters.each_row_mut().enumerate();
        return each.map(|(at, filter)| share_bias(filter, &responses, at)).collect();
    }
    let variance = responses.sum_of_squares() / (responses.rows() * recipe.filters) as f64;
    vec![(-recipe.threshold * variance.sqrt()) as f32; recipe.filters]
}

/// Steepens filter `at`, and puts its threshold at a quantile of its responses' sizes. Steps of the
/// golden ratio spread the quantiles of any number of filters evenly.
fn share_bias(filter: &mut [f32], responses: &Matrix, at: usize) -> f32 {
    let mut sizes: Vec<_> = responses.each_row().map(|row| row[at].abs()).collect();
    let deviation = (dot(&sizes, &sizes) / sizes.len() as f32).sqrt();
    let gain = Some(STEEPNESS / deviation).filter(|gain| gain.is_finite()).unwrap_or(0.0);
    filter.iter_mut().for_each(|weight| *weight *= gain);
    let rank = (0.3 + 0.618_034 * at as f64).fract() * 0.98 * sizes.len() as f64;
    -(gain * *sizes.select_nth_unstable_by(rank as usize, f32::total_cmp).1).max(LEAST_BIAS)
}

/// Rounds each column as the export will. A step is so steep that the export's rounding would
/// otherwise move a share by more than some classes differ.
fn as_in_int8(filters: &Matrix, bias: &mut Matrix) -> Matrix {
    let mut rows = filters.transposed();
    for (at, filter) in rows.each_row_mut().enumerate() {
        let largest = filter.iter().fold(0.0, |largest, weight| weight.abs().max(largest));
        let gain = (LARGEST_WEIGHT / largest).min(1.0);
        bias.each_row_mut().for_each(|bias| bias[at] *= gain);
        filter.iter_mut().for_each(|weight| *weight *= gain);
        round_to_bytes(filter);
    }
    rows.transposed()
}

fn to_bytes(filter: &[f32]) -> Vec<i8> {
    let largest = filter.iter().fold(f32::MIN_POSITIVE, |largest, w| largest.max(w.abs()));
    filter.iter().map(|weight| (weight / largest * 127.0).round() as i8).collect()
}
