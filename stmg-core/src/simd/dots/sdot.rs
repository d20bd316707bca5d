//! Arm's dot-product extension: Cortex-A55, A76, Apple's M1 and later.
//!
//! `SDOT` takes both its values and its weights with a sign.

use core::arch::aarch64::float32x4_t;

use super::product::{Product, Products, multiply, spin};
use crate::simd::Token;
use crate::simd::kernel::Kernel;
use crate::simd::neon::{Neon, Vector};

cpufeatures::new!(dotprod, "dotprod");

/// `plain`, with what the extension adds to it.
pub(super) fn improve(plain: Products) -> Products {
    let bytes = Product {
        lanes: 8,
        multiply: |_, rows, weights, out| {
            assert!(dotprod::get());
            multiply::<_, Sdot>(Neon, rows, weights, out);
        },
        peak: |_, rounds| {
            assert!(dotprod::get());
            spin::<_, Sdot>(Neon, rounds)
        },
    };
    let applies = plain.backend.0 == Token::Neon(Neon) && dotprod::get();
    Products { bytes: applies.then_some(bytes), ..plain }
}

struct Sdot;

impl Kernel<Neon> for Sdot {
    const VALUE_BYTES: usize = 1;

    #[inline(always)]
    fn mul_add(_: Neon, a: Vector, b: Vector, sums: Vector) -> Vector {
        // SAFETY: only the two functions above name this type, and each has just asked the CPU.
        unsafe { [sdot(a[0], b[0], sums[0]), sdot(a[1], b[1], sums[1])] }
    }
}

/// Stable Rust has no intrinsic for it.
///
/// # Safety
/// The CPU has the extension.
#[inline(always)]
unsafe fn sdot(values: float32x4_t, weights: float32x4_t, mut sums: float32x4_t) -> float32x4_t {
    // SAFETY: it touches only its three registers, and the caller vouches for the CPU.
    unsafe {
        core::arch::asm!(
            ".arch_extension dotprod",
            "sdot {:v}.4s, {:v}.16b, {:v}.16b",
            inout(vreg) sums, in(vreg) values, in(vreg) weights,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}
