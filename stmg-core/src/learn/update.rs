//! One panel's share of a step of gradient descent.

use super::panel::{BLOCK_ROWS, Batch, Panel, SPAN, magnitude, real_lanes};
use super::rule::{Competition, Rule};
use crate::kernels::PANEL;
use crate::kernels::product::{Floats, Lhs, Output, multiply};
use crate::simd::{Simd, outline, words};

/// A step costs the sparse update about this many times what it costs the dense one.
const SPARSE_COST: usize = 4;

/// Weights below this are zeroed: a dead filter would decay into denormals, which are slow.
const NEGLIGIBLE: f32 = 1e-15;

impl Panel<'_> {
    /// Moves the filters down the gradient of `Σ (H − T)² / (2 Nb)`. Returns `Σ (H − T)²`.
    #[inline(always)]
    pub fn descend<S: Simd>(&mut self, s: S, rule: &Rule, batch: Batch) -> f64 {
        let rows = batch.inverse_lengths.len();
        self.decay(s, 1.0 - rule.rate * rule.weight_decay);
        let squared_error = rule.spelled_out(
            #[inline(always)]
            |rule| self.find_steps(s, rule, rows),
        );
        let moving = self.moving.iter().map(|bits| bits.to_bits().count_ones() as usize);
        if !self.moving.is_empty() && moving.sum::<usize>() * SPARSE_COST < rows * self.filters {
            self.add_sparse_steps(s, batch);
        } else {
            self.add_dense_steps(s, batch);
        }
        squared_error
    }

    #[inline(always)]
    fn decay<S: Simd>(&mut self, s: S, kept: f32) {
        for weights in self.weights.chunks_exact_mut(S::LANES) {
            let decayed = s.mul(s.load(weights), s.splat(kept));
            let is_negligible = s.at_least(s.splat(NEGLIGIBLE), magnitude(s, decayed));
            s.store(s.select(is_negligible, s.zero(), decayed), weights);
        }
    }

    /// Replaces each response by the step that it should take, and moves the biases.
    #[inline(always)]
    fn find_steps<S: Simd>(&mut self, s: S, rule: &Rule, rows: usize) -> f64 {
        let (width, activation) = (self.width, rule.activation);
        let (active, inactive) = (s.splat(1.0), s.splat(activation.inactive()));
        let if_negative =
            s.splat(if rule.competition == Competition::EitherSign { -1.0 } else { 1.0 });
        let mut bias_step = [0.0; PANEL];
        let mut squared_error = 0.0;
        for (block, steps) in self.responses.chunks_mut(32 * width).enumerate() {
            for column in (0..self.filters).step_by(S::LANES) {
                // Padding takes no step, so its weights stay zero and its responses with them.
                let real = real_lanes(s, self.filters - column);
                let rate = s.select(real, s.splat(-rule.rate / rows as f32), s.zero());
                let bias = s.load(&self.bias[column..]);
                let (mut squares, mut sum) = (s.zero(), s.load(&bias_step[column..]));
                let (mut moving, mut bit) = (s.zero(), s.splat_int(1));
                for (row, targets) in steps.chunks_exact_mut(width).zip(&self.targets[32 * block..])
                {
                    let response = s.load(&row[column..]);
                    let sign = s.select(s.at_least(response, s.zero()), active, if_negative);
                    let z = s.mul_add(response, sign, bias);
                    let h = activation.apply(s, z);
                    let won = s.mask_of_bits((targets >> column) as u32);
                    let error = s.sub(h, s.select(won, active, inactive));
                    let step = s.mul(activation.back(s, z, h, error), rate);
                    s.store(s.mul(step, sign), &mut row[column..]);
                    (squares, sum) = (s.mul_add(error, error, squares), s.add(sum, step));
                    let is_zero = s.at_least(s.zero(), magnitude(s, step));
                    moving = s.add_int(moving, s.select(is_zero, s.zero(), bit));
                    bit = s.add_int(bit, bit);
                }
                s.store(sum, &mut bias_step[column..]);
                if !self.moving.is_empty() {
                    s.store(moving, &mut self.moving[block * width + column..]);
                }
                squared_error += f64::from(s.sum_lanes(s.select(real, squares, s.zero())));
            }
        }
        self.bias.iter_mut().zip(bias_step).for_each(|(bias, step)| *bias += step);
        squared_error
    }

    /// `W += Dᵀ · steps`.
    #[inline(always)]
    fn add_dense_steps<S: Simd>(&mut self, s: S, batch: Batch) {
        let blocks = batch.values.chunks(BLOCK_ROWS * batch.stride);
        for (patches, steps) in blocks.zip(self.responses.chunks(BLOCK_ROWS * self.width)) {
            let patches = Lhs::new(patches, steps.len() / self.width, self.patch, batch.stride);
            let (patches, steps) = (patches.transposed(), words(steps));
            multiply::<S, Floats>(s, patches, steps, self.width, self.weights, Output::Add);
        }
    }

    /// The same, one filter at a time, from only the patches that move it. With few winners a ReLU
    /// is mostly off, and nine steps in ten are zero.
    #[inline(never)]
    fn add_sparse_steps<S: Simd>(&mut self, s: S, batch: Batch) {
        outline!(
            s,
            for first in (0..self.patch).step_by(SPAN) {
                // The last span starts early, so as to stay within its row.
                let start = first.min(batch.stride - SPAN);
                for filter in 0..self.filters {
                    let change = self.gather(s, batch, filter, start);
                    for value in first..self.patch.min(first + SPAN) {
                        self.weights[value * self.width + filter] += change[value - start];
                    }
                }
            }
        );
    }

    /// `Σ step · patch` for one filter, over the span of values from `start`.
    #[inline(always)]
    fn gather<S: Simd>(&self, s: S, batch: Batch, filter: usize, start: usize) -> [f32; SPAN] {
        // Sized for the narrowest back end; the others use the first few.
        let mut sums = [s.zero(); SPAN / 4];
        for (pair, blocks) in self.moving.chunks(2 * self.width).enumerate() {
            let word = |at: usize| u64::from(blocks.get(at).map_or(0, |bits| bits.to_bits()));
            let mut rows = word(filter) | word(self.width + filter) << 32;
            while rows != 0 {
                let row = 64 * pair + rows.trailing_zeros() as usize;
                rows &= rows - 1;
                let step = s.splat(self.responses[row * self.width + filter]);
                let values = &batch.values[row * batch.stride + start..][..SPAN];
                for (sum, values) in sums.iter_mut().zip(values.chunks_exact(S::LANES)) {
                    *sum = s.mul_add(step, s.load(values), *sum);
                }
            }
        }
        let mut change = [0.0; SPAN];
        for (sum, change) in sums.into_iter().zip(change.chunks_exact_mut(S::LANES)) {
            s.store(sum, change);
        }
        change
    }
}
