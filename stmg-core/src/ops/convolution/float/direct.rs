//! Convolution as a plain product: each patch of a strip becomes one row of its left side.
//!
//! Rows are written in whole vectors. What spills past the end of one is overwritten by the next.

use super::narrow;
use super::strip::Strip;
use crate::simd::{Simd, outline, padded};

/// Writes the normalised patches.
#[inline(never)]
pub(crate) fn load_floats<S: Simd>(s: S, strip: &Strip, rows: &mut [f32]) {
    outline!(
        s,
        for (index, block) in strip.blocks.iter().enumerate() {
            let row = &mut rows[index * padded(strip.geometry.depth)..];
            let gain = s.splat(strip.gains[index]);
            strip.patch(block.y, block.x).for_each(
                s,
                strip.means[index],
                #[inline(always)]
                |at, x| {
                    s.store(s.mul(x, gain), &mut row[at..at + S::LANES]);
                },
            );
        }
    );
}

/// The words from one row of 16-bit values to the next.
pub(crate) const fn pair_stride(depth: usize) -> usize {
    padded(depth) / 2
}

/// Writes the normalised patches in 16 bits, and returns what the integer 1 stands for.
#[inline(never)]
pub(crate) fn load_pairs<S: Simd>(s: S, strip: &Strip, rows: &mut [f32]) -> f32 {
    let (depth, rows) = (strip.geometry.depth, bytemuck::cast_slice_mut::<_, i16>(rows));
    outline!(s, {
        let mut longest_squared = depth as f32;
        if strip.geometry.stage.contrast_epsilon.is_none() {
            longest_squared = f32::MIN_POSITIVE;
            for block in &strip.blocks {
                longest_squared =
                    longest_squared.max(strip.patch(block.y, block.x).squares(s, 0.0));
            }
        }
        let step = libm::sqrtf(longest_squared) / narrow::LENGTH;
        for (index, block) in strip.blocks.iter().enumerate() {
            let row = &mut rows[index * 2 * pair_stride(depth)..];
            let gain = s.splat(strip.gains[index] * (1.0 / step));
            strip.patch(block.y, block.x).for_each(
                s,
                strip.means[index],
                #[inline(always)]
                |at, x| {
                    s.store_int_as_i16(s.round_to_int(s.mul(x, gain)), &mut row[at..at + S::LANES]);
                },
            );
        }
        step
    })
}
