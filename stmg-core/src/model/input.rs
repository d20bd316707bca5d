//! The input step's arithmetic: what takes a sample's values to those that the first stage reads.

use crate::simd::Word;
use crate::{Error, Image, Shape};

/// The most channels that each have a baseline of their own.
const MOST_BASELINES: usize = 16;
const IMPOSSIBLE: Error = Error::damaged("its input's scales are impossible");

/// One channel's scale. The first stage reads `(value − offset) / scale`.
///
/// An int8 model rounds that to a byte, so there a byte stands for `offset + byte · scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChannelScale {
    /// The difference in value that the first stage sees as 1.
    pub scale: f32,
    /// The value that the first stage sees as 0.
    pub offset: f32,
}

impl ChannelScale {
    /// Values are read as they are.
    pub const NONE: Self = Self::new(1.0, 0.0);

    /// The scale must be above 0, and both must be finite.
    pub const fn new(scale: f32, offset: f32) -> Self {
        Self { scale, offset }
    }

    /// What the first stage of an f32 model reads.
    #[inline(always)]
    pub fn apply(self, value: f32) -> f32 {
        (value - self.offset) / self.scale
    }

    /// The nearest byte, which is what an int8 model takes.
    #[inline(always)]
    pub fn to_byte(self, value: f32) -> u8 {
        (self.apply(value) + 0.5) as u8
    }

    /// Its form in a file.
    #[doc(hidden)]
    pub fn to_le_bytes(self) -> [u8; 8] {
        bytemuck::cast([self.scale.to_le_bytes(), self.offset.to_le_bytes()])
    }
}

/// What takes a sample's values to those that the first stage reads, read in place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scales<'a> {
    /// None, one that all channels share, or one each.
    channels: &'a [[Word; 2]],
    /// None, or the share of a sample's baseline that each channel's offset follows.
    shares: &'a [Word],
    /// The least and the greatest value that an f32 model's first stage reads.
    bounds: Option<&'a [Word; 2]>,
}

impl<'a> Scales<'a> {
    /// Checks the sections of the scales, of a moving baseline and of bounds. Each may be empty.
    #[inline(always)]
    pub const fn parse(
        [scales, shares, bounds]: [&'a [u8]; 3],
        channels: usize,
    ) -> Result<Self, Error> {
        let mut is_sound = (matches!(scales.len(), 0 | 8)
            || scales.len() == channels.saturating_mul(8))
            && (shares.is_empty() || shares.len() == channels.saturating_mul(4))
            && matches!(bounds.len(), 0 | 8);
        let (scales, shares, bounds) =
            (scales.as_chunks().0, shares.as_chunks().0, bounds.as_chunks().0);
        let (channels, mut at) = (scales.as_chunks().0, 0);
        while at < channels.len() {
            let [scale, _] = channels[at];
            let scale = f32::from_le_bytes(scale);
            (is_sound, at) = (is_sound && scale.is_normal() && scale.is_sign_positive(), at + 1);
        }
        if is_sound && are_finite(scales) && are_finite(shares) && are_finite(bounds) {
            Ok(Self { channels, shares, bounds: bounds.first_chunk() })
        } else {
            Err(IMPOSSIBLE)
        }
    }

    /// The scales as the file has them.
    pub fn stored(self) -> impl Iterator<Item = ChannelScale> + Clone + 'a {
        self.channels.iter().map(|&[scale, offset]| {
            ChannelScale::new(f32::from_le_bytes(scale), f32::from_le_bytes(offset))
        })
    }

    /// Each channel's share of the baseline, or none.
    pub fn baseline_shares(self) -> impl ExactSizeIterator<Item = f32> + Clone + 'a {
        self.shares.iter().map(|&share| f32::from_le_bytes(share))
    }

    /// What an f32 model clamps its scaled values to, if it does.
    pub fn bounds(self) -> Option<[f32; 2]> {
        self.bounds.map(|bounds| bounds.map(f32::from_le_bytes))
    }

    /// The scale of each value of an interleaved sample whose baseline is 0, without end.
    #[inline(always)]
    pub fn cycle(self) -> impl Iterator<Item = ChannelScale> + 'a {
        self.stored().cycle().chain(core::iter::repeat(ChannelScale::NONE))
    }

    /// The scale that all channels of all samples share, if they do.
    pub fn shared(self) -> Option<ChannelScale> {
        self.cycle().next().filter(|_| self.channels.len() <= 1 && self.shares.is_empty())
    }

    /// The baselines of a sample of this shape: each channel's mean, or else the mean of all.
    pub const fn baselines_in(Shape { height, width, channels }: Shape) -> usize {
        if height * width > 1 && channels <= MOST_BASELINES { channels } else { 1 }
    }

    /// The scales of one sample, whose offsets follow its baselines.
    #[inline(never)]
    pub fn of(self, image: &Image) -> SampleScales<'a> {
        let mut baselines = [0.0; MOST_BASELINES];
        let (shape, count) = (image.shape(), Self::baselines_in(image.shape()));
        if !self.shares.is_empty() {
            for (channel, baseline) in baselines.iter_mut().enumerate().take(count) {
                // Summing differences keeps the digits of a small pattern on a large baseline.
                let (first, mut sum) = (image.stored_value(0, 0, channel), 0.0);
                for y in 0..shape.height {
                    for at in (channel..shape.width * shape.channels).step_by(count) {
                        let (x, channel) = (at / shape.channels, at % shape.channels);
                        sum += image.stored_value(y, x, channel) - first;
                    }
                }
                *baseline = first + sum / (shape.values() / count) as f32;
            }
        }
        SampleScales { scales: self, baselines, count }
    }
}

#[inline(never)]
const fn are_finite(mut words: &[Word]) -> bool {
    while let [word, rest @ ..] = words
        && f32::from_le_bytes(*word).is_finite()
    {
        words = rest;
    }
    words.is_empty()
}

/// The scales of one sample.
#[derive(Clone, Copy, Debug)]
pub struct SampleScales<'a> {
    scales: Scales<'a>,
    baselines: [f32; MOST_BASELINES],
    count: usize,
}

impl SampleScales<'_> {
    /// The scale of one channel.
    #[inline(always)]
    pub fn get(&self, channel: usize) -> ChannelScale {
        let Scales { channels, shares, .. } = self.scales;
        let stored = channels.get(channel).or(channels.first());
        let [scale, mut offset] = stored.map_or([1.0, 0.0], |pair| pair.map(f32::from_le_bytes));
        if let Some(&share) = shares.get(channel) {
            offset += f32::from_le_bytes(share) * self.baselines[channel.min(self.count - 1)];
        }
        ChannelScale::new(scale, offset)
    }

    /// Scales and bounds whole pixels of this many channels, in place.
    pub fn apply(&self, values: &mut [f32], channels: usize) {
        match self.scales.shared() {
            Some(ChannelScale::NONE) => {}
            Some(scale) => values.iter_mut().for_each(|value| *value = scale.apply(*value)),
            None => {
                for channel in 0..channels {
                    let (scale, own) = (self.get(channel), values[channel..].iter_mut());
                    own.step_by(channels).for_each(|value| *value = scale.apply(*value));
                }
            }
        }
        if let Some([low, high]) = self.scales.bounds() {
            values.iter_mut().for_each(|value| *value = value.max(low).min(high));
        }
    }
}
