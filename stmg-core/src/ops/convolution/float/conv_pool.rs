//! Convolution, activation and pooling, fused: a strip of patches goes in, and only cells come out.

use core::ops::Range;

use super::encoder::{Encoder, Run};
use super::narrow::Narrow;
use super::scratch::{Bands, MAX_BLOCKS};
use super::strip::{Block, Strip};
use super::weights::Weights;
use super::{direct, winograd};
use crate::kernels::PANEL;
use crate::kernels::activation::SOFTENING;
use crate::kernels::product::{Floats, Lhs, Output, Pairs, multiply};
use crate::ops::convolution::geometry::Geometry;
use crate::simd::{Simd, padded};

/// How the filters answer to a strip.
#[derive(Clone, Copy)]
pub(crate) enum Method<'a> {
    /// A product of floats.
    Exact,
    /// A product of 16-bit integers.
    Narrow(Narrow<'a>),
    /// The same with fewer multiplications, on a map whose integer 1 stands for the given step.
    Winograd(winograd::Filters<'a>, f32),
}

impl<'a> Method<'a> {
    /// The fastest that these weights and this map allow.
    #[inline(always)]
    pub fn choose<S: Simd>(s: S, geometry: &Geometry, weights: &Weights<'a>, map: &[f32]) -> Self {
        let Some(narrow) = weights.narrow else { return Self::Exact };
        let Some(filters) = narrow.winograd else { return Self::Narrow(narrow) };
        match winograd::map_step(s, geometry, map) {
            Some(step) => Self::Winograd(filters, step),
            None => Self::Narrow(narrow),
        }
    }
}

pub(crate) struct ConvPool<'a> {
    pub weights: &'a Weights<'a>,
    pub method: Method<'a>,
    pub plan: Bands,
    pub strip: Strip<'a>,
    /// The left side of the product.
    pub inputs: &'a mut [f32],
    pub responses: &'a mut [f32],
}

impl ConvPool<'_> {
    /// Computes some rows of cells. Patches are visited cell by cell, so sums stay in registers.
    #[inline(always)]
    pub fn band<S: Simd>(&mut self, s: S, cell_rows: Range<usize>, cells: &mut [f32]) {
        let geometry = self.strip.geometry;
        let side = if matches!(self.method, Method::Winograd(..)) { 2 } else { 1 };
        // A run has at least one block, and a full strip is emptied, so both lists have room.
        let mut runs = heapless::Vec::<Run, MAX_BLOCKS>::new();
        if let Some(sliding) = &mut self.strip.sliding {
            let rows =
                geometry.span(0, cell_rows.start).start..geometry.span(0, cell_rows.end - 1).end;
            sliding.measure(s, geometry, self.strip.map, rows);
        }
        let mut cell = 0;
        for ys in cell_rows.map(|row| geometry.span(0, row)) {
            for xs in (0..geometry.cells[1]).map(|column| geometry.span(1, column)) {
                let mut run = Run { cell, patches: 0, resumes: false };
                let (mut y, mut x) = (ys.start, xs.start);
                while y < ys.end {
                    let (rows, columns) = (side.min(ys.end - y), side.min(xs.end - x));
                    let _ = self.strip.blocks.push(Block { y, x, rows, columns });
                    run.patches += rows * columns;
                    (y, x) = if x + side < xs.end { (y, x + side) } else { (y + side, xs.start) };
                    let is_full = self.strip.blocks.len() == self.plan.blocks;
                    if is_full || y >= ys.end {
                        let _ = runs.push(run);
                        run = Run { cell, patches: 0, resumes: true };
                    }
                    if is_full {
                        self.pool_strip(s, &runs, cells);
                        runs.clear();
                    }
                }
                cell += 1;
            }
        }
        if !runs.is_empty() {
            self.pool_strip(s, &runs, cells);
        }
    }

    /// Pools the strip into its cells, and empties it.
    #[inline(always)]
    fn pool_strip<S: Simd>(&mut self, s: S, runs: &[Run], cells: &mut [f32]) {
        let (stage, count) = (&self.strip.geometry.stage, runs.iter().map(|run| run.patches).sum());
        self.strip.patches = count;
        let step = self.load(s);
        let panels = 0..stage.filters.div_ceil(PANEL);
        let scales = core::mem::take(&mut self.strip.scales);
        // A patch's length is known only when every filter has answered, so all responses are kept.
        let panel_stride = if stage.unit_length { PANEL * count } else { 0 };
        if stage.unit_length {
            let squares = &mut scales[..count];
            squares.fill(SOFTENING);
            for panel in panels.clone() {
                self.respond(s, panel, panel * panel_stride);
                self.encoder(panel, panel * panel_stride, step).add_squares(s, squares);
            }
            squares.iter_mut().for_each(|squares| *squares = 1.0 / libm::sqrtf(*squares));
        }
        for panel in panels {
            if !stage.unit_length {
                self.respond(s, panel, 0);
            }
            self.encoder(panel, panel * panel_stride, step).pool(s, scales, runs, cells);
        }
        self.strip.scales = scales;
        self.strip.blocks.clear();
    }

    /// Fills the left side of the product, and returns what its 1 stands for.
    #[inline(always)]
    fn load<S: Simd>(&mut self, s: S) -> f32 {
        if let Some(epsilon) = self.strip.geometry.stage.contrast_epsilon {
            self.strip.measure(s, epsilon);
        }
        match self.method {
            Method::Exact => {
                direct::load_floats(s, &self.strip, self.inputs);
                1.0
            }
            Method::Narrow(_) => direct::load_pairs(s, &self.strip, self.inputs),
            Method::Winograd(_, step) => {
                winograd::load_tiles(s, &self.strip, step, self.inputs);
                step
            }
        }
    }

    /// One panel's responses to the strip, written from `offset`.
    #[inline(always)]
    fn respond<S: Simd>(&mut self, s: S, panel: usize, offset: usize) {
        let (depth, count) = (self.strip.geometry.depth, self.strip.patches);
        let out = &mut self.responses[offset..];
        match self.method {
            Method::Exact => {
                let patches = Lhs::new(self.inputs, count, depth, padded(depth));
                let (filters, width) = self.weights.filters.panel(panel, 0);
                multiply::<S, Floats>(s, patches, filters, width, out, Output::Replace);
            }
            Method::Narrow(narrow) => {
                let stride = direct::pair_stride(depth);
                let patches = Lhs::new(self.inputs, count, depth.div_ceil(2), stride);
                let (pairs, width) = narrow.pairs.panel(panel, 0);
                multiply::<S, Pairs>(s, patches, pairs, width, out, Output::Replace);
            }
            Method::Winograd(filters, _) => {
                winograd::respond(s, &self.strip, self.inputs, filters, panel, out)
            }
        }
    }

    #[inline(always)]
    fn encoder(&self, panel: usize, offset: usize, patch_step: f32) -> Encoder<'_> {
        let (stage, weights) = (&self.strip.geometry.stage, self.weights);
        let (bias, width) = weights.bias.panel(panel, 0);
        let filter_steps = match self.method {
            Method::Exact => None,
            Method::Narrow(narrow) => Some(narrow.steps),
            Method::Winograd(filters, _) => Some(filters.steps),
        };
        Encoder {
            stage,
            panel,
            width,
            responses: &self.responses[offset..],
            steps: filter_steps.map(|steps| (steps.panel(panel, 0).0, patch_step)),
            bias,
            gain: stage.unit_length.then(|| weights.gain.panel(panel, 0).0),
        }
    }
}
