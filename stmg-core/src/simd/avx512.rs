//! AVX-512: Skylake-X, and with VNNI Cascade Lake, Zen 4 and later. Both give the same bits.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::intrinsics::intrinsics;
use super::{Simd, Vectors, Word};

cpufeatures::new!(cpu, "avx2", "fma", "popcnt", "avx512f", "avx512bw", "avx512dq", "avx512vl");
cpufeatures::new!(vnni, "avx512vnni");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx512<const VNNI: bool>(());

impl<const VNNI: bool> Avx512<VNNI> {
    /// A CPU has at most one of the two forms.
    pub(super) fn detect() -> Option<Self> {
        (cpu::get() && vnni::get() == VNNI).then_some(Self(()))
    }
}

/// LLVM splits the intrinsic into a multiply and an add, which costs a quarter of the speed.
///
/// # Safety
/// The CPU has VNNI.
#[inline]
#[target_feature(enable = "avx2,fma,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
unsafe fn vpdpwssd(a: __m512, b: __m512, mut sum: __m512) -> __m512 {
    // SAFETY: the instruction touches only its three registers, and the caller vouches for VNNI.
    unsafe {
        core::arch::asm!(
            "vpdpwssd {}, {}, {}",
            inout(zmm_reg) sum, in(zmm_reg) a, in(zmm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sum
}

impl<const VNNI: bool> Vectors for Avx512<VNNI> {
    const LANES: usize = 16;
    type Vector = __m512;

    #[inline(always)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: only `detect` makes a `Self`, and it has checked these features.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn load_words(self, from: &[Word]) -> __m512 {
        // SAFETY: the slice is cut to the 64 bytes read, at any alignment; `self` proves AVX-512.
        unsafe { _mm512_loadu_ps(from[..16].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, vector: __m512, to: &mut [f32]) {
        // SAFETY: the slice is cut to the 64 bytes written; `self` proves AVX-512.
        unsafe { _mm512_storeu_ps(to[..16].as_mut_ptr(), vector) }
    }

    intrinsics! {
        fn splat_word(word: Word) -> __m512 = _mm512_set1_ps(f32::from_le_bytes(word));
    }
}

impl<const VNNI: bool> Simd for Avx512<VNNI> {
    const TILE_VECTORS: usize = 4;
    type Mask = __mmask16;

    #[inline(always)]
    fn store_int_as_i16(self, vector: __m512, to: &mut [i16]) {
        let to = to[..16].as_mut_ptr().cast();
        // SAFETY: the slice is cut to the 32 bytes written; `self` proves AVX-512.
        unsafe { _mm256_storeu_si256(to, _mm512_cvtepi32_epi16(cast(vector))) }
    }

    #[inline(always)]
    fn mask_bits(self, mask: __mmask16) -> u32 {
        mask.into()
    }

    #[inline(always)]
    fn mask_of_bits(self, bits: u32) -> __mmask16 {
        bits as __mmask16
    }

    #[inline(always)]
    fn prefetch<T>(self, value: &T) {
        // SAFETY: this is only a hint, and every x86-64 CPU has it.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(core::ptr::from_ref(value).cast()) }
    }

    intrinsics! {
        fn add(a: __m512, b: __m512) -> __m512 = _mm512_add_ps(a, b);
        fn sub(a: __m512, b: __m512) -> __m512 = _mm512_sub_ps(a, b);
        fn mul(a: __m512, b: __m512) -> __m512 = _mm512_mul_ps(a, b);
        fn div(a: __m512, b: __m512) -> __m512 = _mm512_div_ps(a, b);
        fn mul_add(a: __m512, b: __m512, c: __m512) -> __m512 = _mm512_fmadd_ps(a, b, c);
        fn max(a: __m512, b: __m512) -> __m512 = _mm512_max_ps(a, b);
        fn min(a: __m512, b: __m512) -> __m512 = _mm512_min_ps(a, b);
        fn sqrt(a: __m512) -> __m512 = _mm512_sqrt_ps(a);
        fn sum_lanes(a: __m512) -> f32 = _mm512_reduce_add_ps(a);
        fn at_least(a: __m512, b: __m512) -> __mmask16 = _mm512_cmp_ps_mask::<_CMP_GE_OQ>(a, b);
        fn select(mask: __mmask16, yes: __m512, no: __m512) -> __m512 =
            _mm512_mask_blend_ps(mask, no, yes);
        fn round_to_int(a: __m512) -> __m512 = cast(_mm512_cvtps_epi32(a));
        fn int_to_float(a: __m512) -> __m512 = _mm512_cvtepi32_ps(cast(a));
        fn add_int(a: __m512, b: __m512) -> __m512 = cast(_mm512_add_epi32(cast(a), cast(b)));
        fn sub_int(a: __m512, b: __m512) -> __m512 = cast(_mm512_sub_epi32(cast(a), cast(b)));
        fn shift_int_left(a: __m512, bits: i32) -> __m512 =
            cast(_mm512_sll_epi32(cast(a), _mm_cvtsi32_si128(bits)));
        fn bytes_as_pairs(a: __m512) -> [__m512; 2] = [
            cast(_mm512_srai_epi16::<8>(_mm512_slli_epi16::<8>(cast(a)))),
            cast(_mm512_srai_epi16::<8>(cast(a))),
        ];
        fn dot_pairs(a: __m512, b: __m512, sum: __m512) -> __m512 = if VNNI {
            vpdpwssd(a, b, sum)
        } else {
            cast(_mm512_add_epi32(cast(sum), _mm512_madd_epi16(cast(a), cast(b))))
        };
    }
}
