//! Contrast normalisation in integers.
//!
//! The filters sum to zero, so a patch's mean never reaches its responses, and it is enough to
//! divide those by `√D`, where `D = n² (variance + ε)` for `n` values.

use super::encoder::Factors;
use crate::simd::ints::scalar::root;
use crate::simd::ints::{Block, Ints};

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
        Self { depth: depth as u32, epsilon, top: exponent(largest) }
    }

    /// The kept contrast is `D^¼` times 2 to this power.
    pub fn kept_exponent(&self) -> f32 {
        (21 - self.top) as f32 / 2.0
    }

    /// Sets what normalises a patch's responses, and with `keep` what gives contrast back. The
    /// patch is padded with zeros.
    #[inline(always)]
    pub(super) fn measure<S: Ints>(
        &self,
        s: S,
        patch: &[Block<i16>],
        keep: bool,
        out: &mut Factors,
    ) {
        let (mut sum, mut squares) = (s.splat(0), s.splat(0));
        for block in patch {
            for lane in s.lanes() {
                let value = s.load_i16(&block[lane..]);
                (sum, squares) = (s.add(sum, value), s.add(squares, s.mul(value, value)));
            }
        }
        let (sum, squares) =
            (u64::from(s.sum(sum).unsigned_abs()), u64::from(s.sum(squares) as u32));
        let spread = u64::from(self.depth) * squares - sum * sum + self.epsilon;

        let exponent = exponent(spread);
        let mantissa =
            if exponent < 0 { spread << (-2 * exponent) } else { spread >> (2 * exponent) };
        // √D is this times 2^exponent / 16.
        let deviation = root(mantissa as u32);
        let inverse = (1 << (NORMALISED_BITS + 5)) / (2 * deviation + 1);
        out.response_shift = (exponent - 4).max(0);
        out.response_gain = ((inverse << 7) >> (7 + exponent.min(4))) as i32;
        if keep {
            out.weight = (root((deviation << 3) >> (self.top - exponent)) << 3) as i32;
        }
    }
}

/// The power of 4 that leaves `value`, which is not zero, with 14 or 15 bits.
#[inline(always)]
fn exponent(value: u64) -> i32 {
    (50 - value.leading_zeros() as i32) >> 1
}
