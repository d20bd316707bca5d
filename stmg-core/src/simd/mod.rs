//! One small vector trait and its back ends: the only `unsafe` code in the crate.
//!
//! A kernel is safe code, generic over [`Simd`] and marked `#[inline(always)]`. [`dispatch!`]
//! compiles it once for each back end, inside a function that has that back end's CPU features.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
#[cfg(not(target_os = "none"))]
pub(crate) mod dots;
#[cfg(any(target_arch = "x86_64", neon))]
mod intrinsics;
pub(crate) mod ints;
pub(crate) mod kernel;
#[cfg(neon)]
mod neon;
mod portable;
pub(crate) mod tile;

pub use backend::Backend;
pub(crate) use backend::{Token, dispatch, outline, with_token};

/// Four little-endian bytes at any alignment: one lane of a vector, as a model file holds it.
pub(crate) type Word = [u8; 4];

/// The most lanes that a back end has. Rows are padded to this, so kernels need no scalar tail.
pub const MAX_LANES: usize = 16;

/// `count`, rounded up to whole vectors on every back end.
#[inline]
pub const fn padded(count: usize) -> usize {
    count.next_multiple_of(MAX_LANES)
}

/// Views floats as words.
#[inline(always)]
pub(crate) fn words(values: &[f32]) -> &[Word] {
    bytemuck::cast_slice(values)
}

/// Vectors of `LANES` lanes of 32 bits: the part of a back end that a tiled product needs.
///
/// Loads and stores use the start of a slice, and panic if it is shorter than a vector.
pub trait Vectors: Copy {
    /// The lanes of a vector: a power of two up to [`MAX_LANES`].
    const LANES: usize;
    /// `LANES` lanes of 32 bits.
    type Vector: Copy;

    /// Runs `kernel` with this back end's instructions enabled.
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R;
    /// The same bits in every lane.
    fn splat_word(self, word: Word) -> Self::Vector;
    /// One word for each lane, at any alignment.
    fn load_words(self, from: &[Word]) -> Self::Vector;
    /// One float from each lane.
    fn store(self, vector: Self::Vector, to: &mut [f32]);
}

/// A zero-sized proof that the CPU has a back end's instructions, and those instructions.
///
/// Methods read lanes as floats, unless their name says `int` (one `i32`) or `pairs` (two `i16`).
pub(crate) trait Simd: Vectors {
    /// How many vectors wide a product's tile can be and still fit the registers: 1, 2 or 4.
    const TILE_VECTORS: usize;
    /// A yes or a no for each lane.
    type Mask: Copy;

    /// Each `i32` lane, which must fit, becomes one `i16`.
    fn store_int_as_i16(self, vector: Self::Vector, to: &mut [i16]);

    /// `a + b`.
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a − b`.
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a · b`.
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a / b`, correctly rounded.
    fn div(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a · b + c`, rounded once or twice as the back end has it.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// The larger. With a NaN, back ends differ.
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The smaller. With a NaN, back ends differ.
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `√a`, correctly rounded.
    fn sqrt(self, a: Self::Vector) -> Self::Vector;
    /// The sum of all lanes, in an order of the back end's own.
    fn sum_lanes(self, a: Self::Vector) -> f32;

    /// `a ≥ b`, which a NaN never is.
    fn at_least(self, a: Self::Vector, b: Self::Vector) -> Self::Mask;
    /// `yes` where the mask is set, and `no` elsewhere.
    fn select(self, mask: Self::Mask, yes: Self::Vector, no: Self::Vector) -> Self::Vector;
    /// Lane 0 is the lowest bit.
    fn mask_bits(self, mask: Self::Mask) -> u32;
    /// Ignores the bits past `LANES`.
    fn mask_of_bits(self, bits: u32) -> Self::Mask;

    /// The nearest `i32`, which must exist.
    fn round_to_int(self, a: Self::Vector) -> Self::Vector;
    /// The nearest float to each `i32`.
    fn int_to_float(self, a: Self::Vector) -> Self::Vector;
    /// `a + b`, wrapping.
    fn add_int(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a − b`, wrapping.
    fn sub_int(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a · 2^bits`, wrapping, with `bits` from 0 to 31.
    fn shift_int_left(self, a: Self::Vector, bits: i32) -> Self::Vector;
    /// Each lane's even bytes, and its odd bytes, as pairs with their signs.
    fn bytes_as_pairs(self, a: Self::Vector) -> [Self::Vector; 2];
    /// `a.0 · b.0 + a.1 · b.1 + sum` in each lane, wrapping.
    fn dot_pairs(self, a: Self::Vector, b: Self::Vector, sum: Self::Vector) -> Self::Vector;

    /// The same float in every lane.
    #[inline(always)]
    fn splat(self, value: f32) -> Self::Vector {
        self.splat_word(value.to_le_bytes())
    }

    /// The same `i32` in every lane.
    #[inline(always)]
    fn splat_int(self, value: i32) -> Self::Vector {
        self.splat_word(value.to_le_bytes())
    }

    /// Asks for the cache line that `value` is in, where that helps.
    #[inline(always)]
    fn prefetch<T>(self, _value: &T) {}

    /// All bits clear: 0 as a float, an `i32` or a pair.
    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat(0.0)
    }

    /// One float for each lane.
    #[inline(always)]
    fn load(self, from: &[f32]) -> Self::Vector {
        self.load_words(words(from))
    }

    /// Each byte becomes one `i16`, so two make a lane.
    #[inline(always)]
    fn load_i8_as_pairs(self, from: &[i8]) -> Self::Vector {
        let mut wide = [0i16; 2 * MAX_LANES];
        wide.iter_mut().zip(&from[..2 * Self::LANES]).for_each(|(to, &byte)| *to = byte.into());
        self.load_words(bytemuck::cast_slice(&wide))
    }

    /// The lanes of a vector, followed by `filler`.
    #[inline(always)]
    fn lanes(self, vector: Self::Vector, filler: f32) -> [f32; MAX_LANES] {
        let mut lanes = [filler; MAX_LANES];
        self.store(vector, &mut lanes);
        lanes
    }
}
