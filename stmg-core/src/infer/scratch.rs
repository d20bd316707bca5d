//! The memory that inference takes.

use crate::Architecture;
use crate::kernels::PANEL;
use crate::model::geometry::Geometry;
use crate::simd::{MAX_LANES, padded};
use crate::storage::{larger, smaller, total};

/// The most patches that exist at a time: enough to pay for one pass over the filters.
pub(super) const STRIP: usize = 36;

/// Two maps that the stages use in turn, one stage's own buffers, the features and the scores.
pub(crate) const fn buffers(architecture: &Architecture) -> [usize; 5] {
    let classes = architecture.classes();
    let features = if classes == 0 { 0 } else { padded(architecture.features()) };
    let mut lengths = [0, 0, 0, features, classes];
    let mut index = 0;
    while index < architecture.stages().len() {
        let geometry = architecture.geometry(index);
        // A patch's rows are copied in whole vectors, which can reach past the map.
        let map = padded(geometry.padded_input().values()) + MAX_LANES;
        lengths[index % 2] = larger(lengths[index % 2], map);
        lengths[2] = larger(lengths[2], total(&stage_buffers(&geometry)));
        index += 1;
    }
    lengths
}

/// The patches in one strip.
pub(super) const fn strip(geometry: &Geometry) -> usize {
    // The first row of cells is the tallest.
    let band = geometry.span(0, 0).end * geometry.span(1, geometry.cells[1] - 1).end;
    smaller(STRIP, band)
}

/// The floats of one cell: each sign's filters, padded.
pub(super) const fn cell(geometry: &Geometry) -> usize {
    geometry.stage.signs() * padded(geometry.stage.filters)
}

/// A strip of patches, their responses, a row of cells, the rows that smoothing looks back on, and
/// a row on its way to the grid or the next stage.
pub(super) const fn stage_buffers(geometry: &Geometry) -> [usize; 5] {
    let (stage, strip) = (&geometry.stage, strip(geometry));
    let filters = padded(stage.filters);
    let responses = if stage.unit_length { filters } else { smaller(PANEL, filters) };
    let cell_row = geometry.cells[1] * cell(geometry);
    let mixed = if stage.window > 0 && stage.grid[0] > 0 { cell(geometry) } else { 0 };
    let projected = geometry.output().width * smaller(PANEL, padded(stage.projection));
    [
        strip * padded(geometry.depth) + MAX_LANES,
        strip * responses,
        cell_row,
        stage.smoothing * cell_row,
        larger(mixed, projected),
    ]
}
