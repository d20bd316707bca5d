//! The product on a back end with vectors: each lane is one filter.

use super::{BLOCK, Block, Ints, Rows, STRIP, Sums};
use crate::simd::{Simd, Word};

/// A back end whose `Simd` vectors can be read as its `Ints`.
pub(super) trait Bytes: Simd + Ints {
    /// Each word's even bytes and its odd bytes, as pairs of `i16`.
    fn split(self, words: Self::Vector) -> [Self::Vector; 2];
    fn as_int(self, vector: Self::Vector) -> Self::Int;
}

/// [`Ints::multiply`]. One copy serves every caller.
#[inline(never)]
pub(super) fn multiply<S: Bytes>(
    s: S,
    rows: &Rows,
    weights: &[Block<Word>],
    filters: usize,
    out: &mut [Sums],
) {
    s.run(
        #[inline(always)]
        move || {
            // Checked once here, so that the tiles need no checks.
            let last_start = rows.starts.into_iter().fold(0, usize::max);
            let reach = (rows.segments - 1) * rows.segment_stride + 4 * rows.quads;
            assert!(reach <= rows.values[last_start..].len());
            let (first, rest) = weights.split_at(rows.segments * rows.quads);
            if S::BLOCKS == 2 && filters > BLOCK {
                tiles::<S, 2>(s, rows, [first, &rest[..first.len()]], 0, out);
            } else {
                for lane in Ints::lanes(s).take(filters.div_ceil(S::WIDTH)) {
                    tiles::<S, 1>(s, rows, [first], lane, out);
                }
            }
        },
    );
}

/// One vector of each block's filters, on every row.
#[inline(always)]
fn tiles<S: Bytes, const BLOCKS: usize>(
    s: S,
    rows: &Rows,
    blocks: [&[Block<Word>]; BLOCKS],
    lane: usize,
    out: &mut [Sums],
) {
    let mut row = 0;
    while row < rows.count {
        row += match rows.count - row {
            // A back end that takes two blocks has 32 registers.
            10.. if S::BLOCKS == 2 => tile::<S, STRIP, BLOCKS>(s, rows, blocks, [row, lane], out),
            4.. => tile::<S, 6, BLOCKS>(s, rows, blocks, [row, lane], out),
            _ => tile::<S, 3, BLOCKS>(s, rows, blocks, [row, lane], out),
        };
    }
}

/// One tile, summed in registers. Returns `ROWS`.
#[inline(always)]
fn tile<S: Bytes, const ROWS: usize, const BLOCKS: usize>(
    s: S,
    rows: &Rows,
    blocks: [&[Block<Word>]; BLOCKS],
    [first_row, lane]: [usize; 2],
    out: &mut [Sums],
) -> usize {
    let (mut sums, mut left) = ([[s.zero(); BLOCKS]; ROWS], [rows.values.as_ptr(); ROWS]);
    for (left, &start) in left.iter_mut().zip(&rows.starts[first_row..][..ROWS]) {
        *left = left.wrapping_add(start);
    }
    for segment in 0..rows.segments {
        let mut at = segment * rows.segment_stride;
        for quad in segment * rows.quads..(segment + 1) * rows.quads {
            let mut halves = [[s.zero(); 2]; BLOCKS];
            for (halves, block) in halves.iter_mut().zip(blocks) {
                // SAFETY: `multiply` has cut each block to `segments · quads`.
                let words = unsafe { block.get_unchecked(quad) };
                *halves = s.split(s.load_words(&words[lane..]));
            }
            for half in 0..2 {
                for (sums, left) in sums.iter_mut().zip(left) {
                    // SAFETY: `multiply` has checked that every row's every segment is in `values`.
                    let pair = s.splat_word(unsafe { left.add(at).cast::<Word>().read() });
                    for (sum, halves) in sums.iter_mut().zip(&halves) {
                        *sum = s.dot_pairs(halves[half], pair, *sum);
                    }
                }
                at += 2;
            }
        }
    }
    for (block, out) in out[..BLOCKS].iter_mut().enumerate() {
        for (sums, out) in sums.iter().zip(&mut out[first_row..][..ROWS]) {
            Ints::store(s, s.as_int(sums[block]), &mut out[lane..]);
        }
    }
    ROWS
}
