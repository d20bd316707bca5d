//! Winograd's minimal filtering: 4 × 4 answers of a 3 × 3 filter from 36 products,
//! not 144 (Lavin and Gray, 2016).
//!
//! Along one axis, at the points 0, ±1, ±2 and ∞,
//!
//! ```text
//! outputs = Aᵀ ((Bᵀ inputs) ⊙ (G filter))
//! ```
//!
//! and the gradients go back through the transposes. So each [`Square`] has a map to the terms and
//! one from them, and the products between are plain ones, a matrix for each term.

use super::winograd::both_axes;
use crate::simd::{Backend, Simd, dispatch};

/// The products of one tile.
pub const TERMS: usize = 36;
/// A place that reads as zeros, and is never written.
pub const NOWHERE: u32 = u32::MAX;

/// What the terms are made of, or made into.
#[derive(Clone, Copy, Debug)]
pub enum Square {
    /// 6 × 6 inputs. Tiles overlap, so their gradients are added to what is there.
    Inputs,
    /// 3 × 3 weights.
    Filter,
    /// 4 × 4 outputs.
    Outputs,
}

/// Some squares among the rows of a matrix. Their terms are [`TERMS`] equal parts of a buffer, and
/// each part starts with a row for each square.
#[derive(Clone, Copy, Debug)]
pub struct Squares<'a> {
    /// What they are.
    pub square: Square,
    /// The rows of each square in turn.
    pub places: &'a [u32],
    /// The values in a row: whole vectors.
    pub width: usize,
}

impl Squares<'_> {
    /// `Bᵀ`, `G` or `A`.
    pub fn to_terms(self, backend: Backend, rows: &[f32], terms: &mut [f32]) {
        macro_rules! by {
            ($map:ident) => {
                dispatch!(backend, |s| self.gather(
                    s,
                    rows,
                    terms,
                    #[inline(always)]
                    |line| $map(s, line)
                ))
            };
        }
        match self.square {
            Square::Inputs => by!(of_inputs),
            Square::Filter => by!(of_filter),
            Square::Outputs => by!(of_outputs),
        }
    }

    /// `B`, `Gᵀ` or `Aᵀ`.
    pub fn set_from_terms(self, backend: Backend, terms: &[f32], rows: &mut [f32]) {
        macro_rules! by {
            ($map:ident, $adds:literal) => {
                dispatch!(backend, |s| self.scatter::<_, _, $adds>(
                    s,
                    terms,
                    rows,
                    #[inline(always)]
                    |line| $map(s, line)
                ))
            };
        }
        match self.square {
            Square::Inputs => by!(to_inputs, true),
            Square::Filter => by!(to_filter, false),
            Square::Outputs => by!(to_outputs, false),
        }
    }

    /// Where each row of a square starts, among `length` values.
    #[inline(always)]
    fn starts<const SIDE: usize>(self, places: &[u32], length: usize) -> [[usize; SIDE]; SIDE] {
        let mut starts = [[0; SIDE]; SIDE];
        for (start, &place) in starts.as_flattened_mut().iter_mut().zip(places) {
            *start = (place as usize).saturating_mul(self.width).min(length);
        }
        starts
    }

    #[inline(always)]
    fn gather<S: Simd, const SIDE: usize>(
        self,
        s: S,
        rows: &[f32],
        terms: &mut [f32],
        along: impl Copy + Fn([S::Vector; SIDE]) -> [S::Vector; 6],
    ) {
        let pitch = terms.len() / TERMS;
        for (index, places) in self.places.chunks_exact(SIDE * SIDE).enumerate() {
            let starts = self.starts::<SIDE>(places, rows.len());
            for lane in (0..self.width).step_by(S::LANES) {
                let mut square = [[s.zero(); SIDE]; SIDE];
                for (value, start) in
                    square.as_flattened_mut().iter_mut().zip(starts.as_flattened())
                {
                    if let Some(row) = rows.get(start + lane..start + lane + S::LANES) {
                        *value = s.load(row);
                    }
                }
                let mut at = index * self.width + lane;
                for line in both_axes(square, along) {
                    for term in line {
                        s.store(term, &mut terms[at..at + S::LANES]);
                        at += pitch;
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn scatter<S: Simd, const SIDE: usize, const ADDS: bool>(
        self,
        s: S,
        terms: &[f32],
        rows: &mut [f32],
        along: impl Copy + Fn([S::Vector; 6]) -> [S::Vector; SIDE],
    ) {
        let pitch = terms.len() / TERMS;
        for (index, places) in self.places.chunks_exact(SIDE * SIDE).enumerate() {
            let starts = self.starts::<SIDE>(places, rows.len());
            for lane in (0..self.width).step_by(S::LANES) {
                let (mut square, mut at) = ([[s.zero(); 6]; 6], index * self.width + lane);
                for line in &mut square {
                    for term in line {
                        *term = s.load(&terms[at..at + S::LANES]);
                        at += pitch;
                    }
                }
                for (line, starts) in both_axes(square, along).into_iter().zip(&starts) {
                    for (value, start) in line.into_iter().zip(starts) {
                        if let Some(row) = rows.get_mut(start + lane..start + lane + S::LANES) {
                            s.store(if ADDS { s.add(value, s.load(row)) } else { value }, row);
                        }
                    }
                }
            }
        }
    }
}

/// `factor · a + b`.
#[inline(always)]
fn times<S: Simd>(s: S, factor: f32, a: S::Vector, b: S::Vector) -> S::Vector {
    s.mul_add(s.splat(factor), a, b)
}

#[inline(always)]
fn of_inputs<S: Simd>(s: S, [d0, d1, d2, d3, d4, d5]: [S::Vector; 6]) -> [S::Vector; 6] {
    let (even_1, odd_1) = (times(s, -4.0, d2, d4), times(s, -4.0, d1, d3));
    let (even_2, odd_2) = (s.sub(d4, d2), s.sub(d3, d1));
    [
        times(s, 4.0, s.sub(d0, d2), even_2),
        s.add(even_1, odd_1),
        s.sub(even_1, odd_1),
        times(s, 2.0, odd_2, even_2),
        times(s, -2.0, odd_2, even_2),
        times(s, -4.0, odd_2, s.sub(d5, d3)),
    ]
}

#[inline(always)]
fn to_inputs<S: Simd>(s: S, [t0, t1, t2, t3, t4, t5]: [S::Vector; 6]) -> [S::Vector; 6] {
    let (even_1, odd_1) = (s.add(t0, s.add(t1, t2)), s.sub(t1, t2));
    let (even_2, odd_2) = (s.add(t0, s.add(t3, t4)), times(s, -2.0, t5, s.sub(t3, t4)));
    let odd_1 = s.sub(odd_1, t5);
    [
        s.mul(s.splat(4.0), t0),
        times(s, -4.0, odd_1, times(s, -2.0, odd_2, s.mul(s.splat(-4.0), t5))),
        s.sub(s.mul(s.splat(-4.0), even_1), even_2),
        times(s, 2.0, odd_2, odd_1),
        s.sub(s.add(even_1, even_2), t0),
        t5,
    ]
}

#[inline(always)]
fn of_filter<S: Simd>(s: S, [g0, g1, g2]: [S::Vector; 3]) -> [S::Vector; 6] {
    let even_1 = s.mul(s.splat(-1.0 / 6.0), s.add(g0, g2));
    let even_2 = s.mul(s.splat(1.0 / 24.0), times(s, 4.0, g2, g0));
    [
        s.mul(s.splat(0.25), g0),
        times(s, -1.0 / 6.0, g1, even_1),
        times(s, 1.0 / 6.0, g1, even_1),
        times(s, 1.0 / 12.0, g1, even_2),
        times(s, -1.0 / 12.0, g1, even_2),
        g2,
    ]
}

#[inline(always)]
fn to_filter<S: Simd>(s: S, [u0, u1, u2, u3, u4, u5]: [S::Vector; 6]) -> [S::Vector; 3] {
    let (even_1, even_2) = (s.mul(s.splat(-1.0 / 6.0), s.add(u1, u2)), s.add(u3, u4));
    [
        times(s, 0.25, u0, times(s, 1.0 / 24.0, even_2, even_1)),
        s.mul(s.splat(1.0 / 12.0), times(s, -2.0, s.sub(u1, u2), s.sub(u3, u4))),
        s.add(times(s, 1.0 / 6.0, even_2, even_1), u5),
    ]
}

#[inline(always)]
fn of_outputs<S: Simd>(s: S, [y0, y1, y2, y3]: [S::Vector; 4]) -> [S::Vector; 6] {
    let (even_1, odd_1) = (s.add(y0, y2), s.add(y1, y3));
    let (even_2, odd_2) = (times(s, 4.0, y2, y0), times(s, 4.0, y3, y1));
    [
        y0,
        s.add(even_1, odd_1),
        s.sub(even_1, odd_1),
        times(s, 2.0, odd_2, even_2),
        times(s, -2.0, odd_2, even_2),
        y3,
    ]
}

#[inline(always)]
fn to_outputs<S: Simd>(s: S, [m0, m1, m2, m3, m4, m5]: [S::Vector; 6]) -> [S::Vector; 4] {
    let (even_1, odd_1) = (s.add(m1, m2), s.sub(m1, m2));
    let (even_2, odd_2) = (s.add(m3, m4), s.sub(m3, m4));
    [
        s.add(m0, s.add(even_1, even_2)),
        times(s, 2.0, odd_2, odd_1),
        times(s, 4.0, even_2, even_1),
        s.add(times(s, 8.0, odd_2, odd_1), m5),
    ]
}
