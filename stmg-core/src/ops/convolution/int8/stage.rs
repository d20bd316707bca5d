//! From a band of rows to a row of cells, and to features.

use super::encoder::Encoder;
use super::limits::pool_shift;
use super::run::{Places, Run};
use super::scratch;
use super::strip::{Strip, Work};
use crate::int8::parts;
use crate::simd::ints::{Ints, STRIP};

impl Run<'_> {
    /// Pools the band that starts at row `y` of the positions. Returns the row of cells that this
    /// finishes, if any.
    #[inline(never)]
    pub fn pool_band<S: Ints>(&mut self, s: S, y: usize, work: &mut Work) -> Option<usize> {
        let row = self.cell_row;
        if row == self.geometry.cells[0] {
            // Positions left over at the far edge.
            return None;
        }
        let (span, band) = (self.geometry.span(0, row), scratch::band(&self.geometry));
        let encoder = Encoder::new(&self.geometry.stage, &self.tables, pool_shift(&self.geometry));
        let (opens, closes) = (y == span.start, y + band == span.end);
        self.for_strips(s, [opens, closes], |run, strip| run.pool_strip(s, &encoder, strip, work));
        if closes {
            self.mix_row(s, row);
        }
        self.cell_row += usize::from(closes);
        closes.then_some(row)
    }

    /// Adds the finished row of cells to any grid that they are mixed into.
    #[inline(always)]
    pub fn mix_row<S: Ints>(&mut self, s: S, row: usize) {
        if !s.has(parts::MIX) || self.grid.mixed.is_empty() {
            return;
        }
        let (stage, signs) = ((&self.geometry, &self.tables), self.geometry.stage.signs());
        let (columns, step) = (self.geometry.cells[1], self.cells.len() / self.geometry.cells[1]);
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

    /// Cuts a band, which may open or close its row of cells, into strips of up to [`STRIP`] positions.
    #[inline(always)]
    fn for_strips<S: Ints>(
        &mut self,
        s: S,
        [opens, closes]: [bool; 2],
        mut pool: impl FnMut(&mut Self, &Strip),
    ) {
        let (columns, band) = (self.geometry.cells[1], scratch::band(&self.geometry));
        if !s.has(parts::LARGE_CELLS) || scratch::has_small_cells(&self.geometry) {
            let width = self.geometry.axes[1].window;
            let (most, size) = (STRIP / (band * width), [band, width]);
            for cell in (0..columns).step_by(most) {
                let cells = most.min(columns - cell);
                pool(self, &Strip { cell, cells, x: cell * width, size, opens, closes });
            }
        } else {
            for cell in 0..columns {
                let span = self.geometry.span(1, cell);
                for x in span.clone().step_by(STRIP) {
                    let size = [1, STRIP.min(span.end - x)];
                    let (opens, closes) =
                        (opens && x == span.start, closes && x + STRIP >= span.end);
                    pool(self, &Strip { cell, cells: 1, x, size, opens, closes });
                }
            }
        }
    }

    /// Any features that row `row` of the cells has finished.
    pub fn finished_places(&mut self, row: usize) -> Option<Places<'_>> {
        let (geometry, tables) = (&self.geometry, &self.tables);
        let (first, cells) = match geometry.stage.axes[0].window {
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
