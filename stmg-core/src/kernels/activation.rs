//! The non-linearities and their slopes.

use crate::simd::Simd;

/// What a filter's response passes through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activation {
    /// `max(0, z)`.
    #[default]
    Relu,
    /// `1 / (1 + e⁻ᶻ)`.
    Sigmoid,
    /// `tanh z`.
    Tanh,
    /// `√(z² + 10⁻⁸)`, sparse filtering's own.
    SoftAbs,
    /// `max(0, z)²`. Summed and then rooted, it pools by the root mean square.
    SquaredRelu,
    /// `z / 4 + ½`, held between 0 and 1. Steep and summed, it counts the positions over a threshold.
    HardSigmoid,
}

/// What sparse filtering adds under each of its square roots.
pub(crate) const SOFTENING: f32 = 1e-8;

impl Activation {
    /// Whether its outputs are at most 1 in size. In int8 each filter then has a slope.
    pub const fn is_bounded(self) -> bool {
        matches!(self, Self::Sigmoid | Self::Tanh | Self::HardSigmoid)
    }

    #[inline(always)]
    pub(crate) fn apply<S: Simd>(self, s: S, z: S::Vector) -> S::Vector {
        match self {
            // In this order a NaN passes through, so that the loss reports it.
            Self::Relu => s.max(s.zero(), z),
            Self::Sigmoid => sigmoid(s, z),
            Self::Tanh => s.mul_add(sigmoid(s, s.add(z, z)), s.splat(2.0), s.splat(-1.0)),
            Self::SoftAbs => s.sqrt(s.mul_add(z, z, s.splat(SOFTENING))),
            Self::SquaredRelu => s.mul(s.max(s.zero(), z), s.max(s.zero(), z)),
            Self::HardSigmoid => {
                s.min(s.splat(1.0), s.max(s.zero(), s.mul_add(z, s.splat(0.25), s.splat(0.5))))
            }
        }
    }

    /// `upstream` times the slope at `z`, where the output is `h`.
    #[inline(always)]
    pub(crate) fn back<S: Simd>(
        self,
        s: S,
        z: S::Vector,
        h: S::Vector,
        upstream: S::Vector,
    ) -> S::Vector {
        let one = s.splat(1.0);
        match self {
            Self::Relu => s.select(s.at_least(s.zero(), z), s.zero(), upstream),
            Self::Sigmoid => s.mul(upstream, s.mul(h, s.sub(one, h))),
            Self::Tanh => s.mul(upstream, s.sub(one, s.mul(h, h))),
            Self::SoftAbs => s.mul(upstream, s.div(z, h)),
            Self::SquaredRelu => s.mul(upstream, s.max(s.zero(), s.add(z, z))),
            Self::HardSigmoid => {
                let is_flat = s.at_least(s.mul(z, z), s.splat(4.0));
                s.select(is_flat, s.zero(), s.mul(upstream, s.splat(0.25)))
            }
        }
    }

    /// The target of a filter that loses. A winner's is 1.
    pub(crate) const fn inactive(self) -> f32 {
        if matches!(self, Self::Tanh) { -1.0 } else { 0.0 }
    }
}

#[inline(always)]
fn sigmoid<S: Simd>(s: S, z: S::Vector) -> S::Vector {
    // Past ±30 the result is within 10⁻¹³ of its limit, and its products stay clear of denormals.
    let z = s.min(s.splat(30.0), s.max(s.splat(-30.0), z));
    let one = s.splat(1.0);
    s.div(one, s.add(one, exp(s, s.sub(s.zero(), z))))
}

/// `eˣ` as `2ⁿ · eʳ`, with a Taylor series for the remainder `|r| ≤ ln 2 / 2`.
#[inline(always)]
fn exp<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    let n = s.round_to_int(s.mul(x, s.splat(core::f32::consts::LOG2_E)));
    let r = s.mul_add(s.int_to_float(n), s.splat(-core::f32::consts::LN_2), x);
    let mut series = s.splat(1.0 / 720.0);
    for factorial in [120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = s.mul_add(series, r, s.splat(1.0 / factorial));
    }
    s.mul(series, s.shift_int_left(s.add_int(n, s.splat_int(127)), 23))
}
