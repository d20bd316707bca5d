//! `wide`: SSE2, NEON or wasm's simd128.

use bytemuck::{cast, pod_read_unaligned};
use wide::i32x4;

use super::vector_product;
use super::{Block, Half, Ints, Rows, Sums, operations};
use crate::simd::portable::Portable;
use crate::simd::{Simd, Word};

/// Spelled out: without LTO, an array's `map` is inlined too late to become one instruction.
#[inline(always)]
fn widened<T: Copy>(from: &[T], widen: impl Fn(T) -> i32) -> i32x4 {
    let from = &from[..4];
    i32x4::from_array([widen(from[0]), widen(from[1]), widen(from[2]), widen(from[3])])
}

impl Ints for Portable {
    const WIDTH: usize = 4;
    type Int = i32x4;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    operations! {
        fn splat(value: i32) -> i32x4 = i32x4::splat(value);
        fn load(from: &[i32]) -> i32x4 = pod_read_unaligned(bytemuck::cast_slice(&from[..4]));
        fn load_halves(from: &[Half]) -> i32x4 = widened(from, |half| i16::from_le_bytes(half).into());
        fn load_i8(from: &[i8]) -> i32x4 = widened(from, i32::from);
        fn store(a: i32x4, to: &mut [i32]) = to[..4].copy_from_slice(&a.to_array());
        fn store_i16(a: i32x4, to: &mut [i16]) = Portable.store_int_as_i16(cast(a), to);
        fn add(a: i32x4, b: i32x4) -> i32x4 = a + b;
        fn sub(a: i32x4, b: i32x4) -> i32x4 = a - b;
        fn mul(a: i32x4, b: i32x4) -> i32x4 = a * b;
        fn min(a: i32x4, b: i32x4) -> i32x4 = a.min(b);
        fn max(a: i32x4, b: i32x4) -> i32x4 = a.max(b);
        fn left(a: i32x4, bits: i32x4) -> i32x4 = a << bits;
        fn right(a: i32x4, bits: i32x4) -> i32x4 = a >> bits;
        fn root(a: i32x4) -> i32x4 = (a << 8_i32).round_float().sqrt().fast_trunc_int();
        fn sum(a: i32x4) -> i32 = a.reduce_add();
        fn multiply(
            rows: &Rows, weights: &[Block<Word>], filters: usize, out: &mut [Sums]
        ) = vector_product::multiply(Self, rows, weights, filters, out);
    }
}
