//! The two products of a linear classifier's step, on rows of bytes that are read where they lie.
//!
//! The other side is in 16 bits, so each instruction does twice the work of a float's. Neither
//! product spends a lane on padding the classes, of which there are few.

use bytemuck::cast_slice;

use super::PANEL;
use super::product::{Lhs, Output, Pairs, multiply};
use crate::simd::{Backend, MAX_LANES, Simd, Word, dispatch};

/// The longest row whose sums fit an `i32` in each of four lanes.
const MOST_CODES: usize = 2048;
/// The rows that are widened at a time: a panel of them stays in the L1 cache.
const TILE_ROWS: usize = 128;

/// `out[row · stride + at] = rows[row] · weights[at]`. `weights` has whole rows of the same length
/// as those of `rows`: a multiple of [`PANEL`], up to 2,048.
pub fn dot_codes(
    backend: Backend,
    rows: &[&[i8]],
    weights: &[i16],
    out: &mut [f32],
    stride: usize,
) {
    let Some(length) = rows.first().map(|row| row.len()) else { return };
    assert!(length <= MOST_CODES && length.is_multiple_of(PANEL));
    let (weights, count) = (cast_slice(weights), weights.len() / length);
    dispatch!(backend, |s| {
        let mut at = 0;
        while at < count {
            let (weights, out) = (&weights[at * length / 2..], &mut out[at..]);
            at += match count - at {
                5.. => dot_some::<_, 5>(s, rows, weights, out, stride),
                2.. => dot_some::<_, 2>(s, rows, weights, out, stride),
                _ => dot_some::<_, 1>(s, rows, weights, out, stride),
            };
        }
    });
}

/// Every row with the first `COUNT` rows of `weights`. Returns that count.
#[inline(always)]
fn dot_some<S: Simd, const COUNT: usize>(
    s: S,
    rows: &[&[i8]],
    weights: &[Word],
    out: &mut [f32],
    stride: usize,
) -> usize {
    let steps = rows[0].len() / (2 * MAX_LANES);
    let weights = weights.as_chunks::<MAX_LANES>().0;
    let weights: [_; COUNT] = core::array::from_fn(|at| &weights[at * steps..][..steps]);
    for first in (0..rows.len()).step_by(2) {
        // A lone last row is paired with itself.
        let [a, b, next_a, next_b] = [0, 1, 4, 5].map(|at| (first + at).min(rows.len() - 1));
        let codes = |row: usize| &rows[row].as_chunks::<{ 2 * MAX_LANES }>().0[..steps];
        let (own, ahead) = ([codes(a), codes(b)], [codes(next_a), codes(next_b)]);
        let mut sums = [[s.zero(); 2]; COUNT];
        for step in 0..steps {
            s.prefetch(&ahead[0][step]);
            s.prefetch(&ahead[1][step]);
            for lane in (0..MAX_LANES).step_by(S::LANES) {
                let codes = [
                    s.load_i8_as_pairs(&own[0][step][2 * lane..]),
                    s.load_i8_as_pairs(&own[1][step][2 * lane..]),
                ];
                for (sums, weights) in sums.iter_mut().zip(weights) {
                    let weights = s.load_words(&weights[step][lane..]);
                    sums[0] = s.dot_pairs(codes[0], weights, sums[0]);
                    sums[1] = s.dot_pairs(codes[1], weights, sums[1]);
                }
            }
        }
        for (at, sums) in sums.into_iter().enumerate() {
            out[a * stride + at] = s.sum_lanes(s.int_to_float(sums[0]));
            out[b * stride + at] = s.sum_lanes(s.int_to_float(sums[1]));
        }
    }
    COUNT
}

/// `out[at] += Σ factors[at][row] · rows[row]`, with `out` in panels. The rows' length is a
/// multiple of [`PANEL`], and each row of `factors` is padded with 0 to an even length.
pub fn add_codes(backend: Backend, rows: &[&[i8]], factors: &[i16], out: &mut [f32]) {
    #[repr(align(64))]
    struct Tile([[f32; PANEL]; TILE_ROWS / 2]);

    let (factors, stride): (&[Word], _) = (cast_slice(factors), rows.len().div_ceil(2));
    let Some(count) = factors.len().checked_div(stride) else { return };
    let Tile(tile) = &mut Tile([[0.0; PANEL]; TILE_ROWS / 2]);
    dispatch!(backend, |s| for (chunk, rows) in rows.chunks(TILE_ROWS).enumerate() {
        let pairs = rows.len().div_ceil(2);
        let factors = Lhs::of_words(&factors[chunk * TILE_ROWS / 2..], count, pairs, stride);
        for (panel, out) in out.chunks_exact_mut(count * PANEL).enumerate() {
            for (pair, words) in rows.chunks(2).zip(&mut *tile) {
                interleave(s, [pair[0], pair[pair.len() - 1]], panel * PANEL, words);
            }
            multiply::<_, Pairs>(s, factors, cast_slice(tile), PANEL, out, Output::Add);
        }
    });
}

/// Each word of `out` gets one code of both rows, from `start` on.
#[inline(always)]
fn interleave<S: Simd>(s: S, rows: [&[i8]; 2], start: usize, out: &mut [f32; PANEL]) {
    for row in rows {
        if let Some(ahead) = row.get(start + 2 * PANEL - 1) {
            s.prefetch(ahead);
        }
    }
    let (low, high) = (&rows[0][start..][..PANEL], &rows[1][start..][..PANEL]);
    let mut both = [[0; 2]; PANEL];
    for at in 0..PANEL {
        both[at] = [low[at], high[at]];
    }
    for at in (0..PANEL).step_by(S::LANES) {
        s.store(s.load_i8_as_pairs(both[at..].as_flattened()), &mut out[at..]);
    }
}
