//! A sample of one channel's values.

use std::cmp::Reverse;
use std::slice::ChunksExact;

use stmg_base::statistics::quantile;

/// The room for values that training did not see, as a share of the range at each end.
const HEADROOM: f32 = 0.15;
/// The share of the values at each end that are rare peaks.
const RARE: f64 = 0.001;

pub(super) struct Channel {
    /// Sample after sample.
    pub values: Vec<f32>,
    /// The values of each sample.
    pub places: usize,
}

impl Channel {
    pub fn samples(&self) -> ChunksExact<'_, f32> {
        self.values.chunks_exact(self.places)
    }

    pub fn range(&self) -> [f32; 2] {
        range(self.values.iter().copied())
    }

    /// Moves each value outside these bounds to the nearest one that is inside.
    pub fn keep_within(&mut self, [low, high]: [f32; 2]) {
        let [low, high] = range(self.values.iter().copied().filter(|x| (low..=high).contains(x)));
        self.values.iter_mut().for_each(|value| *value = value.max(low).min(high));
    }

    /// What the bytes must cover. Rare peaks within samples are cut short, or they would take the
    /// steps that the rest needs: a signal's sooner, since much of it is quiet.
    pub fn span(&self, is_series: bool) -> [f32; 2] {
        let [low, high] = widened(self.range(), HEADROOM);
        let values = self.values.iter().copied();
        let top = quantile(values.clone().map(Reverse), RARE).map_or(high, |it| it.0);
        let most = [quantile(values, RARE).unwrap_or(low), top];
        if self.places == 1 || width(most) == 0.0 {
            return [low, high];
        }
        let reach = widened(most, if is_series { HEADROOM } else { 0.5 });
        [low.max(reach[0]), high.min(reach[1])]
    }

    /// The standard deviation about each sample's own mean.
    pub fn spread_within_samples(&self) -> f32 {
        let variances = self.samples().map(|sample| f64::from(deviation(sample)).powi(2));
        (variances.sum::<f64>() / self.samples().len() as f64).sqrt() as f32
    }
}

pub(super) fn range(values: impl Iterator<Item = f32>) -> [f32; 2] {
    union(values.map(|value| [value; 2]))
}

pub(super) fn sorted(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(f32::total_cmp);
    values
}

pub(super) fn mean(values: &[f32]) -> f32 {
    (values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64) as f32
}

pub(super) fn deviation(values: &[f32]) -> f32 {
    let mean = f64::from(mean(values));
    let squares = values.iter().map(|&value| (f64::from(value) - mean).powi(2));
    (squares.sum::<f64>() / values.len() as f64).sqrt() as f32
}

pub(super) fn union(spans: impl Iterator<Item = [f32; 2]>) -> [f32; 2] {
    spans.fold([f32::MAX, f32::MIN], |[low, high], span| [low.min(span[0]), high.max(span[1])])
}

pub(super) fn width([low, high]: [f32; 2]) -> f32 {
    high - low
}

/// The span with `share` of its width more at each end.
pub(super) fn widened([low, high]: [f32; 2], share: f32) -> [f32; 2] {
    let margin = share * (high - low);
    [(low - margin).max(f32::MIN), (high + margin).min(f32::MAX)]
}
