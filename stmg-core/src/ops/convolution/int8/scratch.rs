//! The memory that a stage takes in integers, counted in 32-bit words.

use super::limits::projection_depth;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::ints::{BLOCK, STRIP};
use crate::simd::padded;

/// A strip's responses and its finished cells. The stages share these.
pub(crate) const STRIP_BUFFERS: [usize; 2] = [STRIP * BLOCK, halves(2 * STRIP * BLOCK)];

/// A strip's patches, likewise. Rows are copied in whole blocks, which can reach past the last patch.
pub(crate) const fn patches(geometry: &Geometry) -> usize {
    if reads_in_place(geometry) { 0 } else { halves(STRIP * padded(geometry.depth) + BLOCK) }
}

/// Whether a product can read the patches where they lie: each of their rows is whole quads.
pub(crate) const fn reads_in_place(geometry: &Geometry) -> bool {
    let channels = geometry.input.channels;
    geometry.stage.contrast_epsilon.is_none()
        && channels.is_multiple_of(2)
        && geometry.has_unbroken_rows()
        && (geometry.axes[1].patch * channels).is_multiple_of(4)
}

/// Whether a whole cell fits in a strip. Larger ones are summed a row of positions at a time.
pub(crate) const fn has_small_cells(geometry: &Geometry) -> bool {
    let [down, across] = &geometry.axes;
    down.window > 0 && down.window * across.window <= STRIP
}

/// The rows of positions that are computed together.
pub(crate) const fn band(geometry: &Geometry) -> usize {
    if has_small_cells(geometry) { geometry.axes[0].window } else { 1 }
}

/// The rows of input that one band reads.
#[inline(never)]
pub(crate) const fn window_height(geometry: &Geometry) -> usize {
    (band(geometry) - 1) * geometry.axes[0].stride + geometry.axes[0].extent()
}

/// The input that one band reads, unfinished cells, a row of cells, the rows that smoothing looks
/// back on, a row mixed into the grid's columns, and the features.
pub(crate) const fn stage_buffers(geometry: &Geometry) -> [usize; 6] {
    let (stage, input, cell) =
        (&geometry.stage, geometry.padded_input(), projection_depth(geometry));
    let cell_row = geometry.cells[1] * cell;
    let mixed = if stage.has_window() { stage.grid[1] * cell } else { 0 };
    [
        halves(window_height(geometry) * input.width * input.channels + BLOCK),
        if has_small_cells(geometry) { 0 } else { cell_row },
        if !stage.has_window() || stage.projection > 0 { halves(cell_row) } else { 0 },
        halves(stage.smoothing * (cell_row - cell)),
        mixed,
        halves(stage.grid[0] * mixed),
    ]
}

/// The words that hold `count` values of 16 bits. Each buffer starts on a cache line.
pub(crate) const fn halves(count: usize) -> usize {
    padded(count.div_ceil(2))
}
