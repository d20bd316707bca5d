//! One thread's share of a pass over the samples, a chunk at a time.
//!
//! With `h = f(x W)`, gains `g` and one over each sample's length `r`, the features are
//! `y = h g r` and a sample's loss is `l = Σ c y`. Its slope in `h g` is `e = r (c − y l)`.

use super::objective::{Group, Samples};
use crate::Activation;
use crate::kernels::activation::SOFTENING;
use crate::kernels::product::{Floats, Lhs, Output, multiply};
use crate::kernels::{PANEL, panel_width};
use crate::simd::{Simd, words};
use crate::storage::carve;

/// The samples in a chunk. One panel of their responses stays in the L1 cache.
pub(super) const CHUNK: usize = 96;

/// What a pass leaves in a shard's matrix, and in its sum for each feature.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// `Xᵀ (h f′)`, and `Σ h²`.
    Norms,
    /// `Xᵀ (e f′)`, and `Σ e h g`.
    Gradient,
    /// No matrix, and `Yᵀ Y c`: a step of the power method.
    Eigenvector,
}

/// Sums over the samples.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    /// `Σ l`.
    pub loss: f64,
    /// `Σ ‖y‖₁`.
    pub sizes: f64,
    /// `Σ ‖y‖₂²`: 1 for each sample, unless no feature answers to it.
    pub squares: f64,
}

impl Totals {
    pub fn plus(self, other: Self) -> Self {
        Self {
            loss: self.loss + other.loss,
            sizes: self.sizes + other.sizes,
            squares: self.squares + other.squares,
        }
    }
}

/// What every shard of a pass reads.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub goal: Goal,
    pub activation: Activation,
    /// Inputs × features, in panels.
    pub weights: &'a [f32],
    /// `g`, padded with zeros.
    pub gains: &'a [f32],
    /// `c`: one padded row for each [`Group`] that the samples have.
    pub costs: &'a [f32],
}

/// What a sample's slopes need from all of its features.
#[derive(Clone, Copy, Default)]
struct Row {
    inverse_length: f32,
    loss: f32,
}

/// The lengths of a shard's matrix, sums and responses, for `columns` padded features.
pub(super) const fn buffers(inputs: usize, columns: usize) -> [usize; 3] {
    [inputs.saturating_mul(columns), columns, CHUNK * columns]
}

impl Pass<'_> {
    /// Runs over `samples`, in the memory of one shard.
    #[inline(always)]
    pub fn run<S: Simd>(self, s: S, samples: Samples, memory: &mut [f32]) -> Totals {
        // The usual case is spelled out, so that it compiles to loops with no branch.
        match (self.goal, self.activation) {
            (Goal::Gradient, Activation::SoftAbs) => {
                let usual = Self { goal: Goal::Gradient, activation: Activation::SoftAbs, ..self };
                usual.chunks(s, samples, memory)
            }
            _ => self.chunks(s, samples, memory),
        }
    }

    #[inline(always)]
    fn chunks<S: Simd>(self, s: S, samples: Samples, memory: &mut [f32]) -> Totals {
        let (inputs, columns) = (samples.inputs, self.gains.len());
        let [matrix, sums, responses] = carve(memory, buffers(inputs, columns));
        sums.fill(0.0);
        let mut totals = Totals::default();
        for first in (0..samples.count()).step_by(CHUNK) {
            let chunk = samples.part(first, CHUNK);
            let count = chunk.count();
            let lhs = Lhs::new(chunk.values, count, inputs, chunk.stride());
            let responses = &mut responses[..count * columns];

            let mut row_sums = [[s.zero(); 3]; CHUNK];
            for (panel, responses) in responses.chunks_mut(count * PANEL).enumerate() {
                let weights = words(&self.weights[panel * PANEL * inputs..]);
                let width = panel_width(columns, panel);
                multiply::<S, Floats>(s, lhs, weights, width, responses, Output::Replace);
                if self.goal != Goal::Norms {
                    self.add_row_sums(s, chunk.groups, panel, responses, &mut row_sums);
                }
            }

            let mut rows = [Row::default(); CHUNK];
            for (row, [squares, sizes, costs]) in rows[..count].iter_mut().zip(row_sums) {
                let squares = s.sum_lanes(squares);
                let inverse_length = 1.0 / libm::sqrtf(squares + SOFTENING);
                *row = Row { inverse_length, loss: s.sum_lanes(costs) * inverse_length };
                totals.loss += f64::from(row.loss);
                totals.sizes += f64::from(s.sum_lanes(sizes) * inverse_length);
                totals.squares += f64::from(squares * inverse_length * inverse_length);
            }

            let output = if first == 0 { Output::Replace } else { Output::Add };
            for (panel, responses) in responses.chunks_mut(count * PANEL).enumerate() {
                self.slopes(s, (chunk.groups, &rows), panel, responses, sums);
                if self.goal != Goal::Eigenvector {
                    let matrix = &mut matrix[panel * PANEL * inputs..];
                    let (slopes, width) = (words(responses), panel_width(columns, panel));
                    multiply::<S, Floats>(s, lhs.transposed(), slopes, width, matrix, output);
                }
            }
        }
        totals
    }

    /// The costs of one sample, from `column` on.
    #[inline(always)]
    fn costs(&self, groups: &[Group], row: usize, column: usize) -> &[f32] {
        let group = groups.get(row).map_or(0, |&group| group as usize);
        &self.costs[group * self.gains.len() + column..]
    }

    /// Adds one panel to each sample's `Σ (h g)²`, `Σ h g` and `Σ c h g`.
    #[inline(always)]
    fn add_row_sums<S: Simd>(
        &self,
        s: S,
        groups: &[Group],
        panel: usize,
        responses: &[f32],
        row_sums: &mut [[S::Vector; 3]],
    ) {
        let (start, width) = (panel * PANEL, panel_width(self.gains.len(), panel));
        let gains = self.gains[start..][..width].chunks_exact(S::LANES);
        for (row, (responses, sums)) in responses.chunks_exact(width).zip(row_sums).enumerate() {
            let [mut squares, mut sizes, mut weighted] = *sums;
            let costs = self.costs(groups, row, start)[..width].chunks_exact(S::LANES);
            for ((z, gain), cost) in responses.chunks_exact(S::LANES).zip(gains.clone()).zip(costs)
            {
                let scaled = s.mul(self.activation.apply(s, s.load(z)), s.load(gain));
                squares = s.mul_add(scaled, scaled, squares);
                sizes = s.add(sizes, scaled);
                weighted = s.mul_add(scaled, s.load(cost), weighted);
            }
            *sums = [squares, sizes, weighted];
        }
    }

    /// Replaces one panel's responses by what `Xᵀ` multiplies, and adds to the features' sums.
    #[inline(always)]
    fn slopes<S: Simd>(
        &self,
        s: S,
        (groups, rows): (&[Group], &[Row]),
        panel: usize,
        responses: &mut [f32],
        sums: &mut [f32],
    ) {
        let (start, width) = (panel * PANEL, panel_width(self.gains.len(), panel));
        let gains = self.gains[start..][..width].chunks_exact(S::LANES);
        // A chunk is summed on its own, so that no long sum swallows small terms.
        let mut chunk_sums = [0.0; PANEL];
        for (index, (responses, row)) in responses.chunks_exact_mut(width).zip(rows).enumerate() {
            let r = s.splat(row.inverse_length);
            let pull = s.splat(row.loss * row.inverse_length);
            let costs = self.costs(groups, index, start)[..width].chunks_exact(S::LANES);
            let outputs =
                responses.chunks_exact_mut(S::LANES).zip(chunk_sums.chunks_exact_mut(S::LANES));
            for ((response, sum), (gain, cost)) in outputs.zip(gains.clone().zip(costs)) {
                let z = s.load(response);
                let h = self.activation.apply(s, z);
                let scaled = s.mul(h, s.load(gain));
                let (upstream, factor) = match self.goal {
                    Goal::Norms => (h, h),
                    Goal::Gradient => (s.mul(r, s.sub(s.load(cost), s.mul(scaled, pull))), scaled),
                    Goal::Eigenvector => (pull, scaled),
                };
                s.store(s.mul_add(upstream, factor, s.load(sum)), sum);
                s.store(self.activation.back(s, z, h, upstream), response);
            }
        }
        sums[start..][..width].iter_mut().zip(chunk_sums).for_each(|(sum, chunk)| *sum += chunk);
    }
}
