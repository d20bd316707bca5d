//! Convolution, activation and pooling of a few positions at a time.

use super::contrast::Contrast;
use super::encoder::{Cells, Encoder};
use super::grid::Grid;
use super::outputs::Factors;
use super::run::Run;
use super::scratch::reads_in_place;
use super::table::Table;
use super::weights::Tables;
use super::window::Window;
use crate::int8::parts;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::ints::{BLOCK, Block, Ints, Rows, STRIP, Sums};
use crate::simd::{Word, padded};

/// A few positions of one band: some whole cells, or a part of one.
pub(crate) struct Strip {
    /// The column of the first cell, and the number of cells.
    pub cell: usize,
    pub cells: usize,
    /// The column of the first position.
    pub x: usize,
    /// The rows and columns of positions in each cell.
    pub size: [usize; 2],
    /// Whether these are the cells' first positions, and whether their last.
    pub opens: bool,
    pub closes: bool,
}

/// The buffers that the stages share.
pub(crate) struct Work<'a> {
    /// As many as the back end's product fills.
    pub responses: &'a mut [Sums],
    pub cells: &'a mut [Block<i16>],
    pub patches: &'a mut [i16],
    pub factors: [Factors; STRIP],
}

impl Strip {
    #[inline(always)]
    pub const fn positions(&self) -> usize {
        self.cells * self.size[0] * self.size[1]
    }

    /// Where each patch starts in the window, cell by cell.
    #[inline(always)]
    pub fn find_starts(&self, geometry: &Geometry, window: &Window, starts: &mut [usize]) {
        let ([down, across], channels) = (&geometry.axes, geometry.input.channels);
        let ([rows, columns], step) = (self.size, across.stride * channels);
        let (mut y, mut x, mut left) = (0, 0, self.x);
        for start in starts {
            *start = y * down.stride * window.row_length + (left + x) * step;
            x += 1;
            if x == columns {
                (y, x) = (y + 1, 0);
                if y == rows {
                    (y, left) = (0, left + columns);
                }
            }
        }
    }

    /// The patches where they lie.
    #[inline(always)]
    fn in_place<'a>(&self, geometry: &Geometry, window: &'a Window) -> Rows<'a> {
        let ([down, across], channels) = (&geometry.axes, geometry.input.channels);
        let (mut starts, count) = ([0; STRIP], self.positions());
        self.find_starts(geometry, window, &mut starts[..count]);
        Rows {
            values: window.values,
            starts,
            count,
            segments: down.patch,
            segment_stride: down.dilation * window.row_length,
            quads: across.patch * channels / 4,
        }
    }
}

/// Copies the patches out, `PIECE` values at a time. What spills past the end of a run is overwritten
/// by the next. A run is a row of a patch, or one pixel where dilation breaks that up.
#[inline(always)]
fn gather<S: Ints, const PIECE: usize>(
    s: S,
    geometry: &Geometry,
    from: &Rows,
    patches: &mut [i16],
) {
    let (across, channels) = (&geometry.axes[1], geometry.input.channels);
    let runs = if geometry.has_unbroken_rows() { 1 } else { across.patch };
    let (stride, length) = (padded(geometry.depth), across.patch / runs * channels);
    let (values, pieces, gap) = (from.values, length.div_ceil(PIECE), across.dilation * channels);
    for (patch, &start) in from.starts[..from.count].iter().enumerate() {
        let (mut row, mut at, mut left, mut to) = (start, start, runs, patch * stride);
        for _ in 0..from.segments * runs {
            let run = &values[at..].as_chunks::<PIECE>().0[..pieces];
            let out = &mut patches[to..].as_chunks_mut().0[..pieces];
            for (index, piece) in run.iter().enumerate() {
                s.stay_a_loop();
                out[index] = *piece;
            }
            (at, left, to) = (at + gap, left - 1, to + length);
            if left == 0 {
                row += from.segment_stride;
                (at, left) = (row, runs);
            }
        }
        while to < (patch + 1) * stride {
            patches[to..to + PIECE].copy_from_slice(&[0; PIECE]);
            to += PIECE;
        }
    }
}

/// The patches as a product can read them. Sets the factors of their contrast.
#[inline(always)]
fn prepare<'a, S: Ints>(
    s: S,
    geometry: &Geometry,
    contrast: &Contrast,
    rows: Rows<'a>,
    patches: &'a mut [i16],
    factors: &mut [Factors],
) -> Rows<'a> {
    if reads_in_place(geometry) {
        return rows;
    }
    s.run_apart(
        #[inline(always)]
        || match S::WIDTH == 1 || cfg!(quads) {
            true => gather::<S, 4>(s, geometry, &rows, patches),
            false => gather::<S, BLOCK>(s, geometry, &rows, patches),
        },
    );
    let rows = Rows::strided(patches, rows.count, geometry.depth, padded(geometry.depth));
    if s.has(parts::CONTRAST) && geometry.stage.contrast_epsilon.is_some() {
        s.run_apart(
            #[inline(always)]
            || contrast.measure(s, &rows, geometry.stage.keep_contrast, factors),
        );
    }
    rows
}

/// The product of `rows` and one block of a matrix with `columns` columns. The blocks must be asked
/// for in order, because a back end may compute several at a time.
#[inline(always)]
pub(crate) fn block_sums<'a, S: Ints>(
    s: S,
    rows: &Rows,
    (weights, columns): (&[Block<Word>], usize),
    block: usize,
    sums: &'a mut [Sums],
) -> &'a Sums {
    if block.is_multiple_of(S::BLOCKS) {
        let weights = &weights[block * rows.segments * rows.quads..];
        s.multiply(rows, weights, (columns - block * BLOCK).min(S::BLOCKS * BLOCK), sums);
    }
    &sums[block % S::BLOCKS]
}

/// A strip's responses to each block of filters. The blocks must be asked for in order.
pub(crate) trait Responses {
    fn of_block<S: Ints>(&mut self, s: S, block: usize) -> &[Block<i32>];
}

/// Those to the filters as the file has them.
struct FileProduct<'a> {
    rows: &'a Rows<'a>,
    filters: (&'a [Block<Word>], usize),
    sums: &'a mut [Sums],
}

impl Responses for FileProduct<'_> {
    #[inline(always)]
    fn of_block<S: Ints>(&mut self, s: S, block: usize) -> &[Block<i32>] {
        block_sums(s, self.rows, self.filters, block, self.sums)
    }
}

impl Run<'_> {
    /// Pools up to [`STRIP`] positions.
    #[inline(never)]
    pub(crate) fn pool_strip<S: Ints>(
        &mut self,
        s: S,
        encoder: &Encoder,
        strip: &Strip,
        work: &mut Work,
    ) {
        let Self { geometry, tables, window, softening, unfinished, cells, grid, .. } = self;
        let rows = strip.in_place(geometry, window);
        let factors = &mut work.factors[..rows.count];
        factors.fill(Factors::NONE);
        let rows = prepare(s, geometry, &self.contrast, rows, work.patches, factors);
        let filters = (tables.get(Table::Filters), padded(geometry.stage.filters));
        let product = FileProduct { rows: &rows, filters, sums: work.responses };
        let mut pooling =
            Pooling { geometry, tables, softening: *softening, unfinished, cells, grid };
        pooling.pool::<S, STRIP>(s, (encoder, strip), product, factors, work.cells);
    }
}

/// The parts of a [`Run`] that responses are pooled into.
pub(crate) struct Pooling<'r, 'a> {
    pub geometry: &'r Geometry,
    pub tables: &'r Tables<'a>,
    pub softening: u64,
    pub unfinished: &'r mut [Block<i32>],
    pub cells: &'r mut [Block<i16>],
    pub grid: &'r mut Grid<'a>,
}

impl Pooling<'_, '_> {
    /// Pools a strip of up to `MOST` positions. `spare` takes its cells, if no row of them is held.
    #[inline(always)]
    pub fn pool<S: Ints, const MOST: usize>(
        &mut self,
        s: S,
        (encoder, strip): (&Encoder, &Strip),
        mut responses: impl Responses,
        factors: &mut [Factors],
        spare: &mut [Block<i16>],
    ) {
        let geometry = self.geometry;
        let blocks = geometry.stage.filters.div_ceil(BLOCK);
        if s.has(parts::UNIT_LENGTH) && geometry.stage.unit_length {
            // A position's length needs every filter's output. Computing them twice saves the room.
            let mut squares = [self.softening; MOST];
            for block in 0..blocks {
                encoder.add_squares(
                    s,
                    block,
                    (responses.of_block(s, block), factors),
                    &mut squares,
                );
            }
            factors.iter_mut().enumerate().for_each(|(at, own)| own.set_length(squares[at]));
        }

        let (holds_row, signs) = (!self.cells.is_empty(), geometry.stage.signs());
        for block in 0..blocks {
            let responses = responses.of_block(s, block);
            let place = (strip.cell * blocks + block) * signs;
            let (values, step) = match holds_row {
                true => (&mut self.cells[place..], blocks * signs),
                false => (&mut *spare, signs),
            };
            let (&Strip { opens, closes, .. }, positions) = (strip, strip.size[0] * strip.size[1]);
            let sums = self.unfinished.get_mut(place..).unwrap_or_default();
            let mut cells = Cells { values, step, positions, sums, opens, closes };
            encoder.pool(s, block, (responses, factors), &mut cells);
            // A whole row is mixed at once, later.
            if s.has(parts::MIX) && closes && !holds_row {
                let columns = strip.cell..strip.cell + strip.cells;
                let cells = (&*cells.values, step);
                self.grid.add_cells(s, (geometry, self.tables), (columns, block), cells);
            }
        }
    }
}
