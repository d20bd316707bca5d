//! `wide`: SSE2, NEON, wasm's simd128, or plain scalars on a microcontroller.

use bytemuck::{cast, cast_slice, pod_read_unaligned};
use wide::{f32x4, i16x8, i32x4};

use super::{Simd, Vectors, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Portable;

/// Implements methods of `Simd` that are one expression.
macro_rules! operations {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> $output {
            $body
        }
    )*};
}

#[inline(always)]
fn ints(vector: f32x4) -> i32x4 {
    cast(vector)
}

impl Vectors for Portable {
    const LANES: usize = 4;
    type Vector = f32x4;

    #[inline(always)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn store(self, vector: f32x4, to: &mut [f32]) {
        to[..4].copy_from_slice(&vector.to_array());
    }

    operations! {
        fn splat_word(word: Word) -> f32x4 = cast(i32x4::splat(i32::from_le_bytes(word)));
        fn load_words(from: &[Word]) -> f32x4 = pod_read_unaligned(cast_slice(&from[..4]));
    }
}

impl Simd for Portable {
    const TILE_VECTORS: usize = if cfg!(target_os = "none") { 1 } else { 2 };
    type Mask = f32x4;

    #[inline(always)]
    fn store_int_as_i16(self, vector: f32x4, to: &mut [i16]) {
        let [a, b, c, d] = ints(vector).to_array();
        to[..4].copy_from_slice(&[a as i16, b as i16, c as i16, d as i16]);
    }

    operations! {
        fn add(a: f32x4, b: f32x4) -> f32x4 = a + b;
        fn sub(a: f32x4, b: f32x4) -> f32x4 = a - b;
        fn mul(a: f32x4, b: f32x4) -> f32x4 = a * b;
        fn div(a: f32x4, b: f32x4) -> f32x4 = a / b;
        fn mul_add(a: f32x4, b: f32x4, c: f32x4) -> f32x4 = a.mul_add(b, c);
        fn max(a: f32x4, b: f32x4) -> f32x4 = a.fast_max(b);
        fn min(a: f32x4, b: f32x4) -> f32x4 = a.fast_min(b);
        fn sqrt(a: f32x4) -> f32x4 = a.sqrt();
        fn sum_lanes(a: f32x4) -> f32 = a.reduce_add();
        fn at_least(a: f32x4, b: f32x4) -> f32x4 = a.simd_ge(b);
        fn select(mask: f32x4, yes: f32x4, no: f32x4) -> f32x4 = mask.select(yes, no);
        fn mask_bits(mask: f32x4) -> u32 = mask.to_bitmask();
        fn mask_of_bits(bits: u32) -> f32x4 = {
            let lanes = i32x4::from_array([1, 2, 4, 8]);
            cast((i32x4::splat(bits as i32) & lanes).simd_eq(lanes))
        };
        fn round_to_int(a: f32x4) -> f32x4 = cast(a.fast_round_int());
        fn int_to_float(a: f32x4) -> f32x4 = ints(a).round_float();
        fn add_int(a: f32x4, b: f32x4) -> f32x4 = cast(ints(a) + ints(b));
        fn sub_int(a: f32x4, b: f32x4) -> f32x4 = cast(ints(a) - ints(b));
        fn shift_int_left(a: f32x4, bits: i32) -> f32x4 = cast(ints(a) << bits);
        fn bytes_as_pairs(a: f32x4) -> [f32x4; 2] = {
            let pairs: i16x8 = cast(a);
            [cast((pairs << 8_i32) >> 8_i32), cast(pairs >> 8_i32)]
        };
        fn dot_pairs(a: f32x4, b: f32x4, sum: f32x4) -> f32x4 =
            cast(ints(sum) + cast::<_, i16x8>(a).dot(cast(b)));
    }
}
