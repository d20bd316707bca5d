//! Laying out a matrix of weights, once for a model.

use core::array::from_fn;

use super::form::{Form, Packing};
use super::tiles::{positions, transform_for_large_tile, transform_small_filter};
use crate::kernels::winograd::transform_filter;
use crate::ops::convolution::int8::table::in_product;
use crate::simd::Word;
use crate::simd::ints::{BLOCK, Block};

/// A stage's filters, or those of its projection.
#[derive(Clone, Copy)]
pub(crate) struct Filters<'a> {
    pub packing: Packing,
    /// The sum of each filter's weights.
    pub sums: &'a [Block<Word>],
    pub lines: &'a [Block<Word>],
}

impl<'a> Filters<'a> {
    pub const fn lines(packing: &Packing) -> usize {
        packing.blocks * (1 + packing.depth())
    }

    /// Takes them from the front of `lines`.
    pub fn take(lines: &mut &'a [Block<Word>], packing: Packing) -> Self {
        let own;
        (own, *lines) = lines.split_at(Self::lines(&packing));
        let (sums, lines) = own.split_at(packing.blocks);
        Self { packing, sums, lines }
    }

    /// Writes what [`Filters::take`] reads to zeroed lines, from a file's matrix of `depth` rows.
    pub fn write(weights: &[i8], depth: usize, packing: &Packing, out: &mut [Block<Word>]) {
        let (sums, lines) = out.split_at_mut(packing.blocks);
        let width = if matches!(packing.form, Form::Bytes(_)) { 1 } else { 2 };
        // The filters that pad a block count too, since a projection reads their cells.
        for filter in 0..packing.blocks * BLOCK {
            let weight = |row| i32::from(weights[in_product(depth, row, filter)]);
            sums[filter / BLOCK][filter % BLOCK] =
                (0..depth).map(weight).sum::<i32>().to_le_bytes();

            let lines = &mut lines[filter / BLOCK * packing.depth()..];
            let mut set = |run: usize, at: usize, weight: i32| {
                let word = &mut lines[run * packing.words + at * width / 4][filter % BLOCK];
                word[at * width % 4..][..width].copy_from_slice(&weight.to_le_bytes()[..width]);
            };
            let Form::Tiles(side) = packing.form else {
                let run = depth / packing.segments;
                (0..depth).for_each(|row| set(row / run, row % run, weight(row)));
                continue;
            };
            let patch = side + 1 - positions(side);
            let channels = depth / (patch * patch);
            for channel in 0..channels {
                let at = |y: usize, x: usize| weight((y * patch + x) * channels + channel);
                let mut set_terms = |terms: &[i32]| {
                    terms.iter().enumerate().for_each(|(term, &value)| set(term, channel, value));
                };
                match side {
                    3 => set_terms(transform_small_filter(square(at)).as_flattened()),
                    4 => set_terms(transform_filter(square(at)).as_flattened()),
                    _ => set_terms(transform_for_large_tile(square(at)).as_flattened()),
                }
            }
        }
    }
}

fn square<const SIDE: usize>(at: impl Fn(usize, usize) -> i32) -> [[i32; SIDE]; SIDE] {
    from_fn(|y| from_fn(|x| at(y, x)))
}
