//! The sizes that follow from a stage and its input.

use core::ops::Range;

use crate::error::require;
use crate::{Error, Shape, Stage};

/// The longest side of a map, and so of anything measured on it.
const MAX_SIDE: usize = 1 << 14;
/// The most values in any one map, matrix or feature vector. Sums of them fit in 32 bits.
pub(crate) const MAX_VALUES: usize = 1 << 26;
const MAX_FILTERS: usize = 1 << 16;
const MAX_SMOOTHING: usize = 4;

/// A stage, checked against its input. Pairs are `[rows, columns]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    /// The settings.
    pub stage: Stage,
    /// The map that it reads, before padding.
    pub input: Shape,
    /// The values in a patch.
    pub depth: usize,
    /// The patches along each axis.
    pub positions: [usize; 2],
    /// The cells along each axis.
    pub cells: [usize; 2],
}

impl Geometry {
    /// Refuses a stage that does not fit `input`, or is past the limits.
    pub const fn new(input: Shape, stage: Stage) -> Result<Self, Error> {
        let Stage { patch, stride, padding, filters, window, grid, smoothing, projection, .. } =
            stage;
        let Shape { height, width, channels } = input;
        require!(input.values() > 0, "input", "must not be empty");
        require!(height <= MAX_SIDE && width <= MAX_SIDE, "input", "must have sides up to 16,384");
        require!(filters >= 1 && filters <= MAX_FILTERS, "filters", "must be from 1 to 65,536");
        require!(stride >= 1 && stride <= MAX_SIDE, "stride", "must be from 1 to 16,384");
        require!(patch >= 1 && patch <= MAX_SIDE, "patch", "must be from 1 to 16,384");
        require!(padding < patch, "padding", "must be smaller than the patch");
        let padded = Shape::new(height + 2 * padding, width + 2 * padding, channels);
        require!(padded.values() <= MAX_VALUES, "input", "must have at most 2²⁶ values");
        require!(patch <= padded.height && patch <= padded.width, "patch", "must fit the image");
        if let Some(epsilon) = stage.contrast_epsilon {
            require!(epsilon.is_normal() && epsilon > 0.0, "contrast_epsilon", "must be above 0");
        }
        require!(
            !stage.keep_contrast || (stage.contrast_epsilon.is_some() && !stage.unit_length),
            "keep_contrast",
            "needs contrast normalisation, and an encoder other than sparse filtering's"
        );
        let depth = patch * patch * channels;
        let weights = depth.saturating_mul(crate::simd::padded(filters));
        require!(weights <= MAX_VALUES, "filters", "must have at most 2²⁶ weights in all");

        let positions = [(padded.height - patch) / stride + 1, (padded.width - patch) / stride + 1];
        let cells = match window {
            0 => grid,
            _ => [positions[0] / window, positions[1] / window],
        };
        require!((grid[0] == 0) == (grid[1] == 0), "grid", "must have both sides or neither");
        require!(
            window > 0 || projection == 0,
            "window",
            "must be at least 1 before another stage"
        );
        require!(grid[0] > 0 || projection > 0, "grid", "must be at least 1 in the last stage");
        require!(cells[0] > 0 && cells[1] > 0, "window", "must fit the positions of the patches");
        let most = if window == 0 { positions } else { cells };
        require!(
            grid[0] <= most[0] && grid[1] <= most[1],
            "grid",
            "must not be finer than the positions that it pools"
        );
        let row = cells[1].saturating_mul(stage.signs() * crate::simd::padded(filters));
        require!(
            row <= MAX_VALUES / 8 && stage.features() <= MAX_VALUES / 8,
            "filters",
            "must give at most 2²³ pooled values"
        );
        require!(
            grid[0] * cells[0] <= MAX_VALUES / 8 && grid[1] * cells[1] <= MAX_VALUES / 8,
            "grid",
            "is too fine"
        );

        require!(smoothing <= MAX_SMOOTHING, "smoothing", "must be at most 4");
        require!(smoothing == 0 || projection > 0, "smoothing", "needs a next stage");
        require!(smoothing < cells[0] && smoothing < cells[1], "smoothing", "must leave a cell");
        require!(
            projection <= MAX_FILTERS && projection.saturating_mul(stage.outputs()) <= MAX_VALUES,
            "projection",
            "must have at most 2²⁶ weights"
        );
        Ok(Self { stage, input, depth, positions, cells })
    }

    /// The map with its padding.
    pub const fn padded_input(&self) -> Shape {
        let (Shape { height, width, channels }, margin) = (self.input, 2 * self.stage.padding);
        Shape::new(height + margin, width + margin, channels)
    }

    /// The map that the next stage reads.
    pub const fn output(&self) -> Shape {
        let Stage { smoothing, projection, .. } = self.stage;
        Shape::new(self.cells[0] - smoothing, self.cells[1] - smoothing, projection)
    }

    /// The positions that fall in `cell` of `axis`: 0 for rows, 1 for columns.
    pub const fn span(&self, axis: usize, cell: usize) -> Range<usize> {
        let (positions, cells) = (self.positions[axis], self.cells[axis]);
        match self.stage.window {
            // Position i is in cell ⌊i · cells / positions⌋.
            0 => (cell * positions).div_ceil(cells)..((cell + 1) * positions).div_ceil(cells),
            window => cell * window..(cell + 1) * window,
        }
    }

    /// The multiply-adds of the filters and the projection, for one image.
    pub const fn multiply_adds(&self) -> u64 {
        let rows = self.span(0, self.cells[0] - 1).end as u64;
        let columns = self.span(1, self.cells[1] - 1).end as u64;
        let filters = (self.depth * self.stage.filters) as u64;
        rows * columns * filters + self.output().values() as u64 * self.stage.outputs() as u64
    }
}
