//! NEON on AArch64. A vector is two of its 32 registers, so tiles have the shapes that suit AVX2.

use core::arch::aarch64::*;

use bytemuck::{Pod, bytes_of, cast, cast_slice_mut};

use super::intrinsics::{intrinsics, read};
use super::{Simd, Vectors, Word};

/// It needs no proof: the target has NEON, or this file is not compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Neon;

pub(super) type Vector = [float32x4_t; 2];

/// An intrinsic on both halves of its arguments, whatever it takes their lanes for.
macro_rules! each {
    ($intrinsic:ident($($vector:expr),*)) => {
        cast([$intrinsic($(cast($vector[0])),*), $intrinsic($(cast($vector[1])),*)])
    };
}
pub(super) use each;

/// A vector to the start of a slice, at any alignment.
#[inline(always)]
pub(super) fn write<V: Pod, T: Pod>(vector: V, to: &mut [T]) {
    cast_slice_mut(&mut to[..size_of::<V>() / size_of::<T>()]).copy_from_slice(bytes_of(&vector));
}

const LANE_BITS: [u32; 8] = [1, 2, 4, 8, 16, 32, 64, 128];

impl Vectors for Neon {
    const LANES: usize = 8;
    type Vector = Vector;

    #[inline(always)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn load_words(self, from: &[Word]) -> Vector {
        read(from)
    }

    #[inline(always)]
    fn store(self, vector: Vector, to: &mut [f32]) {
        write(vector, to);
    }

    intrinsics! {
        fn splat_word(word: Word) -> Vector = [vdupq_n_f32(f32::from_le_bytes(word)); 2];
    }
}

impl Simd for Neon {
    const TILE_VECTORS: usize = 2;
    type Mask = [uint32x4_t; 2];

    intrinsics! {
        fn store_int_as_i16(vector: Vector, to: &mut [i16]) -> () =
            write(vuzp1q_s16(cast(vector[0]), cast(vector[1])), to);
        fn add(a: Vector, b: Vector) -> Vector = each!(vaddq_f32(a, b));
        fn sub(a: Vector, b: Vector) -> Vector = each!(vsubq_f32(a, b));
        fn mul(a: Vector, b: Vector) -> Vector = each!(vmulq_f32(a, b));
        fn div(a: Vector, b: Vector) -> Vector = each!(vdivq_f32(a, b));
        fn mul_add(a: Vector, b: Vector, c: Vector) -> Vector = each!(vfmaq_f32(c, a, b));
        fn max(a: Vector, b: Vector) -> Vector = each!(vmaxq_f32(a, b));
        fn min(a: Vector, b: Vector) -> Vector = each!(vminq_f32(a, b));
        fn sqrt(a: Vector) -> Vector = each!(vsqrtq_f32(a));
        fn sum_lanes(a: Vector) -> f32 = vaddvq_f32(vaddq_f32(a[0], a[1]));
        fn at_least(a: Vector, b: Vector) -> Self::Mask = each!(vcgeq_f32(a, b));
        fn select(mask: Self::Mask, yes: Vector, no: Vector) -> Vector =
            each!(vbslq_f32(mask, yes, no));
        fn mask_bits(mask: Self::Mask) -> u32 = {
            let [low, high] = each!(vandq_u32(mask, cast::<_, Self::Mask>(LANE_BITS)));
            vaddvq_u32(vorrq_u32(low, high))
        };
        fn mask_of_bits(bits: u32) -> Self::Mask =
            each!(vtstq_u32([vdupq_n_u32(bits); 2], cast::<_, Self::Mask>(LANE_BITS)));
        fn round_to_int(a: Vector) -> Vector = each!(vcvtnq_s32_f32(a));
        fn int_to_float(a: Vector) -> Vector = each!(vcvtq_f32_s32(a));
        fn add_int(a: Vector, b: Vector) -> Vector = each!(vaddq_s32(a, b));
        fn sub_int(a: Vector, b: Vector) -> Vector = each!(vsubq_s32(a, b));
        fn shift_int_left(a: Vector, bits: i32) -> Vector =
            each!(vshlq_s32(a, [vdupq_n_s32(bits); 2]));
        fn bytes_as_pairs(a: Vector) -> [Vector; 2] = {
            let raised: Vector = each!(vshlq_s16(a, [vdupq_n_s16(8); 2]));
            let down = [vdupq_n_s16(-8); 2];
            [each!(vshlq_s16(raised, down)), each!(vshlq_s16(a, down))]
        };
        // In a tile, each side is taken apart once and then serves a whole row or column.
        fn dot_pairs(a: Vector, b: Vector, sum: Vector) -> Vector = {
            let ([a0, a1], [b0, b1], [mut low, mut high]) = (cast(a), cast(b), cast(sum));
            let firsts = (vuzp1q_s16(a0, a1), vuzp1q_s16(b0, b1));
            for (a, b) in [firsts, (vuzp2q_s16(a0, a1), vuzp2q_s16(b0, b1))] {
                low = vmlal_s16(low, vget_low_s16(a), vget_low_s16(b));
                high = vmlal_high_s16(high, a, b);
            }
            cast([low, high])
        };
    }
}
