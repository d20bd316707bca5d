//! VNNI, in its AVX-512 form and in its AVX2 form: Alder Lake, Zen 5 and later.
//!
//! `VPDPBUSD` takes its values without a sign and its weights with one, and does not saturate.

use core::arch::asm;
use core::arch::x86_64::{__m256, __m512};

use super::product::{Product, Products, multiply, spin};
use crate::simd::avx2::Avx2;
use crate::simd::avx512::Avx512;
use crate::simd::kernel::Kernel;
use crate::simd::{Token, Vectors};

cpufeatures::new!(avx_vnni, "avxvnni");

/// A function for one instruction. LLVM would split the intrinsics, and want features of their own.
macro_rules! instruction {
    ($name:ident, $text:literal, $vector:ty, $class:ident, $features:literal) => {
        /// # Safety
        /// The CPU has the instruction.
        #[inline]
        #[target_feature(enable = $features)]
        unsafe fn $name(values: $vector, weights: $vector, mut sums: $vector) -> $vector {
            // SAFETY: it touches only its three registers, and the caller vouches for the CPU.
            unsafe {
                asm!(
                    concat!($text, " {}, {}, {}"),
                    inout($class) sums, in($class) values, in($class) weights,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            sums
        }
    };
}

instruction!(pairs_256, "{{vex}} vpdpwssd", __m256, ymm_reg, "avx2,fma,popcnt");
instruction!(bytes_256, "{{vex}} vpdpbusd", __m256, ymm_reg, "avx2,fma,popcnt");
instruction!(
    bytes_512,
    "vpdpbusd",
    __m512,
    zmm_reg,
    "avx2,fma,popcnt,avx512f,avx512bw,avx512dq,avx512vl"
);

/// The product by one of those, on the back end `$token` of a CPU of which `$has_it` holds.
macro_rules! product {
    ($token:ident($simd:ty) if $has_it:expr, $bytes:literal, $dot:ident) => {{
        type Vector = <$simd as Vectors>::Vector;
        struct Vnni;
        impl Kernel<$simd> for Vnni {
            const VALUE_BYTES: usize = $bytes;

            #[inline(always)]
            fn mul_add(_: $simd, values: Vector, weights: Vector, sums: Vector) -> Vector {
                // SAFETY: the token and the guards of this type's two uses prove that the CPU has it.
                unsafe { $dot(values, weights, sums) }
            }
        }
        Product {
            lanes: <$simd>::LANES,
            multiply: |backend, rows, weights, out| match backend.0 {
                Token::$token(s) if $has_it => multiply::<_, Vnni>(s, rows, weights, out),
                _ => unreachable!("the product is another back end's"),
            },
            peak: |backend, rounds| match backend.0 {
                Token::$token(s) if $has_it => spin::<_, Vnni>(s, rounds),
                _ => unreachable!("the product is another back end's"),
            },
        }
    }};
}

/// `plain`, with what VNNI adds to it.
pub(super) fn improve(plain: Products) -> Products {
    let (pairs, bytes) = match plain.backend.0 {
        // This back end's own pairs have VNNI.
        Token::Avx512Vnni(_) => {
            (plain.pairs, product!(Avx512Vnni(Avx512<true>) if true, 1, bytes_512))
        }
        Token::Avx2(_) if avx_vnni::get() => (
            product!(Avx2(Avx2) if avx_vnni::get(), 2, pairs_256),
            product!(Avx2(Avx2) if avx_vnni::get(), 1, bytes_256),
        ),
        _ => return plain,
    };
    Products { pairs, bytes: Some(bytes), byte_offset: 128, ..plain }
}
