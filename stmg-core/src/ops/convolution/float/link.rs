//! From one stage's cells to the next stage's input, a row at a time.

use super::scratch;
use super::tap::{Point, Row, Tap};
use super::weights::StagePass;
use crate::kernels::PANEL;
use crate::kernels::elementwise::square_root;
use crate::kernels::product::{Floats, Lhs, Output, multiply};
use crate::ops::map::Map;
use crate::simd::{Simd, padded};

pub(crate) struct Link<'a> {
    pub pass: StagePass<'a>,
    /// For each pass of smoothing, the row that it saw last.
    pub previous_rows: &'a mut [f32],
    /// Without one, the link ends before its projection.
    pub next: Option<Map<'a>>,
}

impl Link<'_> {
    /// Takes row `row` of the cells, and overwrites it. `work` is scratch.
    #[inline(always)]
    pub fn push_row<S: Simd>(
        &mut self,
        s: S,
        row: usize,
        cells: &mut [f32],
        work: &mut [f32],
        tap: Tap,
    ) {
        let StagePass { index, geometry, weights } = self.pass;
        let (stage, cell) = (&geometry.stage, scratch::cell(geometry));
        for (pass, previous) in self.previous_rows.chunks_exact_mut(cells.len()).enumerate() {
            smooth(s, &mut cells[..previous.len() - pass * cell], cell, previous);
            if row == pass {
                // This pass had no row above to add yet.
                return;
            }
        }
        let output = geometry.output();
        let cells = &mut cells[..output.width * cell];
        if stage.square_root {
            square_root(s, cells);
        }
        let y = row - stage.smoothing;
        tap(Row::of_cells(index, stage, Point::Smoothed, y, cells));
        let Some(out) = self.next.as_mut().map(|next| next.row(y)) else { return };
        for panel in 0..output.channels.div_ceil(PANEL) {
            let (bias, width) = weights.projection_bias.panel(panel, 0);
            for projected in work[..output.width * width].chunks_exact_mut(width) {
                bytemuck::cast_slice_mut(projected).copy_from_slice(bias);
            }
            for sign in 0..stage.signs() {
                let values = &cells[sign * padded(stage.filters)..];
                let values = Lhs::new(values, output.width, stage.filters, cell);
                let (projection, _) = weights.projection.panel(panel, sign * stage.filters);
                multiply::<S, Floats>(s, values, projection, width, work, Output::Add);
            }
            let channels = PANEL.min(output.channels - panel * PANEL);
            for (pixel, projected) in out.chunks_exact_mut(output.channels).zip(work.chunks(width))
            {
                pixel[panel * PANEL..][..channels].copy_from_slice(&projected[..channels]);
            }
        }
        tap(Row::of_map(index, y, out));
    }
}

/// Replaces each cell but the last by the sum of its 2 × 2 block, whose upper half is `previous`.
#[inline(always)]
fn smooth<S: Simd>(s: S, cells: &mut [f32], cell: usize, previous: &mut [f32]) {
    for at in (0..cells.len() - cell).step_by(S::LANES) {
        let pair = s.add(s.load(&cells[at..]), s.load(&cells[at + cell..]));
        s.store(s.add(pair, s.load(&previous[at..])), &mut cells[at..]);
        s.store(pair, &mut previous[at..]);
    }
}
