//! One panel of filters during learning: its share of the cosines, and of the update.

use super::rule::{Competition, Rule};
use crate::kernels::product::{Floats, Lhs, Output, multiply};
use crate::kernels::{PANEL, panel_width};
use crate::simd::{Simd, padded, words};
use crate::storage::{smaller, total};

/// The update works on this many patches at a time, which keeps both sides in the L1 cache.
const UPDATE_ROWS: usize = 96;

/// Weights below this are zeroed: a dead filter would decay into denormals, which are slow.
const NEGLIGIBLE: f32 = 1e-15;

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
    const fn buffers(self, width: usize) -> [usize; 5] {
        let Self { patch, batch, .. } = self;
        let winners = padded(batch) * 2;
        [patch.saturating_mul(width), width, width, batch.saturating_mul(width), winners]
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
    patch: usize,
    pub width: usize,
    filters: usize,
    /// `patch × width`.
    pub weights: &'a mut [f32],
    pub bias: &'a mut [f32],
    inverse_lengths: &'a mut [f32],
    /// `batch × width`: `D W`, and then the step that each response should take.
    responses: &'a mut [f32],
    /// One bit a filter, for each patch.
    pub winners: &'a mut [u64],
}

impl<'a> Panel<'a> {
    /// Panel `index`, whose memory starts `memory`.
    #[inline(always)]
    pub fn new(dimensions: Dimensions, index: usize, memory: &'a mut [f32]) -> Self {
        let width = panel_width(dimensions.filters, index);
        let [weights, bias, inverse_lengths, responses, winners] = dimensions.buffers(width);
        let (weights, memory) = memory.split_at_mut(weights);
        let (bias, memory) = memory.split_at_mut(bias);
        let (inverse_lengths, memory) = memory.split_at_mut(inverse_lengths);
        let (responses, memory) = memory.split_at_mut(responses);
        let winners = bytemuck::cast_slice_mut(&mut memory[..winners]);
        let (patch, filters) =
            (dimensions.patch, smaller(PANEL, dimensions.filters - index * PANEL));
        Self { patch, width, filters, weights, bias, inverse_lengths, responses, winners }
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
        match rule.competition {
            Competition::Cosine => {
                let per_filter = s.mul(response, s.load(&self.inverse_lengths[column..]));
                s.mul(per_filter, s.splat(inverse_patch_length))
            }
            Competition::Output => {
                rule.activation.apply(s, s.add(response, s.load(&self.bias[column..])))
            }
        }
    }

    /// Moves the filters down the gradient of `Σ (H − T)² / (2 Nb)`. Returns `Σ (H − T)²`.
    #[inline(always)]
    pub fn descend<S: Simd>(&mut self, s: S, rule: &Rule, batch: Batch) -> f64 {
        let (rows, width, activation) = (batch.inverse_lengths.len(), self.width, rule.activation);
        let kept = s.splat(1.0 - rule.rate * rule.weight_decay);
        for weights in self.weights.chunks_exact_mut(S::LANES) {
            let decayed = s.mul(s.load(weights), kept);
            let size = s.max(decayed, s.sub(s.zero(), decayed));
            s.store(s.select(s.at_least(s.splat(NEGLIGIBLE), size), s.zero(), decayed), weights);
        }

        let (active, inactive) = (s.splat(1.0), s.splat(activation.inactive()));
        let mut bias_step = [0.0; PANEL];
        let mut squared_error = 0.0;
        for first in (0..rows).step_by(UPDATE_ROWS) {
            let count = UPDATE_ROWS.min(rows - first);
            let steps = &mut self.responses[first * width..][..count * width];
            for column in (0..self.filters).step_by(S::LANES) {
                // Padding takes no step, so its weights stay zero and its responses with them.
                let real = s.mask_of_bits((1 << S::LANES.min(self.filters - column)) - 1);
                let rate = s.select(real, s.splat(-rule.rate / rows as f32), s.zero());
                let bias = s.load(&self.bias[column..]);
                let (mut squares, mut sum) = (s.zero(), s.load(&bias_step[column..]));
                for (row, winners) in steps.chunks_exact_mut(width).zip(&self.winners[first..]) {
                    let z = s.add(s.load(&row[column..]), bias);
                    let h = activation.apply(s, z);
                    let won = s.mask_of_bits((winners >> column) as u32);
                    let error = s.sub(h, s.select(won, active, inactive));
                    let step = s.mul(activation.back(s, z, h, error), rate);
                    s.store(step, &mut row[column..]);
                    (squares, sum) = (s.mul_add(error, error, squares), s.add(sum, step));
                }
                s.store(sum, &mut bias_step[column..]);
                squared_error += f64::from(s.sum_lanes(s.select(real, squares, s.zero())));
            }
            let patches = &batch.values[first * batch.stride..];
            let patches = Lhs::new(patches, count, self.patch, batch.stride).transposed();
            multiply::<S, Floats>(s, patches, words(steps), width, self.weights, Output::Add);
        }
        self.bias.iter_mut().zip(bias_step).for_each(|(bias, step)| *bias += step);
        squared_error
    }
}
