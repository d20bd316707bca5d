//! The responses of some rows to prepared filters.

use bytemuck::cast;

use super::filters::Filters;
use super::form::{Form, Packing};
use super::strips::{MOST, Tile};
use super::tiles;
use crate::Backend;
use crate::ops::convolution::int8::strip::Responses;
use crate::simd::dots::{Operand, SPARE_ROWS, blocks_at_a_time};
use crate::simd::ints::{BLOCK, Block, Ints};

/// The tiles whose terms exist at a time: they and a block's weights stay in the nearest cache.
const GROUP: usize = 6;
/// The words of the terms and of the responses, for the most blocks that are taken at a time.
pub(super) const BUFFERS: [usize; 2] =
    [2 * 36 * (GROUP + SPARE_ROWS) * BLOCK, 2 * (MOST + SPARE_ROWS) * BLOCK];

pub(super) struct PreparedProduct<'a> {
    pub backend: Backend,
    pub filters: &'a Filters<'a>,
    /// The values from the first row on, or the tiles' left factors.
    pub values: &'a [u8],
    /// Where each row starts, and then [`SPARE_ROWS`] more.
    pub starts: &'a [usize],
    pub tiles: &'a [Tile],
    /// What each value is too large by.
    pub offset: i16,
    pub terms: &'a mut [Block<i32>],
    pub responses: &'a mut [Block<i32>],
}

impl PreparedProduct<'_> {
    /// Writes the responses to some blocks of filters, [`Self::pitch`] apart.
    #[inline(always)]
    fn multiply<S: Ints>(&mut self, s: S, first: usize, count: usize) {
        let packing @ Packing { product, terms, segments, segment_stride, words, .. } =
            self.filters.packing;
        let lines = &self.filters.lines[first * packing.depth()..][..count * packing.depth()];
        let (values, starts) = (self.values, self.starts);
        let rows = Operand { values, starts, segments, segment_stride, words, terms };
        let Form::Tiles(side) = packing.form else {
            return (product.multiply)(self.backend, &rows, lines, self.responses);
        };
        let starts: [_; GROUP + SPARE_ROWS] = core::array::from_fn(|at| 2 * at * packing.depth());
        for (group, tiles) in self.tiles.chunks(GROUP).enumerate() {
            let values = &values[4 * group * GROUP * packing.depth()..];
            let rows = Operand { values, starts: &starts[..tiles.len() + SPARE_ROWS], ..rows };
            (product.multiply)(self.backend, &rows, lines, self.terms);
            for block in 0..count {
                let own = &self.terms[block * terms * rows.starts.len()..];
                let out = &mut self.responses[block * (MOST + SPARE_ROWS)..];
                s.run_apart(
                    #[inline(always)]
                    || tiles::respond(s, side, (tiles, own), out),
                );
            }
        }
    }

    fn pitch(&self) -> usize {
        if self.tiles.is_empty() { self.starts.len() } else { MOST + SPARE_ROWS }
    }
}

impl Responses for PreparedProduct<'_> {
    #[inline(always)]
    fn of_block<S: Ints>(&mut self, s: S, block: usize) -> &[Block<i32>] {
        let Packing { product, blocks, .. } = self.filters.packing;
        let (together, pitch) = (blocks_at_a_time(product.lanes), self.pitch());
        if block.is_multiple_of(together) {
            self.multiply(s, block, together.min(blocks - block));
        }
        let sums =
            &mut self.responses[block % together * pitch..][..self.starts.len() - SPARE_ROWS];
        if self.offset != 0 {
            let excess = cast::<_, Block<i32>>(self.filters.sums[block]);
            s.run_apart(
                #[inline(always)]
                || {
                    for lane in s.lanes() {
                        let excess = s.mul(s.load(&excess[lane..]), s.splat(self.offset.into()));
                        for sums in &mut *sums {
                            s.store(s.sub(s.load(&sums[lane..]), excess), &mut sums[lane..]);
                        }
                    }
                },
            );
        }
        sums
    }
}
