//! The features' mean and scatter, one sample at a time, and the normal that follows from them.

use crate::storage::carve;

/// The floor of a filter's variance: shares of the usual variance, and of the usual square.
const FLOOR: [f32; 2] = [0.05, 1e-4];
/// That of a level or a spread, in units of its channel's usual deviation.
const LEVEL_FLOOR: f32 = 1e-4;
/// The variance that is added in every direction, as a share of a feature's own.
const SHRINKAGE: f32 = 0.03;
const ITERATIONS: usize = 24;

pub(super) struct Gaussian<'a> {
    pub means: &'a mut [f32],
    /// The lower triangle, row after row.
    pub scatter: &'a mut [f32],
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Gaussian<'_> {
    /// Adds sample number `count` by Welford's update, and overwrites its `features`.
    pub fn add(&mut self, features: &mut [f32], count: u32) {
        let share = 1.0 / count as f32;
        for (value, mean) in features.iter_mut().zip(&mut *self.means) {
            *value -= *mean;
            *mean += *value * share;
        }
        for (row, value) in features.iter().enumerate() {
            let sums = &mut self.scatter[row * (row + 1) / 2..][..=row];
            let weight = (1.0 - share) * value;
            sums.iter_mut().zip(&*features).for_each(|(sum, other)| *sum += weight * other);
        }
    }

    fn at(&self, a: usize, b: usize) -> f32 {
        let (row, column) = (a.max(b), a.min(b));
        self.scatter[row * (row + 1) / 2 + column]
    }

    /// Writes the normal of `count` samples as a file holds it. The last `levels` features are the
    /// channels', and `scratch` has a value for each feature.
    pub fn write(&self, count: u32, levels: usize, normal: &mut [f32], scratch: &mut [f32]) {
        let (width, share) = (self.means.len(), 1.0 / count as f32);
        let [means, gains, directions] = carve(normal, [width, width, normal.len() - 2 * width]);
        means.copy_from_slice(self.means);
        let (filters, variance) = (width - levels, |at| share * self.at(at, at));
        let floors =
            (0..filters).map(|at| FLOOR[0] * variance(at) + FLOOR[1] * means[at] * means[at]);
        let floor = (floors.sum::<f32>() / filters as f32).max(1e-12);
        let mut rest = 0.0;
        for (at, gain) in gains.iter_mut().enumerate() {
            let floored = variance(at) + if at < filters { floor } else { LEVEL_FLOOR };
            *gain = 1.0 / libm::sqrtf(floored);
            rest += variance(at) / floored;
        }

        // Until the rest is known, a direction's variance stands in the place of its pull.
        let count = directions.len() / (1 + width);
        for index in 0..count {
            let (earlier, own) = directions.split_at_mut(index * (1 + width));
            own[0] = share * self.next_axis(gains, earlier, &mut own[1..=width], scratch);
            rest -= own[0];
        }
        let rest = rest.max(0.0) / (width - count) as f32 + SHRINKAGE;
        for pull in directions.iter_mut().step_by(1 + width) {
            *pull = 1.0 - libm::sqrtf(rest / (*pull + SHRINKAGE)).min(1.0);
        }
        let scale = 1.0 / libm::sqrtf(rest * width as f32);
        gains.iter_mut().for_each(|gain| *gain *= scale);
    }

    /// The strongest axis across the `earlier` ones, by power iteration. Gives its scatter.
    fn next_axis(&self, gains: &[f32], earlier: &[f32], axis: &mut [f32], next: &mut [f32]) -> f32 {
        let start = |at: usize| ((at + earlier.len()) * 37 % 23) as f32 - 10.5;
        axis.iter_mut().enumerate().for_each(|(at, value)| *value = start(at));
        let mut length = 0.0;
        for _ in 0..ITERATIONS {
            for (row, value) in next.iter_mut().enumerate() {
                let terms = (0..axis.len()).map(|at| self.at(row, at) * gains[at] * axis[at]);
                *value = gains[row] * terms.sum::<f32>();
            }
            // A second round takes out what rounding left of the first.
            let others = earlier.chunks_exact(1 + axis.len());
            for other in others.clone().chain(others) {
                let along = dot(next, &other[1..]);
                next.iter_mut().zip(&other[1..]).for_each(|(value, it)| *value -= along * it);
            }
            length = libm::sqrtf(dot(next, next));
            let factor = if length > 1e-12 { 1.0 / length } else { 0.0 };
            axis.iter_mut().zip(&*next).for_each(|(value, next)| *value = next * factor);
        }
        length
    }
}
