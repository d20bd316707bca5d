//! Fitting a model's input step to its training data.
//!
//! Floats are scaled to the range of a byte before the first stage, in f32 as in int8. So the
//! filters learn from channels of like size, and int8 has only to round.

mod baseline;
mod channel;
pub(crate) mod decades;
mod far;
pub(crate) mod order;

use rayon::prelude::*;
use stmg_core::{ChannelScale, Shape};

use crate::base::random::{sampled, stream};
use crate::model::InputStep;
use channel::{Channel, union, width};
pub(crate) use far::FarValues;
use far::fence;
use stmg_base::statistics::quantile;
use stmg_data::{Dataset, Images, Pixels};

/// The step is judged from about this many values, but from no fewer samples than this.
const VALUES: usize = 1 << 20;
const FEWEST_SAMPLES: usize = 256;
/// Channels share one scale if each of them then spans this share of the bytes.
const SHARED_SPAN: f32 = 1.0 / 3.0;
const BYTE_RANGE: [f32; 2] = [0.0, 255.0];

/// The input step for these samples of `data`, of which there is at least one, and what it sets aside.
pub(crate) fn fit(images: &Images, data: &Dataset) -> (InputStep, FarValues) {
    let (shape, mut channels) = (images.shape(), sample(images));
    let mut step = InputStep::plain(shape).described_by(data);
    let is_series = step.is_series();
    let is_picture = shape.height > 1 && !is_series;
    if matches!(images.pixels(), Pixels::U8(_)) || is_picture && are_bytes(&channels) {
        step.seen = channels.iter().map(Channel::range).collect();
        return (step, FarValues::default());
    }

    let fences: Vec<_> = channels.par_iter().map(fence).collect();
    let far = FarValues::among(images, &fences);
    channels.iter_mut().zip(fences).for_each(|(channel, fence)| channel.keep_within(fence));
    step.seen = channels.iter().map(Channel::range).collect();
    // A stream turns each reading into a byte as it arrives, before its window's baseline is known.
    if !is_series {
        step.baseline = baseline::take_out(&mut channels, shape);
    }

    let mut spans: Vec<_> = channels.par_iter().map(|channel| channel.span(is_series)).collect();
    far.make_room(&mut spans);
    step.bounds = (!far.is_empty()).then_some(BYTE_RANGE);
    step.scales = if is_series && shape.channels > 1 {
        scales_of_series(&channels, &spans)
    } else if let Some(span) = shared_span(&spans) {
        let is_plain = far.is_empty() && step.baseline.is_empty();
        let usual = usual_scale(&channels).filter(|_| is_plain);
        Vec::from_iter(Some(usual.unwrap_or(to_bytes(span))).filter(|&it| it != ChannelScale::NONE))
    } else {
        spans.into_iter().map(to_bytes).collect()
    };
    (step, far)
}

/// One scale that takes all channels to bytes, for stages that were learned without any. With it
/// come the steps that the narrowest channel spans, if any varies.
pub(super) fn one_scale(images: &Images) -> (ChannelScale, Option<f32>) {
    let mut channels = sample(images);
    if are_bytes(&channels) {
        return (ChannelScale::NONE, None);
    }
    channels.iter_mut().for_each(|channel| channel.keep_within(fence(channel)));
    let spans: Vec<_> = channels.iter().map(|channel| channel.span(false)).collect();
    let scale = usual_scale(&channels).unwrap_or(to_bytes(union(spans.iter().copied())));
    let steps = spans.iter().map(|&span| width(span) / scale.scale);
    (scale, steps.filter(|steps| steps.is_normal()).min_by(f32::total_cmp))
}

/// Each channel's values at evenly spread places of some of the samples.
fn sample(images: &Images) -> Vec<Channel> {
    let Shape { height, width, channels } = images.shape();
    let most = (VALUES / images.shape().values()).max(FEWEST_SAMPLES);
    let chosen = sampled(images.len(), most, &mut stream(0, "input"));
    // An odd step does not fall into line with the rows of the usual sizes.
    let step = (chosen.len() * images.shape().values() / (2 * VALUES)) | 1;
    let places = (0..height * width).step_by(step);
    let channel = |channel: usize| {
        let pixels =
            chosen.iter().flat_map(|at| places.clone().map(move |p| at * height * width + p));
        let values = pixels.map(|pixel| match images.pixels() {
            Pixels::U8(values) => values[pixel * channels + channel].into(),
            Pixels::F32(values) => values[pixel * channels + channel],
        });
        Channel { values: values.collect(), places: places.len() }
    };
    (0..channels).into_par_iter().map(channel).collect()
}

fn are_bytes(channels: &[Channel]) -> bool {
    let mut values = channels.iter().flat_map(|channel| &channel.values);
    values.all(|&value| value == f32::from(value as u8))
}

/// Values that fill much of 0 to 1, to 255 or to 65,535 were bytes once. A camera's bytes then go in as they are.
fn usual_scale(channels: &[Channel]) -> Option<ChannelScale> {
    let [low, high] = union(channels.iter().map(Channel::range));
    let top =
        [1.0, 255.0, 65_535.0].into_iter().find(|&top| high <= top && high - low > top / 3.0)?;
    (low >= 0.0).then_some(ChannelScale::new(top / 255.0, 0.0))
}

/// The span of all the channels, unless it would leave one of them few steps.
fn shared_span(spans: &[[f32; 2]]) -> Option<[f32; 2]> {
    let all = union(spans.iter().copied());
    let is_served =
        |&span: &[f32; 2]| width(span) == 0.0 || width(span) >= SHARED_SPAN * width(all);
    spans.iter().all(is_served).then_some(all)
}

/// A patch of a signal runs across its channels, so they get one centre, and like spreads within a
/// window as far as their spans allow.
fn scales_of_series(channels: &[Channel], spans: &[[f32; 2]]) -> Vec<ChannelScale> {
    let measure = |(channel, &[low, high]): (&Channel, &[f32; 2])| {
        let mean = channel::mean(&channel.values);
        (mean, (high - mean).max(mean - low), channel.spread_within_samples())
    };
    let measures: Vec<_> = channels.iter().zip(spans).map(measure).collect();
    let ratios = measures.iter().map(|(_, reach, spread)| reach / spread);
    let ratios = ratios.filter(|ratio| ratio.is_normal());
    let [usual, most] = [0.5, 1.0].map(|share| quantile(ratios.clone(), share).unwrap_or(0.0));
    let ratio = most.min(1.5 * usual);
    let scale = |&(mean, reach, spread): &(f32, f32, f32)| {
        let reach = reach.max(ratio * spread);
        to_bytes([mean - reach, mean + reach])
    };
    measures.iter().map(scale).collect()
}

/// A constant lands in the middle, where a later change in it still shows.
fn to_bytes([low, high]: [f32; 2]) -> ChannelScale {
    let scale = high / 255.0 - low / 255.0;
    if scale.is_normal() {
        return ChannelScale::new(scale, low);
    }
    let scale = low.abs().max(1.0) / 256.0;
    ChannelScale::new(scale, (low - 128.0 * scale).max(f32::MIN))
}
