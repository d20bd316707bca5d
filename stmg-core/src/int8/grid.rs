//! Mixing cells into the grid of features: first along a row, then down the rows.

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
    /// Adds one block of neighbouring cells, of which the first is in column `first`.
    #[inline(always)]
    pub fn add_cells<S: Ints, const SIGNS: usize>(
        &mut self,
        s: S,
        (geometry, tables): (&Geometry, &Tables),
        [first, block]: [usize; 2],
        cells: &[[Block<i32>; SIGNS]],
    ) {
        let (mix, blocks) =
            (tables.get::<Half>(Table::ColumnMix), geometry.stage.filters.div_ceil(BLOCK));
        // As many sums as the registers hold share each weight.
        let group = (BLOCK / S::WIDTH).min(4);
        for column in 0..geometry.stage.grid[1] {
            let weights = &mix[column * geometry.cells[1] + first..][..cells.len()];
            let mixed = &mut self.mixed.as_chunks_mut::<SIGNS>().0[column * blocks + block];
            for start in (0..BLOCK / S::WIDTH / group).map(|index| index * group * S::WIDTH) {
                let lane = |vector: usize| start + vector * S::WIDTH;
                let mut sums = [[s.splat(0); 4]; SIGNS];
                for (sums, mixed) in sums.iter_mut().zip(&*mixed) {
                    for (vector, sum) in sums[..group].iter_mut().enumerate() {
                        *sum = s.load(&mixed[lane(vector)..]);
                    }
                }
                for (cell, &weight) in cells.iter().zip(weights) {
                    if weight == [0; 2] {
                        continue;
                    }
                    let weight = s.splat(i16::from_le_bytes(weight).into());
                    for (sums, cell) in sums.iter_mut().zip(cell) {
                        for (vector, sum) in sums[..group].iter_mut().enumerate() {
                            *sum = s.add(*sum, s.mul(s.load(&cell[lane(vector)..]), weight));
                        }
                    }
                }
                for (sums, mixed) in sums.iter().zip(&mut *mixed) {
                    for (vector, &sum) in sums[..group].iter().enumerate() {
                        s.store(sum, &mut mixed[lane(vector)..]);
                    }
                }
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

/// `x ← ⌊16 √max(x, 0)⌋`. One copy serves every caller.
#[inline(never)]
pub(super) fn square_root<S: Ints>(s: S, blocks: &mut [Block<i16>]) {
    s.run(
        #[inline(always)]
        || {
            for values in blocks.as_flattened_mut().chunks_exact_mut(S::WIDTH) {
                s.store_i16(s.root(s.max(s.load_i16(values), s.splat(0))), values);
            }
        },
    );
}
