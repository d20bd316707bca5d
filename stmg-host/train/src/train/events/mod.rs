//! Brief events: a pooled head that is trained and validated for a window that slides.

mod fit;
mod splice;
mod takes;
mod tune;
mod voice;

use fit::Job;
use splice::Splicer;
use stmg_base::error::{Error, Result};
use stmg_data::signal::{BACKGROUND, Placing, Windowed};
use stmg_data::{Dataset, Images, Labels, some_of};
use takes::Take;

use super::augment::{Augmenter, signal::are_axes};
use super::classify::layers::add_layers;
use super::classify::trial::{checked_samples, training_accuracy};
use super::layers::{Reader, usual_steps};
use super::network::{LayerShape, Network, Rates};
use super::{Scenes, TrainOptions};
use crate::base::random::stream;
use crate::model::estimate::interval;
use crate::model::{Classifier, ClassifierNotes, Head, Runner, Unit, Weights};
use crate::recipe::{ClassifierRecipe, Recipe};

/// The false events an hour that the threshold is set for.
const USUAL_AIM: f64 = 2.0;
/// Many more steps learn the voices of the training data, and catch fewer words of new ones.
const STEPS: [usize; 2] = [1000, 3000];
const HELD_OUT: f64 = 0.2;
/// After validation, a share of the steps is taken again with all the takes, at a share of their rate.
const LAST_STEPS: usize = 4;
const FINE_TUNING: Rates = Rates { convolutions: 0.25, linear: 0.25 };
/// The strength of the changes to the takes in validation, as a share of that in training.
const VALIDATED: f32 = 0.7;

/// The windows of data whose classes are brief events amid background.
pub(crate) fn of(data: &Dataset) -> Option<&Windowed> {
    data.windowed().filter(|it| it.cut.placing == Placing::Events && data.labels().is_some())
}

/// Adds the recipe's layers, their classifier and its smoothing to `weights`, which `runner` runs.
pub(super) fn learn(
    (weights, runner): (&mut Weights, &Runner),
    (data, windowed, images, labels): (&Dataset, &Windowed, &Images, &Labels),
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<ClassifierNotes> {
    let (settings, seed, cut, monitor) =
        (&recipe.classifier, options.seed, &windowed.cut, &options.monitor);
    let classes = labels.classes().len();
    let Some(background) = labels.classes().iter().position(|it| it == BACKGROUND) else {
        return Err(Error::file(
            data.path(),
            format!("has no class {BACKGROUND:?}, which brief events need"),
        ));
    };
    if settings.layers.is_empty() {
        return Err(Error::setting(
            "layers",
            "are needed for brief events; or give `events` false",
        ));
    }
    let is_held = held_out(data, images, labels, background, seed);
    let mut takes = takes::takes(windowed, labels, background, &is_held)?;
    let stubs = takes::take_stubs(&mut takes, background);
    if !stubs.is_empty() {
        let names = some_of(stubs.iter().map(|&sample| data.sample_name(sample)));
        monitor.warn(format_args!(
            "far shorter than the other takes of their class, and left out: {names}"
        ));
    }
    let splicer = |keeps: &dyn Fn(&Take) -> bool, strength: f32| Splicer {
        takes: (0..classes)
            .map(|class| takes.iter().filter(|it| it.class == class && keeps(it)).collect())
            .collect(),
        background,
        channels: cut.signal.channels,
        span: cut.signal.span_samples(),
        full_scale: cut.signal.log_mel.map(|it| it.full_scale),
        has_axes: are_axes(data.columns()),
        strength: strength
            * (settings.layer_jitter / ClassifierRecipe::default().layer_jitter) as f32,
    };
    let (held, kept) =
        (splicer(&|it| is_held[it.sample], VALIDATED), splicer(&|it| !is_held[it.sample], 1.0));
    let has_both = |it: &Splicer| {
        !it.takes[background].is_empty() && it.takes.iter().filter(|it| !it.is_empty()).count() > 1
    };
    let validates = has_both(&held) && has_both(&kept);

    let model = recipe.finish(runner.model().architecture().with_classes(classes)?)?;
    let reader = &Reader::new(runner, &Augmenter::of_recipe(data, images, recipe, seed))?;
    let (shapes, sizes) =
        (LayerShape::of_stages(&model, settings.layers.len()), [reader.standard.len(), classes]);
    let mut network =
        Network::new(&shapes, sizes, runner.context().backend, &mut stream(seed, "layers"));
    let steps = settings.layer_steps.unwrap_or(usual_steps(images.len(), 35.0, STEPS));
    let (mut notes, mut last) = (ClassifierNotes::default(), (steps, Rates::USUAL));
    let (mut signal, mut smoothing) = (cut.signal, tune::usual(&cut.signal, background));
    let aim = options.false_events.unwrap_or(USUAL_AIM);
    if validates {
        let bar = monitor.bar("Pooled head", steps);
        (network, notes.losses) =
            Job { splicer: kept, reader, cut, seed }.fit(network, last, &bar)?;
        let heard = tune::hear(&held, (reader, &network), cut, seed)?;
        let hops = if windowed.asked.hop.is_some() { &[1][..] } else { &[1, 2] };
        let tuned = tune::tune(&heard, signal, [classes, background], aim, hops)?;
        bar.finish(format_args!(
            "caught {} of {} events in validation",
            tuned.score.caught, tuned.score.expected
        ));
        (signal.hop, smoothing, last) =
            (signal.hop * tuned.step, tuned.smoothing, (steps.div_ceil(LAST_STEPS), FINE_TUNING));

        let events = held.takes.iter().flatten().filter(|it| it.class != background).count();
        notes.validation_accuracy = Some(tuned.score.accuracy());
        notes.validation_interval = Some(interval(tuned.score.accuracy(), events as f64));
        (notes.validation_images, notes.validation_scenes) = (tuned.score.expected, Some(events));
        (notes.validation_unit, notes.validation_events) = (Some(Unit::Events), Some(tuned.score));
        let minutes = windowed
            .recordings
            .time(held.takes[background].iter().map(|it| it.rows).sum::<usize>() as f64)
            / 60.0;
        if signal.rate > 0.0 && minutes * aim < 60.0 {
            monitor.warn(format_args!(
                "there is too little background to measure {aim} false events an hour: validation has {minutes:.1} minutes of \
                 it, and would need {:.0}. Count them on a long recording with `eval`",
                60.0 / aim
            ));
        }
    } else {
        monitor.warn("there are too few recordings to hold some out, so the threshold is a guess and false events are not measured");
    }
    let bar =
        monitor.bar(if validates { "With the held-out takes too" } else { "Pooled head" }, last.0);
    let (network, losses) =
        Job { splicer: splicer(&|_| true, 1.0), reader, cut, seed }.fit(network, last, &bar)?;
    notes.train_accuracy = training_accuracy(
        &reader.scores(&network, images, &checked_samples(labels), false)?,
        labels,
    );
    bar.finish(format_args!("{:.1}% on its training samples", 100.0 * notes.train_accuracy));
    if !validates {
        notes.losses = losses;
    }

    let (matrix, bias) = add_layers(weights, &model, network, &reader.standard);
    weights.heads.push(Head::Linear(Classifier {
        class_names: labels.classes().into(),
        weights: matrix,
        bias,
        mirror_vote: false,
    }));
    (weights.input.signal, weights.input.smoothing) = (Some(signal), smoothing);
    // It has learned stillness from the pauses between the takes.
    weights.input.least.iter_mut().skip(1).for_each(|swing| *swing = 0.0);
    Ok(notes)
}

/// Whether validation holds each sample out. It never takes most of a class.
fn held_out(
    data: &Dataset,
    images: &Images,
    labels: &Labels,
    background: usize,
    seed: u64,
) -> Vec<bool> {
    let (scenes, mut is_held) = (Scenes::of(data, images), vec![false; images.len()]);
    if scenes.count() > 1 {
        let held =
            scenes.held_out(Some(labels.indices()), HELD_OUT, &mut stream(seed, "classifier"));
        held.into_iter().for_each(|sample| is_held[sample] = true);
    }
    for class in (0..labels.classes().len()).filter(|&class| class != background) {
        let own =
            Vec::from_iter((0..images.len()).filter(|&at| labels.indices()[at] as usize == class));
        if 3 * own.iter().filter(|&&at| is_held[at]).count() > 2 * own.len() {
            own.into_iter().for_each(|sample| is_held[sample] = false);
        }
    }
    is_held
}
