//! Rows of floats in 16 bits, for the products with stored features.

use crate::base::aligned::Aligned;

/// Each row has a scale of its own, at which its largest value just fits.
pub(crate) struct Rounded {
    pub values: Aligned<i16>,
    /// What the integer 1 stands for in each row. It is not finite if a value was not.
    pub steps: Vec<f32>,
}

impl Rounded {
    /// Pads each row with zeros to `length`.
    pub fn of<'a>(rows: impl ExactSizeIterator<Item = &'a [f32]>, length: usize) -> Self {
        let mut values = Aligned::zeroed(rows.len() * length);
        let round = |(row, out): (&[f32], &mut [i16])| {
            // Sizes are in the order of their bits, with NaN last.
            let largest = row.iter().fold(0, |most, x| most.max(x.abs().to_bits().cast_signed()));
            let step = f32::from_bits(largest.cast_unsigned()) / f32::from(i16::MAX);
            let gain = if step.is_normal() { step.recip() } else { 0.0 };
            out.iter_mut().zip(row).for_each(|(to, x)| *to = nearest(x * gain) as i16);
            step
        };
        let steps = rows.zip(values.chunks_exact_mut(length)).map(round).collect();
        Self { values, steps }
    }
}

/// Adding 1.5 · 2²³ leaves the nearest integer in the low bits. Unlike a cast, it vectorises.
pub(crate) fn nearest(value: f32) -> u32 {
    (value + 12_582_912.0).to_bits()
}
