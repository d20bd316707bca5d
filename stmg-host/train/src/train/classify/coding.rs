//! Standardising features into one byte each.

use stmg_core::Architecture;

use crate::base::rounded::nearest;

/// Bytes then reach 8 standard deviations, and their rounding adds 0.03% to a feature's variance.
pub(crate) const CODES_PER_DEVIATION: f32 = 16.0;
/// This share of a stage's mean variance is added to each feature's, so that one that is all but
/// constant is not blown up.
const VARIANCE_FLOOR: f64 = 0.01;
/// So is this share of the stage's mean square: finer differences than that do not hold in int8.
const INT8_FLOOR: f64 = 1e-6;
/// The same for a level or a spread, as a share of the variance within a sample.
const LEVEL_FLOOR: f64 = 1e-4;
/// The few levels would drown among thousands of features, so they are repeated until they have
/// one code for this many of the others.
const FEATURES_TO_A_LEVEL: usize = 4;

/// The sums that a [`Coding`] is made from.
pub(crate) struct Moments {
    sums: Vec<[f64; 2]>,
    rows: usize,
}

impl Moments {
    pub fn new(features: usize) -> Self {
        Self { sums: vec![[0.0; 2]; features], rows: 0 }
    }

    /// Takes whole rows of features.
    pub fn add(&mut self, values: &[f32]) {
        for row in values.chunks_exact(self.sums.len()) {
            for ([sum, squares], &value) in self.sums.iter_mut().zip(row) {
                let value = f64::from(value);
                (*sum, *squares) = (*sum + value, *squares + value * value);
            }
            self.rows += 1;
        }
    }
}

/// `code = (feature − mean) · gain`, and then the levels' codes again.
pub(crate) struct Coding {
    pub mean: Vec<f32>,
    pub gain: Vec<f32>,
    levels: usize,
    /// The codes of a sample.
    pub width: usize,
}

impl Coding {
    pub fn new(moments: &Moments, architecture: &Architecture) -> Self {
        let moments: Vec<_> =
            moments.sums.iter().map(|sums| sums.map(|sum| sum / moments.rows as f64)).collect();
        let variance = |&[mean, square]: &[f64; 2]| (square - mean * mean).max(0.0);
        let to_gain = |variance: f64, noise: f64| {
            if variance > noise { CODES_PER_DEVIATION / variance.sqrt() as f32 } else { 0.0 }
        };
        let (mut gain, mut rest) = (Vec::new(), &moments[..]);
        for stage in architecture.stages() {
            let own;
            (own, rest) = rest.split_at(stage.features());
            let floor_of = |it: &[f64; 2]| VARIANCE_FLOOR * variance(it) + INT8_FLOOR * it[1];
            let floor = own.iter().map(floor_of).sum::<f64>() / own.len() as f64;
            gain.extend(own.iter().map(|feature| to_gain(variance(feature) + floor, 0.0)));
        }
        // A spread is the root of a deviation.
        let (levels, spreads) = rest.split_at(rest.len() / 2);
        for (own, power) in [(levels, 2), (spreads, 1)] {
            gain.extend(own.iter().zip(spreads).map(|(feature, [_, deviation])| {
                let floor = LEVEL_FLOOR * deviation.powi(power);
                to_gain(variance(feature) + floor, 1e-13 * feature[1])
            }));
        }
        let mean = moments.iter().map(|[mean, _]| *mean as f32).collect();
        Self { mean, gain, levels: rest.len(), width: Self::width_of(architecture) }
    }

    /// Each view has whole rows of features.
    pub fn of_views(views: &[&[f32]], architecture: &Architecture) -> Self {
        let mut moments = Moments::new(architecture.features());
        views.iter().for_each(|view| moments.add(view));
        Self::new(&moments, architecture)
    }

    pub fn width_of(architecture: &Architecture) -> usize {
        let (features, levels) = (architecture.features(), architecture.level_features());
        let times = (features / FEATURES_TO_A_LEVEL).checked_div(levels).unwrap_or(0);
        features + times.saturating_sub(1) * levels
    }

    /// The feature that the code at `column` stands for.
    pub fn feature(&self, column: usize) -> usize {
        match column.checked_sub(self.mean.len()) {
            Some(past) => self.mean.len() - self.levels + past % self.levels,
            None => column,
        }
    }

    pub fn encode(&self, features: &[f32], codes: &mut [i8]) {
        let scaled = features.iter().zip(&self.mean).zip(&self.gain);
        for (code, ((value, mean), gain)) in codes.iter_mut().zip(scaled) {
            *code = nearest(((value - mean) * gain).clamp(-127.0, 127.0)) as i8;
        }
        (features.len()..self.width).for_each(|at| codes[at] = codes[at - self.levels]);
    }
}
