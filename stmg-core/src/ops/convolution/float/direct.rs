//! Convolution as a plain product: each patch of a strip becomes one row of its left side.
//!
//! Rows are written in whole vectors. What spills past the end of one is overwritten by the next.

use bytemuck::cast_slice_mut;

use super::narrow;
use super::strip::Strip;
use crate::kernels::IS_CHIP;
use crate::kernels::contrast::Patch;
use crate::simd::{Simd, outline, padded};

/// Writes the normalised patches.
#[inline(never)]
pub(crate) fn load_floats<S: Simd>(s: S, strip: &Strip, rows: &mut [f32]) {
    let stride = padded(strip.geometry.depth);
    outline!(
        s,
        strip.for_each_patch(
            #[inline(always)]
            |index, patch| {
                let (mean, gain) = (strip.means[index], strip.gains[index]);
                let row = &mut rows[index * stride..];
                // A dilated patch of one channel would take a vector for each value.
                if !IS_CHIP && patch.length == 1 && patch.runs == patch.runs_per_row {
                    let values = patch.values.iter().step_by(patch.steps[0]);
                    let row = row[..patch.runs].iter_mut();
                    return row.zip(values).for_each(|(to, value)| *to = (value - mean) * gain);
                }
                patch.for_each(
                    s,
                    mean,
                    #[inline(always)]
                    |at, x| s.store(s.mul(x, s.splat(gain)), &mut row[at..at + S::LANES]),
                );
            }
        )
    );
}

/// The words from one row of 16-bit values to the next.
pub(crate) const fn pair_stride(depth: usize) -> usize {
    padded(depth) / 2
}

/// Writes the normalised patches in 16 bits, and returns what the integer 1 stands for.
#[inline(never)]
pub(crate) fn load_pairs<S: Simd>(s: S, strip: &Strip, rows: &mut [f32]) -> f32 {
    let (depth, stride) = (strip.geometry.depth, padded(strip.geometry.depth));
    if strip.geometry.stage.contrast_epsilon.is_none() {
        load_floats(s, strip, rows);
        return narrow_in_place(s, rows, [strip.blocks.len(), depth]);
    }
    let (step, rows) = (libm::sqrtf(depth as f32) / narrow::LENGTH, cast_slice_mut(rows));
    outline!(
        s,
        strip.for_each_patch(
            #[inline(always)]
            |index, patch| {
                let row: &mut [i16] = &mut rows[index * stride..];
                let gain = s.splat(strip.gains[index] * (1.0 / step));
                patch.for_each(
                    s,
                    strip.means[index],
                    #[inline(always)]
                    |at, x| {
                        let rounded = s.round_to_int(s.mul(x, gain));
                        s.store_int_as_i16(rounded, &mut row[at..at + S::LANES]);
                    },
                );
            }
        )
    );
    step
}

/// The same for rows of floats, whose longest sets the step.
#[inline(always)]
fn narrow_in_place<S: Simd>(s: S, rows: &mut [f32], [count, depth]: [usize; 2]) -> f32 {
    let (stride, mut longest_squared) = (padded(depth), f32::MIN_POSITIVE);
    outline!(s, {
        for row in rows.chunks_exact_mut(stride).take(count) {
            longest_squared = longest_squared.max(Patch::of_row(row, depth).squares(s, 0.0));
        }
        let step = libm::sqrtf(longest_squared) / narrow::LENGTH;
        // What lies past a row's end meets weights of zero.
        for at in (0..count * stride).step_by(S::LANES) {
            let rounded = s.round_to_int(s.mul(s.load(&rows[at..]), s.splat(1.0 / step)));
            s.store_int_as_i16(rounded, &mut cast_slice_mut(rows)[at..at + S::LANES]);
        }
        step
    })
}
