//! Winograd's minimal filtering of a cell's 2 × 2 positions, which in integers is exact.
//!
//! Filters of 3 × 3 take [16 products for 36](crate::kernels::winograd), and give four times each
//! response. Filters of 2 × 2 take 9 for 16, since along one axis
//!
//! ```text
//! m₀ = d₁ · (g₀ + g₁)    m₁ = (d₀ − d₁) · g₀    m₂ = (d₂ − d₁) · g₁
//! y₀ = m₀ + m₁           y₁ = m₀ + m₂
//! ```

use crate::kernels::winograd::both_axes;
use crate::ops::convolution::geometry::Geometry;
use crate::ops::convolution::int8::window::Window;
use crate::simd::ints::{BLOCK, Block, Ints};
use crate::simd::padded;

/// The right factors of the terms of a filter of 2 × 2.
pub(crate) fn transform_small_filter(g: [[i32; 2]; 2]) -> [[i32; 3]; 3] {
    both_axes(g, |[g0, g1]| [g0 + g1, g0, g1])
}

/// Writes the left factors of a band: terms × cells × padded channels. Returns whether they all
/// fit 16 bits, and the answers of filters with this norm 32.
#[inline(always)]
pub(crate) fn load_band<S: Ints>(
    s: S,
    (geometry, window): (&Geometry, &Window),
    (side, largest_norm): (usize, i32),
    out: &mut [i16],
) -> bool {
    if side == 3 {
        return transform_band(
            s,
            (geometry, window),
            out,
            #[inline(always)]
            |[d0, d1, d2]| [d1, s.sub(d0, d1), s.sub(d2, d1)],
        );
    }
    let values = &window.values[..side * window.row_length];
    let largest = values.iter().fold(0, |largest, value| value.unsigned_abs().max(largest));
    4 * i64::from(largest) * i64::from(largest_norm) <= i32::MAX.into()
        && transform_band(
            s,
            (geometry, window),
            out,
            #[inline(always)]
            |[d0, d1, d2, d3]| [s.add(d1, d2), s.sub(d2, d1), s.sub(d0, d2), s.sub(d3, d1)],
        )
}

#[inline(always)]
fn transform_band<S: Ints, const SIDE: usize>(
    s: S,
    (geometry, window): (&Geometry, &Window),
    out: &mut [i16],
    along: impl Copy + Fn([S::Int; SIDE]) -> [S::Int; SIDE],
) -> bool {
    let (cells, channels) = (geometry.cells[1], geometry.input.channels);
    let (zero, term_stride) = (s.splat(0), cells * padded(channels));
    let (mut least, mut most) = (zero, zero);
    for cell in 0..cells {
        // Lanes past the last channel meet weights of zero.
        for channel in (0..channels).step_by(S::WIDTH) {
            let mut pixels = [[zero; SIDE]; SIDE];
            for (y, pixels) in pixels.iter_mut().enumerate() {
                for (x, pixel) in pixels.iter_mut().enumerate() {
                    let at = y * window.row_length + (2 * cell + x) * channels + channel;
                    *pixel = s.load_i16(&window.values[at..at + S::WIDTH]);
                }
            }
            for (term, &factor) in both_axes(pixels, along).as_flattened().iter().enumerate() {
                (least, most) = (s.min(least, factor), s.max(most, factor));
                let at = term * term_stride + cell * padded(channels) + channel;
                s.store_i16(factor, &mut out[at..at + S::WIDTH]);
            }
        }
    }
    let mut sizes = [0; BLOCK];
    s.store(s.max(most, s.sub(zero, least)), &mut sizes);
    sizes.iter().all(|&size| size <= i16::MAX.into())
}

/// Writes four responses for each cell, from one block's terms, which lie `pitch` apart.
#[inline(always)]
pub(crate) fn respond<S: Ints>(
    s: S,
    side: usize,
    terms: (&[Block<i32>], usize),
    out: &mut [[Block<i32>; 4]],
) {
    match side {
        3 => transform_terms(
            s,
            terms,
            out,
            #[inline(always)]
            |[m0, m1, m2]| [s.add(m0, m1), s.add(m0, m2)],
        ),
        _ => transform_terms(
            s,
            terms,
            out,
            #[inline(always)]
            |[m0, m1, m2, m3]| [s.add(s.add(m0, m1), m2), s.add(s.sub(m0, m1), m3)],
        ),
    }
}

/// Vectors wrap, and a sum that does so on the way is right again in the end.
#[inline(always)]
fn transform_terms<S: Ints, const SIDE: usize>(
    s: S,
    (terms, pitch): (&[Block<i32>], usize),
    out: &mut [[Block<i32>; 4]],
    along: impl Copy + Fn([S::Int; SIDE]) -> [S::Int; 2],
) {
    let shift = s.splat(if SIDE == 4 { 2 } else { 0 });
    for (cell, out) in out.iter_mut().enumerate() {
        let terms = &terms[cell..][..(SIDE * SIDE - 1) * pitch + 1];
        for lane in s.lanes() {
            let mut own = [[s.splat(0); SIDE]; SIDE];
            for (term, own) in own.as_flattened_mut().iter_mut().enumerate() {
                *own = s.load(&terms[term * pitch][lane..]);
            }
            for (&answer, out) in both_axes(own, along).as_flattened().iter().zip(&mut *out) {
                s.store(s.right(answer, shift), &mut out[lane..]);
            }
        }
    }
}
