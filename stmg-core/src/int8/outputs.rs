//! From one vector of responses to its outputs.

use super::tanh::tanh;
use crate::simd::ints::{BLOCK, Block, Ints};
use crate::{Activation, Pool};

/// The bits that an output gives up before it is squared, for `unit_length`.
pub const LENGTH_SHIFT: i32 = 7;

/// What one position's outputs are scaled by.
#[derive(Clone, Copy)]
pub(super) struct Factors {
    /// With `response_gain`, the division by the patch's contrast.
    pub response_shift: i32,
    pub response_gain: i32,
    /// With `weight`, the division by the length of the outputs.
    pub output_shift: i32,
    /// That, or the contrast that is kept.
    pub weight: i32,
}

impl Factors {
    pub const NONE: Self =
        Self { response_shift: 0, response_gain: 1, output_shift: 0, weight: 1 << 15 };

    /// Makes outputs with this sum of squares come to a length of 2³⁰.
    pub fn set_length(&mut self, squares: u64) {
        let length = (squares.isqrt() + 1) << LENGTH_SHIFT;
        self.output_shift = length.ilog2().saturating_sub(14) as i32;
        self.weight = (1 << 30) / (length >> self.output_shift) as i32;
    }
}

/// The settings that the inner loop branches on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Mode {
    pub activation: Activation,
    pub pool: Pool,
    pub contrast: bool,
    pub unit_length: bool,
}

impl Mode {
    pub const CONTRAST_RELU: Self =
        Self { activation: Activation::Relu, pool: Pool::Sum, contrast: true, unit_length: false };
    pub const RELU: Self = Self { contrast: false, ..Self::CONTRAST_RELU };
    pub const SQUARED: Self = Self { activation: Activation::SquaredRelu, ..Self::RELU };

    pub const fn empty_cell(self) -> i32 {
        if matches!(self.pool, Pool::Max) { i32::MIN } else { 0 }
    }
}

/// One block's responses to a strip, and what scales each position.
pub(super) type Positions<'a> = (&'a [Block<i32>], &'a [Factors]);

/// One vector of filters' constants.
pub(super) struct Constants<S: Ints, const SIGNS: usize> {
    pub shift: S::Int,
    pub slope: S::Int,
    pub bias: [S::Int; SIGNS],
    pub gain: [S::Int; SIGNS],
}

impl<S: Ints, const SIGNS: usize> Constants<S, SIGNS> {
    /// Adds the positions' outputs to `pooled`.
    #[inline(always)]
    pub fn pool(
        &self,
        s: S,
        (mode, pool_shift): (Mode, i32),
        (responses, factors): Positions,
        lane: usize,
        pooled: &mut [S::Int; SIGNS],
    ) {
        for (response, factors) in responses.iter().zip(factors) {
            s.stay_rolled();
            let outputs = self.outputs(s, mode, s.load(&response[lane..]), factors);
            for (pooled, mut output) in pooled.iter_mut().zip(outputs) {
                if mode.unit_length {
                    output = s.right(output, s.splat(factors.output_shift));
                    output = s.mul(output, s.splat(factors.weight));
                }
                *pooled = match mode.pool {
                    Pool::Sum => s.add(*pooled, s.right(output, s.splat(pool_shift))),
                    Pool::Max => s.max(*pooled, output),
                };
            }
        }
    }

    /// Each sign's output, times its gain or else the position's weight: at most 2³⁰ in size.
    #[inline(always)]
    pub fn outputs(
        &self,
        s: S,
        mode: Mode,
        mut response: S::Int,
        factors: &Factors,
    ) -> [S::Int; SIGNS] {
        let mut weight = s.splat(Factors::NONE.weight);
        if mode.contrast {
            response = s.right(response, s.splat(factors.response_shift));
            response = s.mul(response, s.splat(factors.response_gain));
            weight = s.splat(factors.weight);
        }
        let response = s.right(response, self.shift);
        let mut outputs = self.bias;
        for (sign, output) in outputs.iter_mut().enumerate() {
            let z = if sign == 0 { s.add(*output, response) } else { s.sub(*output, response) };
            let weight = if mode.unit_length { self.gain[sign] } else { weight };
            let top = s.splat(i16::MAX.into());
            let positive = s.min(s.max(z, s.splat(0)), top);
            *output = match mode.activation {
                Activation::Relu => s.mul(positive, weight),
                Activation::SquaredRelu if !mode.contrast && !mode.unit_length => {
                    s.mul(positive, positive)
                }
                Activation::SquaredRelu => {
                    s.mul(positive, s.right(s.mul(positive, weight), s.splat(15)))
                }
                // Never zero, like the softened float, so that a flat patch has a direction.
                Activation::SoftAbs => {
                    let size = s.max(s.max(z, s.sub(s.splat(0), z)), s.splat(1));
                    s.mul(s.min(size, top), weight)
                }
                Activation::Tanh => s.mul(self.tanh(s, z), weight),
                // The slope holds the half in σ(z) = (1 + tanh(z / 2)) / 2.
                Activation::Sigmoid => {
                    s.mul(s.right(s.add(self.tanh(s, z), top), s.splat(1)), weight)
                }
            };
        }
        outputs
    }

    #[inline(always)]
    fn tanh(&self, s: S, z: S::Int) -> S::Int {
        let mut lanes = [0; BLOCK];
        s.store(s.mul(s.saturate(z, 16), self.slope), &mut lanes);
        lanes[..S::WIDTH].iter_mut().for_each(|lane| *lane = tanh(*lane));
        s.load(&lanes)
    }
}
