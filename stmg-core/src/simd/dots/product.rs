//! The product itself, in the form that a prepared stage calls.

use core::hint::black_box;

use crate::simd::ints::vector_product::multiply_columns;
use crate::simd::ints::{BLOCK, Block};
use crate::simd::kernel::Kernel;
use crate::simd::tile::{Lhs, SPARE_ROWS};
use crate::simd::{Backend, Vectors, Word, outline};

/// [`multiply`], with one [`Kernel`].
#[derive(Clone, Copy, Debug)]
pub struct Product {
    /// [`Vectors::LANES`].
    pub lanes: usize,
    /// It is given the back end of its [`Products`].
    pub multiply: Multiply,
    /// [`spin`], with the same.
    pub peak: fn(Backend, usize) -> u64,
}

type Multiply = fn(Backend, &Operand, &[Block<Word>], &mut [Block<i32>]);

/// The products that go with a back end on this CPU.
#[derive(Clone, Copy, Debug)]
pub struct Products {
    /// The back end.
    pub backend: Backend,
    /// Of 16-bit values and weights.
    pub pairs: Product,
    /// Of 8-bit values and weights.
    pub bytes: Option<Product>,
    /// What `bytes` wants added to each value: 128 if it takes them without a sign, or else 0.
    pub byte_offset: i16,
}

/// The left sides of one or more products, read where they lie. Distances count values.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub(crate) values: &'a [u8],
    /// Where each row starts, and then [`SPARE_ROWS`] more places that can be read.
    pub(crate) starts: &'a [usize],
    /// A row is `segments` runs of `words`.
    pub(crate) segments: usize,
    pub(crate) segment_stride: usize,
    pub(crate) words: usize,
    /// The products, each with weights of its own. With several, a row is one run for each.
    pub(crate) terms: usize,
}

/// The blocks of filters that fill a tile's two vectors.
pub(crate) const fn blocks_at_a_time(lanes: usize) -> usize {
    (2 * lanes).div_ceil(BLOCK)
}

/// `out = rows · weights`. The weights are blocks × terms × segments × words, for as many blocks
/// as are taken at a time or fewer. `out` is blocks × starts × terms.
#[inline(always)]
pub fn multiply<S: Vectors, K: Kernel<S>>(
    s: S,
    rows: &Operand,
    weights: &[Block<Word>],
    out: &mut [Block<i32>],
) {
    outline!(s, {
        let (terms, count) = (rows.terms, rows.starts.len() - SPARE_ROWS);
        let runs = [rows.segments, rows.segment_stride, terms * rows.words];
        let lhs = (Lhs::gathered((rows.values, K::VALUE_BYTES), (rows.starts, count), runs), terms);
        let (lines, second) = weights.split_at(terms * rows.segments * rows.words);
        if const { S::LANES < BLOCK } {
            for lane in (0..BLOCK).step_by(2 * S::LANES) {
                let columns = [(lines, lane, 0), (lines, lane + S::LANES, 0)];
                if const { cfg!(neon) && S::LANES == 8 && K::VALUE_BYTES == 2 } {
                    // NEON takes pairs apart, which leaves too few registers for six rows.
                    multiply_columns::<S, K, 4, 2>(s, lhs, columns, out);
                } else {
                    multiply_columns::<S, K, 6, 2>(s, lhs, columns, out);
                }
            }
        } else if second.is_empty() {
            multiply_columns::<S, K, 6, 1>(s, lhs, [(lines, 0, 0)], out);
        } else {
            let next = (second, 0, terms * rows.starts.len());
            multiply_columns::<S, K, 6, 2>(s, lhs, [(lines, 0, 0), next], out);
        }
    });
}

/// The kernel's instruction with nothing around it, for some rounds. Returns its multiply-adds.
#[inline(always)]
pub fn spin<S: Vectors, K: Kernel<S>>(s: S, rounds: usize) -> u64 {
    /// Enough independent sums to hide the latency, and few enough to stay in registers.
    const CHAINS: usize = 12;
    outline!(s, {
        let zero = s.splat_word([0; 4]);
        let (mut sums, factor) = black_box(([zero; CHAINS], zero));
        for _ in 0..rounds {
            // Each product depends on its sum, so that the compiler cannot lift it out of the loop.
            for sum in &mut sums {
                *sum = K::mul_add(s, *sum, factor, *sum);
            }
        }
        black_box(sums);
    });
    (CHAINS * S::LANES * 4 / K::VALUE_BYTES) as u64 * rounds as u64
}
