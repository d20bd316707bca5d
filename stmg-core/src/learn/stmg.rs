//! Sparse target matrix generation: the paper's Algorithm 1, and one step of its Algorithm 2.

use super::inhibitor::Inhibitor;
pub use super::panel::Dimensions;
use super::panel::{Batch, Panel};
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
        let step = rule.inhibitor_step(dimensions.filters);
        Ok(Self {
            dimensions,
            rule,
            backend: Backend::default(),
            join: one_after_the_other,
            inhibitor: Inhibitor::new(dimensions.filters, step, inhibitor),
            panels,
            inverse_patch_lengths: &mut lengths[..dimensions.batch],
        })
    }

    /// One SGD step on a batch whose patches start `stride` apart. Returns the loss before it.
    pub fn step(&mut self, patches: &[f32], stride: usize) -> Result<f32, Error> {
        let range = self.respond(patches, stride)?;
        self.generate_targets(range);
        let loss = self.descend(patches, stride);
        if loss.is_finite() { Ok(loss) } else { Err(Error::NotFinite) }
    }

    /// Algorithm 1, line 1: the similarity matrix S. Returns its smallest and largest value.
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

    /// Algorithm 1, lines 2 to 13: rescales S to [0, 1], then lets the filters compete for each
    /// patch in turn. The targets T are kept as one bit a filter.
    pub fn generate_targets(&mut self, (smallest, largest): (f32, f32)) {
        let scale = if largest > smallest { 1.0 / (largest - smallest) } else { 0.0 };
        let Self { dimensions, rule, inhibitor, panels, .. } = self;
        dispatch!(self.backend, |s| {
            for (patch, &inverse_length) in self.inverse_patch_lengths.iter().enumerate() {
                let (own, range) = ((patch, inverse_length), (smallest, scale));
                rule.spelled_out(
                    #[inline(always)]
                    |rule| {
                        Panel::each(
                            *dimensions,
                            panels,
                            inhibitor.row().iter_mut(),
                            #[inline(always)]
                            |panel, row| panel.rescaled_row(s, rule, own, range, row),
                        );
                    },
                );
                Panel::each(
                    *dimensions,
                    panels,
                    inhibitor.compete(s, rule.winners).iter(),
                    #[inline(always)]
                    |panel, &winners| panel.winners[patch] = winners,
                );
            }
        });
    }

    /// Algorithm 2, lines 9 and 10: pulls the outputs toward the targets. Returns the loss.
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
        self.panel_of(filter).winners[patch] >> (filter % PANEL) & 1 == 1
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
