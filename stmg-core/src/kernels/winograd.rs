//! Winograd's minimal filtering: 2 × 2 answers of a 3 × 3 filter from 16 products, not 36.
//!
//! Along one axis, inputs `d₀…d₃` and weights `g₀…g₂` give two answers from four products:
//!
//! ```text
//! m₀ = (d₀ − d₂) · 2g₀    m₁ = (d₁ + d₂) · (g₀ + g₁ + g₂)    2y₀ = m₁ + m₂ + m₀
//! m₃ = (d₃ − d₁) · 2g₂    m₂ = (d₂ − d₁) · (g₀ − g₁ + g₂)    2y₁ = m₁ − m₂ + m₃
//! ```
//!
//! Both axes together give four times each answer. In integers that is exact, and a sum that wraps
//! on the way does no harm if the answer fits.

use crate::simd::{MAX_LANES, Simd, Word};

/// The products that make up a tile's answers.
pub(crate) const TERMS: usize = 16;

/// The vectors of filters that [`answers`] takes at a time.
pub(crate) const VECTORS: usize = 2;

/// One pair of weights for each of 16 filters.
pub(crate) type Line = [Word; MAX_LANES];

/// The left factors of the terms.
#[inline(always)]
pub(crate) fn transform_input<S: Simd>(s: S, d: [[S::Vector; 4]; 4]) -> [[S::Vector; 4]; 4] {
    both_axes(
        d,
        #[inline(always)]
        |[d0, d1, d2, d3]| {
            [s.sub_int(d0, d2), s.add_int(d1, d2), s.sub_int(d2, d1), s.sub_int(d3, d1)]
        },
    )
}

/// The right factors of the terms.
pub(crate) fn transform_filter(g: [[i32; 3]; 3]) -> [[i32; 4]; 4] {
    both_axes(g, |[g0, g1, g2]| [2 * g0, g0 + g1 + g2, g0 - g1 + g2, 2 * g2])
}

#[inline(always)]
fn both_axes<T: Copy, const N: usize>(
    square: [[T; N]; N],
    along: impl Fn([T; N]) -> [T; 4],
) -> [[T; 4]; 4] {
    let (mut columns, mut out) = ([[square[0][0]; N]; 4], [[square[0][0]; 4]; 4]);
    for (y, row) in square.into_iter().enumerate() {
        for (x, value) in along(row).into_iter().enumerate() {
            columns[x][y] = value;
        }
    }
    for (x, column) in columns.into_iter().enumerate() {
        for (y, value) in along(column).into_iter().enumerate() {
            out[y][x] = value;
        }
    }
    out
}

/// The two sides of the terms of `TILES` tiles. Each term is a sum over `pairs` pairs of channels.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a, const TILES: usize> {
    pub pairs: usize,
    /// Each tile's terms, `stride` apart.
    pub tiles: [&'a [Word]; TILES],
    pub stride: usize,
    /// For each vector of filters: its terms, `pairs` lines each, and its first lane in a line.
    pub filters: [(&'a [Line], usize); VECTORS],
}

type Sums<S, const TILES: usize> = [[<S as Simd>::Vector; VECTORS]; TILES];

impl<const TILES: usize> Terms<'_, TILES> {
    /// Four times the answers, as integers: `[row][column][tile][vector]`.
    #[inline(always)]
    pub fn answers<S: Simd>(self, s: S) -> [[Sums<S, TILES>; 2]; 2] {
        let zero = [[s.zero(); VECTORS]; TILES];
        let mut rows = [[zero; 2]; 4];
        for (row, out) in rows.iter_mut().enumerate() {
            let m1 = self.add_term(s, 4 * row + 1, zero);
            let m2 = self.add_term(s, 4 * row + 2, zero);
            let [sum, difference] = sum_and_difference(s, m1, m2);
            out[0] = self.add_term(s, 4 * row, sum);
            out[1] = self.add_term(s, 4 * row + 3, difference);
        }
        let mut answers = [[zero; 2]; 2];
        for column in 0..2 {
            let [sum, difference] = sum_and_difference(s, rows[1][column], rows[2][column]);
            answers[0][column] = sum_and_difference(s, sum, rows[0][column])[0];
            answers[1][column] = sum_and_difference(s, difference, rows[3][column])[0];
        }
        answers
    }

    #[inline(always)]
    fn add_term<S: Simd>(&self, s: S, term: usize, mut sums: Sums<S, TILES>) -> Sums<S, TILES> {
        let (mut tiles, mut filters) = (self.tiles, self.filters);
        for tile in &mut tiles {
            *tile = &tile[term * self.stride..][..self.pairs];
        }
        for (lines, _) in &mut filters {
            *lines = &lines[term * self.pairs..][..self.pairs];
        }
        for pair in 0..self.pairs {
            let mut right = [s.zero(); VECTORS];
            for (right, (lines, lane)) in right.iter_mut().zip(filters) {
                *right = s.load_words(&lines[pair][lane..]);
            }
            for (sums, tile) in sums.iter_mut().zip(tiles) {
                let left = s.splat_word(tile[pair]);
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = s.dot_pairs(left, right, *sum);
                }
            }
        }
        sums
    }
}

#[inline(always)]
fn sum_and_difference<S: Simd, const TILES: usize>(
    s: S,
    a: Sums<S, TILES>,
    b: Sums<S, TILES>,
) -> [Sums<S, TILES>; 2] {
    let mut out = [a; 2];
    for tile in 0..TILES {
        for v in 0..VECTORS {
            out[0][tile][v] = s.add_int(a[tile][v], b[tile][v]);
            out[1][tile][v] = s.sub_int(a[tile][v], b[tile][v]);
        }
    }
    out
}
