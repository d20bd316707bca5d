//! What a sensor's sample is worth: as a value of the training data, and as a byte.

use bytemuck::cast;

/// The fractional bits of a [`Conversion`].
pub const CONVERSION_BITS: u32 = 20;
/// The most bytes that one count may be worth. It keeps a conversion within 32 bits.
const STEEPEST: f32 = 512.0;

/// Takes an integer reading to a byte: `((clamp(reading) − low) · gain + bias) >> 20`, clamped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    /// The reading is clamped to at least this.
    pub low: i16,
    /// The reading is clamped to at most this.
    pub high: i16,
    /// The bytes in one count.
    pub gain: i32,
    /// The byte of `low`, plus a half.
    pub bias: i32,
}

impl Conversion {
    /// For readings in counts of `unit`, and bytes that stand for `offset + byte · scale`.
    pub fn new(unit: f32, scale: f32, offset: f32) -> Self {
        let (slope, zero) = ((unit / scale).min(STEEPEST), offset / unit);
        let whole = |counts: f32| counts as i16;
        let low = whole(zero).saturating_sub(1);
        let high = whole(zero + 255.0 / slope).saturating_add(1).max(low);
        let fixed = |bytes: f32| (bytes * (1 << CONVERSION_BITS) as f32 + 0.5) as i32;
        let first = ((f32::from(low) - zero) * slope).clamp(-2.0 * STEEPEST, 256.0);
        Self { low, high, gain: fixed(slope), bias: fixed(first + 0.5) }
    }

    /// The byte of a reading.
    #[inline(always)]
    pub fn byte(&self, reading: i16) -> u8 {
        let counts = i32::from(reading.max(self.low).min(self.high)) - i32::from(self.low);
        // The product alone may pass 2³¹, but the sum does not.
        let sum = counts.wrapping_mul(self.gain).wrapping_add(self.bias);
        (sum >> CONVERSION_BITS).clamp(0, 255) as u8
    }
}

/// One channel's scales, as they lie in a stream's state.
#[derive(Clone, Copy, Debug)]
pub struct Channel {
    pub unit: f32,
    pub scale: f32,
    pub offset: f32,
    pub conversion: Conversion,
}

pub(super) type ChannelWords = [i32; 6];

impl Channel {
    pub(super) fn new(unit: f32, scale: f32, offset: f32) -> Self {
        Self { unit, scale, offset, conversion: Conversion::new(unit, scale, offset) }
    }

    pub(super) fn to_words(self) -> ChannelWords {
        let Conversion { low, high, gain, bias } = self.conversion;
        [cast(self.unit), cast(self.scale), cast(self.offset), cast([low, high]), gain, bias]
    }

    #[inline(always)]
    pub(super) fn from_words([unit, scale, offset, bounds, gain, bias]: ChannelWords) -> Self {
        let [low, high] = cast(bounds);
        let conversion = Conversion { low, high, gain, bias };
        Self { unit: cast(unit), scale: cast(scale), offset: cast(offset), conversion }
    }
}

/// A sample as firmware has it: `i16` or `f32`.
pub trait Reading: Convert {}
impl Reading for i16 {}
impl Reading for f32 {}

/// The forms of a sample. Other crates cannot name it, which seals [`Reading`].
pub trait Convert: Copy {
    fn is_finite(self) -> bool;
    /// In the unit of the training data.
    fn value(self, channel: &Channel) -> f32;
    /// As an int8 model takes it.
    fn byte(self, channel: &Channel) -> u8;
    /// In counts, of which `per_value` make a float sample of 1.
    fn counts(self, per_value: f32) -> f32;
    /// The same, rounded and clipped.
    fn whole_counts(self, per_value: f32) -> i16;
}

impl Convert for i16 {
    fn is_finite(self) -> bool {
        true
    }

    fn value(self, channel: &Channel) -> f32 {
        f32::from(self) * channel.unit
    }

    fn byte(self, channel: &Channel) -> u8 {
        channel.conversion.byte(self)
    }

    fn counts(self, _: f32) -> f32 {
        self.into()
    }

    fn whole_counts(self, _: f32) -> i16 {
        self
    }
}

impl Convert for f32 {
    fn is_finite(self) -> bool {
        self.is_finite()
    }

    fn value(self, _: &Channel) -> f32 {
        self
    }

    fn byte(self, channel: &Channel) -> u8 {
        // A log of whole readings then gives the very bytes that the sensor would.
        let reading = nearest(self / channel.unit);
        if reading.value(channel) == self {
            reading.byte(channel)
        } else {
            ((self - channel.offset) / channel.scale + 0.5) as u8
        }
    }

    fn counts(self, per_value: f32) -> f32 {
        // Far past full scale, but no power overflows.
        (self * per_value).clamp(-1e12, 1e12)
    }

    fn whole_counts(self, per_value: f32) -> i16 {
        nearest(self * per_value)
    }
}

fn nearest(value: f32) -> i16 {
    (value + 0.5_f32.copysign(value)) as i16
}
