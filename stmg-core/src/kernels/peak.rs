//! The product's instructions with nothing around them, for the benchmarks to compare kernels with.

use core::hint::black_box;

use crate::simd::kernel::{Floats, Kernel, Pairs};
use crate::simd::{Backend, Simd, dispatch};

/// Enough independent sums to hide the latency, and few enough to stay in registers.
const CHAINS: usize = 12;

/// Multiplies and adds floats for some rounds. Returns how many multiply-adds that was.
pub fn peak_floats(backend: Backend, rounds: usize) -> u64 {
    dispatch!(backend, |s| spin::<_, Floats>(s, rounds))
}

/// The same in 16-bit integers.
pub fn peak_pairs(backend: Backend, rounds: usize) -> u64 {
    2 * dispatch!(backend, |s| spin::<_, Pairs>(s, rounds))
}

#[inline(always)]
fn spin<S: Simd, K: Kernel<S>>(s: S, rounds: usize) -> u64 {
    let (mut sums, factor) = black_box(([s.zero(); CHAINS], s.zero()));
    for _ in 0..rounds {
        // Each product depends on its sum, so that the compiler cannot lift it out of the loop.
        for sum in &mut sums {
            *sum = K::mul_add(s, *sum, factor, *sum);
        }
    }
    black_box(sums);
    (CHAINS * S::LANES) as u64 * rounds as u64
}
