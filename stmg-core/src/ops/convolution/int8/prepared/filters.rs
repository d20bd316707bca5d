//! Laying out a stage's filters, once for a model.

use core::array::from_fn;

use super::form::{Form, Packing};
use super::tiles::transform_small_filter;
use crate::kernels::winograd::transform_filter;
use crate::ops::convolution::geometry::Geometry;
use crate::ops::convolution::int8::table::Table;
use crate::ops::convolution::int8::weights::Tables;
use crate::simd::Word;
use crate::simd::ints::{BLOCK, Block};

#[derive(Clone, Copy)]
pub(crate) struct Filters<'a> {
    /// The largest sum of the sizes of one filter's weights.
    pub largest_norm: i32,
    /// The sum of each filter's weights.
    pub sums: &'a [Block<Word>],
    pub lines: &'a [Block<Word>],
}

impl<'a> Filters<'a> {
    pub const fn lines(packing: &Packing) -> usize {
        1 + packing.blocks * (1 + packing.depth())
    }

    /// Takes a stage's filters from the front of `lines`.
    pub fn take(lines: &mut &'a [Block<Word>], packing: &Packing) -> Self {
        let own;
        (own, *lines) = lines.split_at(Self::lines(packing));
        let (sums, lines) = own[1..].split_at(packing.blocks);
        Self { largest_norm: i32::from_le_bytes(own[0][0]), sums, lines }
    }

    /// Writes what [`Filters::take`] reads, to zeroed lines.
    pub fn write(
        (geometry, tables): (&Geometry, &Tables),
        packing: &Packing,
        out: &mut [Block<Word>],
    ) {
        let (head, lines) = out.split_at_mut(1 + packing.blocks);
        let (weights, channels) = (tables.get::<i8>(Table::Filters), geometry.input.channels);
        let (patch, mut largest_norm) = (geometry.axes[1].patch, 0);
        let width = if matches!(packing.form, Form::Bytes(_)) { 1 } else { 2 };
        // The filters that pad a block count too, since a projection reads their cells.
        for filter in 0..packing.blocks * BLOCK {
            let weight = |row| i32::from(weights[Table::Filters.index(geometry, 0, [row, filter])]);
            let all = (0..geometry.depth).map(weight);
            largest_norm = all.clone().map(i32::abs).sum::<i32>().max(largest_norm);
            head[1 + filter / BLOCK][filter % BLOCK] = all.sum::<i32>().to_le_bytes();

            let lines = &mut lines[filter / BLOCK * packing.depth()..];
            let mut set = |run: usize, at: usize, weight: i32| {
                let word = &mut lines[run * packing.words + at * width / 4][filter % BLOCK];
                word[at * width % 4..][..width].copy_from_slice(&weight.to_le_bytes()[..width]);
            };
            let Form::Tiles(side) = packing.form else {
                let run = patch * channels;
                (0..geometry.depth).for_each(|row| set(row / run, row % run, weight(row)));
                continue;
            };
            for channel in 0..channels {
                let at = |y: usize, x: usize| weight((y * patch + x) * channels + channel);
                let mut set_terms = |terms: &[i32]| {
                    terms.iter().enumerate().for_each(|(term, &value)| set(term, channel, value));
                };
                match side {
                    3 => set_terms(transform_small_filter(square(at)).as_flattened()),
                    _ => set_terms(transform_filter(square(at)).as_flattened()),
                }
            }
        }
        head[0][0] = largest_norm.to_le_bytes();
    }
}

fn square<const SIDE: usize>(at: impl Fn(usize, usize) -> i32) -> [[i32; SIDE]; SIDE] {
    from_fn(|y| from_fn(|x| at(y, x)))
}
