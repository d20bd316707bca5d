//! The memory that a stage takes in floats.

use super::{sliding, winograd};
use crate::kernels::{IS_CHIP, PANEL};
use crate::ops::convolution::geometry::Geometry;
use crate::simd::{MAX_LANES, padded};
use crate::storage::{larger, smaller};

/// The most blocks in a strip: enough to pay for fetching filters that have left the cache.
pub(crate) const MAX_BLOCKS: usize = 72;

/// The floats of one cell: each sign's filters, padded.
pub(crate) const fn cell(geometry: &Geometry) -> usize {
    geometry.stage.signs() * padded(geometry.stage.filters)
}

/// How much of a stage exists at a time. The exact path, which also runs on chips, keeps it small.
#[derive(Clone, Copy)]
pub(crate) struct Bands {
    /// The rows of cells in a band.
    pub band: usize,
    /// The blocks in a strip.
    pub blocks: usize,
    /// Whether a block can be a tile of four patches.
    tiles: bool,
    /// Whether contrast is measured for a whole band at once.
    pub slides: bool,
}

impl Bands {
    pub const fn new(geometry: &Geometry, narrow: bool) -> Self {
        let tiles = narrow && winograd::pays(geometry);
        let side = if tiles { 2 } else { 1 };
        // The first cell is the largest.
        let [rows, columns] = [geometry.span(0, 0).end, geometry.span(1, 0).end];
        let in_a_row = rows.div_ceil(side) * columns.div_ceil(side) * geometry.cells[1];
        let most = MAX_BLOCKS
            / if narrow {
                1
            } else if IS_CHIP {
                4
            } else {
                2
            };
        let band = if narrow { smaller(larger(most / in_a_row, 1), geometry.cells[0]) } else { 1 };
        let slides = narrow && sliding::pays(geometry);
        Self { band, blocks: smaller(most, band * in_a_row), tiles, slides }
    }

    /// A strip's statistics, inputs and responses; a band of cells; the rows that smoothing looks
    /// back on; a row on its way to the grid or the next stage; and the band's contrast.
    pub const fn buffers(self, geometry: &Geometry) -> [usize; 7] {
        let stage = &geometry.stage;
        let patches = if self.tiles { 4 * self.blocks } else { self.blocks };
        let tiles = if self.tiles { winograd::tile_words(geometry, self.blocks) } else { 0 };
        let filters = padded(stage.filters);
        let responses = if stage.unit_length { filters } else { smaller(PANEL, filters) };
        let cell_row = geometry.cells[1] * cell(geometry);
        let mixed = if stage.has_window() && stage.grid[0] > 0 { cell(geometry) } else { 0 };
        let projected = geometry.output().width * smaller(PANEL, padded(stage.projection));
        [
            3 * padded(patches),
            larger(self.blocks * padded(geometry.depth) + MAX_LANES, tiles),
            patches * responses,
            self.band * cell_row,
            stage.smoothing * cell_row,
            larger(mixed, projected),
            if self.slides { sliding::words(geometry, self.band) } else { 0 },
        ]
    }
}
