//! Each channel's level and spread over a whole sample, which contrast normalisation takes away.

use super::convolution::int8::limits::PIXEL_CENTRE;
use crate::whole::{divide, isqrt};

use super::map::Map;
use crate::Shape;

/// Writes each channel's mean, and then the square root of each one's standard deviation.
pub(crate) fn measure(map: &mut Map, shape: Shape, out: &mut [f32]) {
    let (means, spreads) = out.split_at_mut(shape.channels);
    for (channel, (mean, spread)) in means.iter_mut().zip(spreads).enumerate() {
        // Each row is summed apart, which keeps the digits of a large sample.
        let mut average = |term: &dyn Fn(f32) -> f32| {
            let row = |y| {
                map.row(y)[channel..].iter().step_by(shape.channels).map(|&x| term(x)).sum::<f32>()
            };
            (0..shape.height).map(row).sum::<f32>() / (shape.height * shape.width) as f32
        };
        *mean = average(&|x| x);
        *spread = libm::sqrtf(libm::sqrtf(average(&|x| (x - *mean) * (x - *mean))));
    }
}

/// What a level of 1 stands for, in bytes of input.
pub const LEVEL_UNIT: f32 = 1.0 / 128.0;
/// What a spread of 1 stands for.
pub const SPREAD_UNIT: f32 = 1.0 / 1024.0;

/// The same in integers. For each channel, the sum of its bytes and of their squares. A model without levels has none.
pub(crate) struct Levels<'a>(&'a mut [[u64; 2]]);

impl<'a> Levels<'a> {
    pub fn new(memory: &'a mut [i32]) -> Self {
        memory.fill(0);
        Self(bytemuck::cast_slice_mut(memory))
    }

    /// Takes a row of interleaved, centred bytes.
    pub fn add_row(&mut self, row: &[i16]) {
        let channels = self.0.len();
        for (channel, totals) in self.0.iter_mut().enumerate() {
            // A row is short enough for 32 bits.
            let (mut sum, mut squares) = (0_u32, 0_u32);
            for &value in row[channel..].iter().step_by(channels) {
                let byte = (i32::from(value) + PIXEL_CENTRE) as u32;
                (sum, squares) = (sum + byte, squares + byte * byte);
            }
            *totals = [totals[0] + u64::from(sum), totals[1] + u64::from(squares)];
        }
    }

    /// Feature `index` of a sample with `count` positions: the levels come first, then the spreads.
    pub fn feature(&self, index: usize, count: u64) -> i16 {
        let mean = |total: u64| divide(total, count as u32);
        match index.checked_sub(self.0.len()) {
            None => mean(128 * self.0[index][0] + count / 2) as i16,
            Some(channel) => {
                let [sum, squares] = self.0[channel];
                let variance = mean(mean(count * squares - sum * sum) << 16);
                isqrt((isqrt(variance) << 12).into()) as i16
            }
        }
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        2 * self.0.len()
    }
}
