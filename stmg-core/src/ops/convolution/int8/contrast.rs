//! Contrast normalisation in integers.
//!
//! The filters sum to zero, so a patch's mean never reaches its responses, and it is enough to
//! divide those by `√D`, where `D = n² (variance + ε)` for `n` values.

use super::outputs::Factors;
use crate::simd::ints::{BLOCK, Block, Ints, Rows};

/// A normalised response is `2²³ · response / √D`. By Cauchy and Schwarz that is within 2³⁰.
pub const NORMALISED_BITS: i32 = 23;

/// The constants of one stage.
#[derive(Clone, Copy, Debug)]
pub struct Contrast {
    depth: u32,
    epsilon: u64,
    /// The exponent of the largest `D`.
    top: i32,
}

impl Contrast {
    /// For patches of `depth` values up to `limit` in size. `epsilon` is `n² ε`, at least 1.
    pub fn new(depth: usize, limit: i32, epsilon: u64) -> Self {
        let largest = (depth as u64 * limit as u64).pow(2) + epsilon;
        Self { depth: depth as u32, epsilon, top: exponent_of(largest) }
    }

    /// The kept contrast is `D^¼` times 2 to this power.
    pub fn kept_exponent(&self) -> f32 {
        (21 - self.top) as f32 / 2.0
    }

    /// Sets what normalises each patch's responses, and with `keep` what gives contrast back. The
    /// patches are padded with zeros to whole blocks.
    #[inline(always)]
    pub(crate) fn measure<S: Ints>(&self, s: S, patches: &Rows, keep: bool, out: &mut [Factors]) {
        let blocks = (self.depth as usize).div_ceil(BLOCK);
        let mut values = patches.values.as_chunks().0;
        self.set_factors(
            s,
            keep,
            out,
            #[inline(always)]
            |_| {
                let patch;
                (patch, values) = values.split_at(blocks);
                add_up(s, patch)
            },
        );
    }

    /// The same for up to a block of patches, from the `sums` of each one's values and squares.
    #[inline(always)]
    pub(crate) fn set_factors<S: Ints>(
        &self,
        s: S,
        keep: bool,
        out: &mut [Factors],
        mut sums: impl FnMut(usize) -> [i32; 2],
    ) {
        let (mut exponents, mut roots) = ([0; BLOCK], [0; BLOCK]);
        for (at, (exponent, mantissa)) in
            exponents.iter_mut().zip(&mut roots).take(out.len()).enumerate()
        {
            let spread = self.spread(sums(at));
            *exponent = exponent_of(spread);
            // The mantissa is the top 14 or 15 bits.
            *mantissa = ((spread << (48 - 2 * *exponent)) >> 48) as i32;
        }
        let [zero, three, four, seven] = [s.splat(0), s.splat(3), s.splat(4), s.splat(7)];
        let mut gains = [0; BLOCK];
        for lane in (0..out.len().div_ceil(S::WIDTH)).map(|vector| vector * S::WIDTH) {
            // √D is this times 2^exponent / 16.
            let (root, exponent) = (s.root(s.load(&roots[lane..])), s.load(&exponents[lane..]));
            let inverse =
                s.quotient(1 << (NORMALISED_BITS + 5), s.add(s.add(root, root), s.splat(1)));
            let gain = s.right(s.left(inverse, seven), s.add(seven, s.min(exponent, four)));
            s.store(gain, &mut gains[lane..]);
            s.store(s.max(s.sub(exponent, four), zero), &mut exponents[lane..]);
            if keep {
                let scaled = s.right(s.left(root, three), s.sub(s.splat(self.top), exponent));
                s.store(s.left(s.root(scaled), three), &mut roots[lane..]);
            }
        }
        for (at, out) in out.iter_mut().take(BLOCK).enumerate() {
            (out.response_shift, out.response_gain) = (exponents[at], gains[at]);
            if keep {
                out.weight = roots[at];
            }
        }
    }

    /// `D`.
    #[inline(always)]
    fn spread(&self, [sum, squares]: [i32; 2]) -> u64 {
        let (sum, squares) = (u64::from(sum.unsigned_abs()), u64::from(squares as u32));
        u64::from(self.depth) * squares - sum * sum + self.epsilon
    }
}

/// The sums of a patch's values and of their squares.
#[inline(always)]
fn add_up<S: Ints>(s: S, patch: &[Block<i16>]) -> [i32; 2] {
    let (mut sum, mut squares) = (s.splat(0), s.splat(0));
    for block in patch {
        s.stay_rolled();
        s.for_lanes(
            #[inline(always)]
            |lane| {
                let value = s.load_i16(&block[lane..]);
                (sum, squares) = (s.add(sum, value), s.add(squares, s.mul(value, value)));
            },
        );
    }
    [s.sum(sum), s.sum(squares)]
}

/// The power of 4 that leaves `value`, which is not zero, with 14 or 15 bits.
#[inline(always)]
fn exponent_of(value: u64) -> i32 {
    (50 - value.leading_zeros() as i32) >> 1
}
