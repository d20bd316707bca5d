//! STMG's memory. The filters are cut into panels, and a batch into parts. A tile holds what one
//! panel makes of one part, and the tiles of a part lie together.

use crate::kernels::PANEL;
use crate::simd::padded;
use crate::storage::{smaller, total};

/// A panel works on this many patches at a time, while their responses are in the L1 cache.
pub(super) const BLOCK_ROWS: usize = 96;

/// The patches of a part: whole blocks, and whole words of 64 bits.
pub(super) const PART_ROWS: usize = 2 * BLOCK_ROWS;

/// The sparse update sums this many values of a filter at a time, in registers.
pub(super) const SPAN: usize = 64;

/// The sizes of a learner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimensions {
    /// Nd: the values in a patch.
    pub patch: usize,
    /// Nh.
    pub filters: usize,
    /// Nb: the patches in a batch.
    pub batch: usize,
}

impl Dimensions {
    pub(super) const fn parts(self) -> usize {
        self.batch.div_ceil(PART_ROWS)
    }

    /// The filters of panel `index`.
    #[inline(always)]
    pub(super) const fn filters_of(self, index: usize) -> usize {
        smaller(PANEL, self.filters - index * PANEL)
    }

    /// Whether the update can gain by skipping the steps that are zero.
    pub(super) const fn suits_sparse_steps(self) -> bool {
        self.patch >= SPAN && self.batch >= 128
    }

    const fn tile_buffers(self, width: usize) -> [usize; 4] {
        let rows = smaller(self.batch, PART_ROWS);
        let moving = if self.suits_sparse_steps() { rows.div_ceil(32) * width } else { 0 };
        [width, rows * width, padded(rows) * 2, moving]
    }

    /// The floats of a whole panel, and of one of its tiles.
    pub(super) const fn chunks(self) -> [usize; 2] {
        [(self.patch + 1) * PANEL, total(&self.tile_buffers(PANEL))]
    }

    /// The floats of all panels.
    pub(super) const fn panels_memory(self) -> usize {
        (self.patch + 1).saturating_mul(padded(self.filters))
    }

    /// The floats of one part's tiles.
    pub(super) const fn part_memory(self) -> usize {
        let last = (self.filters - 1) / PANEL;
        self.chunks()[1] * last + total(&self.tile_buffers(padded(self.filters_of(last))))
    }
}

/// Patches, and one over the length of each.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub values: &'a [f32],
    pub stride: usize,
    pub inverse_lengths: &'a [f32],
}

impl Batch<'_> {
    #[inline(always)]
    pub fn rows(self) -> usize {
        self.inverse_lengths.len()
    }

    #[inline(always)]
    pub fn part(self, part: usize) -> Self {
        let (first, end) = (part * PART_ROWS, self.rows().min((part + 1) * PART_ROWS));
        let values = &self.values[first * self.stride..end * self.stride];
        Self { values, inverse_lengths: &self.inverse_lengths[first..end], ..self }
    }
}

pub(super) struct Panel<'a> {
    pub patch: usize,
    pub width: usize,
    pub filters: usize,
    /// `patch × width`.
    pub weights: &'a mut [f32],
    pub bias: &'a mut [f32],
}

impl<'a> Panel<'a> {
    /// Panel `index`, whose memory starts `memory`.
    #[inline(always)]
    pub fn new(dimensions: Dimensions, index: usize, memory: &'a mut [f32]) -> Self {
        let (patch, filters) = (dimensions.patch, dimensions.filters_of(index));
        let width = padded(filters);
        let (weights, bias) = memory.split_at_mut(patch * width);
        Self { patch, width, filters, weights, bias: &mut bias[..width] }
    }
}

pub(super) struct Tile<'a> {
    pub width: usize,
    pub filters: usize,
    /// What makes a filter's response its similarity: one over its length, or else its bias. The
    /// descent replaces it by [`Steps::bias`].
    pub terms: &'a mut [f32],
    /// `rows × width`: `D W`, which the descent replaces by [`Steps::responses`].
    pub responses: &'a mut [f32],
    /// T: one bit a filter, for each patch.
    pub targets: &'a mut [u64],
    pub moving: &'a mut [f32],
}

impl<'a> Tile<'a> {
    /// A tile of this many filters, whose memory starts `memory`.
    #[inline(always)]
    pub fn new(dimensions: Dimensions, filters: usize, memory: &'a mut [f32]) -> Self {
        let width = padded(filters);
        let [terms, responses, targets, moving] = dimensions.tile_buffers(width);
        let (terms, memory) = memory.split_at_mut(terms);
        let (responses, memory) = memory.split_at_mut(responses);
        let (targets, memory) = memory.split_at_mut(targets);
        let (targets, moving) = (bytemuck::cast_slice_mut(targets), &mut memory[..moving]);
        Self { width, filters, terms, responses, targets, moving }
    }
}

/// A tile after the descent has been through it.
pub(super) struct Steps<'a> {
    /// The step of each bias, from this part and those before it.
    pub bias: &'a [f32],
    /// `rows × width`: the step that each response should take.
    pub responses: &'a [f32],
    /// For each 32 patches and each filter, a bit for each step that is not zero. It may be empty.
    pub moving: &'a [f32],
}

impl<'a> Steps<'a> {
    #[inline(always)]
    pub fn new(dimensions: Dimensions, width: usize, memory: &'a [f32]) -> Self {
        let [bias, responses, targets, moving] = dimensions.tile_buffers(width);
        let (bias, memory) = memory.split_at(bias);
        let (responses, memory) = memory.split_at(responses);
        Self { bias, responses, moving: &memory[targets..][..moving] }
    }
}
