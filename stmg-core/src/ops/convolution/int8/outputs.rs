//! From one vector of responses to its outputs.

use super::tanh::tanh;
use crate::int8::parts;
use crate::simd::ints::{BLOCK, Block, Ints};
use crate::whole::isqrt;
use crate::{Activation, Pool};

/// The bits that an output gives up before it is squared, for `unit_length`.
pub const LENGTH_SHIFT: i32 = 7;

/// What one position's outputs are scaled by.
#[derive(Clone, Copy)]
pub(crate) struct Factors {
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
        let length = (u64::from(isqrt(squares)) + 1) << LENGTH_SHIFT;
        self.output_shift = length.ilog2().saturating_sub(14) as i32;
        self.weight = (1 << 30) / (length >> self.output_shift) as i32;
    }
}

/// The settings that the inner loop branches on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mode {
    pub activation: Activation,
    pub pool: Pool,
    pub contrast: bool,
    pub unit_length: bool,
    pub sign_split: bool,
}

impl Mode {
    pub const CONTRAST_RELU: Self = Self {
        activation: Activation::Relu,
        pool: Pool::Sum,
        contrast: true,
        unit_length: false,
        sign_split: true,
    };
    pub const RELU: Self = Self { contrast: false, ..Self::CONTRAST_RELU };
    pub const SQUARED: Self = Self { activation: Activation::SquaredRelu, ..Self::RELU };
    pub const LARGEST: Self = Self { pool: Pool::Max, sign_split: false, ..Self::RELU };

    /// The same, in a form that shows the compiler what the back end has no code for.
    #[inline(always)]
    pub fn within<S: Ints>(self, s: S) -> Self {
        let Self { activation, pool, contrast, unit_length, sign_split } = self;
        Self {
            activation: if s.has(parts::SQUARED | parts::RARE) {
                activation
            } else {
                Activation::Relu
            },
            pool: if s.has(parts::LARGEST) { pool } else { Pool::Sum },
            contrast: contrast && s.has(parts::CONTRAST),
            unit_length: unit_length && s.has(parts::UNIT_LENGTH),
            sign_split,
        }
    }

    pub const fn empty_cell(self) -> i32 {
        if matches!(self.pool, Pool::Max) { i32::MIN } else { 0 }
    }
}

/// One block's responses to a strip, and what scales each position.
pub(crate) type Positions<'a> = (&'a [Block<i32>], &'a [Factors]);

/// One vector of filters' constants.
pub(crate) struct Constants<S: Ints> {
    pub shift: S::Int,
    pub slope: S::Int,
    pub bias: [S::Int; 2],
    pub gain: [S::Int; 2],
}

// The signs and the four positions are spelled out, since a build for size unrolls nothing.
impl<S: Ints> Constants<S> {
    /// Adds the positions' outputs to each sign's `pooled`.
    #[inline(always)]
    pub fn pool(
        &self,
        s: S,
        (mode, pool_shift): (Mode, i32),
        (responses, factors): Positions,
        lane: usize,
        mut pooled: [S::Int; 2],
    ) -> [S::Int; 2] {
        let (factors, mut at) = (&factors[..responses.len()], 0);
        // In a build for size, an iterator would cost a check in each turn.
        while at < responses.len() {
            s.stay_rolled();
            let mut response = s.load(&responses[at][lane..]);
            // The largest response then gives the largest output.
            while mode == Mode::LARGEST && at + 1 < responses.len() {
                at += 1;
                response = s.max(response, s.load(&responses[at][lane..]));
            }
            pooled = self.add(s, (mode, pool_shift), response, &factors[at], pooled);
            at += 1;
        }
        pooled
    }

    /// The same for a cell of four positions.
    #[inline(always)]
    pub fn pool_four(
        &self,
        s: S,
        mode: Mode,
        (responses, factors): Positions,
        lane: usize,
        mut pooled: [S::Int; 2],
    ) -> [S::Int; 2] {
        macro_rules! add {
            ($($at:literal)*) => {$(
                pooled = self.add(s, (mode, 2), s.load(&responses[$at][lane..]), &factors[$at], pooled);
                pooled = [s.finished(pooled[0]), s.finished(pooled[1])];
            )*};
        }
        add!(0 1 2 3);
        pooled
    }

    #[inline(always)]
    fn add(
        &self,
        s: S,
        (mode, pool_shift): (Mode, i32),
        response: S::Int,
        factors: &Factors,
        pooled: [S::Int; 2],
    ) -> [S::Int; 2] {
        let [mut first, mut second] = self.outputs(s, mode, response, factors);
        if mode.unit_length {
            let (shift, weight) = (s.splat(factors.output_shift), s.splat(factors.weight));
            (first, second) =
                (s.mul(s.right(first, shift), weight), s.mul(s.right(second, shift), weight));
        }
        let shift = s.splat(pool_shift);
        match mode.pool {
            Pool::Sum => {
                [s.add(pooled[0], s.right(first, shift)), s.add(pooled[1], s.right(second, shift))]
            }
            Pool::Max => [s.max(pooled[0], first), s.max(pooled[1], second)],
        }
    }

    /// Each sign's output, times its gain or else the position's weight: at most 2³⁰ in size.
    /// Without sign split, the second is 0.
    #[inline(always)]
    pub fn outputs(
        &self,
        s: S,
        mode: Mode,
        mut response: S::Int,
        factors: &Factors,
    ) -> [S::Int; 2] {
        let mut weight = s.splat(Factors::NONE.weight);
        if mode.contrast {
            response = s.right(response, s.splat(factors.response_shift));
            response = s.mul(response, s.splat(factors.response_gain));
            weight = s.splat(factors.weight);
        }
        let response = s.right(response, self.shift);
        let weights = if mode.unit_length { self.gain } else { [weight; 2] };
        let first = self.activate(s, mode, s.add(self.bias[0], response), weights[0]);
        match mode.sign_split {
            true => [first, self.activate(s, mode, s.sub(self.bias[1], response), weights[1])],
            false => [first, s.splat(0)],
        }
    }

    #[inline(always)]
    fn activate(&self, s: S, mode: Mode, z: S::Int, weight: S::Int) -> S::Int {
        let top = s.splat(i16::MAX.into());
        let positive = s.min(s.max(z, s.splat(0)), top);
        match mode.activation {
            Activation::Relu => s.mul(positive, weight),
            Activation::SquaredRelu if !mode.contrast && !mode.unit_length => {
                s.mul(positive, positive)
            }
            Activation::SquaredRelu => {
                s.mul(positive, s.right(s.mul(positive, weight), s.splat(15)))
            }
            rare if s.has(parts::RARE) => s.mul(activate_rarely(s, rare, z, self.slope), weight),
            _ => positive,
        }
    }
}

/// The activations that are no threshold. On a chip, one copy serves every caller.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
fn activate_rarely<S: Ints>(s: S, activation: Activation, z: S::Int, slope: S::Int) -> S::Int {
    let top = s.splat(i16::MAX.into());
    if activation == Activation::SoftAbs {
        // Never zero, like the softened float, so that a flat patch has a direction.
        return s.min(s.max(s.max(z, s.sub(s.splat(0), z)), s.splat(1)), top);
    }
    let argument = s.mul(s.saturate(z, 16), slope);
    if activation == Activation::HardSigmoid {
        // The sigmoid below, with the argument in place of its tanh.
        let line = s.add(s.right(argument, s.splat(5)), s.splat(1 << 14));
        return s.min(s.max(line, s.splat(0)), top);
    }
    let mut lanes = [0; BLOCK];
    s.store(argument, &mut lanes);
    lanes[..S::WIDTH].iter_mut().for_each(|lane| *lane = tanh(*lane));
    match activation {
        // The slope holds the half in σ(z) = (1 + tanh(z / 2)) / 2.
        Activation::Sigmoid => s.right(s.add(s.load(&lanes), top), s.splat(1)),
        _ => s.load(&lanes),
    }
}
