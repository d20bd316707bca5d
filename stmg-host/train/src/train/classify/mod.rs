//! The heads that give classes: the only step of training that sees a label.

mod closed_form;
pub(crate) mod coding;
pub(crate) mod entropy;
mod held_out;
pub(crate) mod hidden;
pub(crate) mod layers;
mod linear;
mod preconditioner;
pub(crate) mod ridge;
mod sgd;
pub(crate) mod store;
#[cfg(test)]
mod tests;
pub(crate) mod trial;
mod validation;

use crate::base::random::stream;
use crate::model::{Classifier, ClassifierNotes, Head, Runner};
use crate::recipe::Recipe;
use crate::train::TrainOptions;
use crate::train::augment::Augmenter;
pub(crate) use closed_form::MOST_FOR_RIDGE;
pub(crate) use held_out::FEW_LABELS;
pub use held_out::HeldOut;
pub(crate) use linear::shares;
use stmg_base::error::{Error, Result};
use stmg_data::{Dataset, Images, Labels};
use store::Store;
use trial::{checked_samples, training_accuracy};
use validation::scenes_of;

/// Finds what would fail, before any long work.
pub(crate) fn check(data: &Dataset, labels: &Labels, recipe: &Recipe) -> Result<()> {
    let labels = labels.indices();
    if labels.iter().all(|&label| label == labels[0]) && labels.len() > 1 {
        let cause = "has samples of one class only, and a classifier needs two or more";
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

/// Trains a classifier on the features that `runner` gives of `images`, which are all of `data`.
pub(crate) fn learn(
    runner: &Runner,
    (data, images, labels): (&Dataset, &Images, &Labels),
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<(Vec<Head>, ClassifierNotes, Vec<HeldOut>)> {
    let context = options.context();
    let scenes = recipe.classifier.validates().then(|| scenes_of(data, images, labels, &context));
    let augmenter = Augmenter::of_recipe(data, images, recipe, options.seed);
    let mut notes = ClassifierNotes { penalty: recipe.classifier.penalty, ..Default::default() };
    let scenes = scenes.filter(|scenes| scenes.count() > 1);
    let mut random = stream(options.seed, "classifier");
    let head = |(weights, bias)| {
        let (class_names, mirror_vote) = (labels.classes().into(), recipe.views.mirror_vote);
        Head::Linear(Classifier { class_names, weights, bias, mirror_vote })
    };
    let (heads, found) = if closed_form::suits(recipe, &augmenter) {
        let samples = (images, labels, scenes);
        let (linear, found) =
            closed_form::learn((runner, &augmenter), samples, recipe, &mut notes, &mut random)?;
        (vec![head(linear)], found)
    } else {
        let store = Store::extract(runner, &augmenter, &context)?;
        let problem = sgd::Problem::new(&store, labels, recipe, &mut random)?;
        let progress = &context.monitor;
        let validate = |scenes| validation::run(&problem, &scenes, &mut random, progress);
        let (mut found, penalty) = scenes.map(validate).transpose()?.unzip();
        notes.penalty = penalty.unwrap_or(notes.penalty);

        let all: Vec<_> = (0..images.len()).collect();
        let bar = progress.bar("Classifier", problem.steps(all.len()));
        let (linear, losses) = problem.fit(&all, notes.penalty, &mut random, &bar)?;
        let scores = linear.scores(&store, &checked_samples(labels), false);
        (notes.train_accuracy, notes.losses) = (training_accuracy(&scores, labels), losses);
        bar.finish(format_args!("{:.1}% on its training samples", 100.0 * notes.train_accuracy));
        let inverse_temperature = found.as_ref().map_or(1.0, |it| it.inverse_temperature);
        let mut heads = vec![head(linear.for_raw_features(&store.coding, inverse_temperature))];
        let hidden = hidden::learn(
            &problem,
            (runner, &augmenter),
            found.as_mut(),
            &mut notes,
            options.seed,
        )?;
        heads.extend(hidden.map(Head::Hidden));
        (heads, found)
    };

    let held_out = found.map_or(Vec::new(), |it| it.record(data, options.optimism, &mut notes));
    Ok((heads, notes, held_out))
}
