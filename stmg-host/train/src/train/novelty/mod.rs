//! Learning a novelty head from good samples alone, and its threshold from those it did not see.

mod fit;
mod layout;
mod modes;
mod normal;
mod threshold;

pub(crate) use layout::{HeadBudget, SECTION_BYTES, ideal};

use super::augment::are_pictures;
use super::places::{Maps, defects};
use super::scenes::splits;
use super::{Pictures, Scenes, Targets, TrainOptions};
use crate::base::options::Context;
use crate::base::random::{sampled, stream};
use crate::model::{Model, Novelty, NoveltyNotes};
use fit::Features;
use stmg_base::error::Result;
use stmg_base::statistics::quantile;
use stmg_core::internal::novelty::{NoveltyLayout, sum_of_worst};
use stmg_data::{Dataset, Images, Labels};
use threshold::{fence, is_within_reach, tail, threshold};

/// Fewer samples leave too few to learn from while some are held out.
pub(crate) const FEWEST_SAMPLES: usize = 5;
const FOLDS: usize = 5;
/// With fewer pictures in a class, all may be of one day and one camera. Another day's then lie up
/// to this many times as far as any that was held out, and what is foreign further still.
const VARIED_PICTURES: f32 = 20.0;
const MOST_MARGIN: f32 = 2.0;
/// The samples' values, and their features, are each at most this many.
const MOST_VALUES: usize = 1 << 27;
const MOST_SAMPLES: usize = 50_000;
/// Beside a classifier, the samples are as many as this many multiply-adds pay for, within these.
const WORK: u64 = 20_000_000_000;
const CLASSIFIER_SAMPLES: [u64; 2] = [600, 4000];
/// Twice the normals must explain this much more, in nats for each feature.
const MODE_GAIN: f32 = 0.1;
const MOST_MODES: usize = 4;
/// A place's own normal must explain this much more than one for all places.
const PLACE_GAIN: f32 = 0.02;
/// Among good samples, what painted defects add varies this many times as much as the distances do. Where
/// parts differ much, it is the surer of the two.
const PAINT_WEIGHT: f32 = 1.5;
/// The least that each is taken to vary by: as a share of the usual distance, and in log odds.
const LEAST_SPREADS: [f32; 2] = [0.05, 2.0];
const LISTED: usize = 10;
const INT8_SAMPLES: usize = 300;

/// What training found out about the good samples.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Normality {
    /// The share of good samples that the threshold was set to reject.
    pub false_alarms: f64,
    /// The samples that it came from, each scored by a head that had not seen it.
    pub samples: usize,
    /// Those that were too far from the rest to be good, and took no part.
    pub set_aside: usize,
    /// Whether all places share what is normal, as in a texture.
    pub is_texture: bool,
    /// The name and the held-out novelty of the samples that look least normal, the least first.
    pub least_normal: Vec<(String, f32)>,
}

/// What a head is asked to be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeadOptions<'a> {
    pub false_alarms: f64,
    pub budget: HeadBudget,
    /// The label of the good samples, for a model without a classifier.
    pub label: Option<&'a str>,
    /// Whether the user asked for it, and so is told of its weaknesses.
    pub is_asked_for: bool,
    /// Layers to learn from painted defects, which the budget has paid for.
    pub painting: Option<&'a Maps>,
}

/// The model with a head, unless there is no room or too few samples. `images` are all of `data`.
pub(crate) fn add_head(
    model: &Model,
    (data, images): (&Dataset, &Images),
    wanted: HeadOptions,
    options: &TrainOptions,
) -> Result<Option<(Model, Normality)>> {
    let (architecture, context) = (model.architecture(), &options.context());
    let budget = match model.int8_footprint() {
        Some(int8) if architecture.classes() > 0 => wanted.budget.beside(int8.flash_bytes),
        _ => wanted.budget,
    };
    let layout = layout::within(
        budget,
        NoveltyLayout { is_painted: wanted.painting.is_some(), ..ideal(architecture) },
        architecture,
    );
    let Some(mut layout) = layout.filter(|_| images.len() >= FEWEST_SAMPLES) else {
        return Ok(None);
    };
    let bar = context.monitor.bar("Learning what is normal", 3);
    let chosen = choose_samples(model, &layout, images.len(), options.seed);
    let mut images = images.select(&chosen);
    let of_chosen = |all: &[u32]| -> Vec<u32> { chosen.iter().map(|&at| all[at]).collect() };
    let [labels, groups] = [Targets::of(data).strata(), data.groups().map(Labels::indices)]
        .map(|it| it.map(of_chosen));
    let scenes = Scenes::find(&Pictures::new([&images]), labels.as_deref(), groups.as_deref())
        .with_kinds_cut(groups.is_some());
    let folds = scenes.folds(labels.as_deref(), FOLDS, &mut stream(options.seed, "novelty folds"));
    if let Some(windowed) = data.windowed() {
        images = super::augment::signal::as_streamed(windowed, &chosen, options.seed)?;
    }
    let mut features = read_features(model, &layout, &images, context)?;
    features.classes = labels.map(|labels| (labels, architecture.classes()));
    if architecture.classes() == 0 {
        layout = choose_layout(&features, layout, &folds, |it| {
            layout::within(budget, it, architecture)
        })?;
    }
    bar.advance(1)?;

    let mut is_kept = vec![true; chosen.len()];
    let mut totals = held_out_totals(&features, &layout, &folds, &is_kept)?;
    let limit = fence(&totals);
    is_kept = totals.iter().map(|&total| total <= limit).collect();
    bar.advance(1)?;
    if is_kept.contains(&false) {
        totals = held_out_totals(&features, &layout, &folds, &is_kept)?;
    }
    let kept: Vec<_> = (0..chosen.len()).filter(|&at| is_kept[at]).collect();
    let mut painted = None;
    if let Some(maps) = wanted.painting {
        let (model, mut each) = defects::learn(model, (&images, &kept, &folds[0]), maps, options)?;
        let sums = kept.iter().map(|&at| sum_of_worst(&mut each[at].clone(), layout.worst));
        let gain = paint_gain(kept.iter().map(|&at| totals[at]).collect(), sums.collect());
        each.iter_mut().flatten().for_each(|it| *it *= gain);
        (features.painted, painted) = (each, Some((model, gain)));
        totals = held_out_totals(&features, &layout, &folds, &is_kept)?;
    }
    let (model, paint_gain) =
        painted.as_ref().map_or((model, None), |(model, gain)| (model, Some(*gain)));
    let good: Vec<_> = kept.iter().map(|&at| totals[at]).collect();
    // Duplicates of one sample are all at no distance, and rounding must not make them unknown.
    let threshold = threshold(&good, wanted.false_alarms).max(0.1 * layout.worst as f32);
    let threshold = threshold * if wanted.is_asked_for { 1.0 } else { margin(data) };
    let spread: Vec<_> = kept.iter().copied().step_by(kept.len().div_ceil(INT8_SAMPLES)).collect();
    let normals = features.fit(&layout, &kept)?;
    let exact = features.totals((&layout, &normals), &spread).into_iter().map(|it| it / threshold);
    let normals = normals.into_iter().map(|normal| normal.values).collect();
    let head = Novelty { layout: features.stored(layout), threshold, normals, paint_gain };
    let mut notes = NoveltyNotes { false_alarms: wanted.false_alarms, int8_allowance: 1.0 };
    let first = model.with_novelty(&head, wanted.label, notes)?;
    notes.int8_allowance =
        int8_allowance(&first, &images.select(&spread), exact.collect(), context)?;
    bar.finish(format_args!("{} samples in {} scenes or groups", chosen.len(), scenes.count()));

    let mut order: Vec<_> = (0..chosen.len()).collect();
    order.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    let listed = |&at: &usize| (data.sample_name(chosen[at]), totals[at] / threshold);
    let normality = Normality {
        false_alarms: wanted.false_alarms,
        samples: kept.len(),
        set_aside: chosen.len() - kept.len(),
        is_texture: layout.is_shared,
        least_normal: order.iter().take(LISTED).map(listed).collect(),
    };
    if wanted.is_asked_for {
        normality.warn(context);
    }
    let mut model = model.with_novelty(&head, wanted.label, notes)?;
    if data.windowed().is_some() {
        model = model.with_tail(tail(&good) / threshold)?;
    }
    Ok(Some((model, normality)))
}

/// What puts the features of painted defects on the Gaussians' scale, from each one's totals of good samples.
fn paint_gain(distances: Vec<f32>, log_odds: Vec<f32>) -> f32 {
    let [[usual, high], [usual_odds, high_odds]] = [distances, log_odds]
        .map(|all| [0.5, 0.9].map(|share| quantile(all.iter().copied(), share).unwrap_or(0.0)));
    PAINT_WEIGHT * (high - usual).max(LEAST_SPREADS[0] * usual).max(1e-3)
        / (high_odds - usual_odds).max(LEAST_SPREADS[1])
}

/// What the threshold is raised by, in a head that no one asked for.
fn margin(data: &Dataset) -> f32 {
    let wanted = VARIED_PICTURES * Targets::of(data).names().len() as f32;
    if are_pictures(data) { (wanted / data.len() as f32).clamp(1.0, MOST_MARGIN) } else { 1.0 }
}

impl Normality {
    fn warn(&self, context: &Context) {
        let Self { false_alarms, samples, set_aside, .. } = *self;
        if !is_within_reach(samples, false_alarms) {
            context.warn(format_args!(
                "{samples} good samples are too few to measure `false_alarms` of {}%, which takes \
                 {:.0}, so the threshold is an estimate beyond the least normal of them",
                100.0 * false_alarms,
                false_alarms.recip().ceil(),
            ));
        }
        if set_aside as f64 > false_alarms * samples as f64 {
            context.warn(format_args!(
                "{set_aside} training samples are so far from the rest that they were set aside as \
                 defects. If they are good, expect {:.1}% more false alarms",
                100.0 * set_aside as f64 / (samples + set_aside) as f64
            ));
        }
    }
}

/// In the data's order.
fn choose_samples(model: &Model, layout: &NoveltyLayout, count: usize, seed: u64) -> Vec<usize> {
    let [fewest, most] = CLASSIFIER_SAMPLES;
    let most = match model.class_names() {
        [] => MOST_SAMPLES,
        _ => (WORK / model.architecture().multiply_adds()).clamp(fewest, most) as usize,
    };
    let size = layout.features().max(model.architecture().input().values());
    let most = most.min(MOST_VALUES / size).max(FEWEST_SAMPLES);
    let mut chosen = sampled(count, most, &mut stream(seed, "novelty"));
    chosen.sort_unstable();
    chosen
}

fn read_features(
    model: &Model,
    layout: &NoveltyLayout,
    images: &Images,
    context: &Context,
) -> Result<Features> {
    let (runner, mut values) = (model.runner_in(context)?, Vec::new());
    for range in runner.chunks(images.len()) {
        let all = runner.features(&images.select(&Vec::from_iter(range)))?;
        for row in all.chunks_exact(model.architecture().features()) {
            values.extend_from_slice(&row[layout.first..][..layout.features()]);
        }
    }
    Ok(Features::new(values, layout, model.architecture(), context.backend))
}

/// Aligned or a texture, and how many kinds of normal: whichever explains held-out samples best.
fn choose_layout(
    features: &Features,
    aligned: NoveltyLayout,
    folds: &[Vec<usize>],
    fitted: impl Fn(NoveltyLayout) -> Option<NoveltyLayout>,
) -> Result<NoveltyLayout> {
    let rest = folds[1..].concat();
    let surprise = |layout: &NoveltyLayout| -> Result<f32> {
        Ok(features.surprise((layout, &features.fit(layout, &rest)?), &folds[0]))
    };
    let mut best = (aligned, surprise(&aligned)?);
    if aligned.places() > 1 {
        let texture = NoveltyLayout { is_shared: true, ..aligned };
        let found = surprise(&texture)?;
        best = if found < best.1 + PLACE_GAIN { (texture, found) } else { best };
    }
    while best.0.modes < MOST_MODES {
        let wanted = NoveltyLayout { modes: 2 * best.0.modes, ..best.0 };
        let richer = fitted(features.stored(wanted)).filter(|it| it.modes == wanted.modes);
        let Some(richer) = richer.map(|it| NoveltyLayout { is_shared: wanted.is_shared, ..it })
        else {
            break;
        };
        let found = surprise(&richer)?;
        if found > best.1 - MODE_GAIN {
            break;
        }
        best = (richer, found);
    }
    Ok(best.0)
}

/// Each sample's total by a head of the kept samples of the other folds.
fn held_out_totals(
    features: &Features,
    layout: &NoveltyLayout,
    folds: &[Vec<usize>],
    is_kept: &[bool],
) -> Result<Vec<f32>> {
    let mut totals = vec![0.0; is_kept.len()];
    for (mut rest, fold) in splits(folds, is_kept.len()) {
        if rest.iter().any(|&at| is_kept[at]) {
            rest.retain(|&at| is_kept[at]);
        }
        let found = features.totals((layout, &features.fit(layout, &rest)?), fold);
        fold.iter().zip(found).for_each(|(&at, total)| totals[at] = total);
    }
    Ok(totals)
}

/// Rounding is noise, so it adds the same to the square of any distance, and of the threshold.
/// `exact` is the novelty of the images in f32.
fn int8_allowance(
    model: &Model,
    images: &Images,
    exact: Vec<f32>,
    context: &Context,
) -> Result<f32> {
    let Ok(int8) = model.to_int8() else { return Ok(1.0) };
    let high = |novelty: Vec<f32>| quantile(novelty, 0.95).unwrap_or(0.0).powi(2);
    Ok((1.0 + high(int8.runner_in(context)?.novelty(images)?) - high(exact)).max(1.0).sqrt())
}
