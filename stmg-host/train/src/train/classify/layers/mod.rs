//! The pooled head: convolutions that learn from the labels, over the cells of the frozen stages.

mod fit;
mod guess;
#[cfg(test)]
mod tests;

use stmg_core::Architecture;

use super::held_out::{HeldOut, Validation};
use super::trial::{Trial, checked_samples, training_accuracy};
use super::validation::{scenes_of, score_folds};
use crate::base::matrix::Matrix;
use crate::base::options::Context;
use crate::base::random::stream;
use crate::model::{Classifier, ClassifierNotes, Head, Model, Runner, Weights};
use crate::recipe::Recipe;
use crate::train::augment::{Augmenter, Strength};
use crate::train::layers::{Reader, add_stages, layers_of, usual_steps};
use crate::train::network::{Layer, LayerShape, Network};
use crate::train::{Scenes, Subset, TrainOptions};
use fit::{Fit, Job};
use stmg_base::error::Result;
use stmg_base::monitor::Monitor;
use stmg_data::{Dataset, Images, Labels};

const FEWEST_STEPS: usize = 500;

/// Adds the recipe's layers and their classifier to `weights`, which `runner` runs.
pub(crate) fn learn(
    (weights, runner): (&mut Weights, &Runner),
    (data, images, labels): (&Dataset, &Images, &Labels),
    unlabelled: Option<&Subset>,
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<(ClassifierNotes, Vec<HeldOut>)> {
    let (context, settings, seed) = (options.context(), &recipe.classifier, options.seed);
    let model =
        recipe.finish(runner.model().architecture().with_classes(labels.classes().len())?)?;
    let strength = Strength::of_labelled(settings.layer_jitter);
    let augmenter = Augmenter::of_recipe(data, images, recipe, seed).at_strength(strength);
    // Fewer would take four times as long for next to nothing.
    let unlabelled = unlabelled.filter(|it| it.data.len() >= data.len()).map(|it| {
        let augmenter =
            Augmenter::of_recipe(it.data, &it.images, recipe, seed).of_places(&it.places);
        Strength::pair(settings.layer_jitter).map(|it| augmenter.at_strength(it))
    });
    let steps = settings.layer_steps.unwrap_or(match &unlabelled {
        None if settings.layer_epochs > 0 => {
            (settings.layer_epochs * images.len() / settings.layer_batch).max(FEWEST_STEPS)
        }
        None => usual_steps(images.len(), 56.0, [FEWEST_STEPS, 6000]),
        Some([others, _]) => {
            usual_steps(others.len(), 25.0, [(2 * others.len()).clamp(FEWEST_STEPS, 1400), 6000])
        }
    });
    let start =
        options.from.as_ref().map_or(Ok(Vec::new()), |it| start_of(it, &model, &context))?;
    let (shapes, reader) =
        (LayerShape::of_stages(&model, settings.layers.len()), Reader::new(runner, &augmenter)?);
    let job = Job { shapes, start, reader, augmenter, unlabelled, labels, settings, seed };

    let scenes = settings.validates().then(|| scenes_of(data, images, labels, &context));
    let vote = recipe.views.mirror_vote;
    let validate =
        |scenes| validate(&job, (images, vote), &scenes, steps.div_ceil(2), &context.monitor);
    let (found, of_a_fold) =
        scenes.filter(|scenes| scenes.count() > 1).map(validate).transpose()?.unzip();
    let mut notes = ClassifierNotes::default();
    let held_out = found.as_ref().map_or(Vec::new(), |it| it.record(data, 0.0, &mut notes));

    let bar = context.monitor.bar("Pooled head", steps);
    // A head that has lost will be dropped, so it is not worth training again.
    let (network, losses) = match of_a_fold.flatten() {
        Some(fit) if HeldOut::lose_to(&held_out, &options.rival) => fit,
        _ => job.fit(&Vec::from_iter(0..images.len()), steps, &bar)?,
    };
    let scores = job.reader.scores(&network, images, &checked_samples(labels), false)?;
    (notes.train_accuracy, notes.losses) = (training_accuracy(&scores, labels), losses);
    bar.finish(format_args!("{:.1}% on its training samples", 100.0 * notes.train_accuracy));

    let inverse_temperature = found.as_ref().map_or(1.0, |found| found.inverse_temperature);
    let (matrix, bias) = add_layers(weights, &model, network, &job.reader.standard);
    let mut classifier = Classifier {
        class_names: labels.classes().into(),
        weights: matrix,
        bias,
        mirror_vote: vote,
    };
    classifier.weights.scale(inverse_temperature);
    classifier.bias.iter_mut().for_each(|bias| *bias *= inverse_temperature);
    weights.heads.push(Head::Linear(classifier));
    Ok((notes, held_out))
}

/// The layers of a pile's model, if `model` has their shape. Layers that have seen labels would give
/// validation away.
fn start_of(earlier: &Model, model: &Architecture, context: &Context) -> Result<Vec<Layer>> {
    if !earlier.class_names().is_empty() || earlier.notes().layers == 0 || earlier.has_maps() {
        return Ok(Vec::new());
    }
    let widths = |it: &Architecture| {
        Vec::from_iter(it.stages().iter().map(|it| [it.filters, it.projection]))
    };
    if widths(earlier.architecture()) == widths(model) {
        return layers_of(earlier);
    }
    context.warn("the pile's layers have other widths than these, so they are learned anew; train the pile with the same budget and `layers`");
    Ok(Vec::new())
}

/// Scores each fold by a network that took `steps` on the rest. Returns the last of those too.
fn validate(
    job: &Job,
    (images, vote): (&Images, bool),
    scenes: &Scenes,
    steps: usize,
    progress: &Monitor,
) -> Result<(Validation, Option<Fit>)> {
    let mut found =
        Validation::new(job.labels, job.settings, scenes, &mut stream(job.seed, "classifier"));
    let (bar, mut last) =
        (progress.bar("Validating the pooled head", steps * found.folds.len()), None);
    let scores = score_folds(job.labels, &found.folds, |kept, fold| {
        job.reader.scores(&last.insert(job.fit(kept, steps, &bar)?).0, images, fold, vote)
    })?;
    let trial = Trial::new(&scores, &found.truth, job.settings.balance);
    bar.finish(format_args!("{:.2}%, loss {:.4}", 100.0 * trial.accuracy(), trial.loss()));
    found.take(scores, trial.correct);
    Ok((found, last))
}

/// Makes stages of the network's convolutions. Returns its linear layer, as it reads the features of
/// the whole `model`: the frozen stages', the last layer's, and the levels.
pub(crate) fn add_layers(
    weights: &mut Weights,
    model: &Architecture,
    network: Network,
    standard: &[[f32; 2]],
) -> (Matrix, Vec<f32>) {
    let share = network.share();
    let (layers, mut linear) = network.folded();
    add_stages(weights, model, layers);
    linear.read_raw(standard);
    let own = linear.weights.rows() - standard.len();
    let frozen = model.features() - linear.weights.rows();
    let weight = |feature: usize, class: usize| match feature.checked_sub(frozen) {
        None => 0.0,
        Some(at) if at < own => share * linear.weights[standard.len() + at][class],
        Some(at) => linear.weights[at - own][class],
    };
    (Matrix::from_fn(model.features(), model.classes(), weight), linear.bias[0].into())
}
