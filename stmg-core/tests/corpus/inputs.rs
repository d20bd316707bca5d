//! The corpus's inputs. The stored answers are for these very values, so change nothing here.

use stmg_core::{Frame, PixelFormat, Shape, Signal};

/// FNV-1a.
pub fn digest(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
    bytes.into_iter().fold(0xCBF2_9CE4_8422_2325, step)
}

/// A linear congruential generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    pub fn noise(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.below(256) as u8).collect()
    }

    /// Faint enough for contrast normalisation's ε to matter.
    pub fn ramps(&mut self, shape: Shape) -> Vec<u8> {
        let (base, slope) = (self.below(200), 1 + self.below(3));
        let ramp = |at: usize| (at % shape.width + at / shape.width) * slope % 48;
        (0..shape.values()).map(|at| (base + ramp(at) + self.below(4)) as u8).collect()
    }

    /// On the scale of bytes, and past both of its ends.
    pub fn floats(&mut self, count: usize) -> Vec<f32> {
        (0..count).map(|_| self.below(1200) as f32 / 4.0 - 20.125).collect()
    }

    pub fn frame(&mut self) -> (Frame, Vec<u8>) {
        use PixelFormat::{Bgr888, Grey, Rgb565Be, Rgb565Le, Rgb888, Uyvy, Yuyv};
        let format = [Grey, Rgb888, Bgr888, Rgb565Le, Rgb565Be, Yuyv, Uyvy][self.below(7)];
        let (width, height) = (4 + 2 * self.below(40), 3 + self.below(60));
        let frame = Frame::new(format, width, height);
        (frame, self.noise(frame.row_bytes() * height))
    }

    /// Noisy sawtooths of several pitches and levels, with a pause before and after each.
    pub fn recording(&mut self, signal: &Signal) -> Vec<i16> {
        let mut samples = Vec::new();
        for part in 0..9 {
            let (period, level) = (3 + self.below(24), part % 2 * (3000 + self.below(12_000)));
            let steps = signal.span_samples() + (2 + self.below(3)) * signal.hop_samples();
            for at in 0..steps * signal.channels {
                let phase = (at / signal.channels + 2 * (at % signal.channels)) % period;
                let value = 2 * level * phase / period + self.below(41 + level / 8);
                samples.push((value as i32 - level as i32 - 20) as i16);
            }
        }
        samples
    }
}
