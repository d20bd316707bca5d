//! AVX2 and AVX-512.
//!
//! `root` goes through `f32`, whose rounded square root has the exact floor below 2²³.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::vector_product;
use super::{Block, Half, Ints, Rows, Sums};
use crate::simd::avx2::Avx2;
use crate::simd::avx512::Avx512;
use crate::simd::intrinsics::{intrinsics, read};
use crate::simd::{Simd, Vectors, Word};

/// The methods that differ only in their types.
macro_rules! common {
    ($int:ty, $width:literal) => {
        const WIDTH: usize = $width;
        type Int = $int;

        #[inline(always)]
        fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
            self.enter(kernel)
        }

        #[inline(always)]
        fn load(self, from: &[i32]) -> $int {
            read(from)
        }

        #[inline(always)]
        fn store(self, a: $int, to: &mut [i32]) {
            Vectors::store(self, cast(a), bytemuck::cast_slice_mut(to));
        }

        #[inline(always)]
        fn store_i16(self, a: $int, to: &mut [i16]) {
            self.store_int_as_i16(cast(a), to);
        }

        #[inline(always)]
        fn multiply(self, rows: &Rows, weights: &[Block<Word>], filters: usize, out: &mut [Sums]) {
            vector_product::multiply(self, rows, weights, filters, out);
        }
    };
}

impl Ints for Avx2 {
    common!(__m256i, 8);

    intrinsics! {
        fn splat(value: i32) -> __m256i = _mm256_set1_epi32(value);
        fn load_halves(from: &[Half]) -> __m256i = _mm256_cvtepi16_epi32(read(from));
        fn load_i8(from: &[i8]) -> __m256i = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(read(from)));
        fn add(a: __m256i, b: __m256i) -> __m256i = _mm256_add_epi32(a, b);
        fn sub(a: __m256i, b: __m256i) -> __m256i = _mm256_sub_epi32(a, b);
        fn mul(a: __m256i, b: __m256i) -> __m256i = _mm256_mullo_epi32(a, b);
        fn min(a: __m256i, b: __m256i) -> __m256i = _mm256_min_epi32(a, b);
        fn max(a: __m256i, b: __m256i) -> __m256i = _mm256_max_epi32(a, b);
        fn left(a: __m256i, bits: __m256i) -> __m256i = _mm256_sllv_epi32(a, bits);
        fn right(a: __m256i, bits: __m256i) -> __m256i = _mm256_srav_epi32(a, bits);
        fn root(a: __m256i) -> __m256i =
            _mm256_cvttps_epi32(_mm256_sqrt_ps(_mm256_cvtepi32_ps(_mm256_slli_epi32::<8>(a))));
        fn sum(a: __m256i) -> i32 = {
            let four = _mm_add_epi32(_mm256_castsi256_si128(a), _mm256_extracti128_si256::<1>(a));
            let two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
            _mm_cvtsi128_si32(_mm_add_epi32(two, _mm_srli_epi64::<32>(two)))
        };
    }
}

impl<const VNNI: bool> Ints for Avx512<VNNI> {
    common!(__m512i, 16);
    const BLOCKS: usize = 2;

    intrinsics! {
        fn splat(value: i32) -> __m512i = _mm512_set1_epi32(value);
        fn load_halves(from: &[Half]) -> __m512i = _mm512_cvtepi16_epi32(read(from));
        fn load_i8(from: &[i8]) -> __m512i = _mm512_cvtepi8_epi32(read(from));
        fn add(a: __m512i, b: __m512i) -> __m512i = _mm512_add_epi32(a, b);
        fn sub(a: __m512i, b: __m512i) -> __m512i = _mm512_sub_epi32(a, b);
        fn mul(a: __m512i, b: __m512i) -> __m512i = _mm512_mullo_epi32(a, b);
        fn min(a: __m512i, b: __m512i) -> __m512i = _mm512_min_epi32(a, b);
        fn max(a: __m512i, b: __m512i) -> __m512i = _mm512_max_epi32(a, b);
        fn left(a: __m512i, bits: __m512i) -> __m512i = _mm512_sllv_epi32(a, bits);
        fn right(a: __m512i, bits: __m512i) -> __m512i = _mm512_srav_epi32(a, bits);
        fn root(a: __m512i) -> __m512i =
            _mm512_cvttps_epi32(_mm512_sqrt_ps(_mm512_cvtepi32_ps(_mm512_slli_epi32::<8>(a))));
        fn sum(a: __m512i) -> i32 = _mm512_reduce_add_epi32(a);
    }
}
