//! Rounding and transforming a stage's filters, once for a model.

use super::{LENGTH, pairs};
use crate::kernels::winograd::{FILTERS, TERMS, transform_filter};
use crate::model::tensor::Tensor;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::{Word, padded};

/// One stage's transformed filters.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Filters<'a> {
    /// Groups of filters × terms × pairs.
    pub(crate) lines: &'a [[Word; FILTERS]],
    /// 1 × filters: what the integer 1 stands for in an answer.
    pub steps: Tensor<'a>,
}

impl<'a> Filters<'a> {
    pub const fn words(geometry: &Geometry) -> usize {
        let filters = geometry.stage.filters;
        padded(filters) + TERMS * pairs(geometry) * filters.next_multiple_of(FILTERS)
    }

    /// Takes a stage's filters from the front of `words`.
    pub fn take(words: &mut &'a [Word], geometry: &Geometry) -> Self {
        let (mut own, rest) = words.split_at(Self::words(geometry));
        *words = rest;
        let steps = Tensor::take(&mut own, [1, geometry.stage.filters]);
        Self { lines: own.as_chunks().0, steps }
    }

    /// Writes what [`Filters::take`] reads, to zeroed words.
    pub fn write(geometry: &Geometry, filters: Tensor, out: &mut [Word]) {
        let (patch, channels) = (geometry.stage.axes[0].patch, geometry.input.channels);
        let (squares, pairs) = (patch.div_ceil(3), pairs(geometry));
        let (steps, lines) = out.split_at_mut(padded(geometry.stage.filters));
        let lines = lines.as_chunks_mut::<FILTERS>().0;
        for filter in 0..geometry.stage.filters {
            let weight = |row| f64::from(filters.get(row, filter));
            let weights = || (0..geometry.depth).map(weight);
            let mean = match geometry.stage.contrast_epsilon {
                Some(_) => weights().sum::<f64>() / geometry.depth as f64,
                None => 0.0,
            };
            let step = libm::sqrt(weights().map(|w| w * w).sum()) / f64::from(LENGTH);
            steps[filter] = (step as f32 / 4.0).to_le_bytes();
            // Each weight takes on the last one's rounding error, which keeps the sum.
            let mut carried = 0.0;
            let mut round = |row| {
                let wanted = (weight(row) - mean) / step + carried;
                // A filter of length 0 gives NaN here, which the cast turns into 0.
                let rounded = (wanted + 0.5f64.copysign(wanted)) as i32;
                carried = wanted - f64::from(rounded);
                rounded
            };
            let group = &mut lines[filter / FILTERS * TERMS * pairs..];
            for index in 0..squares * squares * channels {
                let (square, channel) = (index / channels, index % channels);
                let rows = [0, 1, 2].map(|dy| square / squares * 3 + dy);
                let columns = [0, 1, 2].map(|dx| square % squares * 3 + dx);
                let mut at = |y: usize, x: usize| {
                    if y.max(x) < patch { round((y * patch + x) * channels + channel) } else { 0 }
                };
                let terms = transform_filter(rows.map(|y| columns.map(|x| at(y, x))));
                for (term, &value) in terms.as_flattened().iter().enumerate() {
                    let word = &mut group[term * pairs + index / 2][filter % FILTERS];
                    word[index % 2 * 2..][..2].copy_from_slice(&(value as i16).to_le_bytes());
                }
            }
        }
    }
}
