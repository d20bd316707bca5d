//! The memory that inference takes.

use super::winograd;
use crate::Architecture;
use crate::kernels::PANEL;
use crate::model::geometry::Geometry;
use crate::simd::{MAX_LANES, padded};
use crate::storage::{larger, smaller, total};

/// The most blocks in a strip: enough to pay for fetching filters that have left the cache.
pub(super) const MAX_BLOCKS: usize = 72;

/// Two maps that the stages use in turn, one stage's own buffers, the features and the scores.
pub(crate) const fn buffers(architecture: &Architecture, narrow: bool) -> [usize; 5] {
    let classes = architecture.classes();
    let features = if classes == 0 { 0 } else { padded(architecture.features()) };
    let (mut lengths, mut index) = ([0; 3], 0);
    while index < architecture.stages().len() {
        lengths = with_stage(lengths, index, &architecture.geometry(index), narrow);
        index += 1;
    }
    [lengths[0], lengths[1], lengths[2], features, classes]
}

/// The two maps and the stages' own buffers, made large enough for stage `index` too.
pub(super) const fn with_stage(
    mut lengths: [usize; 3],
    index: usize,
    geometry: &Geometry,
    narrow: bool,
) -> [usize; 3] {
    // A patch's rows are copied in whole vectors, which can reach past the map.
    let map = padded(geometry.padded_input().values()) + MAX_LANES;
    lengths[index % 2] = larger(lengths[index % 2], map);
    lengths[2] = larger(lengths[2], total(&Plan::new(geometry, narrow).buffers(geometry)));
    lengths
}

/// The floats of one cell: each sign's filters, padded.
pub(super) const fn cell(geometry: &Geometry) -> usize {
    geometry.stage.signs() * padded(geometry.stage.filters)
}

/// How much of a stage exists at a time. The exact path, which also runs on chips, keeps it small.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// The rows of cells in a band.
    pub band: usize,
    /// The blocks in a strip.
    pub blocks: usize,
    /// Whether a block can be a tile of four patches.
    tiles: bool,
}

impl Plan {
    pub const fn new(geometry: &Geometry, narrow: bool) -> Self {
        let tiles = narrow && winograd::pays(geometry);
        let side = if tiles { 2 } else { 1 };
        // The first cell is the largest.
        let [rows, columns] = [geometry.span(0, 0).end, geometry.span(1, 0).end];
        let in_a_row = rows.div_ceil(side) * columns.div_ceil(side) * geometry.cells[1];
        let most = if narrow { MAX_BLOCKS } else { MAX_BLOCKS / 2 };
        let band = if narrow { smaller(larger(most / in_a_row, 1), geometry.cells[0]) } else { 1 };
        Self { band, blocks: smaller(most, band * in_a_row), tiles }
    }

    /// A strip's statistics, inputs and responses; a band of cells; the rows that smoothing looks
    /// back on; and a row on its way to the grid or the next stage.
    pub const fn buffers(self, geometry: &Geometry) -> [usize; 6] {
        let stage = &geometry.stage;
        let patches = if self.tiles { 4 * self.blocks } else { self.blocks };
        let tiles = if self.tiles { winograd::tile_words(geometry, self.blocks) } else { 0 };
        let filters = padded(stage.filters);
        let responses = if stage.unit_length { filters } else { smaller(PANEL, filters) };
        let cell_row = geometry.cells[1] * cell(geometry);
        let mixed = if stage.window > 0 && stage.grid[0] > 0 { cell(geometry) } else { 0 };
        let projected = geometry.output().width * smaller(PANEL, padded(stage.projection));
        [
            3 * padded(patches),
            larger(self.blocks * padded(geometry.depth) + MAX_LANES, tiles),
            patches * responses,
            self.band * cell_row,
            stage.smoothing * cell_row,
            larger(mixed, projected),
        ]
    }
}
