//! The pooled head: convolutions that learn from the labels, over the cells of the frozen stages.

mod fit;
mod guess;
#[cfg(test)]
mod tests;

use stmg_core::Architecture;

use super::held_out::{HeldOut, Validation, doubts};
use super::trial::{Trial, checked_samples, fit_inverse_temperature, training_accuracy};
use super::validation::{deal, scenes_of, score_folds};
use crate::base::matrix::Matrix;
use crate::base::options::Context;
use crate::base::random::{sampled, stream};
use crate::model::{Classifier, ClassifierNotes, Head, Model, Runner, Weights};
use crate::recipe::Recipe;
use crate::train::augment::{Augmenter, Strength};
use crate::train::layers::{Reader, add_stages, layers_of, usual_steps};
use crate::train::network::{Layer, LayerShape, Network};
use crate::train::{Scenes, TrainOptions};
use fit::Job;
use stmg_base::error::Result;
use stmg_base::monitor::Monitor;
use stmg_data::{Dataset, Images, Labels};

/// The most unlabelled samples that are read, and their most values.
const MOST_UNLABELLED: [usize; 2] = [100_000, 1 << 28];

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
    let strength = Strength::of_labelled(settings.layer_jitter);
    let augmenter = Augmenter::of_recipe(data, images, recipe, seed).at_strength(strength);
    // Fewer would take four times as long for next to nothing.
    let others = options.unlabelled.as_ref().filter(|it| it.len() >= data.len());
    let others =
        others.map(|others| read_some(others, seed).map(|read| (others, read))).transpose()?;
    let unlabelled = others.as_ref().map(|(others, (places, images))| {
        let augmenter = Augmenter::of_recipe(others, images, recipe, seed).of_places(places);
        Strength::pair(settings.layer_jitter).map(|it| augmenter.at_strength(it))
    });
    let steps = settings.layer_steps.unwrap_or(match &unlabelled {
        None => usual_steps(images.len(), 56.0, [500, 6000])
            .max(settings.layer_epochs * images.len() / settings.layer_batch),
        Some([others, _]) => {
            usual_steps(others.len(), 25.0, [(2 * others.len()).clamp(500, 1400), 6000])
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
    let found = scenes.filter(|scenes| scenes.count() > 1).map(validate).transpose()?;

    let bar = context.monitor.bar("Pooled head", steps);
    let (network, losses) = job.fit(&Vec::from_iter(0..images.len()), steps, &bar)?;
    let scores = job.reader.scores(&network, images, &checked_samples(labels), false)?;
    let train_accuracy = training_accuracy(&scores, labels);
    let mut notes = ClassifierNotes { losses, train_accuracy, ..Default::default() };
    bar.finish(format_args!("{:.1}% on its training samples", 100.0 * train_accuracy));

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

    let held_out = found.as_ref().map_or(Vec::new(), Validation::answers);
    found.iter().for_each(|found| found.record_estimate(data, 0.0, &mut notes));
    notes.doubts = doubts(&held_out, data);
    Ok((notes, held_out))
}

/// The layers of a pile's model, if `model` has their shape. Layers that have seen labels would give
/// validation away.
fn start_of(earlier: &Model, model: &Architecture, context: &Context) -> Result<Vec<Layer>> {
    if !earlier.class_names().is_empty() || earlier.notes().layers == 0 {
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

/// Some or all of the data, with each sample's place in it.
fn read_some(data: &Dataset, seed: u64) -> Result<(Vec<usize>, Images)> {
    let most = MOST_UNLABELLED[0].min(MOST_UNLABELLED[1] / data.shape().values()).max(1);
    if data.len() <= most {
        return Ok((Vec::from_iter(0..data.len()), data.read(0..data.len())?));
    }
    let places = sampled(data.len(), most, &mut stream(seed, "unlabelled"));
    data.gather(&places).map(|images| (places, images))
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
fn add_layers(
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
