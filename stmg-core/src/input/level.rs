//! Levels: logarithms of power, in 256ths of a doubling. A full-scale sine has the level 0.

/// The fractional bits of a level.
pub(crate) const LEVEL_BITS: u32 = 8;
/// The levels in a decibel.
pub(crate) const DECIBEL: f32 = 85.041_36;
/// [`Loudness`] tells apart this many doublings under full scale.
const DOUBLINGS: i32 = 32;

/// The levels in a whole number of decibels.
pub const fn levels_in(decibels: u32) -> i32 {
    ((decibels * 21_771 + 128) >> 8) as i32
}

/// `log₂ value` with `bits` fractional bits, rounded down. Each squaring gives one of them.
pub(crate) fn log2(value: u64, bits: u32) -> i32 {
    let zeros = (value | 1).leading_zeros();
    let (mut log, mut mantissa) = (63 - zeros as i32, (value << zeros >> 32) as u32);
    for _ in 0..bits {
        let square = u64::from(mantissa) * u64::from(mantissa);
        let bit = (square >> 63) as u32;
        log = 2 * log + bit as i32;
        mantissa = if bit == 1 { (square >> 32) as u32 } else { (square >> 31) as u32 };
    }
    log
}

/// How loud a window is, from the loudest band of each of its frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loudness {
    /// The mean power around the middle. It peaks in the window that is centred on a word.
    pub middle: i32,
    /// The quietest frame.
    pub least: i32,
}

impl Loudness {
    /// The middle is a triangle over half of the window, or over two hops if that is more.
    pub(crate) fn of(frames: impl ExactSizeIterator<Item = i32>, hop: usize) -> Self {
        let span = frames.len();
        let base = (span / 2).max(2 * hop).min(span);
        let (mut powers, mut weights, mut least) = (0, 0, 0);
        for (index, level) in frames.enumerate() {
            let level = level.clamp(-DOUBLINGS << LEVEL_BITS, 0);
            let weight = base.saturating_sub((2 * index + 1).abs_diff(span)) as u64;
            // A straight line between powers of two is near enough.
            let power = ((256 + (level & 255)) as u64) << (DOUBLINGS + (level >> LEVEL_BITS));
            (powers, weights) = (powers + weight * power, weights + weight);
            least = least.min(level);
        }
        let middle = log2(powers, LEVEL_BITS) - log2(weights, LEVEL_BITS);
        Self { middle: middle - ((DOUBLINGS + 8) << LEVEL_BITS), least }
    }
}
