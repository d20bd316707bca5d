//! Sparse target matrix generation, after Zhao, Guo and Yan (2018). The line numbers are theirs.
//!
//! D has N patches, one a row, and W has Nh filters, one a column. A batch has Nb patches.
//!
//! ```text
//! Algorithm 1: the targets T of a batch D, from the filters W and their inhibitor a
//!  1  S[i, j] ← the cosine of patch i and filter j
//!  2  S ← (S − min S) / (max S − min S)
//!  3  T ← 0
//!  4  δ ← 1 / ((1 − p) N), for a sparseness p
//!  5  for each patch n, in order
//!  6      s ← row n of S
//!  7      t ← row n of T
//!  8      k ← (1 − p) Nh
//!  9      rank the filters by s − a
//! 10      winners ← the k highest
//! 11      t[winners] ← 1
//! 12      a[winners] ← a[winners] + δ
//! 13  end
//! 14  turn T's ones and zeros into the activation's active and inactive values
//! 15  return T
//!
//! Algorithm 2: learning Γ = (W, b), at the rate η
//!  1  Γ ← small normal values
//!  2  repeat
//!  3      shuffle the patches
//!  4      a ← 0
//!  5      ⌊N / Nb⌋ times
//!  6          D ← the next batch
//!  7          H ← f(D W + b)
//!  8          T, a ← Algorithm 1
//!  9          G ← the gradient of ‖H − T‖² by Γ
//! 10          Γ ← Γ − η G
//! 11      end
//! 12  until the loss stops falling
//! ```
//!
//! [`Stmg::step`] is lines 7 to 10 of Algorithm 2. The loops around it are the caller's, who has
//! the patches. Only `D W` is stored, and S and H are made from it as they are read. T is one bit
//! a filter. The loss is divided by 2 Nb, so that one rate suits every size of batch.

use super::inhibitor::Inhibitor;
pub use super::panel::Dimensions;
use super::panel::{Batch, Panel, Panels};
use super::rule::Rule;
use crate::Error;
use crate::error::{check_length, require};
use crate::kernels::PANEL;
use crate::kernels::elementwise::dot;
use crate::parallel::{Join, map_chunks, one_after_the_other};
use crate::simd::{Backend, Simd, dispatch, padded, words};
use crate::storage::{bytes_for, carve, floats_in, total};

/// A bank of filters that learns by STMG, in the caller's storage.
#[derive(Debug)]
pub struct Stmg<'a> {
    dimensions: Dimensions,
    rule: Rule,
    /// The instructions to use.
    pub backend: Backend,
    /// The threads to use.
    pub join: Join,
    /// a.
    pub inhibitor: Inhibitor<'a>,
    panels: &'a mut [f32],
    inverse_patch_lengths: &'a mut [f32],
}

impl<'a> Stmg<'a> {
    const fn buffers(dimensions: Dimensions) -> [usize; 3] {
        [dimensions.memory(), Inhibitor::memory(dimensions.filters), padded(dimensions.batch)]
    }

    /// The exact storage that [`Stmg::new`] takes.
    pub const fn storage_bytes(dimensions: Dimensions) -> Result<usize, Error> {
        const LIMIT: usize = 1 << 20;
        let Dimensions { patch, filters, batch } = dimensions;
        require!(patch >= 1 && patch <= LIMIT, "patch", "must have 1 to 1,048,576 values");
        require!(filters >= 1 && filters <= LIMIT, "filters", "must be from 1 to 1,048,576");
        require!(batch >= 1 && batch <= LIMIT, "batch", "must be from 1 to 1,048,576");
        let bytes = bytes_for(total(&Self::buffers(dimensions)));
        require!(bytes <= i32::MAX as usize, "batch", "times the filters must fit in 2 GiB");
        Ok(bytes)
    }

    /// A bank whose weights are all zero: set them before the first step.
    pub fn new(dimensions: Dimensions, rule: Rule, storage: &'a mut [u8]) -> Result<Self, Error> {
        Self::storage_bytes(dimensions)?;
        rule.check(dimensions.filters)?;
        let buffers = Self::buffers(dimensions);
        let memory = floats_in(storage, total(&buffers))?;
        memory.fill(0.0);
        let [panels, inhibitor, lengths] = carve(memory, buffers);
        // Algorithm 1, line 4: δ is the same for every batch.
        let delta = rule.inhibitor_step(dimensions.filters);
        Ok(Self {
            dimensions,
            rule,
            backend: Backend::default(),
            join: one_after_the_other,
            inhibitor: Inhibitor::new(dimensions.filters, delta, inhibitor),
            panels,
            inverse_patch_lengths: &mut lengths[..dimensions.batch],
        })
    }

    /// Algorithm 2, lines 7 to 10, on a batch whose patches start `stride` apart. Returns the loss
    /// before the step.
    pub fn step(&mut self, patches: &[f32], stride: usize) -> Result<f32, Error> {
        // 7: H ← f(D W + b).
        let range = self.respond(patches, stride)?;
        // 8: T, a ← Algorithm 1.
        self.generate_targets(range);
        // 9, 10: Γ ← Γ − η G.
        let loss = self.descend(patches, stride);
        if loss.is_finite() { Ok(loss) } else { Err(Error::NotFinite) }
    }

    /// `D W`, which gives both S (Algorithm 1, line 1) and H (Algorithm 2, line 7). Returns min S
    /// and max S.
    pub fn respond(&mut self, patches: &[f32], stride: usize) -> Result<(f32, f32), Error> {
        let Dimensions { patch, batch, .. } = self.dimensions;
        require!(stride >= patch, "stride", "must be at least the length of a patch");
        check_length("batch", batch.saturating_mul(stride), patches.len())?;
        dispatch!(self.backend, |s| {
            for (row, inverse) in patches.chunks_exact(stride).zip(&mut *self.inverse_patch_lengths)
            {
                let squares = dot(s, &row[..patch], words(row));
                *inverse = if squares > 0.0 { 1.0 / libm::sqrtf(squares) } else { 0.0 };
            }
        });
        let (dimensions, rule, backend) = (self.dimensions, &self.rule, self.backend);
        let batch = Batch { values: patches, stride, inverse_lengths: self.inverse_patch_lengths };
        let respond = |index, memory: &mut [f32]| {
            dispatch!(backend, |s| Panel::new(dimensions, index, memory).respond(s, rule, batch))
        };
        let widest = |a: (f32, f32), b: (f32, f32)| (a.0.min(b.0), a.1.max(b.1));
        Ok(map_chunks(self.join, (0, self.panels), dimensions.panel_memory(), &respond, widest))
    }

    /// Algorithm 1, lines 2 to 13, from the range that [`Stmg::respond`] gave.
    pub fn generate_targets(&mut self, (min, max): (f32, f32)) {
        let Self { rule, inhibitor, .. } = self;
        let mut panels = Panels { dimensions: self.dimensions, memory: self.panels };
        // 2: S ← (S − min) · scale, as each row is read. Line 3 is not needed: 11 writes whole rows.
        let scale = if max > min { 1.0 / (max - min) } else { 0.0 };
        dispatch!(self.backend, |simd| {
            // 5: for each patch n, in order.
            for (n, &inverse_length) in self.inverse_patch_lengths.iter().enumerate() {
                // 6: s ← row n of S.
                let s = inhibitor.row();
                panels.similarities(simd, rule, (n, inverse_length), (min, scale), s);
                // 8: k ← (1 − p) Nh, which `Rule::winners_at` has rounded.
                let k = rule.winners;
                // 9, 10: winners ← the k highest of s − a.
                let winners = inhibitor.select(simd, k);
                // 7, 11: t[winners] ← 1, in row n of T.
                panels.set_targets(n, winners);
                // 12: a[winners] ← a[winners] + δ.
                inhibitor.raise(simd);
            }
        });
    }

    /// Algorithm 2, lines 9 and 10, which reads T as Algorithm 1's line 14 has it. Returns the loss.
    pub fn descend(&mut self, patches: &[f32], stride: usize) -> f32 {
        let (dimensions, rule, backend) = (self.dimensions, &self.rule, self.backend);
        let batch = Batch { values: patches, stride, inverse_lengths: self.inverse_patch_lengths };
        let descend = |index, memory: &mut [f32]| {
            dispatch!(backend, |s| Panel::new(dimensions, index, memory).descend(s, rule, batch))
        };
        let chunk = dimensions.panel_memory();
        let squared_error = map_chunks(self.join, (0, self.panels), chunk, &descend, |a, b| a + b);
        (squared_error / (2 * dimensions.batch) as f64) as f32
    }

    /// `W[value, filter]`.
    pub fn weight(&mut self, value: usize, filter: usize) -> &mut f32 {
        let panel = self.panel_of(filter);
        &mut panel.weights[value * panel.width + filter % PANEL]
    }

    /// `b[filter]`.
    pub fn bias(&mut self, filter: usize) -> &mut f32 {
        &mut self.panel_of(filter).bias[filter % PANEL]
    }

    /// `S[patch, filter]` before rescaling, between [`Stmg::respond`] and [`Stmg::descend`].
    pub fn similarity(&mut self, patch: usize, filter: usize) -> f32 {
        let (rule, backend, inverse) = (self.rule, self.backend, self.inverse_patch_lengths[patch]);
        let panel = self.panel_of(filter);
        dispatch!(backend, |s| {
            let lane = filter % lanes(s);
            s.lanes(panel.similarity(s, &rule, patch, filter % PANEL - lane, inverse), 0.0)[lane]
        })
    }

    /// Whether `filter` won `patch` of the last batch.
    pub fn won(&mut self, patch: usize, filter: usize) -> bool {
        self.panel_of(filter).targets[patch] >> (filter % PANEL) & 1 == 1
    }

    fn panel_of(&mut self, filter: usize) -> Panel<'_> {
        let index = filter / PANEL;
        let memory = &mut self.panels[index * self.dimensions.panel_memory()..];
        Panel::new(self.dimensions, index, memory)
    }
}

#[inline(always)]
fn lanes<S: Simd>(_: S) -> usize {
    S::LANES
}
