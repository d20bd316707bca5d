//! Streaming rows through the stages. Each stage holds only the rows that it still needs.

use bytemuck::cast_slice_mut;

use super::contrast::Contrast;
use super::encoder::Encoder;
use super::grid::Grid;
use super::limits::{input_limit, pool_shift, projection_depth};
#[cfg(not(target_os = "none"))]
use super::prepared::{LONG_STRIP, PreparedStage};
use super::sink::{Places, Sink};
use super::strip::{Strip, Work};
use super::table::Table;
use super::weights::Tables;
use super::window::Window;
use super::{link, scratch};
use crate::model::geometry::Geometry;
use crate::simd::ints::{BLOCK, Block, Ints, STRIP, Sums};
use crate::storage::{carve, total};

/// One stage, part of the way through an image.
pub(super) struct Run<'a> {
    pub geometry: Geometry,
    pub tables: Tables<'a>,
    pub window: Window<'a>,
    pub contrast: Contrast,
    /// What is added under the root of `unit_length`.
    pub softening: u64,
    /// The sums of a row of large cells.
    pub unfinished: &'a mut [Block<i32>],
    /// A row of cells, if it is needed whole.
    pub cells: &'a mut [Block<i16>],
    /// For each pass of smoothing, the row that it saw last.
    pub previous_rows: &'a mut [Block<i16>],
    pub grid: Grid<'a>,
    #[cfg(not(target_os = "none"))]
    pub prepared: Option<PreparedStage<'a>>,
    /// The row of cells that is being computed.
    cell_row: usize,
    /// Its place among the stages, and where its features start among the model's.
    index: usize,
    feature_offset: usize,
}

impl<'a> Run<'a> {
    /// Stage `index`, with buffers from the front of `memory`.
    pub fn new(
        (geometry, tables): (Geometry, Tables<'a>),
        [index, feature_offset]: [usize; 2],
        memory: &mut &'a mut [i32],
    ) -> Self {
        let lengths = scratch::stage_buffers(&geometry);
        let own;
        (own, *memory) = core::mem::take(memory).split_at_mut(total(&lengths));
        let [window, unfinished, cells, previous_rows, mixed, features] = carve(own, lengths);
        mixed.fill(0);
        features.fill(0);
        let (cells, features): (&mut [Block<i16>], &mut [Block<i16>]) =
            (cast_slice_mut(cells), cast_slice_mut(features));
        let cell_row = cells.len().min(geometry.cells[1] * projection_depth(&geometry) / BLOCK);
        let features = &mut features[..geometry.stage.grid[0] * mixed.len() / BLOCK];
        let epsilon = |at: usize| u64::from_le_bytes(tables.get(Table::Epsilon)[at]);
        Self {
            window: Window::new(cast_slice_mut(window), &geometry),
            contrast: Contrast::new(geometry.depth, input_limit(&geometry, index), epsilon(0)),
            softening: epsilon(1),
            unfinished: cast_slice_mut(unfinished),
            cells: &mut cells[..cell_row],
            previous_rows: cast_slice_mut(previous_rows),
            grid: Grid { mixed: cast_slice_mut(mixed), features },
            #[cfg(not(target_os = "none"))]
            prepared: None,
            cell_row: 0,
            index,
            feature_offset,
            geometry,
            tables,
        }
    }

    /// Pools the band that starts at row `y` of the positions. Returns the row of cells that this
    /// finishes, if any.
    #[inline(never)]
    fn pool_band<S: Ints>(&mut self, s: S, y: usize, work: &mut Work) -> Option<usize> {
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

    /// Hands over any features that row `row` of the cells has finished.
    fn give_features<S: Ints>(
        &mut self,
        s: S,
        row: usize,
        sink: &mut Sink,
        responses: &mut [Sums],
    ) {
        let (geometry, tables) = (&self.geometry, &self.tables);
        let (first, cells) = match geometry.stage.window {
            0 => (row * geometry.cells[1], &mut *self.cells),
            _ if row + 1 == geometry.cells[0] => (0, &mut *self.grid.features),
            _ => return,
        };
        let places = Places {
            geometry,
            tables,
            stage: self.index,
            offset: self.feature_offset,
            first,
            cells,
        };
        sink.take(s, places, responses);
    }
}

/// Passes the row just written to the first of `runs` as far down the stages as it goes.
pub(super) fn feed<S: Ints>(s: S, runs: &mut [Run], work: &mut Work, sink: &mut Sink) {
    let [run, later @ ..] = runs else { return };
    for copy in 0..run.window.pad_row(&run.geometry) {
        if copy > 0 {
            run.window.repeat_row(&run.geometry);
        }
        let Some(y) = run.window.accept_row(&run.geometry) else { continue };
        let Some(row) = run.pool_band(s, y, work) else { continue };
        run.give_features(s, row, sink, work.responses);
        if let Some(next) = later.first_mut()
            && link::push_row(s, (run, next), row, work.responses)
        {
            feed(s, later, work, sink);
        }
    }
}
