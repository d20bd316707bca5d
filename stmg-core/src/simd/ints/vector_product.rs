//! The product on a back end with vectors: each lane is one filter.

use super::{Block, Ints, Rows, STRIP};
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
    out: &mut [Block<i32>; STRIP],
) {
    s.run(
        #[inline(always)]
        || {
            for lane in Ints::lanes(s).take(filters.div_ceil(S::WIDTH)) {
                for row in [0, STRIP / 2] {
                    match rows.count.saturating_sub(row) {
                        0 => {}
                        1..=3 => tile::<S, 3>(s, rows, weights, [row, lane], out),
                        _ => tile::<S, 6>(s, rows, weights, [row, lane], out),
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn tile<S: Bytes, const ROWS: usize>(
    s: S,
    rows: &Rows,
    weights: &[Block<Word>],
    [first_row, lane]: [usize; 2],
    out: &mut [Block<i32>; STRIP],
) {
    let mut sums = [s.zero(); ROWS];
    for segment in 0..rows.segments {
        let mut left: [&[[Word; 2]]; ROWS] = [&[]; ROWS];
        for (row, left) in left.iter_mut().enumerate() {
            *left = bytemuck::cast_slice(rows.segment(first_row + row, segment));
        }
        let weights = &weights[segment * rows.quads..][..rows.quads];
        for quad in 0..rows.quads {
            let halves = s.split(s.load_words(&weights[quad][lane..]));
            for (half, pairs) in halves.into_iter().enumerate() {
                for (sum, left) in sums.iter_mut().zip(left) {
                    *sum = s.dot_pairs(pairs, s.splat_word(left[quad][half]), *sum);
                }
            }
        }
    }
    for (sum, out) in sums.into_iter().zip(&mut out[first_row..]) {
        Ints::store(s, s.as_int(sum), &mut out[lane..]);
    }
}
