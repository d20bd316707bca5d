//! Fitting numbers to a model's features, by ridge regression.
//!
//! No view is augmented: a shift, a turn or another exposure may be the very thing that is measured.

use std::f64::consts::TAU;

use rayon::prelude::*;
use stmg_base::error::Result;
use stmg_base::statistics::quantile;
use stmg_core::internal::signal::TURN;
use stmg_core::internal::values::{MOST_HARMONICS, Target};
use stmg_data::Images;

use super::Sample;
use super::classify::coding::Coding;
use super::classify::ridge::{Ridge, unit};
use crate::base::matrix::Matrix;
use crate::model::values::error;
use crate::model::{Model, Runner, ValueScore};

const PENALTIES: [f32; 5] = [0.001, 0.01, 0.05, 0.25, 1.25];
/// Those that are tried, the fewest first. More must lower the error to this share.
const HARMONICS: [u32; 4] = [0, 1, 3, MOST_HARMONICS as u32];
const CLEARLY: f64 = 0.98;
/// A target's waves: its plain value, and then each harmonic's cosine and sine.
const WAVES: usize = 1 + 2 * MOST_HARMONICS;
/// What a wave of 1 is as an output.
const ONE: f32 = 65_536.0;
/// The share of a turn that the range of a target takes, unless it wraps.
const ARC: f64 = 0.7;
const COVERAGE: f64 = 0.9;
const CHUNK: usize = 1024;

/// One target's values in training, and how they become waves.
pub(crate) struct Column {
    pub name: String,
    values: Vec<f64>,
    period: Option<f64>,
    /// The value at the angle 0, and the values in a turn.
    origin: f64,
    turn: f64,
    mean: f64,
    deviation: f64,
}

impl Column {
    pub fn new(name: String, values: Vec<f64>, period: Option<f64>) -> Self {
        let mean_of = |of: &dyn Fn(f64) -> f64| {
            values.iter().map(|&it| of(it)).sum::<f64>() / values.len() as f64
        };
        let [low, high] =
            [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
        let mut mean = mean_of(&|it| it);
        let deviation = mean_of(&|it| (it - mean).powi(2)).sqrt().max(1e-20);
        let turn = period.unwrap_or((high - low).max(1e-20) / ARC);
        let origin = match period {
            Some(_) if low < 0.0 => -turn / 2.0,
            Some(_) => 0.0,
            None => (low + high - turn) / 2.0,
        };
        if period.is_some() {
            let [sine, cosine] =
                [f64::sin, f64::cos].map(|wave| mean_of(&|it| wave(TAU * (it - origin) / turn)));
            mean = origin + turn * (sine.atan2(cosine) / TAU).rem_euclid(1.0);
        }
        Self { name, values, period, origin, turn, mean, deviation }
    }

    fn wave(&self, sample: usize, at: usize) -> f32 {
        let angle = TAU * at.div_ceil(2) as f64 * (self.values[sample] - self.origin) / self.turn;
        (match at {
            0 => (self.values[sample] - self.mean) / self.deviation,
            _ if at % 2 == 1 => angle.cos(),
            _ => angle.sin(),
        }) as f32
    }

    fn target(&self, harmonics: u32) -> Target {
        let (zero, unit) = match harmonics {
            0 => (self.mean, self.deviation / f64::from(ONE)),
            _ => (self.origin, self.turn / TURN as f64),
        };
        let [offset, unit, period, mean] =
            [zero / unit, unit, self.period.unwrap_or(0.0), self.mean].map(|it| it as f32);
        Target { harmonics, shift: 0, offset, unit, reach: 0.0, period, mean }
    }
}

/// Those of a target's waves that are its outputs.
fn waves_of(target: &Target) -> std::ops::Range<usize> {
    let first = usize::from(target.harmonics > 0);
    first..first + target.outputs()
}

fn waves(columns: &[Column], samples: &[usize]) -> Matrix {
    Matrix::from_fn(samples.len(), WAVES * columns.len(), |row, at| {
        columns[at / WAVES].wave(samples[row], at % WAVES)
    })
}

/// What validation has chosen for each target, and how that did.
pub(crate) struct Validated(pub Vec<(Target, f32, ValueScore)>);

impl Validated {
    /// Leaves out each scene of the sample in turn. A target has at most `most` harmonics.
    pub fn of(runner: &Runner, sample: &Sample, columns: &[Column], most: u32) -> Result<Self> {
        let (features, waves) = (runner.features(&sample.images)?, waves(columns, &sample.places));
        let sample = &with_outputs(sample, waves.columns());
        let mut ridge = Ridge::new(&[&features], runner.model().architecture(), sample, usize::MAX);
        ridge.values = Some(&waves);
        let held_out = Vec::from_par_iter(
            PENALTIES.par_iter().map(|&it| (it, ridge.held_out_scores(it).swap_remove(0))),
        );
        let choose = |(at, column): (usize, &Column)| {
            let trial = |mut target: Target, (penalty, scores): &(f32, Matrix)| {
                let answer = |row: &[f32]| {
                    target.value(&Vec::from_iter(
                        row[WAVES * at..][waves_of(&target)].iter().map(|it| (it * ONE) as i32),
                    ))
                };
                let pairs = Vec::from_iter(
                    scores
                        .each_row()
                        .map(answer)
                        .zip(sample.places.iter().map(|&it| column.values[it])),
                );
                // The next sample is one more of these.
                let share = (COVERAGE * (1.0 + 1.0 / pairs.len() as f64)).min(1.0);
                target.reach =
                    quantile(pairs.iter().map(|it| error(&target, it.0, it.1).abs() as f32), share)
                        .unwrap_or(0.0);
                (target, *penalty, ValueScore::of(&column.name, &target, &pairs))
            };
            let tried = HARMONICS
                .into_iter()
                .filter(|&it| it <= most && (it > 0 || column.period.is_none()));
            let best_of = |it| {
                held_out
                    .par_iter()
                    .map(|own| trial(column.target(it), own))
                    .min_by(|a, b| a.2.mean_error.total_cmp(&b.2.mean_error))
            };
            tried.filter_map(best_of).reduce(|best, next| {
                if next.2.mean_error < CLEARLY * best.2.mean_error { next } else { best }
            })
        };
        Ok(Self(columns.iter().enumerate().filter_map(choose).collect()))
    }

    /// The mean error as a share of a guess's, over the targets.
    pub fn loss(&self) -> f64 {
        self.0
            .iter()
            .map(|(.., it)| it.mean_error / it.guess_error.max(f64::MIN_POSITIVE))
            .sum::<f64>()
            / self.0.len() as f64
    }

    /// The runner's model, with a head that is fitted to all of the samples.
    pub fn fitted(&self, runner: &Runner, images: &Images, columns: &[Column]) -> Result<Model> {
        let (model, all) = (runner.model(), Vec::from_iter(0..images.len()));
        let spread = Vec::from_iter(all.iter().copied().step_by(all.len().div_ceil(4 * CHUNK)));
        let coding =
            Coding::of_views(&[&runner.features(&images.select(&spread))?], model.architecture());
        let (width, scale) = (coding.width, unit(coding.width));
        let design = |samples: &[usize]| -> Result<Matrix> {
            let (features, count) = (runner.features(&images.select(samples))?, coding.mean.len());
            Ok(Matrix::from_fn(samples.len(), width + 1, |row, at| {
                match (at < width).then(|| coding.feature(at)) {
                    Some(at) => {
                        (features[row * count + at] - coding.mean[at]) * coding.gain[at] * scale
                    }
                    None => 1.0,
                }
            }))
        };
        // The smaller of the two Gram matrices is inverted.
        let rows = (all.len() <= width).then(|| design(&all)).transpose()?;
        let (gram, right) = match &rows {
            Some(rows) => (rows.times_transposed(rows), waves(columns, &all)),
            None => {
                let mut sums = (
                    Matrix::zeros(width + 1, width + 1),
                    Matrix::zeros(width + 1, WAVES * columns.len()),
                );
                for samples in all.chunks(CHUNK) {
                    let rows = runner.context().monitor.check().and_then(|()| design(samples))?;
                    sums.0.add_scaled(1.0, &rows.transposed_times(&rows));
                    sums.1.add_scaled(1.0, &rows.transposed_times(&waves(columns, samples)));
                }
                sums
            }
        };
        let mut outputs = Vec::new();
        for (at, (target, penalty, _)) in self.0.iter().enumerate() {
            let mut gram = gram.clone();
            // With many samples, less would drown in the rounding of the sums.
            let penalty = penalty.max(1e-6 * all.len() as f32);
            (0..gram.rows()).for_each(|at| gram[at][at] += penalty);
            let root = gram.inverse_root();
            let solved = root.times(&root.transposed_times(&right));
            let solved = rows.as_ref().map(|rows| rows.transposed_times(&solved)).unwrap_or(solved);
            for wave in waves_of(target).map(|it| WAVES * at + it) {
                let mut row = vec![0.0; 1 + coding.mean.len()];
                row[0] = ONE * solved[width][wave];
                for (code, feature) in (0..width).map(|it| (it, coding.feature(it))) {
                    row[1 + feature] += ONE * solved[code][wave] * coding.gain[feature] * scale;
                }
                outputs.push(row);
            }
        }
        let weights =
            Matrix::of_rows(1 + coding.mean.len(), outputs.iter().map(Vec::as_slice).collect());
        let (names, targets): (Vec<_>, Vec<_>) =
            self.0.iter().map(|(target, _, it)| (it.name.clone(), *target)).unzip();
        model.with_values((&names, &targets), &coding.mean, &weights)
    }
}

/// The same scenes, for a fit with so many outputs.
fn with_outputs(sample: &Sample, classes: usize) -> Sample {
    let (images, scenes) =
        (sample.images.select(&[]), sample.scenes.among(&Vec::from_iter(0..sample.places.len())));
    Sample {
        images,
        labels: vec![0; sample.places.len()],
        classes,
        scenes,
        places: sample.places.clone(),
    }
}
