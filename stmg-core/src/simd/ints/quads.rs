//! Four integers at a time: the back end of a Cortex-M55 or M85.
//!
//! Stable Rust has no intrinsics for Helium. These are plain arrays, which the compiler keeps in
//! its vectors at `opt-level = 3`.

use core::array::from_fn;

use super::scalar::Scalar;
use super::{Block, Half, Ints, Rows, Sums, operations};
use crate::simd::Word;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quads<const PARTS: u32>;

type Quad = [i32; 4];

const ONE: Scalar<0> = Scalar;

/// The operation on each lane. Like a vector's, it wraps.
#[inline(always)]
fn zip(a: Quad, b: Quad, operation: impl Fn(i32, i32) -> i32) -> Quad {
    from_fn(|lane| operation(a[lane], b[lane]))
}

#[inline(always)]
fn widened<T: Copy>(from: &[T], widen: impl Fn(T) -> i32) -> Quad {
    let from = &from[..4];
    from_fn(|lane| widen(from[lane]))
}

impl<const PARTS: u32> Ints for Quads<PARTS> {
    const PARTS: u32 = PARTS;
    const WIDTH: usize = 4;
    type Int = Quad;

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    operations! {
        fn splat(value: i32) -> Quad = [value; 4];
        fn load(from: &[i32]) -> Quad = widened(from, i32::from);
        fn load_halves(from: &[Half]) -> Quad = widened(from, |half| i16::from_le_bytes(half).into());
        fn load_i16(from: &[i16]) -> Quad = widened(from, i32::from);
        fn load_i8(from: &[i8]) -> Quad = widened(from, i32::from);
        fn store(a: Quad, to: &mut [i32]) = to[..4].iter_mut().zip(a).for_each(|(to, lane)| *to = lane);
        fn store_i16(a: Quad, to: &mut [i16]) =
            to[..4].iter_mut().zip(a).for_each(|(to, lane)| *to = lane as i16);
        fn add(a: Quad, b: Quad) -> Quad = zip(a, b, i32::wrapping_add);
        fn sub(a: Quad, b: Quad) -> Quad = zip(a, b, i32::wrapping_sub);
        fn mul(a: Quad, b: Quad) -> Quad = zip(a, b, i32::wrapping_mul);
        fn min(a: Quad, b: Quad) -> Quad = zip(a, b, i32::min);
        fn max(a: Quad, b: Quad) -> Quad = zip(a, b, i32::max);
        fn left(a: Quad, bits: Quad) -> Quad = zip(a, bits, |a, bits| a << bits);
        fn right(a: Quad, bits: Quad) -> Quad = zip(a, bits, |a, bits| a >> bits);
        fn root(a: Quad) -> Quad = [ONE.root(a[0]), ONE.root(a[1]), ONE.root(a[2]), ONE.root(a[3])];
        fn sum(a: Quad) -> i32 = a.into_iter().fold(0, i32::wrapping_add);
        fn multiply(rows: &Rows, weights: &[Block<Word>], filters: usize, out: &mut [Sums]) =
            ONE.multiply(rows, weights, filters, out);
    }
}
