//! The product on a back end with vectors: each lane is one filter.

use super::{Block, Ints, Rows, STRIP};
use crate::simd::{Simd, Word};

/// A back end whose `Simd` vectors can be read as its `Ints`.
pub(super) trait Bytes: Simd + Ints {
    /// Whether the sums of a whole strip fit the registers.
    const HOLDS_STRIP: bool = false;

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
    // Checked once here, so that the tiles need no checks.
    let last_start = rows.starts.into_iter().max().unwrap_or(0);
    let reach = (rows.segments - 1) * rows.segment_stride + 4 * rows.quads;
    assert!(reach <= rows.values[last_start..].len() && rows.count <= STRIP);
    assert_eq!(weights.len(), rows.segments * rows.quads);
    s.run(
        #[inline(always)]
        || {
            for lane in Ints::lanes(s).take(filters.div_ceil(S::WIDTH)) {
                let mut row = 0;
                while row < rows.count {
                    row += match rows.count - row {
                        10.. if S::HOLDS_STRIP => {
                            tile::<S, STRIP>(s, rows, weights, [0, lane], out)
                        }
                        4.. => tile::<S, 6>(s, rows, weights, [row, lane], out),
                        _ => tile::<S, 3>(s, rows, weights, [row, lane], out),
                    };
                }
            }
        },
    );
}

/// One vector of filters on `ROWS` rows, summed in registers. Returns `ROWS`.
#[inline(always)]
fn tile<S: Bytes, const ROWS: usize>(
    s: S,
    rows: &Rows,
    weights: &[Block<Word>],
    [first_row, lane]: [usize; 2],
    out: &mut [Block<i32>; STRIP],
) -> usize {
    let (mut sums, mut left) = ([s.zero(); ROWS], [rows.values.as_ptr(); ROWS]);
    for (left, &start) in left.iter_mut().zip(&rows.starts[first_row..][..ROWS]) {
        *left = left.wrapping_add(start);
    }
    let (mut rest, mut segment_start) = (weights, 0);
    while let Some((segment, later)) = rest.split_at_checked(rows.quads) {
        let mut at = segment_start;
        for words in segment {
            for pairs in s.split(s.load_words(&words[lane..])) {
                for (sum, left) in sums.iter_mut().zip(left) {
                    // SAFETY: `multiply` has checked that every row's every segment is in `values`.
                    let pair = unsafe { left.add(at).cast::<Word>().read() };
                    *sum = s.dot_pairs(pairs, s.splat_word(pair), *sum);
                }
                at += 2;
            }
        }
        (rest, segment_start) = (later, segment_start + rows.segment_stride);
    }
    for (sum, out) in sums.into_iter().zip(&mut out[first_row..][..ROWS]) {
        Ints::store(s, s.as_int(sum), &mut out[lane..]);
    }
    ROWS
}
