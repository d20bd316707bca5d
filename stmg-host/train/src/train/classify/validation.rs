//! Cross-validating the classifier, and choosing its penalty.

use std::collections::HashSet;

use super::held_out::Validation;
use super::sgd::Problem;
use super::trial::{Trial, best, outcome_of_choosing};
use crate::base::matrix::Matrix;
use crate::base::options::Context;
use crate::base::random::Random;
use crate::recipe::ClassifierRecipe;
use crate::train::scenes::{Scenes, splits};
use stmg_base::error::Result;
use stmg_base::monitor::{Bar, Monitor};
use stmg_data::{Dataset, Images, Labels, some_of};

/// The ratio between the penalties that are tried.
const STEP: f64 = 3.0;
const MOST_TRIALS: usize = 8;
/// A step that lowers the loss by less than this share ends the search.
const WORTHWHILE: f64 = 0.005;
/// Below this loss, another penalty has nothing to gain.
const FLAWLESS: f64 = 1e-3;
/// A fit takes time in step with the classes. From this many on, one fold alone chooses the penalty,
/// if it has enough samples to tell penalties apart.
const MANY_CLASSES: usize = 32;
const ENOUGH_TO_TUNE: usize = 500;

/// Does the validation that the recipe asks for. No scene is both fitted and scored. Returns the
/// best penalty too.
pub(super) fn run(
    problem: &Problem,
    scenes: &Scenes,
    random: &mut Random,
    progress: &Monitor,
) -> Result<(Validation, f64)> {
    let (labels, recipe) = (problem.labels, problem.recipe);
    let (mut settings, count) = (recipe.classifier.clone(), labels.indices().len());
    let all = Validation::new(labels, &settings, scenes, random);
    let validate = |found: Validation, settings: &ClassifierRecipe| {
        let steps = found.folds.iter().map(|fold| problem.steps(count - fold.len())).sum();
        tune(found, settings, (progress, steps), |folds, penalty, bar| {
            // Every penalty gets the same batches, so that only the penalty differs.
            let mut random = random.clone();
            score_folds(labels, folds, |kept, fold| {
                let (linear, _) = problem.fit(kept, penalty, &mut random, bar)?;
                Ok(linear.scores(problem.store, fold, recipe.views.mirror_vote))
            })
        })
    };
    let is_costly = settings.tune && labels.classes().len() >= MANY_CLASSES;
    if is_costly && all.folds.len() > 1 && all.folds[0].len() >= ENOUGH_TO_TUNE {
        let first = Validation::of_folds(labels, scenes, all.folds[..1].into());
        (settings.penalty, settings.tune) = (validate(first, &settings)?.1, false);
    }
    validate(all, &settings)
}

/// Tries penalties. `score` gives the held-out scores of the folds' samples at one, in `steps`.
pub(super) fn tune(
    mut found: Validation,
    settings: &ClassifierRecipe,
    (progress, steps): (&Monitor, usize),
    score: impl Fn(&[Vec<usize>], f64, &Bar) -> Result<Matrix>,
) -> Result<(Validation, f64)> {
    let (mut penalties, mut trials, mut scores) = (Vec::new(), Vec::new(), Vec::new());
    let mut next = Some(settings.penalty);
    while let Some(penalty) = next {
        let bar = progress.bar(format_args!("Validating penalty {penalty:.1e}"), steps);
        let own = score(&found.folds, penalty, &bar)?;
        let trial = Trial::new(&own, &found.truth, settings.balance);
        bar.finish(format_args!("{:.2}%, loss {:.4}", 100.0 * trial.accuracy(), trial.loss()));
        let tunes = settings.tune && penalty > 0.0 && trial.loss() > FLAWLESS;
        scores.push(own);
        trials.push(trial);
        penalties.push(penalty);
        next = next_penalty(&penalties, &trials).filter(|_| tunes);
    }
    let chosen = best(&trials);
    found.take(
        scores.swap_remove(chosen),
        outcome_of_choosing(&Vec::from_iter(&trials), &found.scenes),
    );
    Ok((found, penalties[chosen]))
}

/// Walks from the first penalty in whichever direction helps, until it stops helping.
fn next_penalty(penalties: &[f64], trials: &[Trial]) -> Option<f64> {
    let (last, chosen) = (trials.len() - 1, best(trials));
    if last == 0 {
        return Some(penalties[0] / STEP);
    }
    let gain = 1.0 - trials[last].loss() / trials[best(&trials[..last])].loss();
    match (last, chosen) {
        (1, 0) => Some(penalties[0] * STEP),
        _ if trials.len() == MOST_TRIALS || gain < WORTHWHILE => None,
        _ if penalties[last] > penalties[0] => Some(penalties[last] * STEP),
        _ => Some(penalties[last] / STEP),
    }
}

/// The scores of each fold in turn. `score` gets the samples to fit on, and the fold.
pub(super) fn score_folds(
    labels: &Labels,
    folds: &[Vec<usize>],
    mut score: impl FnMut(&[usize], &[usize]) -> Result<Matrix>,
) -> Result<Matrix> {
    let parts = splits(folds, labels.indices().len()).map(|(kept, fold)| score(&kept, fold));
    Ok(Matrix::stacked(&parts.collect::<Result<Vec<_>>>()?))
}

/// Finds the scenes, and says what they mean for the estimate.
pub(super) fn scenes_of(
    data: &Dataset,
    images: &Images,
    labels: &Labels,
    context: &Context,
) -> Scenes {
    let bar = context.monitor.bar("Look-alikes", 1);
    let mut scenes = Scenes::of(data, images);
    bar.finish(format_args!("{} distinct scenes in {} samples", scenes.count(), images.len()));
    if !scenes.cut_classes.is_empty() {
        let name = |&class: &u32| format!("{:?}", labels.classes()[class as usize]);
        context.warn(format_args!(
            "the samples of {} are {}, so validation cannot tell how another would do",
            some_of(scenes.cut_classes.iter().map(name)),
            if data.groups().is_some() { "all of one group" } else { "nearly all of one scene" },
        ));
    }
    scenes.cut_classes.extend(recorded_once(data, labels));
    scenes
}

/// The classes whose windows are all of one recording, which the data has cut into groups.
fn recorded_once(data: &Dataset, labels: &Labels) -> Vec<u32> {
    let Some(windowed) = data.windowed().filter(|it| it.recordings.groups.is_empty()) else {
        return Vec::new();
    };
    let mut recordings = vec![HashSet::new(); labels.classes().len()];
    for (sample, &class) in labels.indices().iter().enumerate() {
        recordings[class as usize].insert(windowed.recording(sample));
    }
    (0..).zip(recordings).filter(|(_, own)| own.len() == 1).map(|(class, _)| class).collect()
}
