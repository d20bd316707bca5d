//! One integer at a time: the back end of a microcontroller.

#[cfg(helium)]
use super::helium::multiply;
#[cfg(not(any(smlad, helium)))]
use super::plain::multiply;
#[cfg(smlad)]
use super::smlad::multiply;
use super::{Block, Half, Ints, Rows, Sums, operations};
use crate::simd::Word;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar<const PARTS: u32>;

impl<const PARTS: u32> Ints for Scalar<PARTS> {
    const PARTS: u32 = PARTS;
    const WIDTH: usize = 1;
    type Int = i32;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    operations! {
        fn splat(value: i32) -> i32 = value;
        fn load(from: &[i32]) -> i32 = from[0];
        fn load_halves(from: &[Half]) -> i32 = i16::from_le_bytes(from[0]).into();
        fn load_i16(from: &[i16]) -> i32 = from[0].into();
        fn load_i8(from: &[i8]) -> i32 = from[0].into();
        fn store(a: i32, to: &mut [i32]) = to[0] = a;
        fn store_i16(a: i32, to: &mut [i16]) = {
            debug_assert!(i16::try_from(a).is_ok());
            to[0] = a as i16;
        };
        fn add(a: i32, b: i32) -> i32 = a + b;
        fn sub(a: i32, b: i32) -> i32 = a - b;
        fn mul(a: i32, b: i32) -> i32 = a * b;
        fn min(a: i32, b: i32) -> i32 = a.min(b);
        fn max(a: i32, b: i32) -> i32 = a.max(b);
        fn left(a: i32, bits: i32) -> i32 = a << bits;
        fn right(a: i32, bits: i32) -> i32 = a >> bits;
        fn root(a: i32) -> i32 = root(a as u32) as i32;
        fn sum(a: i32) -> i32 = a;
    }

    #[cfg(target_arch = "arm")]
    #[inline(always)]
    fn finished(self, mut a: i32) -> i32 {
        // SAFETY: there is no instruction.
        unsafe { core::arch::asm!("/* {} */", inout(reg) a, options(nostack, preserves_flags)) };
        a
    }

    #[inline(never)]
    fn multiply(self, rows: &Rows, weights: &[Block<Word>], filters: usize, out: &mut [Sums]) {
        multiply(rows, weights, filters, &mut out[0]);
    }
}

/// `⌊16 √a⌋` for each byte.
static ROOTS: [u8; 256] = {
    let (mut roots, mut a) = ([0; 256], 0);
    while a < 256 {
        roots[a] = (a << 8).isqrt() as u8;
        a += 1;
    }
    roots
};

/// `⌊16 √a⌋`, with `a` from 0 to 32,767.
#[inline(always)]
fn root(a: u32) -> u32 {
    debug_assert!(a < 1 << 15);
    if a < 256 {
        return ROOTS[a as usize].into();
    }
    // The table is within 1%, and from there one of Newton's steps is at most 1 too high.
    let scale = (25 - a.leading_zeros()) / 2;
    let guess = (u32::from(ROOTS[usize::from((a >> (2 * scale)) as u8)]) + 1) << scale;
    let better = (guess + (a << 8) / guess) / 2;
    better - u32::from(better * better > a << 8)
}
