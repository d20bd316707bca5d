//! `wide`: SSE2, NEON or wasm's simd128.

use bytemuck::{cast, pod_read_unaligned};
use wide::{f32x4, i16x8, i32x4};

use super::vector_product::{self, Bytes};
use super::{Block, Half, Ints, Rows, Sums, operations};
use crate::simd::Word;
use crate::simd::portable::Portable;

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
        fn load_halves(from: &[Half]) -> i32x4 =
            cast([from[0], from[1], from[2], from[3]].map(i16::from_le_bytes).map(i32::from));
        fn load_i8(from: &[i8]) -> i32x4 =
            cast([from[0], from[1], from[2], from[3]].map(i32::from));
        fn store(a: i32x4, to: &mut [i32]) = to[..4].copy_from_slice(&a.to_array());
        fn store_i16(a: i32x4, to: &mut [i16]) =
            to[..4].copy_from_slice(&a.to_array().map(|lane| lane as i16));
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

impl Bytes for Portable {
    operations! {
        fn split(words: f32x4) -> [f32x4; 2] = {
            let pairs: i16x8 = cast(words);
            [cast((pairs << 8_i32) >> 8_i32), cast(pairs >> 8_i32)]
        };
        fn as_int(vector: f32x4) -> i32x4 = cast(vector);
    }
}
