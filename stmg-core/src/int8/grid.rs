//! Mixing cells into the grid of features: first along a row, then down the rows.

use core::ops::Range;

use super::limits::FRACTION_BITS;
use super::table::Table;
use super::weights::Tables;
use crate::model::geometry::Geometry;
use crate::simd::ints::{BLOCK, Block, Half, Ints};

pub(super) struct Grid<'a> {
    /// The current row of cells, mixed into the grid's columns.
    pub mixed: &'a mut [Block<i32>],
    pub features: &'a mut [Block<i16>],
}

impl Grid<'_> {
    /// Adds one block of the cells in `columns`, which are every `step`-th of `cells`.
    #[inline(always)]
    pub fn add_cells<S: Ints, const SIGNS: usize>(
        &mut self,
        s: S,
        (geometry, tables): (&Geometry, &Tables),
        (columns, block): (Range<usize>, usize),
        (cells, step): (&[[Block<i16>; SIGNS]], usize),
    ) {
        let (mix, blocks) =
            (tables.get::<Half>(Table::ColumnMix), geometry.stage.filters.div_ceil(BLOCK));
        for column in 0..geometry.stage.grid[1] {
            let mut weights = &mix[column * geometry.cells[1]..][columns.clone()];
            let mut first = 0;
            while let [[0, 0], rest @ ..] = weights {
                (weights, first) = (rest, first + step);
            }
            while let [rest @ .., [0, 0]] = weights {
                weights = rest;
            }
            if !weights.is_empty() {
                let mixed = &mut self.mixed.as_chunks_mut().0[column * blocks + block];
                add_weighted(s, weights, (&cells[first..], step), mixed);
            }
        }
    }

    /// Adds the finished row of cells to the features, and clears it.
    #[inline(always)]
    pub fn finish_row<S: Ints, const SIGNS: usize>(
        &mut self,
        s: S,
        (geometry, tables): (&Geometry, &Tables),
        row: usize,
    ) {
        let shifts = tables.get::<Block<i8>>(Table::MixShift);
        for (mixed, shifts) in
            self.mixed.as_chunks_mut::<SIGNS>().0.iter_mut().zip(shifts.iter().cycle())
        {
            for lane in s.lanes() {
                let shift = s.load_i8(&shifts[lane..]);
                for mixed in &mut *mixed {
                    let value = s.saturate(s.round(s.load(&mixed[lane..]), shift), 20);
                    s.store(value, &mut mixed[lane..]);
                }
            }
        }
        let weights = &tables.get::<Half>(Table::RowMix)[row * geometry.stage.grid[0]..];
        for (features, &weight) in self.features.chunks_exact_mut(self.mixed.len()).zip(weights) {
            if weight == [0; 2] {
                continue;
            }
            let weight = s.splat(i16::from_le_bytes(weight).into());
            for (features, mixed) in features.iter_mut().zip(&*self.mixed) {
                for lane in s.lanes() {
                    let share =
                        s.round(s.mul(s.load(&mixed[lane..]), weight), s.splat(FRACTION_BITS));
                    let sum = s.add(s.load_i16(&features[lane..]), share);
                    s.store_i16(s.saturate(sum, 16), &mut features[lane..]);
                }
            }
        }
        self.mixed.fill([0; BLOCK]);
    }
}

#[inline(always)]
fn add_weighted<S: Ints, const SIGNS: usize>(
    s: S,
    weights: &[Half],
    (cells, step): (&[[Block<i16>; SIGNS]], usize),
    mixed: &mut [Block<i32>; SIGNS],
) {
    // As many sums as the registers hold share each weight.
    const SUMS: usize = 4;
    s.run_apart(
        #[inline(always)]
        move || {
            let span = (SUMS * S::WIDTH).min(SIGNS * BLOCK);
            for (piece, mixed) in mixed.as_flattened_mut().chunks_exact_mut(span).enumerate() {
                let (mut sums, mut at) = ([s.splat(0); SUMS], 0);
                for (sum, mixed) in sums.iter_mut().zip(mixed.chunks_exact(S::WIDTH)) {
                    *sum = s.load(mixed);
                }
                for &weight in weights {
                    s.stay_rolled();
                    let weight = s.splat(i16::from_le_bytes(weight).into());
                    let cell = &cells[at].as_flattened()[piece * span..][..span];
                    for (sum, cell) in sums.iter_mut().zip(cell.chunks_exact(S::WIDTH)) {
                        *sum = s.add(*sum, s.mul(s.load_i16(cell), weight));
                    }
                    at += step;
                }
                for (sum, mixed) in sums.into_iter().zip(mixed.chunks_exact_mut(S::WIDTH)) {
                    s.store(sum, mixed);
                }
            }
        },
    );
}

/// `x ← ⌊16 √max(x, 0)⌋`. One copy serves every caller.
#[inline(never)]
pub(super) fn square_root<S: Ints>(s: S, blocks: &mut [Block<i16>]) {
    s.run(
        #[inline(always)]
        || {
            for values in blocks.as_flattened_mut().chunks_exact_mut(S::WIDTH) {
                s.stay_rolled();
                s.store_i16(s.root(s.max(s.load_i16(values), s.splat(0))), values);
            }
        },
    );
}
