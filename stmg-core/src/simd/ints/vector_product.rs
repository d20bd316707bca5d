//! The product of int8 models on a back end with vectors: each lane is one filter.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{BLOCK, Block, Ints, Rows, STRIP, Sums};
use crate::simd::kernel::{Kernel, WidenedBytes};
use crate::simd::tile::{Lhs, Tiles};
use crate::simd::{Simd, Vectors, Word, outline};

/// [`Ints::multiply`]. One copy serves every caller.
#[inline(never)]
pub(super) fn multiply<S: Simd + Ints>(
    s: S,
    rows: &Rows,
    weights: &[Block<Word>],
    filters: usize,
    out: &mut [Sums],
) {
    outline!(s, {
        let runs = [rows.segments, rows.segment_stride, 2 * rows.quads];
        let lhs =
            (Lhs::gathered((cast_slice(rows.values), 2), (&rows.starts, rows.count), runs), 1);
        let (first, second) = weights.split_at(rows.segments * rows.quads);
        let out = out.as_flattened_mut();
        if const { S::BLOCKS == 1 } {
            for lane in Ints::lanes(s).take(filters.div_ceil(S::WIDTH)) {
                multiply_columns::<S, WidenedBytes, 6, 1>(s, lhs, [(first, lane, 0)], out);
            }
        } else if filters > BLOCK {
            // A back end that takes two blocks has 32 registers.
            let columns = [(first, 0, 0), (second, 0, STRIP)];
            multiply_columns::<S, WidenedBytes, STRIP, 2>(s, lhs, columns, out);
        } else {
            multiply_columns::<S, WidenedBytes, STRIP, 1>(s, lhs, [(first, 0, 0)], out);
        }
    });
}

/// One vector of filters: its block's weights, its first lane, and where its block's sums start.
type Column<'a> = (&'a [Block<Word>], usize, usize);

/// Some vectors of filters on every row, in tiles of up to `ROWS`. A row gives a sum for each of its `terms`.
#[inline(always)]
pub(in crate::simd) fn multiply_columns<
    S: Vectors,
    K: Kernel<S>,
    const ROWS: usize,
    const VECTORS: usize,
>(
    s: S,
    (lhs, terms): (Lhs<true>, usize),
    columns: [Column; VECTORS],
    out: &mut [Block<i32>],
) {
    let mut weights = [&[][..]; VECTORS];
    for (weights, (lines, lane, _)) in weights.iter_mut().zip(columns) {
        assert!(lane <= BLOCK - S::LANES);
        *weights = &lines.as_flattened()[lane..];
    }
    Tiles::<S, K, true, VECTORS>::new(s, lhs, weights, BLOCK).for_each::<ROWS>(
        terms,
        #[inline(always)]
        |[row, term], sums| {
            let out = &mut out[row * terms + term..];
            for (at, sums) in sums.iter().enumerate() {
                for (&sum, (_, lane, first)) in sums.iter().zip(columns) {
                    s.store(sum, cast_slice_mut(&mut out[first + at * terms][lane..]));
                }
            }
        },
    );
}
