//! The linear head by ridge regression. On few samples it takes a moment, and leaves out each scene
//! in turn for next to nothing.

use super::coding::Coding;
use super::held_out::Validation;
use super::linear::{Linear, shares};
use super::ridge::{LEAST_PENALTY, Ridge, rule_out_unseen};
use super::trial::Trial;
use super::validation::tune;
use crate::base::matrix::Matrix;
use crate::base::random::Random;
use crate::model::{ClassifierNotes, Runner};
use crate::recipe::Recipe;
use crate::train::augment::Augmenter;
use crate::train::{Sample, Scenes};
use stmg_base::error::Result;
use stmg_data::{Images, Labels};

/// The most samples and augmented views. The time grows with the cube of this.
pub(crate) const MOST_FOR_RIDGE: usize = 1200;
/// The targets are 0 and 1. This makes the scores about as sure as validation usually finds them.
const INVERSE_TEMPERATURE: f32 = 8.0;

/// Whether the recipe asks for it, and for nothing that only SGD can do.
pub(super) fn suits(recipe: &Recipe, augmenter: &Augmenter) -> bool {
    let settings = &recipe.classifier;
    let is_plain =
        settings.hidden.is_empty() && settings.dropout == 0.0 && !recipe.views.mirror_vote;
    settings.ridge && is_plain && augmenter.len() * augmenter.views() <= MOST_FOR_RIDGE
}

/// The weights and the biases for raw features.
type Weights = (Matrix, Vec<f32>);

/// With `scenes`, it also gives what validation found.
pub(super) fn learn(
    (runner, augmenter): (&Runner, &Augmenter),
    (images, labels, scenes): (&Images, &Labels, Option<Scenes>),
    recipe: &Recipe,
    notes: &mut ClassifierNotes,
    random: &mut Random,
) -> Result<(Weights, Option<Validation>)> {
    let (settings, progress) = (&recipe.classifier, &runner.context().monitor);
    let (all, architecture) = (Vec::from_iter(0..images.len()), runner.model().architecture());
    let bar = progress.bar("Features", augmenter.views());
    let view = |view| bar.advance(1).and_then(|()| augmenter.features(runner, &all, view));
    let mut views = (0..augmenter.views()).map(view).collect::<Result<Vec<_>>>()?;
    // So that no class rests on what a chip's bytes cannot show.
    if let Some(rounded) = runner.model().input().rounded(images)? {
        views.push(runner.features(&rounded)?);
    }
    bar.finish(format_args!("{} for each of {} samples", architecture.features(), all.len()));

    let views = Vec::from_iter(views.iter().map(Vec::as_slice));
    let coding = Coding::of_views(&views, architecture);
    let validates = scenes.is_some();
    let sample = Sample {
        images: images.select(&[]),
        labels: labels.indices().into(),
        classes: labels.classes().len(),
        scenes: scenes.unwrap_or_else(|| Scenes::numbered(all.iter().copied())),
        places: Vec::new(),
    };
    let ridge = Ridge::coded(&views, &coding, &sample, usize::MAX);
    let finished = |mut rows: Matrix, constant: f32| {
        if settings.balance {
            ridge.balance(&mut rows, constant);
        }
        rows.scale(INVERSE_TEMPERATURE);
        rows
    };
    let validate = || {
        let found = Validation::new(labels, settings, &sample.scenes, random);
        tune(found, settings, (progress, 1), |folds, penalty, bar| {
            let mut scores = finished(ridge.held_out_scores(penalty as f32).swap_remove(0), 1.0);
            rule_out_unseen(&mut scores, &sample);
            bar.advance(1).map(|()| scores.select_rows(&folds.concat()))
        })
    };
    let (found, penalty) = validates.then(validate).transpose()?.unzip();
    notes.penalty = penalty.unwrap_or(notes.penalty).max(LEAST_PENALTY);

    let [weights, bias, scores] = ridge.fit(notes.penalty as f32);
    let trial = Trial::new(&finished(scores, 1.0), &sample.labels, settings.balance);
    (notes.train_accuracy, notes.losses) = (trial.accuracy(), vec![trial.loss() as f32]);
    let mut linear =
        Linear { weights: finished(weights, 0.0), bias: finished(bias, 1.0)[0].into() };
    linear.adjust(&shares(sample.labels.iter().copied(), sample.classes), false);
    let inverse_temperature = found.as_ref().map_or(1.0, |found| found.inverse_temperature);
    Ok((linear.for_raw_features(&coding, inverse_temperature), found))
}
