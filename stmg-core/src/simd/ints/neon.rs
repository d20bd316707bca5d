//! NEON on AArch64.

use core::arch::aarch64::*;

use bytemuck::cast;

use super::vector_product;
use super::{Block, Half, Ints, Rows, Sums, operations};
use crate::simd::intrinsics::{intrinsics, read};
use crate::simd::neon::{Neon, each, write};
use crate::simd::{Simd, Word};

type Int = [int32x4_t; 2];

impl Ints for Neon {
    const WIDTH: usize = 8;
    type Int = Int;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    operations! {
        fn splat(value: i32) -> Int = cast(Neon.splat_int(value));
        fn load(from: &[i32]) -> Int = read(from);
        fn store(a: Int, to: &mut [i32]) = write(a, to);
        fn store_i16(a: Int, to: &mut [i16]) = Neon.store_int_as_i16(cast(a), to);
        fn multiply(
            rows: &Rows, weights: &[Block<Word>], filters: usize, out: &mut [Sums]
        ) = vector_product::multiply(Self, rows, weights, filters, out);
    }

    intrinsics! {
        fn load_halves(from: &[Half]) -> Int = {
            let halves = read(from);
            [vmovl_s16(vget_low_s16(halves)), vmovl_high_s16(halves)]
        };
        fn load_i8(from: &[i8]) -> Int = {
            let halves = vmovl_s8(read(from));
            [vmovl_s16(vget_low_s16(halves)), vmovl_high_s16(halves)]
        };
        fn add(a: Int, b: Int) -> Int = each!(vaddq_s32(a, b));
        fn sub(a: Int, b: Int) -> Int = each!(vsubq_s32(a, b));
        fn mul(a: Int, b: Int) -> Int = each!(vmulq_s32(a, b));
        fn min(a: Int, b: Int) -> Int = each!(vminq_s32(a, b));
        fn max(a: Int, b: Int) -> Int = each!(vmaxq_s32(a, b));
        fn left(a: Int, bits: Int) -> Int = each!(vshlq_s32(a, bits));
        fn right(a: Int, bits: Int) -> Int = Neon.left(a, each!(vnegq_s32(bits)));
        // As on x86, the rounded square root has the exact floor.
        fn root(a: Int) -> Int = {
            let floats = Neon.int_to_float(Neon.shift_int_left(cast(a), 8));
            each!(vcvtq_s32_f32(Neon.sqrt(floats)))
        };
        fn sum(a: Int) -> i32 = vaddvq_s32(vaddq_s32(a[0], a[1]));
    }
}
