//! Convolution, activation and pooling of a few positions at a time.

use super::contrast::Contrast;
use super::encoder::Encoder;
use super::outputs::Factors;
use super::scratch::{has_small_cells, reads_in_place};
use super::stage::Run;
use super::table::Table;
use super::window::Window;
use crate::model::geometry::Geometry;
use crate::simd::ints::{BLOCK, Block, Ints, Rows, STRIP, Sums};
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

/// The row and column of each position of a strip, for cells with sides of 1, 2 and 3.
static PLACES: [[[u8; 2]; STRIP]; STRIP.isqrt()] = {
    let (mut places, mut index) = ([[[0; 2]; STRIP]; STRIP.isqrt()], 0);
    while index < STRIP * STRIP.isqrt() {
        let (side, at) = (index / STRIP + 1, index % STRIP);
        let (cell, within) = (at / (side * side), at % (side * side));
        places[side - 1][at] = [(within / side) as u8, (cell * side + within % side) as u8];
        index += 1;
    }
    places
};

/// The buffers that the stages share.
pub(super) struct Work<'a> {
    /// As many as the back end's product fills.
    pub responses: &'a mut [Sums],
    pub cells: &'a mut [Block<i16>],
    pub patches: &'a mut [i16],
    pub factors: [Factors; STRIP],
}

impl Strip {
    /// The patches where they lie, cell by cell.
    #[inline(always)]
    fn in_place<'a>(&self, geometry: &Geometry, window: &'a Window) -> Rows<'a> {
        let (stage, channels) = (&geometry.stage, geometry.input.channels);
        let count = self.cells * self.size[0] * self.size[1];
        let (down, across) = (stage.stride * window.row_length, stage.stride * channels);
        let mut starts = [0; STRIP];
        for (start, &[y, x]) in starts[..count].iter_mut().zip(&PLACES[self.size[0] - 1]) {
            *start = usize::from(y) * down + (self.x + usize::from(x)) * across;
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

/// Copies the patches out, `PIECE` values at a time. What spills past a row's end is overwritten by
/// the next.
#[inline(always)]
fn gather<const PIECE: usize>(geometry: &Geometry, from: &Rows, patches: &mut [i16]) {
    let (stride, length) = (padded(geometry.depth), geometry.stage.patch * geometry.input.channels);
    let Rows { values, segments, segment_stride, .. } = *from;
    for (patch, &start) in from.starts[..from.count].iter().enumerate() {
        let (mut start, mut to) = (start, patch * stride);
        for _ in 0..segments {
            // The bounds checks keep this loop from becoming a call to `memcpy`.
            let (end, mut at) = (to + length, start);
            while to < end {
                patches[to..to + PIECE].copy_from_slice(&values[at..at + PIECE]);
                (to, at) = (to + PIECE, at + PIECE);
            }
            (start, to) = (start + segment_stride, end);
        }
        for piece in 0..BLOCK / PIECE {
            if to + piece * PIECE < (patch + 1) * stride {
                patches[to + piece * PIECE..][..PIECE].fill(0);
            }
        }
    }
}

/// The patches as a product can read them. Sets the factors of their contrast.
#[inline(always)]
fn prepare<'a, S: Ints>(
    (s, geometry, contrast): (S, &Geometry, &Contrast),
    rows: Rows<'a>,
    patches: &'a mut [i16],
    factors: &mut [Factors],
) -> Rows<'a> {
    if reads_in_place(geometry) {
        return rows;
    }
    s.run_apart(
        #[inline(always)]
        || match S::WIDTH {
            1 => gather::<{ BLOCK / 2 }>(geometry, &rows, patches),
            _ => gather::<BLOCK>(geometry, &rows, patches),
        },
    );
    let rows = Rows::strided(patches, rows.count, geometry.depth, padded(geometry.depth));
    if geometry.stage.contrast_epsilon.is_some() {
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
pub(super) fn block_sums<'a, S: Ints>(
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

impl Run<'_> {
    #[inline(never)]
    pub(super) fn pool_strip<S: Ints, const SIGNS: usize>(
        &mut self,
        s: S,
        encoder: &Encoder<SIGNS>,
        strip: &Strip,
        work: &mut Work,
    ) {
        let geometry = &self.geometry;
        let rows = strip.in_place(geometry, &self.window);
        let factors = &mut work.factors[..rows.count];
        if geometry.stage.contrast_epsilon.is_some() {
            factors.fill(Factors::NONE);
        }
        let rows = prepare((s, geometry, &self.contrast), rows, work.patches, factors);

        let blocks = geometry.stage.filters.div_ceil(BLOCK);
        let filters = (self.tables.get(Table::Filters), blocks * BLOCK);
        if geometry.stage.unit_length {
            // A position's length needs every filter's output. Computing them twice saves the room.
            let mut squares = [self.softening; STRIP];
            for block in 0..blocks {
                let responses = block_sums(s, &rows, filters, block, work.responses);
                encoder.add_squares(s, block, (responses, factors), &mut squares);
            }
            factors.iter_mut().zip(squares).for_each(|(factors, sum)| factors.set_length(sum));
        }

        let holds_row = !self.cells.is_empty();
        for block in 0..blocks {
            let responses = block_sums(s, &rows, filters, block, work.responses);
            let (positions, place) = ((&responses[..], &*factors), strip.cell * blocks + block);
            let (cells, step) = match holds_row {
                true => (&mut self.cells.as_chunks_mut().0[place..], blocks),
                false => (work.cells.as_chunks_mut().0, 1),
            };
            if has_small_cells(geometry) {
                let run = strip.size[0] * strip.size[1];
                encoder.pool_cells(s, block, (positions, run), (cells, step));
            } else {
                let sums = &mut self.unfinished.as_chunks_mut().0[place];
                encoder.pool_part(s, block, positions, (sums, strip.opens));
                if strip.closes {
                    encoder.close(s, block, sums, &mut cells[0]);
                }
            }
            // A whole row is mixed at once, later.
            if strip.closes && !holds_row {
                let columns = strip.cell..strip.cell + strip.cells;
                self.grid.add_cells(s, (geometry, &self.tables), (columns, block), (cells, step));
            }
        }
    }
}
