//! Winograd's minimal filtering: 2 × 2 answers of a 3 × 3 filter from 16 products, not 36.
//!
//! Along one axis, inputs `d₀…d₃` and weights `g₀…g₂` give two answers from four products:
//!
//! ```text
//! m₀ = (d₁ + d₂) · (g₀ + g₁ + g₂)    m₂ = (d₀ − d₂) · 2g₀    2y₀ = m₀ + m₁ + m₂
//! m₁ = (d₂ − d₁) · (g₀ − g₁ + g₂)    m₃ = (d₃ − d₁) · 2g₂    2y₁ = m₀ − m₁ + m₃
//! ```
//!
//! Both axes together give four times each answer. In integers that is exact, and a sum that wraps
//! on the way does no harm if the answer fits.

use crate::simd::kernel::Pairs;
use crate::simd::tile::{Lhs, Tiles};
use crate::simd::{MAX_LANES, Simd, Word};

/// The products that make up a tile's answers.
pub(crate) const TERMS: usize = 16;
/// The tiles that are stored side by side. With two vectors of filters they fill AVX2's registers.
pub(crate) const TILES: usize = 6;
/// The filters that are stored side by side.
pub(crate) const FILTERS: usize = 2 * MAX_LANES;

/// The left factors of the terms.
#[inline(always)]
pub(crate) fn transform_input<S: Simd>(s: S, d: [[S::Vector; 4]; 4]) -> [[S::Vector; 4]; 4] {
    both_axes(
        d,
        #[inline(always)]
        |[d0, d1, d2, d3]| {
            [s.add_int(d1, d2), s.sub_int(d2, d1), s.sub_int(d0, d2), s.sub_int(d3, d1)]
        },
    )
}

/// The right factors of the terms.
pub(crate) fn transform_filter(g: [[i32; 3]; 3]) -> [[i32; 4]; 4] {
    both_axes(g, |[g0, g1, g2]| [g0 + g1 + g2, g0 - g1 + g2, 2 * g0, 2 * g2])
}

/// Four times a tile's answers, by row and column, from its terms.
#[inline(always)]
pub(crate) fn transform_terms<S: Simd>(s: S, m: [[S::Vector; 4]; 4]) -> [[S::Vector; 2]; 2] {
    both_axes(
        m,
        #[inline(always)]
        |[m0, m1, m2, m3]| [s.add_int(s.add_int(m0, m1), m2), s.add_int(s.sub_int(m0, m1), m3)],
    )
}

#[inline(always)]
pub(crate) fn both_axes<T: Copy, const FROM: usize, const TO: usize>(
    square: [[T; FROM]; FROM],
    along: impl Fn([T; FROM]) -> [T; TO],
) -> [[T; TO]; TO] {
    let (mut columns, mut out) = ([[square[0][0]; FROM]; TO], [[square[0][0]; TO]; TO]);
    for y in 0..FROM {
        let row = along(square[y]);
        (0..TO).for_each(|x| columns[x][y] = row[x]);
    }
    for x in 0..TO {
        let column = along(columns[x]);
        (0..TO).for_each(|y| out[y][x] = column[y]);
    }
    out
}

/// The bits of one term of each tile, for two vectors of filters.
pub(crate) type Term = [[f32; FILTERS]; TILES];

/// Computes the terms of the first `N` tiles. Each is a sum over `pairs` lines of both sides, and
/// the two vectors of filters start at `first_filter` of a line.
#[inline(always)]
pub(crate) fn multiply_terms<S: Simd, const N: usize>(
    s: S,
    pairs: usize,
    tiles: &[[Word; TILES]],
    (filters, first_filter): (&[[Word; FILTERS]], usize),
    terms: &mut [Term; TERMS],
) {
    assert!(pairs > 0 && first_filter <= FILTERS - 2 * S::LANES);
    let lhs = Lhs::of_words(tiles.as_flattened(), TERMS * pairs, N, TILES).transposed();
    let filters = &filters.as_flattened()[first_filter..];
    let product =
        Tiles::<S, Pairs, false, 2>::new(s, lhs, [filters, &filters[S::LANES..]], FILTERS);
    for (at, term) in terms.iter_mut().enumerate() {
        let sums = product.sums::<N>(0, at * pairs..(at + 1) * pairs);
        for (out, [first, second]) in term.iter_mut().zip(sums) {
            s.store(first, out);
            s.store(second, &mut out[S::LANES..]);
        }
    }
}
