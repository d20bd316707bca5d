//! The sums that contrast normalisation needs of every patch, from running totals.

use crate::ops::convolution::geometry::Geometry;
use crate::simd::ints::{BLOCK, Ints};

/// For each row of positions, along the row: the totals of the values in a patch's columns, and
/// those of their squares. Each lies in the place of its value in the map.
pub(super) struct Totals<'a> {
    pub of: [&'a mut [i32]; 2],
}

impl Totals<'_> {
    /// The words of each.
    pub const fn words(geometry: &Geometry) -> usize {
        let has_contrast = geometry.stage.contrast_epsilon.is_some();
        if has_contrast { geometry.padded_input().values() + BLOCK + 1 } else { 0 }
    }

    #[inline(always)]
    pub fn add_up<S: Ints>(&mut self, s: S, geometry: &Geometry, map: &[i16]) {
        let (down, input) = (&geometry.axes[0], geometry.padded_input());
        let (length, mut running) = (input.width * input.channels, [0_i32; 2]);
        for top in (0..geometry.positions[0]).map(|y| y * down.stride * length) {
            let [values, squares] = &mut self.of;
            [values[top], squares[top]] = running;
            let (values, squares) = (&mut values[top + 1..], &mut squares[top + 1..]);
            for at in (0..length).step_by(S::WIDTH) {
                let mut sums = [s.splat(0); 2];
                for y in 0..down.patch {
                    let first = top + y * down.dilation * length + at;
                    let value = s.load_i16(&map[first..first + S::WIDTH]);
                    sums = [s.add(sums[0], value), s.add(sums[1], s.mul(value, value))];
                }
                s.store(sums[0], &mut values[at..at + S::WIDTH]);
                s.store(sums[1], &mut squares[at..at + S::WIDTH]);
            }
            for (value, square) in values[..length].iter_mut().zip(squares) {
                running = [running[0].wrapping_add(*value), running[1].wrapping_add(*square)];
                [*value, *square] = running;
            }
        }
    }

    /// Adds the sums of `length` columns from each of `starts` on, which count from `first`. They
    /// fit even where the totals wrap.
    #[inline(always)]
    pub fn add_runs(&self, first: usize, length: usize, starts: &[usize], sums: &mut [[i32; 2]]) {
        for (which, totals) in self.of.iter().enumerate() {
            let ends = &totals[first + length..];
            let totals = &totals[first..][..ends.len()];
            for (sums, &start) in sums.iter_mut().zip(starts) {
                sums[which] = sums[which].wrapping_add(ends[start].wrapping_sub(totals[start]));
            }
        }
    }
}
