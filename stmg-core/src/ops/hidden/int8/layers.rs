//! The hidden head's forward pass. Its first layer takes features as they are made.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{HiddenPart, HiddenParts, Int8Hidden};
use crate::Architecture;
use crate::ops::convolution::int8::limits::MAX_SHIFT;
use crate::ops::convolution::int8::strip::block_sums;
use crate::ops::linear::apply_gains;
use crate::simd::ints::{BLOCK, Block, Half, Ints, Rows, STRIP, Sums};

/// A head, part of the way through an image.
pub(crate) struct Layers<'a> {
    section: &'a [u8],
    /// Those that have not been applied to the end.
    parts: HiddenParts<'a>,
    /// The current layer's sums, place by place. All others are zero.
    sums: &'a mut [Block<i32>],
    values: &'a mut [Block<i16>],
}

impl<'a> Layers<'a> {
    pub fn new(
        head: &Int8Hidden<'a>,
        architecture: &'a Architecture,
        memory: &'a mut [i32],
    ) -> Self {
        memory.fill(0);
        let (sums, values) = memory.split_at_mut(head.buffers[0]);
        let (sums, values) = (cast_slice_mut(sums), cast_slice_mut(values));
        Self { section: head.bytes, parts: head.layout(architecture).parts(), sums, values }
    }

    /// Takes and overwrites the features of a stage's grid from `first_place` on.
    pub fn take<S: Ints>(
        &mut self,
        s: S,
        stage: usize,
        first_place: usize,
        cells: &mut [Block<i16>],
        responses: &mut [Sums],
    ) {
        if let Some(part) = self.parts.clone().nth(stage) {
            Product { section: self.section, part, first_place }
                .add(s, cells, responses, self.sums);
        }
    }

    /// Where the levels are to be written.
    pub fn levels(&mut self) -> &mut [i16] {
        self.values.as_flattened_mut()
    }

    /// Takes the levels and the later layers, and adds each class's sum to `totals`.
    #[inline(never)]
    pub fn finish<S: Ints>(
        &mut self,
        s: S,
        stages: usize,
        responses: &mut [Sums],
        totals: &mut [i64],
    ) {
        let mut places = 0;
        for part in self.parts.by_ref().skip(stages) {
            let product = Product { section: self.section, part, first_place: 0 };
            let values = &mut self.values[..part.grid[0] * part.grid[1] * part.cell() / BLOCK];
            if part.layer > 0 {
                s.run_apart(
                    #[inline(always)]
                    || product.activate(s, self.sums, values),
                );
            }
            product.add(s, values, responses, self.sums);
            places = part.shape.places();
        }
        for sums in self.sums.chunks(totals.len().div_ceil(BLOCK)).take(places) {
            let sums = sums.as_flattened();
            totals.iter_mut().zip(sums).for_each(|(total, &sum)| *total += i64::from(sum));
        }
    }
}

/// A part, and the first place of its grid that is at hand.
struct Product<'a> {
    section: &'a [u8],
    part: HiddenPart,
    first_place: usize,
}

impl Product<'_> {
    /// The gains, or the biases.
    fn halves(&self) -> &[Block<Half>] {
        let [start, end, _] = self.part.starts();
        self.section[start..end].as_chunks().0.as_chunks().0
    }

    /// Makes this layer's input from the sums of the layer before, and clears them.
    #[inline(always)]
    fn activate<S: Ints>(&self, s: S, sums: &mut [Block<i32>], values: &mut [Block<i16>]) {
        let (biases, zero) = (self.halves(), s.splat(0));
        let shifts: &[i8] = cast_slice(&self.section[self.part.starts()[1]..]);
        let within = |value, most: i32| s.min(s.max(value, zero), s.splat(most));
        let limit = self.part.limit();
        for (at, values) in values.iter_mut().enumerate() {
            let (sums, block) = (&mut sums[at], at % biases.len());
            for lane in s.lanes() {
                let shift = within(s.load_i8(&shifts[block * BLOCK + lane..]), MAX_SHIFT as i32);
                let value = s.right(s.load(&sums[lane..]), shift);
                let value = s.add(value, s.load_halves(&biases[block][lane..]));
                s.store_i16(within(value, limit), &mut values[lane..]);
                s.store(zero, &mut sums[lane..]);
            }
        }
    }

    /// Adds to the sums of each place whose patch starts in `values`. Features are overwritten.
    #[inline(never)]
    fn add<S: Ints>(
        &self,
        s: S,
        values: &mut [Block<i16>],
        responses: &mut [Sums],
        sums: &mut [Block<i32>],
    ) {
        let (part, cell, shape) = (&self.part, self.part.cell(), &self.part.shape);
        if part.layer == 0 {
            apply_gains(s, values, self.halves(), part.limit());
        }
        let (blocks, values) = (shape.width.div_ceil(BLOCK), values.as_flattened());
        let weights = self.section[part.starts()[2]..].as_chunks().0.as_chunks().0;
        let mut rows = Rows::strided(values, 0, shape.patch[1] * cell, 0);
        (rows.segments, rows.segment_stride) = (shape.patch[0], part.grid[1] * cell);
        // The places that are at hand follow each other. One past the last ends them.
        for place in 0..=shape.places() {
            let start = part.source(place).wrapping_sub(self.first_place).saturating_mul(cell);
            let is_at_hand = place < shape.places() && start < values.len();
            if rows.count == STRIP || (rows.count > 0 && !is_at_hand) {
                for block in 0..blocks {
                    let own = block_sums(s, &rows, (weights, blocks * BLOCK), block, responses);
                    let sums = &mut sums[(place - rows.count) * blocks + block..];
                    s.run_apart(
                        #[inline(always)]
                        || add_rows(s, &own[..rows.count], sums, blocks),
                    );
                }
                rows.count = 0;
            }
            if is_at_hand {
                rows.starts[rows.count] = start;
                rows.count += 1;
            }
        }
    }
}

/// The rows of `sums` lie `step` blocks apart.
#[inline(always)]
fn add_rows<S: Ints>(s: S, rows: &[Block<i32>], sums: &mut [Block<i32>], step: usize) {
    for (at, row) in rows.iter().enumerate() {
        let sums = &mut sums[at * step];
        for lane in s.lanes() {
            s.store(s.add(s.load(&sums[lane..]), s.load(&row[lane..])), &mut sums[lane..]);
        }
    }
}
