//! Standardising what the first layer reads. A channel is treated alike at every place, so that
//! this can be folded into the layer's weights.

use crate::train::classify::coding::{CODES_PER_DEVIATION, Coding};
use stmg_core::internal::hidden::HiddenLayout;

pub(super) struct Standard {
    /// Each channel's mean, and one over its deviation.
    pub channels: Vec<[f32; 2]>,
    /// For each place and channel, a value is `code · slope + offset`.
    pub slopes: Vec<f32>,
    pub offsets: Vec<f32>,
}

impl Standard {
    pub fn new(layout: &HiddenLayout, coding: &Coding) -> Self {
        let (places, count) = (layout.first().places(), layout.first().channels);
        let features: Vec<_> =
            (0..places).flat_map(|at| layout.features_at(at).flatten()).collect();
        let step = |feature: usize| match coding.gain[feature] {
            0.0 => 0.0,
            gain => gain.recip(),
        };
        let channel = |channel: usize| {
            let own = features[channel..].iter().step_by(count);
            let mean_of = |value: &dyn Fn(usize) -> f32| {
                own.clone().map(|&at| value(at)).sum::<f32>() / places as f32
            };
            let mean = mean_of(&|at| coding.mean[at]);
            let within = mean_of(&|at| (CODES_PER_DEVIATION * step(at)).powi(2));
            let variance = within + mean_of(&|at| (coding.mean[at] - mean).powi(2));
            [mean, if within.is_normal() { variance.sqrt().recip() } else { 0.0 }]
        };
        let channels: Vec<_> = (0..count).map(channel).collect();
        let (slopes, offsets) = (features.iter().zip(channels.iter().cycle()))
            .map(|(&at, [mean, gain])| (step(at) * gain, (coding.mean[at] - mean) * gain))
            .unzip();
        Self { channels, slopes, offsets }
    }
}
