//! Cross-validating the classifier, and choosing its penalty.

use super::sgd::Problem;
use super::trial::{Trial, accuracy_of_choosing, best};
use crate::error::Result;
use crate::matrix::Matrix;
use crate::progress::Progress;
use crate::random::{Random, shuffled};

/// The ratio between the penalties that are tried.
const STEP: f64 = 3.0;
const MOST_TRIALS: usize = 8;
/// A step that lowers the loss by less than this share ends the search.
const WORTHWHILE: f64 = 0.005;

pub(super) struct Validation {
    pub penalty: f64,
    pub sharpness: f32,
    pub accuracy: f64,
    pub images: usize,
}

/// Does the validation that the recipe asks for, if any.
pub(super) fn run(
    problem: &Problem,
    random: &mut Random,
    progress: Progress,
) -> Result<Option<Validation>> {
    let settings = &problem.recipe.classifier;
    let folds = deal(problem, random);
    if folds.is_empty() {
        return Ok(None);
    }
    let (mut penalties, mut trials) = (Vec::new(), Vec::new());
    let mut next = Some(settings.penalty);
    while let Some(penalty) = next {
        // Every penalty gets the same batches, so that only the penalty differs.
        trials.push(try_penalty(problem, &folds, penalty, random.clone(), progress)?);
        penalties.push(penalty);
        next = next_penalty(&penalties, &trials).filter(|_| settings.tune && penalty > 0.0);
    }
    let chosen = best(&trials);
    Ok(Some(Validation {
        penalty: penalties[chosen],
        sharpness: trials[chosen].sharpness,
        accuracy: accuracy_of_choosing(&trials),
        images: trials[chosen].correct.len(),
    }))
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

/// The images that each fold holds out. Every class is shared evenly between them.
fn deal(problem: &Problem, random: &mut Random) -> Vec<Vec<usize>> {
    let (labels, settings) = (problem.labels.indices(), &problem.recipe.classifier);
    let mut order = shuffled(labels.len(), random);
    order.sort_by_key(|&image| labels[image]);
    if settings.folds == 0 && settings.holdout > 0.0 {
        let count = ((settings.holdout * order.len() as f64) as usize).clamp(1, order.len() - 1);
        return vec![(0..count).map(|at| order[at * order.len() / count]).collect()];
    }
    let fold = |fold| order.iter().copied().skip(fold).step_by(settings.folds).collect();
    (0..settings.folds).map(fold).collect()
}

/// Scores each fold by a classifier that was fitted to the rest.
fn try_penalty(
    problem: &Problem,
    folds: &[Vec<usize>],
    penalty: f64,
    mut random: Random,
    progress: Progress,
) -> Result<Trial> {
    let (labels, recipe) = (problem.labels, problem.recipe);
    let count = labels.indices().len();
    let steps = folds.iter().map(|fold| problem.steps(count - fold.len())).sum();
    let bar = progress.bar(format_args!("Validating penalty {penalty:.1e}"), steps);
    let truth: Vec<_> = folds.iter().flatten().map(|&image| labels.indices()[image]).collect();
    let mut scores = Matrix::zeros(truth.len(), labels.classes().len());
    let mut first = 0;
    for fold in folds {
        let mut is_kept = vec![true; count];
        fold.iter().for_each(|&image| is_kept[image] = false);
        let kept: Vec<_> = (0..count).filter(|&image| is_kept[image]).collect();
        let (linear, _) = problem.fit(&kept, penalty, &mut random, &bar)?;
        let found = linear.scores(problem.store, fold, recipe.mirror_vote);
        found.each_row().zip(first..).for_each(|(row, at)| scores[at].copy_from_slice(row));
        first += fold.len();
    }
    let trial = Trial::new(&scores, &truth, recipe.classifier.balance);
    bar.finish(format_args!("{:.2}%, loss {:.4}", 100.0 * trial.accuracy(), trial.loss()));
    Ok(trial)
}
