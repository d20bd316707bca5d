//! Convolution, activation and pooling of a few positions at a time.

use super::encoder::{Encoder, Factors};
use super::limits::pool_shift;
use super::scratch::reads_in_place;
use super::stage::Run;
use super::table::Table;
use super::window::Window;
use crate::Pool;
use crate::model::geometry::Geometry;
use crate::simd::ints::{BLOCK, Block, Ints, Rows, STRIP};
use crate::simd::{Word, padded};

/// Up to [`STRIP`] positions of one band: some whole cells, or a part of one.
pub(super) struct Strip {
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
pub(super) struct Work<'a> {
    pub responses: &'a mut [Block<i32>; STRIP],
    pub cells: &'a mut [Block<i32>],
    pub patches: &'a mut [i16],
}

impl Strip {
    /// The patches where they lie, cell by cell.
    #[inline(always)]
    fn in_place<'a>(&self, geometry: &Geometry, window: &'a Window) -> Rows<'a> {
        let (stage, channels, [rows, columns]) =
            (&geometry.stage, geometry.input.channels, self.size);
        let (mut starts, mut count) = ([0; STRIP], 0);
        let (down, across) = (stage.stride * window.row_length, stage.stride * channels);
        let (mut left, mut y, mut x) = (self.x, 0, 0);
        for start in &mut starts[..self.cells * rows * columns] {
            (*start, count, x) = (y * down + (left + x) * across, count + 1, x + 1);
            if x == columns {
                (y, x) = (y + 1, 0);
            }
            if y == rows {
                (left, y) = (left + columns, 0);
            }
        }
        let (segments, quads) = (stage.patch, stage.patch * channels / 4);
        Rows {
            values: window.values,
            starts,
            count,
            segments,
            segment_stride: window.row_length,
            quads,
        }
    }
}

/// Copies the patches out, in whole blocks. What spills past a row's end is overwritten by the next.
#[inline(always)]
fn gather<'a>(geometry: &Geometry, from: &Rows, patches: &'a mut [i16]) -> Rows<'a> {
    let (depth, length) = (geometry.depth, geometry.stage.patch * geometry.input.channels);
    for (patch, &start) in from.starts[..from.count].iter().enumerate() {
        let (mut start, mut to) = (start, patch * padded(depth));
        for _ in 0..from.segments {
            let mut at = 0;
            while at < length {
                patches[to + at..][..BLOCK].copy_from_slice(&from.values[start + at..][..BLOCK]);
                at += BLOCK;
            }
            (start, to) = (start + from.segment_stride, to + length);
        }
        patches[to..][..BLOCK].fill(0);
    }
    Rows::strided(patches, from.count, depth, padded(depth))
}

impl Run<'_> {
    #[inline(never)]
    pub(super) fn pool_strip<S: Ints, const SIGNS: usize>(
        &mut self,
        s: S,
        strip: &Strip,
        work: &mut Work,
    ) {
        s.run(
            #[inline(always)]
            || self.pool_strip_here::<S, SIGNS>(s, strip, work),
        );
    }

    #[inline(always)]
    fn pool_strip_here<S: Ints, const SIGNS: usize>(
        &mut self,
        s: S,
        strip: &Strip,
        work: &mut Work,
    ) {
        let (geometry, stage) = (&self.geometry, &self.geometry.stage);
        let mut rows = strip.in_place(geometry, &self.window);
        if !reads_in_place(geometry) {
            rows = gather(geometry, &rows, work.patches);
        }
        let mut factors = [Factors::NONE; STRIP];
        let factors = &mut factors[..rows.count];
        if stage.contrast_epsilon.is_some() {
            let patches = rows.values.as_chunks().0.chunks_exact(geometry.depth.div_ceil(BLOCK));
            for (patch, factors) in patches.zip(&mut *factors) {
                self.contrast.measure(s, patch, stage.keep_contrast, factors);
            }
        }

        let encoder = Encoder::<SIGNS>::new(stage, &self.tables, pool_shift(geometry));
        let filters = self.tables.get::<Block<Word>>(Table::Filters);
        let filters = filters.chunks_exact(geometry.depth.div_ceil(4)).enumerate();
        if stage.unit_length {
            // A position's length needs every filter's output. Computing them twice saves the room.
            let mut squares = [self.softening; STRIP];
            for (block, filters) in filters.clone() {
                s.multiply(&rows, filters, BLOCK, work.responses);
                encoder.add_squares(s, block, (work.responses, factors), &mut squares);
            }
            factors
                .iter_mut()
                .zip(squares)
                .for_each(|(factors, squares)| factors.set_length(squares));
        }

        let (blocks, run) = (stage.filters.div_ceil(BLOCK), strip.size[0] * strip.size[1]);
        let cells = &mut work.cells.as_chunks_mut::<SIGNS>().0[..strip.cells];
        let unfinished = self.unfinished.as_chunks_mut::<SIGNS>().0;
        let shifts = self.tables.get::<Block<i8>>(Table::CellShift);
        let empty = s.splat(if stage.pool == Pool::Max { i32::MIN } else { 0 });
        for (block, filters) in filters {
            s.multiply(&rows, filters, BLOCK, work.responses);
            let place = strip.cell * blocks + block;
            if strip.opens {
                let sums = cells.as_flattened_mut().as_flattened_mut();
                sums.chunks_exact_mut(S::WIDTH).for_each(|sums| s.store(empty, sums));
            } else {
                cells[0] = unfinished[place];
            }
            encoder.pool(s, block, (work.responses, factors), run, cells);
            if !strip.closes {
                unfinished[place] = cells[0];
                continue;
            }
            finish(s, &shifts[block], cells);
            if !self.cells.is_empty() {
                let row = self.cells.as_chunks_mut::<SIGNS>().0[place..].iter_mut().step_by(blocks);
                for (to, from) in row.zip(&*cells) {
                    for (to, from) in to.iter_mut().zip(from) {
                        for lane in s.lanes() {
                            s.store_i16(s.load(&from[lane..]), &mut to[lane..]);
                        }
                    }
                }
            }
            if !self.grid.mixed.is_empty() {
                self.grid.add_cells(s, (geometry, &self.tables), [strip.cell, block], cells);
            }
        }
    }
}

/// Brings the sums of finished cells to 16 bits.
#[inline(always)]
fn finish<S: Ints, const SIGNS: usize>(
    s: S,
    shifts: &Block<i8>,
    cells: &mut [[Block<i32>; SIGNS]],
) {
    for lane in s.lanes() {
        let shift = s.load_i8(&shifts[lane..]);
        for sums in cells.as_flattened_mut() {
            s.store(s.saturate(s.round(s.load(&sums[lane..]), shift), 16), &mut sums[lane..]);
        }
    }
}
