//! The sizes of a network's layers.

use stmg_core::Architecture;
use stmg_core::internal::hidden::HiddenLayout;
use stmg_core::internal::{Geometry, padded};

/// The most samples that are normalised together, which are also one thread's task.
pub(crate) const SHARD: usize = 32;

/// A convolution, max pooling, batch normalisation and any ReLU. Pairs are `[rows, columns]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayerShape {
    /// The map that it reads.
    pub map: [usize; 2],
    pub channels: usize,
    pub patch: [usize; 2],
    /// The copies of the edge.
    pub padding: [usize; 2],
    pub window: [usize; 2],
    /// The channels that it gives.
    pub width: usize,
    pub has_relu: bool,
    /// The places that its outputs are then summed into, if any.
    pub grid: Option<[usize; 2]>,
}

impl LayerShape {
    /// One that reads each place alone, and ends in a ReLU.
    pub fn pointwise(map: [usize; 2], channels: usize, width: usize) -> Self {
        let (patch, padding, window) = ([1; 2], [0; 2], [1; 2]);
        Self { map, channels, patch, padding, window, width, has_relu: true, grid: None }
    }

    pub fn of_hidden_head(layout: &HiddenLayout) -> Vec<Self> {
        let count = layout.layers().count();
        let shapes = layout.layers().enumerate().map(|(index, layer)| Self {
            patch: layer.patch,
            grid: (index + 1 == count).then_some([1; 2]),
            ..Self::pointwise(layer.map, layer.channels, layer.width)
        });
        shapes.collect()
    }

    /// Two for each of the model's last `count` stages: the projection that it reads, and its filters.
    pub fn of_stages(model: &Architecture, count: usize) -> Vec<Self> {
        let pair = |index: usize| {
            let (before, Geometry { stage, axes, input, .. }) =
                (model.geometry(index - 1), model.geometry(index));
            let projection = Self::pointwise(before.cells, before.stage.outputs(), input.channels);
            let filters = Self {
                patch: axes.map(|axis| axis.patch),
                padding: axes.map(|axis| axis.padding),
                window: stage.axes.map(|axis| axis.window.max(1)),
                grid: (stage.features() > 0).then_some(stage.grid),
                ..Self::pointwise(before.cells, input.channels, stage.filters)
            };
            [Self { has_relu: false, ..projection }, filters]
        };
        (model.stages().len() - count..model.stages().len()).flat_map(pair).collect()
    }

    /// The map after pooling.
    pub fn cells(&self) -> [usize; 2] {
        [0, 1]
            .map(|at| (self.map[at] + 2 * self.padding[at] + 1 - self.patch[at]) / self.window[at])
    }

    /// The places of the map that the next layer reads.
    pub fn places(&self) -> usize {
        area(self.grid.unwrap_or(self.cells()))
    }

    /// The values in a patch. Each place's channels are padded to whole vectors.
    pub fn depth(&self) -> usize {
        area(self.patch) * padded(self.channels)
    }

    /// The row of a shard's map that stands at a place of a sample's padded one.
    pub fn source(&self, sample: usize, place: [usize; 2]) -> u32 {
        let [y, x] =
            [0, 1].map(|at| place[at].saturating_sub(self.padding[at]).min(self.map[at] - 1));
        ((sample * self.map[0] + y) * self.map[1] + x) as u32
    }

    /// The rows that each patch of a shard reads, cell by cell.
    pub fn sources(&self) -> Vec<u32> {
        let source = |sample: usize, cell: [usize; 2], step: [usize; 2], tap: [usize; 2]| {
            self.source(sample, [0, 1].map(|at| cell[at] * self.window[at] + step[at] + tap[at]))
        };
        let mut sources = Vec::new();
        for sample in 0..SHARD {
            for cell in each(self.cells()) {
                for step in each(self.window) {
                    sources.extend(each(self.patch).map(|tap| source(sample, cell, step, tap)));
                }
            }
        }
        sources
    }

    /// The place of the grid that each cell of a shard falls in, by the rule of the core's stages.
    pub fn places_in(&self, grid: [usize; 2]) -> Vec<u32> {
        let cells = self.cells();
        let place = move |sample: usize, [y, x]: [usize; 2]| {
            ((sample * grid[0] + y * grid[0] / cells[0]) * grid[1] + x * grid[1] / cells[1]) as u32
        };
        (0..SHARD).flat_map(|sample| each(cells).map(move |cell| place(sample, cell))).collect()
    }
}

pub(super) fn area([rows, columns]: [usize; 2]) -> usize {
    rows * columns
}

pub(super) fn each([rows, columns]: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    (0..rows * columns).map(move |at| [at / columns, at % columns])
}

/// About the most memory that training these layers takes, with this many shards in a batch.
pub(crate) fn training_bytes(shapes: &[LayerShape], shards: usize) -> f64 {
    let floats = shapes.iter().map(|shape| {
        let (depth, width) = (shape.depth() as f64, padded(shape.width) as f64);
        let maps = area(shape.map) as f64 * (padded(shape.channels) as f64 + 4.0 * width);
        (shards * SHARD) as f64 * maps
            + (5 * shards + 13) as f64 * depth * width
            + 4.0 * width * width
    });
    4.0 * floats.sum::<f64>()
}
