//! The pooled head: convolutions that learn from the labels, over the cells of the frozen stages.
//! Each of its layers becomes a stage of the model, so rows stream through it as through any other.

mod fit;
mod reader;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use stmg_core::Architecture;

use super::held_out::{HeldOut, Validation, doubts};
use super::trial::{Trial, checked_samples, fit_inverse_temperature, training_accuracy};
use super::validation::{deal, scenes_of, score_folds};
use crate::base::matrix::Matrix;
use crate::base::random::stream;
use crate::model::{Classifier, ClassifierNotes, Head, Runner, StageWeights, Weights};
use crate::recipe::Recipe;
use crate::train::augment::Augmenter;
use crate::train::network::{LayerShape, Network};
use crate::train::{Scenes, TrainOptions};
use fit::Job;
use reader::Reader;
use stmg_base::error::Result;
use stmg_base::monitor::Monitor;
use stmg_core::internal::Part;
use stmg_data::{Dataset, Images, Labels};

/// The steps grow as the root of the samples, between these.
const STEPS_A_ROOT: f64 = 56.0;
const STEPS: [usize; 2] = [500, 6000];

/// Adds the recipe's layers and their classifier to `weights`, which `runner` runs.
pub(crate) fn learn(
    (weights, runner): (&mut Weights, &Runner),
    (data, images, labels): (&Dataset, &Images, &Labels),
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<(ClassifierNotes, Vec<HeldOut>)> {
    let (context, settings, seed) = (options.context(), &recipe.classifier, options.seed);
    let model =
        recipe.finish(runner.model().architecture().with_classes(labels.classes().len())?)?;
    let strength = settings.layer_jitter as f32;
    let augmenter = Augmenter::of_recipe(data, images, recipe, seed).at_strength(strength);
    let (shapes, reader) =
        (LayerShape::of_stages(&model, settings.layers.len()), Reader::new(runner, &augmenter)?);
    let job = Job { shapes, reader, augmenter, labels, settings, seed };
    let usual = (STEPS_A_ROOT * (images.len() as f64).sqrt()) as usize;
    let steps = settings.layer_steps.unwrap_or(usual.clamp(STEPS[0], STEPS[1]));

    let scenes = settings.validates().then(|| scenes_of(data, images, labels, &context));
    let vote = recipe.views.mirror_vote;
    let validate =
        |scenes| validate(&job, (images, vote), &scenes, steps.div_ceil(2), &context.monitor);
    let found = scenes.filter(|scenes| scenes.count() > 1).map(validate).transpose()?;

    let bar = context.monitor.bar("Pooled head", steps);
    let (network, losses) = job.fit(&Vec::from_iter(0..images.len()), steps, &bar)?;
    let scores = job.reader.scores(&network, images, &checked_samples(labels), false)?;
    let train_accuracy = training_accuracy(&scores, labels);
    let mut notes = ClassifierNotes { losses, train_accuracy, ..Default::default() };
    bar.finish(format_args!("{:.1}% on its training samples", 100.0 * train_accuracy));

    let inverse_temperature = found.as_ref().map_or(1.0, |found| found.inverse_temperature);
    let (matrix, bias) = add_stages(weights, &model, network, &job.reader.standard);
    let mut classifier = Classifier {
        class_names: labels.classes().into(),
        weights: matrix,
        bias,
        mirror_vote: vote,
    };
    classifier.weights.scale(inverse_temperature);
    classifier.bias.iter_mut().for_each(|bias| *bias *= inverse_temperature);
    weights.heads.push(Head::Linear(classifier));

    let held_out = found.as_ref().map_or(Vec::new(), Validation::answers);
    found.iter().for_each(|found| found.record_estimate(data, 0.0, &mut notes));
    notes.doubts = doubts(&held_out, data);
    Ok((notes, held_out))
}

/// Scores each fold by a network that took `steps` on the rest.
fn validate(
    job: &Job,
    (images, vote): (&Images, bool),
    scenes: &Scenes,
    steps: usize,
    progress: &Monitor,
) -> Result<Validation> {
    let folds = deal(job.labels, job.settings, scenes, &mut stream(job.seed, "classifier"));
    let bar = progress.bar("Validating the pooled head", steps * folds.len());
    let scores = score_folds(job.labels, &folds, |kept, fold| {
        job.reader.scores(&job.fit(kept, steps, &bar)?.0, images, fold, vote)
    })?;
    let samples = folds.concat();
    let truth: Vec<_> = samples.iter().map(|&sample| job.labels.indices()[sample]).collect();
    let (trial, scenes) =
        (Trial::new(&scores, &truth, job.settings.balance), scenes.among(&samples));
    bar.finish(format_args!("{:.2}%, loss {:.4}", 100.0 * trial.accuracy(), trial.loss()));
    let inverse_temperature = fit_inverse_temperature(&scores, &truth, scenes.count());
    let correct = trial.correct;
    Ok(Validation {
        penalty: 0.0,
        inverse_temperature,
        folds,
        samples,
        truth,
        scores,
        correct,
        scenes,
    })
}

/// Makes stages of the network's convolutions. Returns its linear layer, as it reads the features of
/// the whole `model`: the frozen stages', the last layer's, and the levels.
fn add_stages(
    weights: &mut Weights,
    model: &Architecture,
    network: Network,
    standard: &[[f32; 2]],
) -> (Matrix, Vec<f32>) {
    let share = network.share();
    let (layers, mut linear) = network.folded();
    for (index, pair) in (weights.stages.len()..).zip(layers.chunks(2)) {
        let before = &mut weights.stages[index - 1];
        before.stage = model.stages()[index - 1];
        before.parts.insert(Part::Projection, pair[0].weights.clone());
        before.parts.insert(Part::ProjectionBias, pair[0].bias.clone());
        let parts = [(Part::Filters, pair[1].weights.clone()), (Part::Bias, pair[1].bias.clone())];
        weights
            .stages
            .push(StageWeights { stage: model.stages()[index], parts: HashMap::from(parts) });
    }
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
