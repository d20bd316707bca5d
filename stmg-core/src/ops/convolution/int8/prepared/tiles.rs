//! Winograd's minimal filtering of a few positions at once, which in integers is exact.
//!
//! Filters of 3 × 3 take [16 products for 36](crate::kernels::winograd), and give four times each
//! response. On a larger map they take [36 for 144](crate::kernels::large_tiles), with `G` times 24,
//! and give 576 times each. Filters of 2 × 2 take 9 for 16, since along one axis
//!
//! ```text
//! m₀ = d₁ · (g₀ + g₁)    m₁ = (d₀ − d₁) · g₀    m₂ = (d₂ − d₁) · g₁
//! y₀ = m₀ + m₁           y₁ = m₀ + m₂
//! ```
//!
//! A tile is known by the terms along its side: 4, 6 or 3.

use super::strips::Tile;
use crate::kernels::winograd::both_axes;
use crate::simd::ints::{BLOCK, Block, Ints};

/// The right factors of the terms of a filter of 2 × 2.
pub(crate) fn transform_small_filter(g: [[i32; 2]; 2]) -> [[i32; 3]; 3] {
    both_axes(g, |[g0, g1]| [g0 + g1, g0, g1])
}

/// 9 times this wraps to 1, so it divides a multiple of 9.
const NINTH: i32 = 954_437_177;

/// Those of a filter of 3 × 3 in a large tile. The last is a quarter of its size, so as to fit 16 bits.
pub(crate) fn transform_for_large_tile(g: [[i32; 3]; 3]) -> [[i32; 6]; 6] {
    both_axes(g, |[g0, g1, g2]| {
        let (near, far) = (-4 * (g0 + g2), g0 + 4 * g2);
        [6 * g0, near - 4 * g1, near + 4 * g1, far + 2 * g1, far - 2 * g1, 6 * g2]
    })
}

/// The positions along a tile's side.
pub(super) const fn positions(side: usize) -> usize {
    if side == 6 { 4 } else { 2 }
}

/// A map from a strip's corner on.
#[derive(Clone, Copy)]
pub(super) struct Corner<'a> {
    pub values: &'a [i16],
    pub row_length: usize,
    pub channels: usize,
}

/// Writes the left factors: tiles × terms × channels, in whole pairs. What a tile reads past the
/// map's edge drops out of the answers that have a position, if it fits a byte too.
#[inline(always)]
pub(super) fn load(side: usize, map: Corner, tiles: &[Tile], out: &mut [i16]) {
    match side {
        3 => transform_inputs(
            (map, tiles),
            out,
            #[inline(always)]
            |[d0, d1, d2]| [d1, times(-1, d1, d0), times(-1, d1, d2)],
        ),
        4 => transform_inputs(
            (map, tiles),
            out,
            #[inline(always)]
            |[d0, d1, d2, d3]| {
                [times(1, d1, d2), times(-1, d1, d2), times(-1, d2, d0), times(-1, d1, d3)]
            },
        ),
        _ => transform_inputs(
            (map, tiles),
            out,
            #[inline(always)]
            |[d0, d1, d2, d3, d4, d5]| {
                let (even_1, odd_1) = (times(-4, d2, d4), times(-4, d1, d3));
                let (even_2, odd_2) = (times(-1, d2, d4), times(-1, d1, d3));
                [
                    times(4, times(-1, d2, d0), even_2),
                    times(1, odd_1, even_1),
                    times(-1, odd_1, even_1),
                    times(2, odd_2, even_2),
                    times(-2, odd_2, even_2),
                    times(-4, odd_2, times(-1, d3, d5)),
                ]
            },
        ),
    }
}

/// `factor · a + b`.
#[inline(always)]
fn times(factor: i16, a: Block<i16>, mut b: Block<i16>) -> Block<i16> {
    for lane in 0..BLOCK {
        b[lane] = b[lane].wrapping_add(factor.wrapping_mul(a[lane]));
    }
    b
}

#[inline(always)]
fn transform_inputs<const SIDE: usize>(
    (Corner { values, row_length, channels }, tiles): (Corner, &[Tile]),
    out: &mut [i16],
    along: impl Copy + Fn([Block<i16>; SIDE]) -> [Block<i16>; SIDE],
) {
    let term = channels.next_multiple_of(2);
    for (index, tile) in tiles.iter().enumerate() {
        // The last block goes first, since it spills into the next term.
        for channel in (0..channels.div_ceil(BLOCK)).rev().map(|block| block * BLOCK) {
            let mut pixels = [[[0; BLOCK]; SIDE]; SIDE];
            for (y, pixels) in pixels.iter_mut().enumerate() {
                for (x, pixel) in pixels.iter_mut().enumerate() {
                    let at = tile.start + y * row_length + x * channels + channel;
                    pixel.copy_from_slice(&values[at..at + BLOCK]);
                }
            }
            let mut at = index * SIDE * SIDE * term + channel;
            for factors in both_axes(pixels, along) {
                for factor in factors {
                    out[at..at + BLOCK].copy_from_slice(&factor);
                    at += term;
                }
            }
        }
    }
}

/// Writes the responses of each tile's positions, from one block's terms.
#[inline(always)]
pub(super) fn respond<S: Ints>(
    s: S,
    side: usize,
    tiles: (&[Tile], &[Block<i32>]),
    out: &mut [Block<i32>],
) {
    match side {
        3 => transform_terms(
            s,
            tiles,
            out,
            #[inline(always)]
            |[m0, m1, m2]| [s.add(m0, m1), s.add(m0, m2)],
        ),
        4 => transform_terms(
            s,
            tiles,
            out,
            #[inline(always)]
            |[m0, m1, m2, m3]| [s.add(s.add(m0, m1), m2), s.add(s.sub(m0, m1), m3)],
        ),
        _ => transform_terms(
            s,
            tiles,
            out,
            #[inline(always)]
            |[m0, m1, m2, m3, m4, m5]| {
                let (even_1, odd_1) = (s.add(m1, m2), s.sub(m1, m2));
                let (even_2, odd_2) = (s.add(m3, m4), s.sub(m3, m4));
                let (odd_2, two) = (s.add(odd_2, odd_2), s.splat(2));
                [
                    s.add(m0, s.add(even_1, even_2)),
                    s.add(odd_1, odd_2),
                    s.add(even_1, s.left(even_2, two)),
                    s.add(odd_1, s.left(s.add(odd_2, m5), two)),
                ]
            },
        ),
    }
}

/// Vectors wrap, and a sum that does so on the way is right again in the end.
#[inline(always)]
fn transform_terms<S: Ints, const SIDE: usize, const POSITIONS: usize>(
    s: S,
    (tiles, terms): (&[Tile], &[Block<i32>]),
    out: &mut [Block<i32>],
    along: impl Copy + Fn([S::Int; SIDE]) -> [S::Int; POSITIONS],
) {
    for (tile, terms) in tiles.iter().zip(terms.chunks_exact(SIDE * SIDE)) {
        for lane in s.lanes() {
            let mut own = [[s.splat(0); SIDE]; SIDE];
            for (own, term) in own.as_flattened_mut().iter_mut().zip(terms) {
                *own = s.load(&term[lane..]);
            }
            for (&answer, &at) in both_axes(own, along).as_flattened().iter().zip(&tile.positions) {
                let answer = match SIDE {
                    3 => answer,
                    4 => s.right(answer, s.splat(2)),
                    _ => s.right(s.mul(answer, s.splat(NINTH)), s.splat(6)),
                };
                s.store(answer, &mut out[usize::from(at)][lane..]);
            }
        }
    }
}
