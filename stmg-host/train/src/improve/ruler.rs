//! How alike two samples are to a model: by the angle between their standardised features.

use rand::Rng;
use stmg_core::Stage;

use crate::base::matrix::{Matrix, dot};
use crate::base::random::{sampled, stream};
use crate::model::Runner;
use stmg_base::error::Result;
use stmg_data::Dataset;

/// The samples that each feature's mean and spread are taken from.
const GAUGED: usize = 256;
/// More features than this are summed into so many, with random signs, which keeps their angles.
const MOST_VALUES: usize = 2048;
/// A feature's spread counts as at least about this share of the usual one, lest noise be raised.
const FLOOR: f32 = 0.1;

pub(crate) struct Ruler<'a> {
    runner: &'a Runner<'a>,
    means: Vec<f32>,
    weights: Vec<f32>,
}

impl<'a> Ruler<'a> {
    pub fn of(runner: &'a Runner<'a>, data: &Dataset) -> Result<Self> {
        let (mut random, width) = (stream(0, "ruler"), runner.model().architecture().features());
        let features =
            runner.features(&data.gather(&sampled(data.len(), GAUGED, &mut random))?)?;
        let mut centred = Matrix::of_rows(width, features.chunks_exact(width).collect());
        let (means, squares) = (centred.centre(), centred.column_squares());
        let floor = FLOOR * FLOOR * squares.iter().sum::<f32>() / width as f32;
        let weight = |&square: &f32| {
            let sign = if random.random() { 1.0 } else { -1.0 };
            if square > 0.0 { sign / (square + floor).sqrt() } else { 0.0 }
        };
        let mut weights: Vec<_> = squares.iter().map(weight).collect();
        // Where layers follow the stages, it is their features that know what a sample shows.
        let (model, frozen) = (runner.model().architecture(), runner.model().frozen_stages());
        if frozen < model.stages().len() {
            weights[..model.stages()[..frozen].iter().map(Stage::features).sum()].fill(0.0);
        }
        Ok(Self { runner, means, weights })
    }

    /// A row of unit length for each of `samples`. The product of two rows is their likeness.
    pub fn place(&self, step: &str, data: &Dataset, samples: &[usize]) -> Result<Matrix> {
        let (width, bar) =
            (self.means.len(), self.runner.context().monitor.bar(step, samples.len()));
        let mut rows = Matrix::zeros(samples.len(), width.min(MOST_VALUES));
        for chunk in self.runner.chunks(samples.len()) {
            let features = self.runner.features(&data.gather(&samples[chunk.clone()])?)?;
            for (at, features) in chunk.clone().zip(features.chunks_exact(width)) {
                let row = &mut rows[at];
                for (place, value) in features.iter().enumerate() {
                    row[place % MOST_VALUES] += (value - self.means[place]) * self.weights[place];
                }
                let length = dot(row, row).sqrt().max(f32::MIN_POSITIVE);
                row.iter_mut().for_each(|value| *value /= length);
            }
            bar.advance(chunk.len())?;
        }
        Ok(rows)
    }
}
