//! Where finished features go: to the caller or the novelty head, and straight into the classifier's sums.

use super::grid::square_root;
use super::levels::Levels;
use super::limits::{FRACTION_BITS, projection_depth};
use super::table::Table;
use super::weights::Tables;
use crate::model::geometry::Geometry;
use crate::simd::Word;
use crate::simd::ints::{BLOCK, Block, Half, Ints};

/// The blocks whose products with any bytes add up to at most 2³⁰.
const BLOCKS_PER_SUM: usize = 16;

pub(super) struct Sink<'a> {
    /// The index among the model's features of the first that is kept.
    pub first: usize,
    /// The features that are kept: all, some or none.
    pub features: &'a mut [i16],
    /// One sum for each class, or none.
    pub sums: &'a mut [i64],
}

impl Sink<'_> {
    /// Keeps those of `values` that are wanted. The first is feature `index` of the model.
    #[inline(always)]
    fn keep(&mut self, index: usize, values: &[i16]) {
        let kept = self.features.get_mut(index.saturating_sub(self.first)..).unwrap_or_default();
        let values = values.get(self.first.saturating_sub(index)..).unwrap_or_default();
        kept.iter_mut().zip(values).for_each(|(to, value)| *to = *value);
    }

    /// Takes the features from `offset` on: the levels of a sample with `count` positions.
    #[inline(never)]
    pub fn take_levels(
        &mut self,
        (levels, offset): (&Levels, usize),
        count: u64,
        weights: &[Word],
    ) {
        for index in 0..levels.features() {
            let feature = levels.feature(index, count);
            self.keep(offset + index, &[feature]);
            for (class, sum) in self.sums.iter_mut().enumerate() {
                let weight = weights[class * levels.features() + index];
                *sum += i64::from(feature) * i64::from(i32::from_le_bytes(weight));
            }
        }
    }

    /// Takes and overwrites the cells of a stage's grid from `first_place` on. The stage's
    /// features start at `offset` among the model's.
    #[inline(never)]
    pub fn take<S: Ints>(
        &mut self,
        s: S,
        (geometry, tables): (&Geometry, &Tables),
        [offset, first_place]: [usize; 2],
        cells: &mut [Block<i16>],
    ) {
        let (stage, blocks) = (&geometry.stage, projection_depth(geometry) / BLOCK);
        if stage.square_root {
            square_root(s, cells);
        }
        for (place, cell) in (first_place..).zip(cells.chunks_exact_mut(blocks)) {
            if !self.features.is_empty() {
                for (at, block) in cell.iter().enumerate() {
                    let (filter, sign) = (at / stage.signs() * BLOCK, at % stage.signs());
                    let index = offset + place * stage.outputs() + sign * stage.filters + filter;
                    self.keep(index, &block[..BLOCK.min(stage.filters - filter)]);
                }
            }
            if !self.sums.is_empty() {
                let weights = &tables.get(Table::Classifier)[place * self.sums.len() * blocks..];
                s.run(
                    #[inline(always)]
                    || add_to_sums(s, cell, tables.get(Table::ClassGain), weights, self.sums),
                );
            }
        }
    }
}

#[inline(always)]
fn add_to_sums<S: Ints>(
    s: S,
    cell: &mut [Block<i16>],
    gains: &[Block<Half>],
    weights: &[Block<i8>],
    sums: &mut [i64],
) {
    for (features, gains) in cell.iter_mut().zip(gains) {
        for lane in s.lanes() {
            let scaled = s.mul(s.load_i16(&features[lane..]), s.load_halves(&gains[lane..]));
            let scaled = s.saturate(s.round(scaled, s.splat(FRACTION_BITS)), 16);
            s.store_i16(scaled, &mut features[lane..]);
        }
    }
    for (total, weights) in sums.iter_mut().zip(weights.chunks_exact(cell.len())) {
        for (cell, weights) in cell.chunks(BLOCKS_PER_SUM).zip(weights.chunks(BLOCKS_PER_SUM)) {
            let mut sum = s.splat(0);
            for (features, weights) in cell.iter().zip(weights) {
                s.for_lanes(
                    #[inline(always)]
                    |lane| {
                        let term =
                            s.mul(s.load_i16(&features[lane..]), s.load_i8(&weights[lane..]));
                        sum = s.add(sum, term);
                    },
                );
            }
            *total += i64::from(s.sum(sum));
        }
    }
}
