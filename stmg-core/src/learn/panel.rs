//! One panel of filters during learning: its memory, and its share of the cosines.

use super::rule::{Competition, Rule};
use super::update::magnitude;
use crate::kernels::product::{Floats, Lhs, Output, multiply};
use crate::kernels::top_k::Scores;
use crate::kernels::{PANEL, panel_width};
use crate::simd::{Simd, padded, words};
use crate::storage::{smaller, total};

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
        let winners = padded(batch) * 2;
        let moving = if self.suits_sparse_steps() { batch.div_ceil(32) * width } else { 0 };
        [patch.saturating_mul(width), width, width, batch.saturating_mul(width), winners, moving]
    }

    /// Whether the update can gain by skipping the steps that are zero.
    const fn suits_sparse_steps(self) -> bool {
        self.patch >= super::update::SPAN && self.batch >= 128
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
    /// One bit a filter, for each patch.
    pub winners: &'a mut [u64],
    /// For each 32 patches and each filter, a bit for each step that is not zero. It may be empty.
    pub moving: &'a mut [f32],
}

impl<'a> Panel<'a> {
    /// Panel `index`, whose memory starts `memory`.
    #[inline(always)]
    pub fn new(dimensions: Dimensions, index: usize, memory: &'a mut [f32]) -> Self {
        let width = panel_width(dimensions.filters, index);
        let [weights, bias, inverse_lengths, responses, winners, moving] =
            dimensions.buffers(width);
        let (weights, memory) = memory.split_at_mut(weights);
        let (bias, memory) = memory.split_at_mut(bias);
        let (inverse_lengths, memory) = memory.split_at_mut(inverse_lengths);
        let (responses, memory) = memory.split_at_mut(responses);
        let (winners, memory) = memory.split_at_mut(winners);
        let (winners, moving) = (bytemuck::cast_slice_mut(winners), &mut memory[..moving]);
        let (patch, filters) =
            (dimensions.patch, smaller(PANEL, dimensions.filters - index * PANEL));
        Self { patch, width, filters, weights, bias, inverse_lengths, responses, winners, moving }
    }

    /// Computes `D W` and the filters' lengths. Returns the smallest and largest similarity.
    #[inline(always)]
    pub fn respond<S: Simd>(&mut self, s: S, rule: &Rule, batch: Batch) -> (f32, f32) {
        let rows = batch.inverse_lengths.len();
        let patches = Lhs::new(batch.values, rows, self.patch, batch.stride);
        let weights = words(self.weights);
        multiply::<S, Floats>(s, patches, weights, self.width, self.responses, Output::Replace);

        let (mut smallest, mut largest) = (f32::INFINITY, f32::NEG_INFINITY);
        for column in (0..self.filters).step_by(S::LANES) {
            let mut squares = s.zero();
            for row in self.weights.chunks_exact(self.width) {
                let weights = s.load(&row[column..]);
                squares = s.mul_add(weights, weights, squares);
            }
            let has_length = s.at_least(squares, s.splat(f32::MIN_POSITIVE));
            let inverse = s.select(has_length, s.div(s.splat(1.0), s.sqrt(squares)), s.zero());
            s.store(inverse, &mut self.inverse_lengths[column..]);

            let (mut low, mut high) = (s.splat(f32::INFINITY), s.splat(f32::NEG_INFINITY));
            for (row, &inverse_length) in batch.inverse_lengths.iter().enumerate() {
                let similarity = self.similarity(s, rule, row, column, inverse_length);
                (low, high) = (s.min(low, similarity), s.max(high, similarity));
            }
            let real = S::LANES.min(self.filters - column);
            smallest = s.lanes(low, 0.0)[..real].iter().fold(smallest, |a, &b| a.min(b));
            largest = s.lanes(high, 0.0)[..real].iter().fold(largest, |a, &b| a.max(b));
        }
        (smallest, largest)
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
        let response = s.load(&self.responses[row * self.width + column..]);
        let inverse_length = s.load(&self.inverse_lengths[column..]);
        let cosine = s.mul(s.mul(response, inverse_length), s.splat(inverse_patch_length));
        match rule.competition {
            Competition::Cosine => cosine,
            Competition::EitherSign => magnitude(s, cosine),
            Competition::Output => {
                rule.activation.apply(s, s.add(response, s.load(&self.bias[column..])))
            }
        }
    }

    /// Writes one patch's row of `(S − smallest) · scale`.
    #[inline(always)]
    pub fn rescaled_row<S: Simd>(
        &self,
        s: S,
        rule: &Rule,
        (row, inverse_patch_length): (usize, f32),
        (smallest, scale): (f32, f32),
        out: &mut Scores,
    ) {
        for column in (0..PANEL).step_by(S::LANES).filter(|&column| column < self.width) {
            // The rows of many panels are too many streams for the processor to follow by itself.
            if let Some(ahead) = self.responses.get((row + 2) * self.width + column) {
                s.prefetch(ahead);
            }
            let similarity = self.similarity(s, rule, row, column, inverse_patch_length);
            s.store(
                s.mul(s.sub(similarity, s.splat(smallest)), s.splat(scale)),
                &mut out[column..],
            );
        }
    }
}
