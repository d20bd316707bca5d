//! One integer at a time: the back end of a microcontroller.

use super::{BLOCK, BYTE_ORDER, Block, Half, Ints, Rows, Sums, operations};
use crate::simd::Word;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar;

impl Ints for Scalar {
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

    #[inline(never)]
    fn multiply(self, rows: &Rows, weights: &[Block<Word>], filters: usize, out: &mut [Sums]) {
        for (pair, out) in
            out[0].as_chunks_mut().0.iter_mut().enumerate().take(rows.count.div_ceil(2))
        {
            for segment in 0..rows.segments {
                let left = [rows.segment(2 * pair, segment), rows.segment(2 * pair + 1, segment)];
                let weights = &weights[segment * rows.quads..][..rows.quads];
                #[cfg(smlad)]
                super::smlad::add_products(left, weights, filters, (out, segment == 0));
                #[cfg(not(smlad))]
                add_products(left, weights, filters, (out, segment == 0));
            }
        }
    }
}

/// `out += rows · weights`, in tiles that fit the registers: 8 on a Cortex-M0, 31 on RISC-V.
#[cfg_attr(smlad, expect(dead_code))]
#[inline(always)]
fn add_products(
    rows: [&[[i16; 4]]; 2],
    weights: &[Block<Word>],
    filters: usize,
    (out, replace): (&mut [Block<i32>; 2], bool),
) {
    if replace {
        *out = [[0; BLOCK]; 2];
    }
    if cfg!(target_arch = "arm") {
        for (row, out) in rows.into_iter().zip(out) {
            add_tiles::<1, 2>([row], weights, filters, core::array::from_mut(out));
        }
    } else {
        add_tiles::<2, 2>(rows, weights, filters, out);
    }
}

#[inline(always)]
fn add_tiles<const ROWS: usize, const FILTERS: usize>(
    rows: [&[[i16; 4]]; ROWS],
    weights: &[Block<Word>],
    filters: usize,
    out: &mut [Block<i32>; ROWS],
) {
    assert!(rows.iter().all(|row| row.len() == weights.len()));
    for tile in 0..filters.min(BLOCK).div_ceil(FILTERS) {
        let mut sums = out.each_ref().map(|out| out.as_chunks::<FILTERS>().0[tile]);
        for (quad, words) in weights.iter().enumerate() {
            let words = &words.as_chunks::<FILTERS>().0[tile];
            for (k, byte) in BYTE_ORDER.into_iter().enumerate() {
                for (row, sums) in rows.iter().zip(&mut sums) {
                    for (sum, word) in sums.iter_mut().zip(words) {
                        *sum += i32::from(row[quad][k]) * i32::from(word[byte] as i8);
                    }
                }
            }
        }
        for (out, sums) in out.iter_mut().zip(sums) {
            out.as_chunks_mut().0[tile] = sums;
        }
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
