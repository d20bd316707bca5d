//! Running one stage, a band of cells at a time.

use super::conv_pool::{ConvPool, Method};
use super::link::Link;
use super::scratch;
use super::scratch::Bands;
use super::sliding::Sliding;
use super::strip::Strip;
use super::tap::{Point, Row, Tap};
use super::weights::StagePass;
use crate::kernels::IS_CHIP;
use crate::kernels::elementwise::{add_scaled, square_root};
use crate::ops::map::Map;
use crate::simd::{Simd, padded};
use crate::storage::carve;

impl StagePass<'_> {
    /// Reads the padded `map`. Writes this stage's `features` and, if there is one, the `next` map.
    #[inline(always)]
    pub fn run<S: Simd>(
        self,
        s: S,
        map: &[f32],
        next: Option<Map>,
        scratch: &mut [f32],
        features: &mut [f32],
        tap: Tap,
    ) {
        let Self { index, geometry, weights } = self;
        let plan = Bands::new(geometry, weights.narrow.is_some());
        let [statistics, inputs, responses, cells, previous_rows, work, moments] =
            carve(scratch, plan.buffers(geometry));
        // The first row is added to these and the sum dropped, but stale bits could be slow denormals.
        previous_rows.fill(0.0);
        features.fill(0.0);
        let method = Method::choose(s, geometry, weights, map);
        let mut strip = Strip::new(geometry, map, statistics);
        strip.sliding = (!IS_CHIP && plan.slides).then(|| Sliding::new(geometry, moments));
        let mut conv_pool = ConvPool { weights, method, plan, strip, inputs, responses };
        let mut link = Link { pass: self, previous_rows, next };
        for first in (0..geometry.cells[0]).step_by(plan.band) {
            let rows = first..geometry.cells[0].min(first + plan.band);
            conv_pool.band(s, rows.clone(), cells);
            for (row, cells) in rows.zip(cells.chunks_exact_mut(cells.len() / plan.band)) {
                tap(Row::of_cells(index, &geometry.stage, Point::Cells, row, cells));
                if !features.is_empty() {
                    self.add_to_grid(s, row, cells, work, features);
                }
                if geometry.stage.projection > 0 {
                    link.push_row(s, row, cells, work, tap);
                }
            }
        }
        if let Some(next) = &mut link.next {
            next.pad();
        }
        if geometry.stage.square_root {
            square_root(s, features);
        }
    }

    /// Adds one row of cells to the features. `mixed` is scratch.
    #[inline(always)]
    fn add_to_grid<S: Simd>(
        self,
        s: S,
        row: usize,
        cells: &[f32],
        mixed: &mut [f32],
        features: &mut [f32],
    ) {
        let Self { geometry, weights, .. } = self;
        let (stage, cell) = (&geometry.stage, scratch::cell(geometry));
        let [grid_rows, grid_columns] = stage.grid;
        for column in 0..grid_columns {
            let values = if !stage.has_window() {
                &cells[column * cell..][..cell]
            } else {
                mixed[..cell].fill(0.0);
                for (from, values) in cells.chunks_exact(cell).enumerate() {
                    let weight = weights.column_mix.get(from, column);
                    if weight != 0.0 {
                        add_scaled(s, &mut mixed[..cell], weight, values);
                    }
                }
                &mixed[..cell]
            };
            for grid_row in 0..grid_rows {
                let weight = match stage.axes[0].window {
                    0 => f32::from(grid_row == row),
                    _ => weights.row_mix.get(row, grid_row),
                };
                if weight != 0.0 {
                    let out = &mut features[(grid_row * grid_columns + column) * stage.outputs()..];
                    let signs = values.chunks_exact(padded(stage.filters));
                    for (values, out) in signs.zip(out.chunks_exact_mut(stage.filters)) {
                        add_scaled(s, out, weight, values);
                    }
                }
            }
        }
    }
}
