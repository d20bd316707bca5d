//! Cutting a whole map's positions into long strips, each a rectangle.

use core::ops::Range;

use crate::ops::convolution::geometry::Geometry;
use crate::ops::convolution::int8::strip::Strip;
use crate::simd::dots::SPARE_ROWS;

/// The most positions in a strip, and the most tiles of 2 × 2 that cover them.
pub(super) const MOST: usize = 256;
pub(super) const MOST_TILES: usize = MOST / 2;

/// The size of every cell, if they are alike and a strip holds one.
pub(super) fn small_cell(geometry: &Geometry) -> Option<[usize; 2]> {
    let size = [0, 1].map(|axis| geometry.span(axis, 0).end);
    let is_even = |axis: usize| {
        geometry.span(axis, geometry.cells[axis] - 1).end == size[axis] * geometry.cells[axis]
    };
    (is_even(0) && is_even(1) && size[0] * size[1] <= MOST).then_some(size)
}

/// Gives `take` each strip, with its first row of positions and its rows of cells. Cells are
/// numbered through the whole map.
#[inline(always)]
pub(super) fn for_each(geometry: &Geometry, mut take: impl FnMut(&Strip, [usize; 2])) {
    let [rows, columns] = geometry.cells;
    if let Some(size @ [height, width]) = small_cell(geometry) {
        return rectangles([0..rows, 0..columns], MOST / (height * width), |[ys, xs]| {
            let (cell, cells) = (ys.start * columns + xs.start, ys.len() * xs.len());
            let strip = Strip { cell, cells, x: xs.start * width, size, opens: true, closes: true };
            take(&strip, [ys.start * height, ys.len()]);
        });
    }
    for cell in 0..rows * columns {
        let spans = [geometry.span(0, cell / columns), geometry.span(1, cell % columns)];
        rectangles(spans.clone(), MOST, |[ys, xs]| {
            let opens = [ys.start, xs.start] == [spans[0].start, spans[1].start];
            let closes = [ys.end, xs.end] == [spans[0].end, spans[1].end];
            let size = [ys.len(), xs.len()];
            take(&Strip { cell, cells: 1, x: xs.start, size, opens, closes }, [ys.start, 1]);
        });
    }
}

/// Parts of up to `most` places: whole rows, as many as fill tiles where they can, or else pieces of one.
#[inline(always)]
fn rectangles([ys, xs]: [Range<usize>; 2], most: usize, mut take: impl FnMut([Range<usize>; 2])) {
    let height = 1 << (most / xs.len()).max(1).ilog2();
    for y in ys.clone().step_by(height) {
        for x in xs.clone().step_by(most) {
            take([y..ys.end.min(y + height), x..xs.end.min(x + most)]);
        }
    }
}

/// Where things lie within a strip, from its corner in the map. Strips of one shape share them.
pub(super) struct Places {
    shape: [usize; 4],
    /// Each position's patch, cell by cell.
    pub starts: [usize; MOST + SPARE_ROWS],
    pub tiles: heapless::Vec<Tile, MOST_TILES>,
}

#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub start: usize,
    /// The numbers of its positions, or [`MOST`] for those past the strip's edge.
    pub positions: [u16; 16],
}

impl Places {
    pub const fn new() -> Self {
        Self { shape: [0; 4], starts: [0; _], tiles: heapless::Vec::new() }
    }

    /// Makes them those of a strip with `rows` of cells. A position lies `steps` from its neighbours,
    /// and any `tile` has that many along its side.
    #[inline(never)]
    pub fn fit(&mut self, strip: &Strip, rows: usize, steps: [usize; 2], tile: Option<usize>) {
        let ([height, width], columns) = (strip.size, strip.cells / rows);
        if core::mem::replace(&mut self.shape, [rows, columns, height, width]) == self.shape {
            return;
        }
        // A position's number is a part for its row, plus a part for its column.
        let parts = |cells: usize, side: usize, [outer, inner]: [usize; 2]| {
            let mut parts = [MOST as u16; MOST + 3];
            for (cell, parts) in parts[..cells * side].chunks_exact_mut(side).enumerate() {
                (0..).zip(parts).for_each(|(at, part)| *part = (cell * outer + at * inner) as u16);
            }
            parts
        };
        let of_rows = &parts(rows, height, [columns * height * width, width]);
        let of_columns = &parts(columns, width, [height * width, 1]);
        for (y, &row) in of_rows[..rows * height].iter().enumerate() {
            for (x, &column) in of_columns[..columns * width].iter().enumerate() {
                self.starts[usize::from(row + column)] = y * steps[0] + x * steps[1];
            }
        }
        self.starts[strip.positions()..][..SPARE_ROWS].fill(0);
        self.tiles.clear();
        let Some(side) = tile else { return };
        for y in (0..rows * height).step_by(side) {
            for x in (0..columns * width).step_by(side) {
                let mut positions = [0; 16];
                for (row, positions) in
                    of_rows[y..].iter().zip(positions.chunks_exact_mut(side)).take(side)
                {
                    for (column, position) in of_columns[x..].iter().zip(positions) {
                        *position = (row + column).min(MOST as u16);
                    }
                }
                // Each tile but that of a last corner has two positions or more.
                let _ = self.tiles.push(Tile { start: y * steps[0] + x * steps[1], positions });
            }
        }
    }
}
