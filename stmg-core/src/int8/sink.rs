//! Where finished features go: to the caller or the novelty head, and straight into a classifier's sums.

use super::parts;
use crate::ops::convolution::int8::grid::square_root;
use crate::ops::convolution::int8::limits::projection_depth;
use crate::ops::convolution::int8::run::Places;
use crate::ops::convolution::int8::table::Table;
use crate::ops::hidden::int8::Layers;
use crate::ops::levels::Levels;
use crate::ops::linear::{add_to_sums, apply_gains};
use crate::simd::Word;
use crate::simd::ints::{BLOCK, Ints, Sums};

pub(super) struct Sink<'a> {
    /// The index among the model's features of the first that is kept.
    pub first: usize,
    /// The features that are kept: all, some or none.
    pub features: &'a mut [i16],
    /// One sum for each class, or none.
    pub sums: &'a mut [i64],
    /// The hidden head, if those sums are its own.
    pub hidden: Option<Layers<'a>>,
}

impl Sink<'_> {
    /// Keeps those of `values` that are wanted. The first is feature `index` of the model.
    #[cfg_attr(target_os = "none", inline(never))]
    fn keep(&mut self, index: usize, values: &[i16]) {
        let kept = self.features.get_mut(index.saturating_sub(self.first)..).unwrap_or_default();
        let values = values.get(self.first.saturating_sub(index)..).unwrap_or_default();
        kept.iter_mut().zip(values).for_each(|(to, value)| *to = *value);
    }

    /// Takes the features from `offset` on: the levels of a sample with `count` positions.
    pub fn take_levels(&mut self, levels: &Levels, offset: usize, count: u64, weights: &[Word]) {
        for index in 0..levels.features() {
            let feature = levels.feature(index, count);
            self.keep(offset + index, &[feature]);
            if let Some(layers) = &mut self.hidden {
                layers.levels()[index] = feature;
                continue;
            }
            for (class, sum) in self.sums.iter_mut().enumerate() {
                let weight = weights[class * levels.features() + index];
                *sum += i64::from(feature) * i64::from(i32::from_le_bytes(weight));
            }
        }
    }

    /// Takes the places' features, and overwrites their cells.
    #[inline(never)]
    pub fn take<S: Ints>(&mut self, s: S, places: Places, responses: &mut [Sums]) {
        let Places { geometry, tables, stage: index, offset, first, cells } = places;
        let (stage, blocks) = (&geometry.stage, projection_depth(geometry) / BLOCK);
        if stage.square_root {
            square_root(s, cells);
        }
        for (place, cell) in (first..).zip(cells.chunks_exact_mut(blocks)) {
            if !self.features.is_empty() {
                for (at, block) in cell.iter().enumerate() {
                    let (filter, sign) = (at / stage.signs() * BLOCK, at % stage.signs());
                    let feature = offset + place * stage.outputs() + sign * stage.filters + filter;
                    self.keep(feature, &block[..BLOCK.min(stage.filters - filter)]);
                }
            }
            if !self.sums.is_empty() && self.hidden.is_none() {
                let weights = &tables.get(Table::Classifier)[place * self.sums.len() * blocks..];
                apply_gains(s, cell, tables.get(Table::ClassGain), i16::MAX.into());
                s.run(
                    #[inline(always)]
                    || add_to_sums(s, cell, weights, self.sums),
                );
            }
        }
        if let Some(layers) = self.hidden.as_mut().filter(|_| s.has(parts::HIDDEN)) {
            layers.take(s, index, first, cells, responses);
        }
    }

    /// Completes the sums, once this many stages and the levels have given their features.
    #[inline(always)]
    pub fn finish<S: Ints>(&mut self, s: S, stages: usize, responses: &mut [Sums]) {
        if let Some(layers) = self.hidden.as_mut().filter(|_| s.has(parts::HIDDEN)) {
            layers.finish(s, stages, responses, self.sums);
        }
    }
}
