//! The patches that one pass over the filters serves, and their contrast.

use super::scratch::MAX_BLOCKS;
use super::sliding::Sliding;
use crate::kernels::IS_CHIP;
use crate::kernels::contrast::Patch;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::{Simd, outline, padded};
use crate::storage::carve;

/// Neighbouring positions of one cell: a single one, or a tile of up to 2 × 2.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub y: usize,
    pub x: usize,
    pub rows: usize,
    pub columns: usize,
}

/// The statistics have one entry a patch: block by block, and row by row within a block.
pub(crate) struct Strip<'a> {
    pub geometry: &'a Geometry,
    /// The padded input.
    pub map: &'a [f32],
    pub blocks: heapless::Vec<Block, MAX_BLOCKS>,
    pub patches: usize,
    /// Contrast normalisation is `(x − mean) · gain`.
    pub means: &'a mut [f32],
    pub gains: &'a mut [f32],
    /// What multiplies a patch's outputs.
    pub scales: &'a mut [f32],
    pub sliding: Option<Sliding<'a>>,
}

impl<'a> Strip<'a> {
    pub fn new(geometry: &'a Geometry, map: &'a [f32], statistics: &'a mut [f32]) -> Self {
        let [means, gains, scales] = carve(statistics, [statistics.len() / 3; 3]);
        means.fill(0.0);
        gains.fill(1.0);
        scales.fill(1.0);
        let blocks = heapless::Vec::new();
        Self { geometry, map, blocks, patches: 0, means, gains, scales, sliding: None }
    }

    /// The patch at a position.
    #[inline(always)]
    pub fn patch(&self, y: usize, x: usize) -> Patch<'a> {
        let ([down, across], input) = (&self.geometry.axes, self.geometry.padded_input());
        let (runs_per_row, pixels) =
            if self.geometry.has_unbroken_rows() { (1, across.patch) } else { (across.patch, 1) };
        let (step, row) = (across.dilation * input.channels, input.width * input.channels);
        Patch {
            values: &self.map[y * down.stride * row + x * across.stride * input.channels..],
            runs: down.patch * runs_per_row,
            length: pixels * input.channels,
            runs_per_row,
            steps: [step, down.dilation * row - (runs_per_row - 1) * step],
        }
    }

    /// Gives `visit` the patch of each block. Those of 3 × 3 colours get a loop of their own, in which
    /// their size is a constant.
    #[inline(always)]
    pub fn for_each_patch(&self, mut visit: impl FnMut(usize, Patch<'a>)) {
        let ([down, across], input) = (&self.geometry.axes, self.geometry.padded_input());
        let steps = [down.stride * input.width, across.stride].map(|it| it * input.channels);
        let (first, blocks) = (self.patch(0, 0), self.blocks.iter().enumerate());
        let values = |block: &Block| &self.map[block.y * steps[0] + block.x * steps[1]..];
        if !IS_CHIP && [first.runs, first.length, first.runs_per_row] == [3, 9, 1] {
            for (index, block) in blocks {
                let values = values(block);
                visit(index, Patch { values, runs: 3, length: 9, runs_per_row: 1, ..first });
            }
        } else {
            for (index, block) in blocks {
                visit(index, Patch { values: values(block), ..first });
            }
        }
    }

    /// Sets the statistics that depend on contrast.
    #[inline(never)]
    pub fn measure<S: Simd>(&mut self, s: S, epsilon: f32) {
        outline!(s, {
            let mut index = 0;
            for block in &self.blocks {
                for y in block.y..block.y + block.rows {
                    for x in block.x..block.x + block.columns {
                        (self.means[index], self.gains[index]) = match &self.sliding {
                            Some(band) => band.at(y, x),
                            None => self.patch(y, x).moments(s),
                        };
                        index += 1;
                    }
                }
            }
            for at in (0..padded(self.patches)).step_by(S::LANES) {
                let deviation = s.sqrt(s.add(s.load(&self.gains[at..]), s.splat(epsilon)));
                s.store(s.div(s.splat(1.0), deviation), &mut self.gains[at..]);
                if self.geometry.stage.keep_contrast {
                    s.store(s.sqrt(deviation), &mut self.scales[at..]);
                }
            }
        });
    }
}
