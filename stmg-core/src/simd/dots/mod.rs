//! Integer products with weights that were laid out beforehand, by the best instruction at hand.
//!
//! The instruction is chosen apart from the back end, so that each costs one more kernel and not
//! one more copy of them all.

mod product;
#[cfg(neon)]
mod sdot;
#[cfg(target_arch = "x86_64")]
mod vnni;

pub use product::{Operand, multiply};
pub(crate) use product::{SPARE_ROWS, blocks_at_a_time};

use super::ints::Block;
use super::{Backend, Simd, Word, with_token};

/// An instruction that multiplies the values in each 32-bit lane by its weights, and adds them up.
pub trait Dots: Copy {
    /// The lanes of a vector: 4, 8 or 16.
    const LANES: usize;
    /// The bytes of a value, and of a weight: 1 or 2.
    const BYTES: usize;
    /// `LANES` lanes of 32 bits.
    type Vector: Copy;

    /// Runs `kernel` with the instruction enabled.
    fn enter(self, kernel: impl FnOnce());
    /// The same bits in every lane.
    fn splat(self, word: Word) -> Self::Vector;
    /// One word for each lane, from the start of a slice.
    fn load(self, from: &[Word]) -> Self::Vector;
    /// One sum from each lane, to the start of a slice.
    fn store(self, sums: Self::Vector, to: &mut [i32]);
    /// `Σ value · weight + sum` in each lane, wrapping. Weights have a sign.
    fn dot(self, values: Self::Vector, weights: Self::Vector, sums: Self::Vector) -> Self::Vector;
}

/// [`multiply`], with one kind of [`Dots`].
#[derive(Clone, Copy, Debug)]
pub struct Product {
    /// [`Dots::LANES`].
    pub lanes: usize,
    /// It is given the back end of its [`Products`].
    pub multiply: Multiply,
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

impl Products {
    /// The fastest that `backend` allows.
    pub fn of(backend: Backend) -> Self {
        let pairs = Product {
            lanes: with_token!(backend, |s| lanes_of(s)),
            multiply: |backend, rows, weights, out| {
                with_token!(backend, |s| multiply(pairs_of(s), rows, weights, out));
            },
        };
        let plain = Self { backend, pairs, bytes: None, byte_offset: 0 };
        #[cfg(neon)]
        let plain = sdot::improve(plain);
        #[cfg(target_arch = "x86_64")]
        let plain = vnni::improve(plain);
        plain
    }
}

const fn lanes_of<S: Simd>(_: S) -> usize {
    S::LANES
}

#[inline(always)]
fn pairs_of<S: Simd>(s: S) -> impl Dots {
    Instruction::<_, _, 2>(
        s,
        #[inline(always)]
        move |values, weights, sums| s.dot_pairs(weights, values, sums),
    )
}

/// A back end's vectors, and the function that is [`Dots::dot`].
#[derive(Clone, Copy)]
struct Instruction<S, F, const BYTES: usize>(S, F);

impl<S: Simd, F, const BYTES: usize> Dots for Instruction<S, F, BYTES>
where
    F: Copy + Fn(S::Vector, S::Vector, S::Vector) -> S::Vector,
{
    const LANES: usize = S::LANES;
    const BYTES: usize = BYTES;
    type Vector = S::Vector;

    #[inline(always)]
    fn enter(self, kernel: impl FnOnce()) {
        self.0.enter(kernel);
    }

    #[inline(always)]
    fn splat(self, word: Word) -> S::Vector {
        self.0.splat_word(word)
    }

    #[inline(always)]
    fn load(self, from: &[Word]) -> S::Vector {
        self.0.load_words(from)
    }

    #[inline(always)]
    fn store(self, sums: S::Vector, to: &mut [i32]) {
        self.0.store(sums, bytemuck::cast_slice_mut(to));
    }

    #[inline(always)]
    fn dot(self, values: S::Vector, weights: S::Vector, sums: S::Vector) -> S::Vector {
        self.1(values, weights, sums)
    }
}
