//! The head with hidden layers. It is trained after the linear one, on the same frozen features.

mod fit;
mod inputs;
mod standard;
#[cfg(test)]
mod tests;

use super::held_out::Validation;
use super::sgd::Problem;
use super::trial::{Trial, checked_samples, training_accuracy};
use super::validation::score_folds;
use crate::base::random::stream;
use crate::model::{ClassifierNotes, Hidden, Runner};
use crate::train::augment::Augmenter;
pub(crate) use fit::MOST_SHARDS;
use fit::{batches, fit};
use inputs::Reader;
use standard::Standard;
use stmg_base::error::Result;
use stmg_base::monitor::Monitor;

/// To be worth its cost, it must be right more often by this share and this many standard errors.
const WORTHWHILE: (f64, f64) = (0.002, 1.5);

/// With fewer labels than this, a head that no validation has seen gets a warning.
const FEW_LABELS: usize = 2000;

/// Trains the recipe's hidden head, if it has one. Its results take the place of the linear
/// head's in `validation` and `notes`.
pub(super) fn learn(
    problem: &Problem,
    (runner, augmenter): (&Runner, &Augmenter),
    validation: Option<&mut Validation>,
    notes: &mut ClassifierNotes,
    seed: u64,
) -> Result<Option<Hidden>> {
    let (recipe, labels) = (problem.recipe, problem.labels);
    let architecture = runner.model().architecture().with_classes(labels.classes().len())?;
    let Some(layout) = recipe.hidden_layout(&architecture)? else { return Ok(None) };
    let shifter = recipe.classifier.hidden_shifts.then(|| augmenter.shifting(recipe));
    let standard = Standard::new(&layout, &problem.store.coding);
    let (inputs, progress) =
        (Reader { problem, layout, standard, runner, shifter }, &runner.context().monitor);
    if validation.is_none() && labels.indices().len() < FEW_LABELS {
        runner.context().warn(format_args!(
            "with {} labels a hidden head is often worse than the linear one; \
             `folds` with `hidden_if_better` lets validation choose",
            labels.indices().len()
        ));
    }
    let inverse_temperature = match validation {
        Some(found) => validate(&inputs, found, seed, progress)?,
        None => (!recipe.classifier.hidden_if_better).then_some(1.0),
    };
    let Some(inverse_temperature) = inverse_temperature else { return Ok(None) };

    let all: Vec<_> = (0..labels.indices().len()).collect();
    let bar = progress.bar("Hidden head", batches(all.len()) * recipe.classifier.hidden_epochs);
    let (network, losses) = fit(&inputs, &all, &mut stream(seed, "hidden"), &bar)?;
    let scores = inputs.scores(&network, &checked_samples(labels), false)?;
    (notes.train_accuracy, notes.losses) = (training_accuracy(&scores, labels), losses);
    bar.finish(format_args!("{:.1}% on its training samples", 100.0 * notes.train_accuracy));

    let (mut layers, mut last) = network.folded();
    layers[0].read_raw(&inputs.standard.channels);
    last.weights.scale(inverse_temperature);
    last.bias.scale(inverse_temperature);
    let layers = layers.into_iter().chain([last]).map(|it| (it.weights, it.bias[0].into()));
    Ok(Some(Hidden { layers: layers.collect() }))
}

/// Scores the folds of the linear head. If this head is kept, returns what calibrates its scores.
fn validate(
    inputs: &Reader,
    found: &mut Validation,
    seed: u64,
    progress: &Monitor,
) -> Result<Option<f32>> {
    let (recipe, labels) = (inputs.problem.recipe, inputs.problem.labels);
    let (settings, count) = (&recipe.classifier, labels.indices().len());
    let linear = Trial::new(&found.scores, &found.truth, settings.balance);
    if settings.hidden_if_better && 1.0 - linear.accuracy() <= WORTHWHILE.0 {
        return Ok(None);
    }
    let steps: usize = found.folds.iter().map(|fold| batches(count - fold.len())).sum();
    let bar = progress.bar("Validating the hidden head", steps * settings.hidden_epochs);
    let scores = score_folds(labels, &found.folds, |kept, fold| {
        let (network, _) = fit(inputs, kept, &mut stream(seed, "hidden"), &bar)?;
        inputs.scores(&network, fold, recipe.views.mirror_vote)
    })?;
    let hidden = Trial::new(&scores, &found.truth, settings.balance);
    let is_kept = !settings.hidden_if_better
        || linear.errors_over(&hidden, &found.scenes).exceeds(WORTHWHILE.0, WORTHWHILE.1);
    bar.finish(format_args!(
        "{:.2}% against the linear head's {:.2}%{}",
        100.0 * hidden.accuracy(),
        100.0 * linear.accuracy(),
        if is_kept { "" } else { ", so it is left out" },
    ));
    if is_kept {
        found.take(scores, hidden.correct);
    }
    Ok(is_kept.then_some(found.inverse_temperature))
}
