//! AVX2 with FMA: Haswell, Zen and later.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::intrinsics::intrinsics;
use super::{Simd, Vectors, Word};

cpufeatures::new!(cpu, "avx2", "fma", "popcnt", "bmi2", "lzcnt");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        cpu::get().then_some(Self(()))
    }
}

impl Vectors for Avx2 {
    const LANES: usize = 8;
    type Vector = __m256;

    #[inline(always)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,popcnt,bmi2,lzcnt")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: only `detect` makes a `Self`, and it has checked these features.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn load_words(self, from: &[Word]) -> __m256 {
        // SAFETY: the slice is cut to the 32 bytes read, at any alignment; `self` proves AVX2.
        unsafe { _mm256_loadu_ps(from[..8].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, vector: __m256, to: &mut [f32]) {
        // SAFETY: the slice is cut to the 32 bytes written; `self` proves AVX2.
        unsafe { _mm256_storeu_ps(to[..8].as_mut_ptr(), vector) }
    }

    intrinsics! {
        fn splat_word(word: Word) -> __m256 = _mm256_set1_ps(f32::from_le_bytes(word));
    }
}

impl Simd for Avx2 {
    const TILE_VECTORS: usize = 2;
    type Mask = __m256;

    #[inline(always)]
    fn store_int_as_i16(self, vector: __m256, to: &mut [i16]) {
        let [low, high]: [__m128i; 2] = cast(vector);
        // SAFETY: the slice is cut to the 16 bytes written; `self` proves AVX2.
        unsafe { _mm_storeu_si128(to[..8].as_mut_ptr().cast(), _mm_packs_epi32(low, high)) }
    }

    #[inline(always)]
    fn prefetch<T>(self, value: &T) {
        // SAFETY: this is only a hint, and every x86-64 CPU has it.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(core::ptr::from_ref(value).cast()) }
    }

    intrinsics! {
        fn add(a: __m256, b: __m256) -> __m256 = _mm256_add_ps(a, b);
        fn sub(a: __m256, b: __m256) -> __m256 = _mm256_sub_ps(a, b);
        fn mul(a: __m256, b: __m256) -> __m256 = _mm256_mul_ps(a, b);
        fn div(a: __m256, b: __m256) -> __m256 = _mm256_div_ps(a, b);
        fn mul_add(a: __m256, b: __m256, c: __m256) -> __m256 = _mm256_fmadd_ps(a, b, c);
        fn max(a: __m256, b: __m256) -> __m256 = _mm256_max_ps(a, b);
        fn min(a: __m256, b: __m256) -> __m256 = _mm256_min_ps(a, b);
        fn sqrt(a: __m256) -> __m256 = _mm256_sqrt_ps(a);
        fn sum_lanes(a: __m256) -> f32 = {
            let four = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps::<1>(a));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        };
        fn at_least(a: __m256, b: __m256) -> __m256 = _mm256_cmp_ps::<_CMP_GE_OQ>(a, b);
        fn select(mask: __m256, yes: __m256, no: __m256) -> __m256 =
            _mm256_blendv_ps(no, yes, mask);
        fn mask_bits(mask: __m256) -> u32 = _mm256_movemask_ps(mask) as u32;
        fn mask_of_bits(bits: u32) -> __m256 = {
            let lanes = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
            cast(_mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32(bits as i32), lanes), lanes))
        };
        fn round_to_int(a: __m256) -> __m256 = cast(_mm256_cvtps_epi32(a));
        fn int_to_float(a: __m256) -> __m256 = _mm256_cvtepi32_ps(cast(a));
        fn add_int(a: __m256, b: __m256) -> __m256 = cast(_mm256_add_epi32(cast(a), cast(b)));
        fn sub_int(a: __m256, b: __m256) -> __m256 = cast(_mm256_sub_epi32(cast(a), cast(b)));
        fn shift_int_left(a: __m256, bits: i32) -> __m256 =
            cast(_mm256_sll_epi32(cast(a), _mm_cvtsi32_si128(bits)));
        fn bytes_as_pairs(a: __m256) -> [__m256; 2] = [
            cast(_mm256_srai_epi16::<8>(_mm256_slli_epi16::<8>(cast(a)))),
            cast(_mm256_srai_epi16::<8>(cast(a))),
        ];
        fn dot_pairs(a: __m256, b: __m256, sum: __m256) -> __m256 =
            cast(_mm256_add_epi32(cast(sum), _mm256_madd_epi16(cast(a), cast(b))));
    }
}
