//! The spectrum of a frame of real samples, in floats or in 32-bit integers.
//!
//! The frame's even and odd samples are the two parts of a complex sequence of half its length.
//! That goes through a radix-2 transform, and [`doubled_bin`] takes the halves apart again.

use core::f64::consts::FRAC_PI_2;
use core::ops::{Add, Neg, Sub};

/// The longest frame. Angles are counted in this many parts of a turn.
pub const TURN: usize = 2048;
const QUARTER: usize = TURN / 4;

/// The sines of a quarter turn, times 2¹⁵ and rounded.
pub static SINES: [u16; QUARTER + 1] = {
    let (mut table, mut angle) = ([0; QUARTER + 1], 0);
    while angle <= QUARTER {
        table[angle] = (exact_sine(angle) * 32768.0 + 0.5) as u16;
        angle += 1;
    }
    table
};

static FLOAT_SINES: [f32; QUARTER + 1] = {
    let (mut table, mut angle) = ([0.0; QUARTER + 1], 0);
    while angle <= QUARTER {
        table[angle] = exact_sine(angle) as f32;
        angle += 1;
    }
    table
};

/// Taylor's series, because `sin` is not `const`.
const fn exact_sine(angle: usize) -> f64 {
    let x = FRAC_PI_2 * angle as f64 / QUARTER as f64;
    let (mut sum, mut term, mut power) = (0.0, x, 1.0);
    while power < 30.0 {
        sum += term;
        term *= -x * x / ((power + 1.0) * (power + 2.0));
        power += 2.0;
    }
    sum
}

/// A number that the transform can work in.
pub trait Real:
    bytemuck::Pod + Add<Output = Self> + Sub<Output = Self> + Neg<Output = Self>
{
    /// The sine of an angle of at most a quarter turn.
    fn sine(angle: usize) -> Self;

    /// `a · b + c · d`, where `b` and `d` come from [`Self::sine`].
    fn mix(a: Self, b: Self, c: Self, d: Self) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn sine(angle: usize) -> Self {
        FLOAT_SINES[angle]
    }

    #[inline(always)]
    fn mix(a: Self, b: Self, c: Self, d: Self) -> Self {
        a * b + c * d
    }
}

impl Real for i32 {
    #[inline(always)]
    fn sine(angle: usize) -> Self {
        SINES[angle].into()
    }

    #[inline(always)]
    fn mix(a: Self, b: Self, c: Self, d: Self) -> Self {
        ((i64::from(a) * i64::from(b) + i64::from(c) * i64::from(d)) >> 15) as i32
    }
}

/// The cosine and the sine of an angle of at most half a turn.
#[inline(always)]
pub(crate) fn cosine_and_sine<T: Real>(angle: usize) -> [T; 2] {
    if angle <= QUARTER {
        [T::sine(QUARTER - angle), T::sine(angle)]
    } else {
        [-T::sine(angle - QUARTER), T::sine(2 * QUARTER - angle)]
    }
}

#[inline(always)]
fn turn_back<T: Real>([re, im]: [T; 2], [cosine, sine]: [T; 2]) -> [T; 2] {
    [T::mix(re, cosine, im, sine), T::mix(im, cosine, re, -sine)]
}

/// Transforms the frame whose sample `n` is `sample(n)`. Its length, twice that of `pairs`, is a
/// power of two from 4 to [`TURN`]. Nothing is scaled: in integers, the sizes of the samples must
/// add up to at most 2²⁹.
#[inline(always)]
pub(crate) fn transform<T: Real>(pairs: &mut [[T; 2]], sample: impl Fn(usize) -> T) {
    let unused_bits = pairs.len().leading_zeros() + 1;
    for index in 0..pairs.len() {
        pairs[index.reverse_bits() >> unused_bits] = [sample(2 * index), sample(2 * index + 1)];
    }
    butterflies(pairs);
}

fn butterflies<T: Real>(pairs: &mut [[T; 2]]) {
    let (mut half, mut angle) = (1, TURN / 2);
    while half < pairs.len() {
        for first in 0..half {
            let twiddle = cosine_and_sine(first * angle);
            let mut at = first;
            while at + half < pairs.len() {
                let (a, b) = (pairs[at], turn_back(pairs[at + half], twiddle));
                pairs[at] = [a[0] + b[0], a[1] + b[1]];
                pairs[at + half] = [a[0] - b[0], a[1] - b[1]];
                at += 2 * half;
            }
        }
        (half, angle) = (2 * half, angle / 2);
    }
}

/// Twice a bin of the frame's spectrum, from what [`transform`] left. The bin is neither the
/// first nor that of half the rate.
#[inline(always)]
pub(crate) fn doubled_bin<T: Real>(pairs: &[[T; 2]], bin: usize) -> [T; 2] {
    let (a, b) = (pairs[bin], pairs[pairs.len() - bin]);
    let angle = bin * ((TURN / 2) >> pairs.len().trailing_zeros());
    let odd = turn_back([a[1] + b[1], b[0] - a[0]], cosine_and_sine(angle));
    [a[0] + b[0] + odd[0], a[1] - b[1] + odd[1]]
}
