//! From a row of cells to a row of the next op's input.

use super::grid::square_root;
use super::limits::{LARGEST_ROOT, projection_depth, projection_limit};
use super::requantisation::{MULTIPLIER_BITS, Requantisation};
use super::run::Run;
use super::strip::block_sums;
use super::table::Table;
use crate::int8::parts;
use crate::simd::Word;
use crate::simd::ints::{BLOCK, Block, Half, Ints, Rows, STRIP, Sums};

const ONES: Block<Half> = [(1_i16 << MULTIPLIER_BITS).to_le_bytes(); BLOCK];

/// Takes row `row` of the cells, and overwrites it. Returns whether it wrote a row to `out`.
#[inline(never)]
pub(crate) fn push_row<S: Ints>(
    s: S,
    (run, row): (&mut Run, usize),
    out: &mut [i16],
    sums: &mut [Sums],
) -> bool {
    s.run(
        #[inline(always)]
        || {
            let has_row = finish_row(s, run, row);
            if has_row {
                project(s, run, out, sums);
            }
            has_row
        },
    )
}

/// Makes row `row` of the cells into what the projection reads. Returns whether there is such a row yet.
#[inline(always)]
pub(crate) fn finish_row<S: Ints>(s: S, run: &mut Run, row: usize) -> bool {
    let (stage, cell) = (&run.geometry.stage, projection_depth(&run.geometry) / BLOCK);
    let pairs = run.cells.len() - cell;
    for pass in 0..if s.has(parts::SMOOTHING) { stage.smoothing } else { 0 } {
        let cells = &mut run.cells[..pairs + cell - pass * cell];
        smooth(s, cells, cell, &mut run.previous_rows[pass * pairs..]);
        if row == pass {
            // This pass had no row above to add.
            return false;
        }
    }
    let cells = &mut run.cells[..run.geometry.output().width * cell];
    if stage.square_root {
        square_root(s, cells);
    }
    let limit = projection_limit(&run.geometry);
    if !stage.square_root || limit < LARGEST_ROOT {
        for values in cells.as_flattened_mut().chunks_exact_mut(S::WIDTH) {
            s.store_i16(clamp(s, s.load_i16(values), limit), values);
        }
    }
    true
}

/// Replaces each cell but the last by the mean of its 2 × 2 block, whose upper half is `previous`.
/// One halving rounds up and the other down.
#[inline(always)]
fn smooth<S: Ints>(s: S, cells: &mut [Block<i16>], cell: usize, previous: &mut [Block<i16>]) {
    let one = s.splat(1);
    for (at, previous) in previous[..cells.len() - cell].iter_mut().enumerate() {
        let Ok([left, right]) = cells.get_disjoint_mut([at, at + cell]) else { return };
        s.for_lanes(
            #[inline(always)]
            |lane| {
                let pair =
                    s.round(s.add(s.load_i16(&left[lane..]), s.load_i16(&right[lane..])), one);
                let mean = s.right(s.add(pair, s.load_i16(&previous[lane..])), one);
                s.store_i16(mean, &mut left[lane..]);
                s.store_i16(pair, &mut previous[lane..]);
            },
        );
    }
}

#[inline(always)]
fn project<S: Ints>(s: S, run: &Run, out: &mut [i16], sums: &mut [Sums]) {
    let (depth, output) = (projection_depth(&run.geometry), run.geometry.output());
    let weights = (run.tables.get(Table::Projection), output.channels);
    for first in (0..output.width).step_by(STRIP) {
        let count = STRIP.min(output.width - first);
        let rows = Rows::strided(&run.cells.as_flattened()[first * depth..], count, depth, depth);
        for block in 0..output.channels.div_ceil(BLOCK) {
            let sums = &block_sums(s, &rows, weights, block, sums)[..count];
            requantise(s, run, (block, sums), &mut out[first * output.channels..]);
        }
    }
}

/// Writes one block of the channels of some pixels, from the projection's sums.
#[inline(always)]
pub(crate) fn requantise<S: Ints>(
    s: S,
    run: &Run,
    (block, sums): (usize, &[Block<i32>]),
    out: &mut [i16],
) {
    let Requantisation { output_limit: limit, multipliers, .. } = run.requantisation;
    let bias: Block<i32> =
        bytemuck::cast(run.tables.get::<Block<Word>>(Table::ProjectionBias)[block]);
    let shifts = &run.tables.get::<Block<i8>>(Table::ProjectionShift)[block];
    let (multipliers, all) =
        (multipliers.get(block).unwrap_or(&ONES), run.geometry.stage.projection);
    let (channels, mut pixel) = (BLOCK.min(all - block * BLOCK), [0; BLOCK]);
    for (x, sums) in sums.iter().enumerate() {
        // Vectors wrap, so they take a whole block, and their loop can be unrolled.
        let (out, is_direct) =
            (&mut out[x * all + block * BLOCK..], S::WIDTH == 1 || channels == BLOCK);
        let values = if is_direct { &mut out[..channels] } else { &mut pixel };
        for vector in 0..if S::WIDTH > 1 { BLOCK / S::WIDTH } else { channels } {
            let lane = vector * S::WIDTH;
            let sum = s.add(s.load(&sums[lane..]), s.load(&bias[lane..]));
            let value = s.saturate(s.right(sum, s.load_i8(&shifts[lane..])), 16);
            let value = s.mul(value, s.load_halves(&multipliers[lane..]));
            let value = s.right(value, s.splat(MULTIPLIER_BITS));
            s.store_i16(clamp(s, value, limit), &mut values[lane..]);
        }
        if !is_direct {
            out[..channels].copy_from_slice(&pixel[..channels]);
        }
    }
}

#[inline(always)]
fn clamp<S: Ints>(s: S, value: S::Int, limit: i32) -> S::Int {
    s.min(s.max(value, s.splat(-limit)), s.splat(limit))
}
