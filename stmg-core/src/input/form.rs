//! The front end's arithmetic, once in floats and once in integers.

use core::fmt::Debug;
use core::ops::AddAssign;

use bytemuck::Pod;

use super::level::{DECIBEL, LEVEL_BITS, levels_in, log2};
use super::reading::{Channel, Reading};
use crate::kernels::fft::Real;
use crate::{LogMel, Pixels};

/// The fractional bits of a bin's place among the bands.
pub const PLACE_BITS: u32 = 16;
/// `log₂` of the power of a full-scale sine: its doubled bin is 2²⁹.
const FULL_SCALE: i32 = 58;

/// What a window is made of: `f32` for an f32 model, or `u8` for an int8 model. With `u8`, integer
/// samples meet no float, and give the same bits on every target.
pub trait Value: Form {}
impl Value for f32 {}
impl Value for u8 {}

/// The steps that differ between the two. Other crates cannot name it, which seals [`Value`].
pub trait Form: Pod + Debug {
    /// A sample in a frame, or a level.
    type Short: Pod + Debug + PartialOrd;
    /// A number in the transform.
    type Long: Real + Debug;
    type Power: Copy + Default + AddAssign;
    /// Whether it stands for a reading by a model's scale.
    const IS_SCALED: bool;

    fn pixels(values: &[Self]) -> Pixels<'_>;
    /// A sample as a value of a window.
    fn of_reading(reading: impl Reading, channel: &Channel) -> Self;
    /// A sample as it goes into a frame.
    fn counts(reading: impl Reading, per_value: f32) -> Self::Short;
    /// A sample times the Hann window at this cosine, times `2¹⁵ / frame`.
    fn tapered(sample: Self::Short, cosine: Self::Long, frame_bits: u32) -> Self::Long;
    /// A bin's power, shared between the band that falls there and the one that rises.
    fn shares(bin: [Self::Long; 2], rise: u32) -> [Self::Power; 2];
    fn level(power: Self::Power) -> Self::Short;
    fn whole_level(level: Self::Short) -> i32;
    /// Takes a window's levels, of which `peak` is the largest, to values from 0 to 255.
    fn scale(levels: &[Self::Short], peak: Self::Short, log_mel: &LogMel, out: &mut [Self]);
    /// Takes the mean off every `step`th value from the first, and halves them about 128.
    fn centre(values: &mut [Self], step: usize, count: usize);
}

impl Form for f32 {
    type Short = f32;
    type Long = f32;
    type Power = f32;
    const IS_SCALED: bool = false;

    fn pixels(values: &[Self]) -> Pixels<'_> {
        values.into()
    }

    #[inline(always)]
    fn of_reading(reading: impl Reading, channel: &Channel) -> Self {
        reading.value(channel)
    }

    #[inline(always)]
    fn counts(reading: impl Reading, per_value: f32) -> f32 {
        reading.counts(per_value)
    }

    #[inline(always)]
    fn tapered(sample: f32, cosine: f32, frame_bits: u32) -> f32 {
        sample * (1.0 - cosine) * (1 << (14 - frame_bits)) as f32
    }

    #[inline(always)]
    fn shares([re, im]: [f32; 2], rise: u32) -> [f32; 2] {
        let part = (re * re + im * im) / (1 << PLACE_BITS) as f32;
        [part * ((1 << PLACE_BITS) - rise) as f32, part * rise as f32]
    }

    fn level(power: f32) -> f32 {
        libm::log2f(power.max(1.0) / (1_u64 << FULL_SCALE) as f32) * (1 << LEVEL_BITS) as f32
    }

    fn whole_level(level: f32) -> i32 {
        level as i32
    }

    fn scale(levels: &[f32], peak: f32, log_mel: &LogMel, out: &mut [f32]) {
        let top = peak.max(log_mel.quiet_db as f32 * -DECIBEL);
        let gain = 255.0 / (log_mel.floor_db as f32 * DECIBEL);
        for (out, level) in out.iter_mut().zip(levels) {
            *out = (255.0 + (level - top) * gain).max(0.0);
        }
    }

    fn centre(values: &mut [f32], step: usize, count: usize) {
        let mean = values.iter().step_by(step).sum::<f32>() / count as f32;
        values.iter_mut().step_by(step).for_each(|it| *it = 128.0 + (*it - mean) / 2.0);
    }
}

impl Form for u8 {
    type Short = i16;
    type Long = i32;
    type Power = u64;
    const IS_SCALED: bool = true;

    fn pixels(values: &[Self]) -> Pixels<'_> {
        values.into()
    }

    #[inline(always)]
    fn of_reading(reading: impl Reading, channel: &Channel) -> Self {
        reading.byte(channel)
    }

    #[inline(always)]
    fn counts(reading: impl Reading, per_value: f32) -> i16 {
        reading.whole_counts(per_value)
    }

    #[inline(always)]
    fn tapered(sample: i16, cosine: i32, frame_bits: u32) -> i32 {
        (i32::from(sample) * (32768 - cosine)) >> (frame_bits + 1)
    }

    /// By Parseval's theorem, all the bins of a frame add up to less than 2⁶⁰.
    #[inline(always)]
    fn shares([re, im]: [i32; 2], rise: u32) -> [u64; 2] {
        let power = (i64::from(re).pow(2) + i64::from(im).pow(2)) as u64;
        let rising = (power >> PLACE_BITS) * u64::from(rise);
        [power - rising, rising]
    }

    fn level(power: u64) -> i16 {
        (log2(power, LEVEL_BITS) - (FULL_SCALE << LEVEL_BITS)) as i16
    }

    fn whole_level(level: i16) -> i32 {
        level.into()
    }

    fn scale(levels: &[i16], peak: i16, log_mel: &LogMel, out: &mut [u8]) {
        let depth = levels_in(log_mel.floor_db);
        let floor = i32::from(peak).max(-levels_in(log_mel.quiet_db)) - depth;
        let gain = (255 << 16) / depth;
        for (out, &level) in out.iter_mut().zip(levels) {
            *out = (((i32::from(level) - floor).max(0) * gain + (1 << 15)) >> 16) as u8;
        }
    }

    fn centre(values: &mut [u8], step: usize, count: usize) {
        let mean = values.iter().step_by(step).map(|&it| u32::from(it)).sum::<u32>() / count as u32;
        values
            .iter_mut()
            .step_by(step)
            .for_each(|it| *it = ((256 + u32::from(*it) - mean) >> 1) as u8);
    }
}
