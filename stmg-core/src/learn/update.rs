//! One panel's share of a step of gradient descent.

use super::layout::{BLOCK_ROWS, Batch, Dimensions, Panel, SPAN, Steps, Tile};
use super::rule::{Competition, Rule};
use super::similarity::{magnitude, real_lanes};
use crate::kernels::product::{Floats, Lhs, Output, multiply};
use crate::kernels::{IS_CHIP, PANEL};
use crate::simd::{Simd, outline, words};

/// A step costs the sparse update about this many times what it costs the dense one.
const SPARSE_COST: usize = 4;

/// The sparse update adds this many filters' changes together, since a filter's weights lie apart.
const GROUP: usize = 8;

/// It takes this many filters through a part while that is in the cache. A chip has little stack.
const TOGETHER: usize = if IS_CHIP { GROUP } else { PANEL };

/// Weights below this are zeroed: a dead filter would decay into denormals, which are slow.
const NEGLIGIBLE: f32 = 1e-15;

/// The tiles of one panel, up to the part that the descent has reached.
pub(super) struct Column<'a> {
    pub dimensions: Dimensions,
    pub part: usize,
    /// From the panel's tile of the first part on.
    pub earlier: &'a [f32],
    pub own: &'a mut [f32],
}

impl Column<'_> {
    #[inline(always)]
    fn steps(&self, part: usize, width: usize) -> Steps<'_> {
        let earlier = || &self.earlier[part * self.dimensions.part_memory()..];
        Steps::new(self.dimensions, width, if part == self.part { self.own } else { earlier() })
    }
}

impl Panel<'_> {
    /// One part's share of the move down the gradient of `Σ (H − T)² / (2 Nb)`, which the last part
    /// completes. Returns its `Σ (H − T)²`.
    #[inline(always)]
    pub fn descend<S: Simd>(&mut self, s: S, rule: &Rule, batch: Batch, tiles: Column) -> f64 {
        let (dimensions, part, width) = (tiles.dimensions, tiles.part, self.width);
        let mut tile = Tile::new(dimensions, self.filters, tiles.own);
        if part == 0 {
            self.decay(s, 1.0 - rule.rate * rule.weight_decay);
            tile.terms.fill(0.0);
        } else {
            let before = &tiles.earlier[(part - 1) * dimensions.part_memory()..];
            tile.terms.copy_from_slice(Steps::new(dimensions, width, before).bias);
        }
        let (rate, rows) = (rule.rate / batch.rows() as f32, batch.part(part).rows());
        let squared_error = rule.spelled_out(
            #[inline(always)]
            |rule| self.find_steps(s, rule, (rate, rows), &mut tile),
        );

        // Steps wait for the sparse update, until so many move that the dense one must be quicker.
        let (mut moving, mut first_dense) = (0, None);
        for at in 0..=part {
            for bits in tiles.steps(at, width).moving {
                moving += bits.to_bits().count_ones() as usize;
            }
            if !dimensions.suits_sparse_steps()
                || moving * SPARSE_COST >= batch.rows() * self.filters
            {
                first_dense = Some(if at == part { 0 } else { part });
                break;
            }
        }
        for at in first_dense.unwrap_or(part + 1)..=part {
            self.add_dense_steps(s, batch.part(at), tiles.steps(at, width).responses);
        }
        if part + 1 == dimensions.parts() {
            if first_dense.is_none() {
                self.add_sparse_steps(s, batch, &tiles);
            }
            let steps = tiles.steps(part, width).bias;
            self.bias.iter_mut().zip(steps).for_each(|(bias, step)| *bias += step);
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

    /// Replaces each response by the step that it should take, and adds to the biases' steps.
    #[inline(always)]
    fn find_steps<S: Simd>(
        &self,
        s: S,
        rule: &Rule,
        (rate, rows): (f32, usize),
        tile: &mut Tile,
    ) -> f64 {
        let (width, activation) = (self.width, rule.activation);
        let (active, inactive) = (s.splat(1.0), s.splat(activation.inactive()));
        let if_negative =
            s.splat(if rule.competition == Competition::EitherSign { -1.0 } else { 1.0 });
        let mut squared_error = 0.0;
        for (block, steps) in tile.responses[..rows * width].chunks_mut(32 * width).enumerate() {
            for column in (0..self.filters).step_by(S::LANES) {
                // Padding takes no step, so its weights stay zero and its responses with them.
                let real = real_lanes(s, self.filters - column);
                let rate = s.select(real, s.splat(-rate), s.zero());
                let bias = s.load(&self.bias[column..]);
                let (mut squares, mut sum) = (s.zero(), s.load(&tile.terms[column..]));
                let (mut moving, mut bit) = (s.zero(), s.splat_int(1));
                for (row, targets) in steps.chunks_exact_mut(width).zip(&tile.targets[32 * block..])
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
                s.store(sum, &mut tile.terms[column..]);
                if !tile.moving.is_empty() {
                    s.store(moving, &mut tile.moving[block * width + column..]);
                }
                squared_error += f64::from(s.sum_lanes(s.select(real, squares, s.zero())));
            }
        }
        squared_error
    }

    /// `W += Dᵀ · steps`.
    #[inline(always)]
    fn add_dense_steps<S: Simd>(&mut self, s: S, batch: Batch, steps: &[f32]) {
        let blocks = batch.values.chunks(BLOCK_ROWS * batch.stride);
        for (patches, steps) in
            blocks.zip(steps[..batch.rows() * self.width].chunks(BLOCK_ROWS * self.width))
        {
            let patches = Lhs::new(patches, steps.len() / self.width, self.patch, batch.stride);
            let (patches, steps) = (patches.transposed(), words(steps));
            multiply::<S, Floats>(s, patches, steps, self.width, self.weights, Output::Add);
        }
    }

    /// The same, one filter at a time, from only the patches that move it. With few winners a ReLU
    /// is mostly off, and nine steps in ten are zero.
    #[inline(never)]
    fn add_sparse_steps<S: Simd>(&mut self, s: S, batch: Batch, tiles: &Column) {
        outline!(
            s,
            for first in (0..self.patch).step_by(SPAN) {
                // The last span starts early, so as to stay within its row.
                let start = first.min(batch.stride - SPAN);
                for from in (0..self.filters).step_by(TOGETHER) {
                    let mut changes = [[0.0; SPAN]; TOGETHER];
                    for part in 0..=tiles.part {
                        let (patches, steps) = (batch.part(part), tiles.steps(part, self.width));
                        for (filter, change) in (from..self.filters).zip(&mut changes) {
                            self.gather(s, (patches, &steps), [filter, start], change);
                        }
                    }
                    let rows = self.weights[first * self.width..].chunks_exact_mut(self.width);
                    for (value, row) in (first - start..SPAN).zip(rows) {
                        let groups = row[from..].as_chunks_mut::<GROUP>().0.iter_mut();
                        for (weights, changes) in groups.zip(changes.as_chunks::<GROUP>().0) {
                            let mut sums = *weights;
                            for (sum, change) in sums.iter_mut().zip(changes) {
                                *sum += change[value];
                            }
                            *weights = sums;
                        }
                    }
                }
            }
        );
    }

    /// Adds `Σ step · patch` for one filter to `change`, over the span of values from `start`.
    #[inline(always)]
    fn gather<S: Simd>(
        &self,
        s: S,
        (batch, steps): (Batch, &Steps),
        [filter, start]: [usize; 2],
        change: &mut [f32; SPAN],
    ) {
        // Sized for the narrowest back end; the others use the first few.
        let mut sums = [s.zero(); SPAN / 4];
        for (sum, change) in sums.iter_mut().zip(change.chunks_exact(S::LANES)) {
            *sum = s.load(change);
        }
        for pair in 0..batch.rows().div_ceil(64) {
            let blocks = &steps.moving[2 * pair * self.width..];
            let word = |at: usize| u64::from(blocks.get(at).map_or(0, |bits| bits.to_bits()));
            let mut rows = word(filter) | word(self.width + filter) << 32;
            while rows != 0 {
                let row = 64 * pair + rows.trailing_zeros() as usize;
                rows &= rows - 1;
                let step = s.splat(steps.responses[row * self.width + filter]);
                let values = &batch.values[row * batch.stride + start..][..SPAN];
                for (sum, values) in sums.iter_mut().zip(values.chunks_exact(S::LANES)) {
                    *sum = s.mul_add(step, s.load(values), *sum);
                }
            }
        }
        for (sum, change) in sums.into_iter().zip(change.chunks_exact_mut(S::LANES)) {
            s.store(sum, change);
        }
    }
}
