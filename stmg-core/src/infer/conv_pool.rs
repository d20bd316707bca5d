//! Convolution, activation and pooling, fused: a strip of patches goes in, and only cells come out.

use super::encoder::{Encoder, Run};
use super::narrow;
use super::scratch::{self, STRIP};
use super::stage::Weights;
use crate::Pool;
use crate::kernels::PANEL;
use crate::kernels::activation::SOFTENING;
use crate::kernels::contrast::Contrast;
use crate::kernels::elementwise::dot;
use crate::kernels::product::{Floats, Lhs, Output, Pairs, multiply};
use crate::model::geometry::Geometry;
use crate::simd::{Simd, padded, words};

pub(super) struct ConvPool<'a> {
    pub geometry: &'a Geometry,
    pub weights: &'a Weights<'a>,
    /// The padded input.
    pub map: &'a [f32],
    pub patches: &'a mut [f32],
    pub responses: &'a mut [f32],
}

impl ConvPool<'_> {
    /// Computes one row of cells. Patches are visited cell by cell, so sums stay in registers.
    #[inline(always)]
    pub fn cell_row<S: Simd>(&mut self, s: S, row: usize, cells: &mut [f32]) {
        let geometry = self.geometry;
        cells.fill(if geometry.stage.pool == Pool::Max { f32::NEG_INFINITY } else { 0.0 });
        let (rows, capacity) = (geometry.span(0, row), scratch::strip(geometry));
        let mut runs = heapless::Vec::<Run, STRIP>::new();
        let mut count = 0;
        for cell in 0..geometry.cells[1] {
            let columns = geometry.span(1, cell);
            let mut left = rows.len() * columns.len();
            let (mut y, mut x) = (rows.start, columns.start);
            while left > 0 {
                let patches = left.min(capacity - count);
                for slot in count..count + patches {
                    self.copy_patch(s, y, x, slot);
                    (y, x) = if x + 1 < columns.end { (y, x + 1) } else { (y + 1, columns.start) };
                }
                // A run has at least one patch, so there is room.
                let _ = runs.push(Run { cell, patches });
                (count, left) = (count + patches, left - patches);
                if count == capacity || cell + 1 == geometry.cells[1] {
                    self.pool_strip(s, count, &runs, cells);
                    runs.clear();
                    count = 0;
                }
            }
        }
    }

    /// Copies in whole vectors. What spills past a row's end is overwritten by the next.
    #[inline(always)]
    fn copy_patch<S: Simd>(&mut self, s: S, y: usize, x: usize, slot: usize) {
        let (stage, input) = (&self.geometry.stage, self.geometry.padded_input());
        let length = stage.patch * input.channels;
        let copied = length.next_multiple_of(S::LANES);
        let mut from = (y * input.width + x) * stage.stride * input.channels;
        let mut to = slot * padded(self.geometry.depth);
        for _ in 0..stage.patch {
            let (source, target) =
                (&self.map[from..from + copied], &mut self.patches[to..to + copied]);
            s.store(s.load(source), target);
            for (from, to) in
                source.chunks_exact(S::LANES).zip(target.chunks_exact_mut(S::LANES)).skip(1)
            {
                // Multiplying by one keeps this from becoming a call to `memcpy`.
                s.store(s.mul(s.load(from), s.splat(1.0)), to);
            }
            (from, to) = (from + input.width * input.channels, to + length);
        }
    }

    #[inline(always)]
    fn pool_strip<S: Simd>(&mut self, s: S, count: usize, runs: &[Run], cells: &mut [f32]) {
        let stage = &self.geometry.stage;
        let mut scales = [if stage.unit_length { SOFTENING } else { 1.0 }; STRIP];
        let scales = &mut scales[..count];
        let step = self.normalise(s, scales);
        let panels = 0..stage.filters.div_ceil(PANEL);
        // A patch's length is known only when every filter has answered, so all responses are kept.
        let panel_stride = if stage.unit_length { PANEL * count } else { 0 };
        if stage.unit_length {
            for panel in panels.clone() {
                self.respond(s, panel, count, panel * panel_stride);
                self.encoder(panel, panel * panel_stride, step).add_squares(s, scales);
            }
            scales.iter_mut().for_each(|squares| *squares = 1.0 / libm::sqrtf(*squares));
        }
        for panel in panels {
            if !stage.unit_length {
                self.respond(s, panel, count, 0);
            }
            self.encoder(panel, panel * panel_stride, step).pool(s, scales, runs, cells);
        }
    }

    /// Normalises the strip's patches, and sets `scales` to any contrast that they keep. On the
    /// narrow path it also rounds them, and returns what the integer 1 stands for.
    #[inline(always)]
    fn normalise<S: Simd>(&mut self, s: S, scales: &mut [f32]) -> f32 {
        let (stage, depth) = (&self.geometry.stage, self.geometry.depth);
        let patches = &mut self.patches[..scales.len() * padded(depth)];
        // All the statistics come first: each ends in a slow root, and these can overlap.
        let mut contrasts = [Contrast::unchanged(depth); STRIP];
        if let Some(epsilon) = stage.contrast_epsilon {
            for (patch, contrast) in patches.chunks_exact(padded(depth)).zip(&mut contrasts) {
                *contrast = Contrast::of(s, patch, depth, epsilon);
            }
        }
        if stage.keep_contrast {
            scales
                .iter_mut()
                .zip(&contrasts)
                .for_each(|(scale, contrast)| *scale = contrast.kept());
        }
        if self.weights.narrow.is_none() {
            if stage.contrast_epsilon.is_some() {
                for (patch, contrast) in patches.chunks_exact_mut(padded(depth)).zip(&contrasts) {
                    contrast.normalise(s, patch);
                }
            }
            return 1.0;
        }
        let mut longest_squared = depth as f32;
        if stage.contrast_epsilon.is_none() {
            longest_squared = f32::MIN_POSITIVE;
            for patch in patches.chunks_exact(padded(depth)) {
                longest_squared = longest_squared.max(dot(s, &patch[..depth], words(patch)));
            }
        }
        let step = libm::sqrtf(longest_squared) / narrow::LENGTH;
        for (patch, contrast) in patches.chunks_exact_mut(padded(depth)).zip(&contrasts) {
            contrast.normalise_to_i16(s, patch, 1.0 / step);
        }
        step
    }

    /// One panel's responses to the strip, written from `offset`.
    #[inline(always)]
    fn respond<S: Simd>(&mut self, s: S, panel: usize, count: usize, offset: usize) {
        let (depth, out) = (self.geometry.depth, &mut self.responses[offset..]);
        if let Some(narrow) = self.weights.narrow {
            let patches = Lhs::new(self.patches, count, depth.div_ceil(2), padded(depth));
            let (pairs, width) = narrow.pairs.panel(panel, 0);
            multiply::<S, Pairs>(s, patches, pairs, width, out, Output::Replace);
        } else {
            let patches = Lhs::new(self.patches, count, depth, padded(depth));
            let (filters, width) = self.weights.filters.panel(panel, 0);
            multiply::<S, Floats>(s, patches, filters, width, out, Output::Replace);
        }
    }

    #[inline(always)]
    fn encoder(&self, panel: usize, offset: usize, patch_step: f32) -> Encoder<'_> {
        let (stage, weights) = (&self.geometry.stage, self.weights);
        let (bias, width) = weights.bias.panel(panel, 0);
        Encoder {
            stage,
            panel,
            width,
            responses: &self.responses[offset..],
            steps: weights.narrow.map(|narrow| (narrow.scales.panel(panel, 0).0, patch_step)),
            bias,
            gain: stage.unit_length.then(|| weights.gain.panel(panel, 0).0),
        }
    }
}
