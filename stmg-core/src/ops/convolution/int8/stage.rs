//! From a band of rows to a row of cells, and to features.

use super::encoder::Encoder;
use super::limits::pool_shift;
#[cfg(not(target_os = "none"))]
use super::prepared::stage::LONG_STRIP;
use super::run::{Places, Run};
use super::scratch;
use super::strip::{Strip, Work};
use crate::simd::ints::{Ints, STRIP};

impl Run<'_> {
    /// Pools the band that starts at row `y` of the positions. Returns the row of cells that this
    /// finishes, if any.
    #[inline(never)]
    pub fn pool_band<S: Ints>(&mut self, s: S, y: usize, work: &mut Work) -> Option<usize> {
        let (row, [rows, columns]) = (self.cell_row, self.geometry.cells);
        if row == rows {
            // Positions left over at the far edge.
            return None;
        }
        let (span, band) = (self.geometry.span(0, row), scratch::band(&self.geometry));
        let encoder = Encoder::new(&self.geometry.stage, &self.tables, pool_shift(&self.geometry));
        let (opens, closes) = (y == span.start, y + band == span.end);
        match () {
            #[cfg(not(target_os = "none"))]
            () if S::WIDTH > 1 && self.prepare_band(s) => {
                self.for_strips::<LONG_STRIP>([opens, closes], |run, strip| {
                    run.pool_long_strip(s, &encoder, strip);
                });
            }
            () => self.for_strips::<STRIP>([opens, closes], |run, strip| {
                run.pool_strip(s, &encoder, strip, work);
            }),
        }
        if closes && !self.grid.mixed.is_empty() {
            let (stage, signs) = ((&self.geometry, &self.tables), self.geometry.stage.signs());
            let step = self.cells.len() / columns;
            for block in 0..step / signs {
                self.grid.add_cells(
                    s,
                    stage,
                    (0..columns, block),
                    (&self.cells[block * signs..], step),
                );
            }
            s.run_apart(
                #[inline(always)]
                || self.grid.finish_row(s, stage, row),
            );
        }
        self.cell_row += usize::from(closes);
        closes.then_some(row)
    }

    /// Cuts a band, which may open or close its row of cells, into strips of up to `MOST` positions.
    #[inline(always)]
    fn for_strips<const MOST: usize>(
        &mut self,
        [opens, closes]: [bool; 2],
        mut pool: impl FnMut(&mut Self, &Strip),
    ) {
        let (columns, band) = (self.geometry.cells[1], scratch::band(&self.geometry));
        if scratch::has_small_cells(&self.geometry) {
            let width = self.geometry.axes[1].window;
            let (most, size) = (MOST / (band * width), [band, width]);
            for cell in (0..columns).step_by(most) {
                let cells = most.min(columns - cell);
                pool(self, &Strip { cell, cells, x: cell * width, size, opens, closes });
            }
        } else {
            for cell in 0..columns {
                let span = self.geometry.span(1, cell);
                for x in span.clone().step_by(MOST) {
                    let size = [1, MOST.min(span.end - x)];
                    let (opens, closes) =
                        (opens && x == span.start, closes && x + MOST >= span.end);
                    pool(self, &Strip { cell, cells: 1, x, size, opens, closes });
                }
            }
        }
    }

    /// Any features that row `row` of the cells has finished.
    pub fn finished_places(&mut self, row: usize) -> Option<Places<'_>> {
        let (geometry, tables) = (&self.geometry, &self.tables);
        let (first, cells) = match geometry.stage.window {
            0 => (row * geometry.cells[1], &mut *self.cells),
            _ if row + 1 == geometry.cells[0] => (0, &mut *self.grid.features),
            _ => return None,
        };
        Some(Places {
            geometry,
            tables,
            stage: self.index,
            offset: self.feature_offset,
            first,
            cells,
        })
    }
}
