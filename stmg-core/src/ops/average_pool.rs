//! Average pooling: each pixel of the output is the mean of a window of the input. The windows do
//! not overlap, and what is left over at the far edges is dropped.

use core::fmt;

use crate::error::require;
use crate::{Error, Shape};

/// Added to each 16-bit value, so that sums have no sign and a division rounds one way.
const LIFT: u32 = 1 << 15;

/// The settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AveragePool {
    /// The rows and columns of a window. 255² lifted values still fit 32 bits.
    pub window: [u8; 2],
}

impl AveragePool {
    pub(super) const fn read(window: [u8; 2]) -> Self {
        Self { window }
    }

    pub(super) const fn stored(self) -> [u8; 2] {
        self.window
    }

    const fn sides(self) -> [usize; 2] {
        [self.window[0] as usize, self.window[1] as usize]
    }

    pub(super) const fn check<const EXPLAINS: bool>(self, input: Shape) -> Result<(), Error> {
        let [rows, columns] = self.sides();
        require!(EXPLAINS => rows >= 1 && columns >= 1 && rows <= input.height && columns <= input.width,
            "average",
            "must be at least 1, and fit the map"
        );
        Ok(())
    }

    pub(super) const fn output(self, input: Shape) -> Shape {
        let [rows, columns] = self.sides();
        Shape::new(input.height / rows, input.width / columns, input.channels)
    }

    pub(super) const fn multiply_adds(self, input: Shape) -> u64 {
        let [rows, columns] = self.sides();
        (self.output(input).values() * rows * columns) as u64
    }

    /// The sums of one row of the output.
    pub(super) const fn int8_words(self, input: Shape) -> usize {
        self.output(input).width * input.channels
    }

    pub(super) fn float_row(self, input: Shape, map: &[f32], y: usize, out: &mut [f32]) {
        let ([rows, columns], channels) = (self.sides(), input.channels);
        out.fill(0.0);
        for row in map.chunks(input.width * channels).skip(y * rows).take(rows) {
            for (sums, window) in out.chunks_mut(channels).zip(row.chunks(columns * channels)) {
                for pixel in window.chunks(channels) {
                    sums.iter_mut().zip(pixel).for_each(|(sum, value)| *sum += value);
                }
            }
        }
        out.iter_mut().for_each(|sum| *sum /= (rows * columns) as f32);
    }

    /// The mean is to the nearest, with halves up, so it stays within the input's limit.
    pub(super) fn int8_row(
        self,
        input: Shape,
        (y, row): (usize, &[i16]),
        sums: &mut [i32],
        out: &mut [i16],
    ) -> bool {
        let ([rows, columns], channels) = (self.sides(), input.channels);
        let (area, is_last) = ((rows * columns) as u32, (y + 1).is_multiple_of(rows));
        for (at, (sum, out)) in sums.iter_mut().zip(out).enumerate() {
            let first = at + at / channels * channels * (columns - 1);
            let mut total = *sum as u32;
            for x in 0..columns {
                total += u32::from(row[first + x * channels] as u16) ^ LIFT;
            }
            if is_last {
                (*out, total) = ((((total + area / 2) / area) ^ LIFT) as i16, 0);
            }
            *sum = total as i32;
        }
        is_last
    }
}

impl fmt::Display for AveragePool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "average pooling of {} × {}", self.window[0], self.window[1])
    }
}
