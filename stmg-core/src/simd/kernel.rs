//! The number types of the matrix product: how each is packed into words, and how words multiply.

use super::{Simd, Vectors};

/// All that the [tiled product](super::tile) knows of a number type, on the vectors of `S`.
///
/// A word of 32 bits holds neighbours along the depth: one float, two `i16` or four bytes. Each lane
/// has a word of one filter's weights, and a word of a row's values goes to every lane.
pub trait Kernel<S: Vectors> {
    /// The bytes of one value.
    const VALUE_BYTES: usize;
    /// The bytes of one weight. If that is half a value's, its word meets two of theirs.
    const WEIGHT_BYTES: usize = Self::VALUE_BYTES;
    /// Whether a sum is an `f32`, and not an `i32` that wraps.
    const IS_FLOAT: bool = false;

    /// The weights that meet word `part` of the values, at the values' width.
    #[inline(always)]
    fn unpack(_: S, weights: S::Vector, _part: usize) -> S::Vector {
        weights
    }

    /// `Σ value · weight + sum` in each lane.
    fn mul_add(s: S, values: S::Vector, weights: S::Vector, sums: S::Vector) -> S::Vector;
}

/// Values and weights of `f32`.
pub(crate) struct Floats;

impl<S: Simd> Kernel<S> for Floats {
    const VALUE_BYTES: usize = 4;
    const IS_FLOAT: bool = true;

    #[inline(always)]
    fn mul_add(s: S, values: S::Vector, weights: S::Vector, sums: S::Vector) -> S::Vector {
        s.mul_add(values, weights, sums)
    }
}

/// Values and weights of `i16`, so each instruction does twice the work.
pub(crate) struct Pairs;

impl<S: Simd> Kernel<S> for Pairs {
    const VALUE_BYTES: usize = 2;

    #[inline(always)]
    fn mul_add(s: S, values: S::Vector, weights: S::Vector, sums: S::Vector) -> S::Vector {
        s.dot_pairs(values, weights, sums)
    }
}

/// Values of `i16`, and weights of `i8` as a model file holds them: in
/// [`BYTE_ORDER`](super::ints::BYTE_ORDER).
pub(crate) struct WidenedBytes;

impl<S: Simd> Kernel<S> for WidenedBytes {
    const VALUE_BYTES: usize = 2;
    const WEIGHT_BYTES: usize = 1;

    #[inline(always)]
    fn unpack(s: S, weights: S::Vector, part: usize) -> S::Vector {
        s.bytes_as_pairs(weights)[part]
    }

    #[inline(always)]
    fn mul_add(s: S, values: S::Vector, weights: S::Vector, sums: S::Vector) -> S::Vector {
        s.dot_pairs(values, weights, sums)
    }
}
