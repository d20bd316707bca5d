//! Softmax regression: the only step of training that sees a label.

mod linear;
mod preconditioner;
mod sgd;
pub(crate) mod store;
#[cfg(test)]
mod tests;
pub(crate) mod trial;
mod validation;

pub(crate) use linear::shares;
use store::Store;
use trial::Trial;

use crate::data::{Dataset, Images, Labels};
use crate::error::{Error, Result};
use crate::model::{ClassifierNotes, Head, Runner};
use crate::random::stream;
use crate::recipe::Recipe;
use crate::train::TrainOptions;

/// The most bytes of stored features.
const MOST_STORED: usize = 64 << 30;
/// The training accuracy is measured on at most this many images.
const MOST_CHECKED: usize = 10_000;

/// Finds what would fail, before any long work.
pub(crate) fn check(data: &Dataset, recipe: &Recipe, features: usize) -> Result<()> {
    let labels = data.labels().map_or(&[][..], Labels::indices);
    if labels.iter().all(|&label| label == labels[0]) && labels.len() > 1 {
        let cause = "has samples of one class only, and a classifier needs two or more";
        return Err(Error::file(data.path(), cause));
    }
    if data.len().saturating_mul(views(recipe) * features) > MOST_STORED {
        let cause = format!("its samples of {features} features are past the limit of 64 GiB");
        return Err(Error::file(data.path(), cause));
    }
    let classifier = &recipe.classifier;
    let needed = classifier.folds.max(if classifier.holdout > 0.0 { 2 } else { 0 });
    if needed > data.len() {
        let key = if classifier.folds > 0 { "classifier.folds" } else { "classifier.holdout" };
        let cause = format!("needs {needed} labelled samples, but there are {}", data.len());
        return Err(Error::setting(key, cause));
    }
    Ok(())
}

/// The rows that are stored for each image: itself, and perhaps its mirror image.
fn views(recipe: &Recipe) -> usize {
    let validates = recipe.classifier.folds > 0 || recipe.classifier.holdout > 0.0;
    1 + usize::from(recipe.mirror || (recipe.mirror_vote && validates))
}

/// Trains a classifier on the features that `runner` gives.
pub(crate) fn learn(
    runner: &Runner,
    images: &Images,
    labels: &Labels,
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<(Head, ClassifierNotes)> {
    let store = Store::extract(runner, images, views(recipe), &options.run)?;
    let mut random = stream(options.seed, "classifier");
    let problem = sgd::Problem::new(&store, labels, recipe, &mut random)?;
    let progress = options.run.progress();
    let mut notes = ClassifierNotes { penalty: recipe.classifier.penalty, ..Default::default() };
    let mut sharpness = 1.0;
    if let Some(found) = validation::run(&problem, &mut random, progress)? {
        (notes.penalty, sharpness) = (found.penalty, found.sharpness);
        notes.validation_accuracy = Some(found.accuracy);
        notes.validation_images = found.images;
    }

    let all: Vec<_> = (0..images.len()).collect();
    let bar = progress.bar("Classifier", problem.steps(all.len()));
    let (linear, losses) = problem.fit(&all, notes.penalty, &mut random, &bar)?;
    let checked: Vec<_> = all.into_iter().step_by(images.len().div_ceil(MOST_CHECKED)).collect();
    let truth: Vec<_> = checked.iter().map(|&image| labels.indices()[image]).collect();
    let scores = linear.scores(&store, &checked, false);
    (notes.train_accuracy, notes.losses) = (Trial::new(&scores, &truth, false).accuracy(), losses);
    bar.finish(format_args!("{:.1}% on its training images", 100.0 * notes.train_accuracy));

    let (weights, bias) = linear.for_raw_features(&store, sharpness);
    let (class_names, mirror_vote) = (labels.classes().into(), recipe.mirror_vote);
    Ok((Head { class_names, weights, bias, mirror_vote }, notes))
}
