//! One panel of filters during learning: its memory, and its share of the cosines.

use super::rule::{Competition, Rule};
use crate::kernels::product::{Floats, Lhs, Output, multiply};
use crate::kernels::top_k::Scores;
use crate::kernels::{IS_CHIP, PANEL, panel_width};
use crate::simd::{MAX_LANES, Simd, padded, words};
use crate::storage::{smaller, total};

/// A panel works on this many patches at a time, while their responses are in the L1 cache.
pub(super) const BLOCK_ROWS: usize = 96;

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
    const fn buffers(self, width: usize) -> [usize; 6] {
        let Self { patch, batch, .. } = self;
        let targets = padded(batch) * 2;
        let moving = if self.suits_sparse_steps() { batch.div_ceil(32) * width } else { 0 };
        [patch.saturating_mul(width), width, width, batch.saturating_mul(width), targets, moving]
    }

    /// Whether the update can gain by skipping the steps that are zero.
    const fn suits_sparse_steps(self) -> bool {
        self.patch >= SPAN && self.batch >= 128
    }

    /// The floats of a whole panel.
    pub(super) const fn panel_memory(self) -> usize {
        total(&self.buffers(PANEL))
    }

    /// The floats of all panels.
    pub(super) const fn memory(self) -> usize {
        let last = (self.filters - 1) / PANEL;
        let narrower = total(&self.buffers(panel_width(self.filters, last)));
        total(&[self.panel_memory().saturating_mul(last), narrower])
    }
}

/// A batch of patches, and one over the length of each.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub values: &'a [f32],
    pub stride: usize,
    pub inverse_lengths: &'a [f32],
}

pub(super) struct Panel<'a> {
    pub patch: usize,
    pub width: usize,
    pub filters: usize,
    /// `patch × width`.
    pub weights: &'a mut [f32],
    pub bias: &'a mut [f32],
    inverse_lengths: &'a mut [f32],
    /// `batch × width`: `D W`, and then the step that each response should take.
    pub responses: &'a mut [f32],
    /// T: one bit a filter, for each patch.
    pub targets: &'a mut [u64],
    /// For each 32 patches and each filter, a bit for each step that is not zero. It may be empty.
    pub moving: &'a mut [f32],
}

impl<'a> Panel<'a> {
    /// Panel `index`, whose memory starts `memory`.
    #[inline(always)]
    pub fn new(dimensions: Dimensions, index: usize, memory: &'a mut [f32]) -> Self {
        Self::of_filters(dimensions, smaller(PANEL, dimensions.filters - index * PANEL), memory)
    }

    #[inline(always)]
    fn of_filters(dimensions: Dimensions, filters: usize, memory: &'a mut [f32]) -> Self {
        let (patch, width) = (dimensions.patch, padded(filters));
        let [weights, bias, inverse_lengths, responses, targets, moving] =
            dimensions.buffers(width);
        let (weights, memory) = memory.split_at_mut(weights);
        let (bias, memory) = memory.split_at_mut(bias);
        let (inverse_lengths, memory) = memory.split_at_mut(inverse_lengths);
        let (responses, memory) = memory.split_at_mut(responses);
        let (targets, memory) = memory.split_at_mut(targets);
        let (targets, moving) = (bytemuck::cast_slice_mut(targets), &mut memory[..moving]);
        Self { patch, width, filters, weights, bias, inverse_lengths, responses, targets, moving }
    }

    /// Computes `D W` and the filters' lengths. Returns the smallest and largest similarity.
    #[inline(always)]
    pub fn respond<S: Simd>(&mut self, s: S, rule: &Rule, batch: Batch) -> (f32, f32) {
        self.measure_filters(s);
        let (mut low, mut high) = (s.splat(f32::INFINITY), s.splat(f32::NEG_INFINITY));
        for (block, inverse_lengths) in batch.inverse_lengths.chunks(BLOCK_ROWS).enumerate() {
            let (first, rows, width) = (block * BLOCK_ROWS, inverse_lengths.len(), self.width);
            let patches = &batch.values[first * batch.stride..];
            let patches = Lhs::new(patches, rows, self.patch, batch.stride);
            let out = &mut self.responses[first * width..];
            multiply::<S, Floats>(s, patches, words(self.weights), width, out, Output::Replace);
            for column in (0..self.filters).step_by(S::LANES) {
                let (filters, mut own) = (self.column(s, column), (low, high));
                let mut responses = &self.responses[first * width..];
                rule.spelled_out(
                    #[inline(always)]
                    |rule| {
                        for &inverse_length in inverse_lengths {
                            let response = s.load(&responses[..width][column..]);
                            let found = filters.similarity(s, rule, response, inverse_length);
                            own = (s.min(own.0, found), s.max(own.1, found));
                            responses = &responses[width..];
                        }
                    },
                );
                let real = real_lanes(s, self.filters - column);
                (low, high) = (s.select(real, own.0, low), s.select(real, own.1, high));
            }
        }
        let smallest = s.lanes(low, 0.0)[..S::LANES].iter().fold(f32::INFINITY, |a, &b| a.min(b));
        (smallest, s.lanes(high, 0.0)[..S::LANES].iter().fold(f32::NEG_INFINITY, |a, &b| a.max(b)))
    }

    #[inline(always)]
    fn measure_filters<S: Simd>(&mut self, s: S) {
        self.inverse_lengths.fill(0.0);
        for row in self.weights.chunks_exact(self.width) {
            let squares = self.inverse_lengths.chunks_exact_mut(S::LANES);
            for (squares, weights) in squares.zip(row.chunks_exact(S::LANES)) {
                s.store(s.mul_add(s.load(weights), s.load(weights), s.load(squares)), squares);
            }
        }
        for lanes in self.inverse_lengths.chunks_exact_mut(S::LANES) {
            let has_length = s.at_least(s.load(lanes), s.splat(f32::MIN_POSITIVE));
            let inverse = s.div(s.splat(1.0), s.sqrt(s.load(lanes)));
            s.store(s.select(has_length, inverse, s.zero()), lanes);
        }
    }

    #[inline(always)]
    fn column<S: Simd>(&self, s: S, column: usize) -> Column<S> {
        let inverse_length = s.load(&self.inverse_lengths[column..]);
        Column { inverse_length, bias: s.load(&self.bias[column..]) }
    }

    /// One vector of `S`, after [`Panel::respond`].
    #[inline(always)]
    pub fn similarity<S: Simd>(
        &self,
        s: S,
        rule: &Rule,
        row: usize,
        column: usize,
        inverse_patch_length: f32,
    ) -> S::Vector {
        let response = s.load(&self.responses[row * self.width..][..self.width][column..]);
        self.column(s, column).similarity(s, rule, response, inverse_patch_length)
    }

    /// Writes one patch's row of `(S − smallest) · scale`.
    #[inline(always)]
    fn rescaled_row<S: Simd>(
        &self,
        s: S,
        rule: &Rule,
        (row, inverse_patch_length): (usize, f32),
        (smallest, scale): (f32, f32),
        out: &mut Scores,
    ) {
        // The rows of many panels are too many streams for the processor to follow by itself.
        if let Some(ahead) = self.responses.get((row + 2) * self.width..(row + 3) * self.width) {
            ahead.iter().step_by(MAX_LANES).for_each(|line| s.prefetch(line));
        }
        for column in (0..self.width).step_by(S::LANES) {
            let similarity = self.similarity(s, rule, row, column, inverse_patch_length);
            s.store(
                s.mul(s.sub(similarity, s.splat(smallest)), s.splat(scale)),
                &mut out[column..],
            );
        }
    }
}

/// All the panels, across which a row of S or T runs.
pub(super) struct Panels<'a> {
    pub dimensions: Dimensions,
    pub memory: &'a mut [f32],
}

impl Panels<'_> {
    /// [`Panel::rescaled_row`], for all filters.
    #[inline(always)]
    pub fn similarities<S: Simd>(
        &mut self,
        s: S,
        rule: &Rule,
        patch: (usize, f32),
        range: (f32, f32),
        out: &mut [Scores],
    ) {
        rule.spelled_out(
            #[inline(always)]
            |rule| {
                self.each(
                    out.iter_mut(),
                    #[inline(always)]
                    |panel, out| panel.rescaled_row(s, rule, patch, range, out),
                );
            },
        );
    }

    /// Sets one patch's row of T.
    #[inline(always)]
    pub fn set_targets(&mut self, patch: usize, winners: &[u64]) {
        self.each(
            winners.iter(),
            #[inline(always)]
            |panel, &winners| panel.targets[patch] = winners,
        );
    }

    /// Gives `visit` each panel with one of `items`. Whole panels get a loop of their own, in which
    /// their width is a constant.
    #[inline(always)]
    fn each<T>(&mut self, mut items: impl Iterator<Item = T>, mut visit: impl FnMut(Panel, T)) {
        let (dimensions, mut memory) = (self.dimensions, &mut *self.memory);
        let whole = if IS_CHIP { 0 } else { dimensions.filters / PANEL };
        for item in items.by_ref().take(whole) {
            let own;
            (own, memory) = memory.split_at_mut(dimensions.panel_memory());
            visit(Panel::of_filters(dimensions, PANEL, own), item);
        }
        for ((own, item), index) in
            memory.chunks_mut(dimensions.panel_memory()).zip(items).zip(whole..)
        {
            visit(Panel::new(dimensions, index, own), item);
        }
    }
}

/// The lanes of a vector that are not padding, with this many filters from its first on.
#[inline(always)]
pub(super) fn real_lanes<S: Simd>(s: S, filters: usize) -> S::Mask {
    s.mask_of_bits((1 << S::LANES.min(filters)) - 1)
}

#[inline(always)]
pub(super) fn magnitude<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    s.max(x, s.sub(s.zero(), x))
}

/// One vector of filters.
struct Column<S: Simd> {
    inverse_length: S::Vector,
    bias: S::Vector,
}

impl<S: Simd> Column<S> {
    #[inline(always)]
    fn similarity(
        &self,
        s: S,
        rule: &Rule,
        response: S::Vector,
        inverse_patch_length: f32,
    ) -> S::Vector {
        let cosine = s.mul(s.mul(response, self.inverse_length), s.splat(inverse_patch_length));
        match rule.competition {
            Competition::Cosine => cosine,
            Competition::EitherSign => magnitude(s, cosine),
            Competition::Output => rule.activation.apply(s, s.add(response, self.bias)),
        }
    }
}
