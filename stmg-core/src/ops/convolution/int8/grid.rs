//! Mixing cells into the grid of features: first along a row, then down the rows.

use core::ops::Range;

use super::limits::FRACTION_BITS;
use super::table::Table;
use super::weights::Tables;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::ints::{BLOCK, Block, Half, Ints};

pub(crate) struct Grid<'a> {
    /// The current row of cells, mixed into the grid's columns.
    pub mixed: &'a mut [Block<i32>],
    pub features: &'a mut [Block<i16>],
}

impl Grid<'_> {
    /// Adds one block of the cells in `columns`, which lie `step` blocks apart.
    #[inline(never)]
    pub fn add_cells<S: Ints>(
        &mut self,
        s: S,
        (geometry, tables): (&Geometry, &Tables),
        (columns, block): (Range<usize>, usize),
        (cells, step): (&[Block<i16>], usize),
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
                let signs = geometry.stage.signs();
                let mixed = &mut self.mixed[(column * blocks + block) * signs..][..signs];
                add_weighted(s, weights, (&cells[first..], step), mixed);
            }
        }
    }

    /// Adds the finished row of cells to the features, and clears it.
    #[inline(always)]
    pub fn finish_row<S: Ints>(
        &mut self,
        s: S,
        (geometry, tables): (&Geometry, &Tables),
        row: usize,
    ) {
        let shifts = tables.get::<Block<i8>>(Table::MixShift);
        let blocks = shifts.len();
        let (second, mut block) = (usize::from(geometry.stage.sign_split), 0);
        for (at, mixed) in self.mixed.iter_mut().enumerate() {
            let shifts = &shifts[block];
            if at & second == second {
                block = if block + 1 == blocks { 0 } else { block + 1 };
            }
            for lane in s.lanes() {
                let value = s.round(s.load(&mixed[lane..]), s.load_i8(&shifts[lane..]));
                s.store(s.saturate(value, 20), &mut mixed[lane..]);
            }
        }
        let weights = &tables.get::<Half>(Table::RowMix)[row * geometry.stage.grid[0]..];
        for (index, &weight) in weights[..geometry.stage.grid[0]].iter().enumerate() {
            let features = &mut self.features[index * self.mixed.len()..][..self.mixed.len()];
            if weight == [0; 2] {
                continue;
            }
            let weight = s.splat(i16::from_le_bytes(weight).into());
            for (at, features) in features.iter_mut().enumerate() {
                let mixed = &self.mixed[at];
                s.for_lanes(
                    #[inline(always)]
                    |lane| {
                        let share =
                            s.round(s.mul(s.load(&mixed[lane..]), weight), s.splat(FRACTION_BITS));
                        let sum = s.add(s.load_i16(&features[lane..]), share);
                        s.store_i16(s.saturate(sum, 16), &mut features[lane..]);
                    },
                );
            }
        }
        self.mixed.fill([0; BLOCK]);
    }
}

/// `mixed` has a block for each sign.
#[inline(always)]
fn add_weighted<S: Ints>(
    s: S,
    weights: &[Half],
    (cells, step): (&[Block<i16>], usize),
    mixed: &mut [Block<i32>],
) {
    // Up to four sums share each weight. They are spelled out, since a build for size unrolls nothing.
    macro_rules! with_sums {
        ($($sum:ident $index:literal)*) => {{
            let span = S::WIDTH * [$($index),*].len();
            let (mut mixed, mut first) = (mixed.as_flattened_mut(), 0);
            while let Some((own, rest)) = mixed.split_at_mut_checked(span) {
                $(let mut $sum = s.load(&own[$index * S::WIDTH..]);)*
                let (mut at, lane) = (first / BLOCK, first % BLOCK / span * span);
                for &weight in weights {
                    s.stay_rolled();
                    let (weight, cell) = (s.splat(i16::from_le_bytes(weight).into()), &cells[at]);
                    $(
                        let value = s.load_i16(&cell[lane + $index * S::WIDTH..]);
                        $sum = s.finished(s.add($sum, s.mul(value, weight)));
                    )*
                    at += step;
                }
                $(s.store($sum, &mut own[$index * S::WIDTH..]);)*
                (mixed, first) = (rest, first + span);
            }
        }};
    }
    s.run_apart(
        #[inline(always)]
        move || match BLOCK / S::WIDTH {
            1 => with_sums!(a 0),
            2 => with_sums!(a 0 b 1),
            _ => with_sums!(a 0 b 1 c 2 d 3),
        },
    );
}

/// `x ← ⌊16 √max(x, 0)⌋`. One copy serves every caller.
#[inline(never)]
pub(crate) fn square_root<S: Ints>(s: S, blocks: &mut [Block<i16>]) {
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
