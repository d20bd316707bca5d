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
pub(crate) mod ints;
mod portable;

pub use backend::Backend;
pub(crate) use backend::{Token, dispatch, outline};

/// Four little-endian bytes at any alignment: one lane of a vector, as a model file holds it.
pub(crate) type Word = [u8; 4];

/// The most lanes that a back end has. Rows are padded to this, so kernels need no scalar tail.
pub const MAX_LANES: usize = 16;

/// `count`, rounded up to whole vectors on every back end.
pub const fn padded(count: usize) -> usize {
    count.next_multiple_of(MAX_LANES)
}

/// Views floats as words.
pub(crate) fn words(values: &[f32]) -> &[Word] {
    bytemuck::cast_slice(values)
}

/// A zero-sized proof that the CPU has a back end's instructions, and those instructions.
///
/// A vector is `LANES` lanes of 32 bits. Methods read them as floats, unless their name says `int`
/// (one `i32`) or `pairs` (two `i16`). Loads and stores use the start of a slice, and panic if it
/// is shorter than a vector.
pub(crate) trait Simd: Copy {
    const LANES: usize;
    /// How many vectors wide a product's tile can be and still fit the registers.
    const TILE_VECTORS: usize;
    type Vector: Copy;
    type Mask: Copy;

    /// Runs `kernel` with this back end's instructions enabled.
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R;

    fn splat_word(self, word: Word) -> Self::Vector;
    fn load_words(self, from: &[Word]) -> Self::Vector;
    /// Each byte becomes one `i32` lane.
    fn load_i8_as_int(self, from: &[i8]) -> Self::Vector;
    fn store(self, vector: Self::Vector, to: &mut [f32]);
    /// Each `i32` lane, which must fit, becomes one `i16`.
    fn store_int_as_i16(self, vector: Self::Vector, to: &mut [i16]);

    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn div(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a · b + c`.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sqrt(self, a: Self::Vector) -> Self::Vector;
    fn sum_lanes(self, a: Self::Vector) -> f32;

    fn at_least(self, a: Self::Vector, b: Self::Vector) -> Self::Mask;
    fn select(self, mask: Self::Mask, yes: Self::Vector, no: Self::Vector) -> Self::Vector;
    /// Lane 0 is the lowest bit.
    fn mask_bits(self, mask: Self::Mask) -> u32;
    /// Ignores the bits past `LANES`.
    fn mask_of_bits(self, bits: u32) -> Self::Mask;

    fn round_to_int(self, a: Self::Vector) -> Self::Vector;
    fn int_to_float(self, a: Self::Vector) -> Self::Vector;
    fn add_int(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub_int(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn shift_int_left(self, a: Self::Vector, bits: i32) -> Self::Vector;
    /// `a.0 · b.0 + a.1 · b.1 + sum` in each lane, wrapping.
    fn dot_pairs(self, a: Self::Vector, b: Self::Vector, sum: Self::Vector) -> Self::Vector;

    #[inline(always)]
    fn splat(self, value: f32) -> Self::Vector {
        self.splat_word(value.to_le_bytes())
    }

    #[inline(always)]
    fn splat_int(self, value: i32) -> Self::Vector {
        self.splat_word(value.to_le_bytes())
    }

    /// Asks for the cache line that `value` is in, where that helps.
    #[inline(always)]
    fn prefetch<T>(self, _value: &T) {}

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat(0.0)
    }

    #[inline(always)]
    fn load(self, from: &[f32]) -> Self::Vector {
        self.load_words(words(from))
    }

    /// The lanes of a vector, followed by `filler`.
    #[inline(always)]
    fn lanes(self, vector: Self::Vector, filler: f32) -> [f32; MAX_LANES] {
        let mut lanes = [filler; MAX_LANES];
        self.store(vector, &mut lanes);
        lanes
    }
}
