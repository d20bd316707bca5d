//! The sizes that follow from a stage and its input.

use core::ops::Range;

use crate::error::{const_try, require};
use crate::{Axis, Error, Shape, Stage};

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
    /// Its settings along each axis. A patch of one pixel has a dilation of 1. Without a window,
    /// cells that are all alike may have their size here, which lets int8 pool them whole.
    pub axes: [Axis; 2],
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
        Self::checked::<true>(input, stage)
    }

    pub(crate) const fn checked<const EXPLAINS: bool>(
        input: Shape,
        stage: Stage,
    ) -> Result<Self, Error> {
        let Stage { filters, axes: [Axis { window, .. }, _], grid, smoothing, projection, .. } =
            stage;
        let Shape { height, width, channels } = input;
        if let Err(error) = check_map::<EXPLAINS>(input) {
            return Err(error);
        }
        require!(EXPLAINS => filters >= 1 && filters <= MAX_FILTERS, "filters", "must be from 1 to 65,536");
        let [down, across] = &stage.axes;
        const_try!(check_axis::<EXPLAINS>(down, height));
        const_try!(check_axis::<EXPLAINS>(across, width));
        let padded = Shape::new(height + 2 * down.padding, width + 2 * across.padding, channels);
        require!(EXPLAINS => padded.values() <= MAX_VALUES, "input", "must have at most 2²⁶ values");
        if let Some(epsilon) = stage.contrast_epsilon {
            require!(EXPLAINS => epsilon.is_normal() && epsilon > 0.0, "contrast_epsilon", "must be above 0");
        }
        require!(EXPLAINS => !stage.keep_contrast || (stage.contrast_epsilon.is_some() && !stage.unit_length),
            "keep_contrast",
            "needs contrast normalisation, and an encoder other than sparse filtering's"
        );
        let depth = down.patch * across.patch * channels;
        let weights = depth.saturating_mul(crate::simd::padded(filters));
        require!(EXPLAINS => weights <= MAX_VALUES, "filters", "must have at most 2²⁶ weights in all");

        require!(EXPLAINS => (window == 0) == (across.window == 0),
            "window",
            "must have both sides or neither"
        );
        let geometry @ Self { positions, cells, .. } = Self::of_checked(input, &stage);
        require!(EXPLAINS => (grid[0] == 0) == (grid[1] == 0), "grid", "must have both sides or neither");
        require!(EXPLAINS => window > 0 || projection == 0,
            "window",
            "must be at least 1 before another stage"
        );
        require!(EXPLAINS => grid[0] > 0 || projection > 0, "grid", "must be at least 1 in the last stage");
        require!(EXPLAINS => cells[0] > 0 && cells[1] > 0, "window", "must fit the positions of the patches");
        let most = if window == 0 { positions } else { cells };
        require!(EXPLAINS => grid[0] <= most[0] && grid[1] <= most[1],
            "grid",
            "must not be finer than the positions that it pools"
        );
        require!(EXPLAINS => cell_row(&stage, cells[1]) <= MAX_VALUES / 8 && stage.features() <= MAX_VALUES / 8,
            "filters",
            "must give at most 2²³ pooled values"
        );
        require!(EXPLAINS => grid[0] * cells[0] <= MAX_VALUES / 8 && grid[1] * cells[1] <= MAX_VALUES / 8,
            "grid",
            "is too fine"
        );

        require!(EXPLAINS => smoothing <= MAX_SMOOTHING, "smoothing", "must be at most 4");
        require!(EXPLAINS => smoothing == 0 || projection > 0, "smoothing", "needs a next stage");
        require!(EXPLAINS => smoothing < cells[0] && smoothing < cells[1], "smoothing", "must leave a cell");
        require!(EXPLAINS => projection <= MAX_FILTERS && projection.saturating_mul(stage.outputs()) <= MAX_VALUES,
            "projection",
            "must have at most 2²⁶ weights"
        );
        Ok(geometry)
    }

    /// That of a stage whose axes have passed those checks.
    #[inline(never)]
    pub(crate) const fn of_checked(input: Shape, stage: &Stage) -> Self {
        let (mut axes, sides) = (stage.axes, [input.height, input.width]);
        let (mut positions, mut cells, mut size, mut at) = ([0; 2], stage.grid, [1; 2], 0);
        while at < 2 {
            let axis = &mut axes[at];
            positions[at] = (sides[at] + 2 * axis.padding - axis.extent()) / axis.stride + 1;
            if let Some(count) = positions[at].checked_div(axis.window) {
                cells[at] = count;
            }
            if let Some(count @ 1..) = positions[at].checked_div(cells[at]) {
                size[at] = count;
            }
            if axis.patch == 1 {
                axis.dilation = 1;
            }
            at += 1;
        }
        // A cell that is pooled whole needs no running sums, but more rows. RAM decides.
        let [down, across] = axes;
        let width = (input.width + 2 * across.padding) * input.channels;
        let rows = ((size[0] - 1) * down.stride).saturating_mul(width);
        let is_even = size[0] * cells[0] == positions[0] && size[1] * cells[1] == positions[1];
        if down.window == 0 && is_even && rows.div_ceil(2) <= cell_row(stage, cells[1]) {
            [axes[0].window, axes[1].window] = size;
        }
        let depth = down.patch * across.patch * input.channels;
        Self { stage: *stage, axes, input, depth, positions, cells }
    }

    /// The map with its padding.
    pub const fn padded_input(&self) -> Shape {
        let (Shape { height, width, channels }, [down, across]) = (self.input, &self.axes);
        Shape::new(height + 2 * down.padding, width + 2 * across.padding, channels)
    }

    /// Whether the pixels of a patch's row are neighbours in the map.
    pub const fn has_unbroken_rows(&self) -> bool {
        self.axes[1].dilation == 1
    }

    /// The map that the next stage reads.
    pub const fn output(&self) -> Shape {
        let Stage { smoothing, projection, .. } = self.stage;
        Shape::new(self.cells[0] - smoothing, self.cells[1] - smoothing, projection)
    }

    /// The positions that fall in `cell` of `axis`: 0 for rows, 1 for columns.
    pub const fn span(&self, axis: usize, cell: usize) -> Range<usize> {
        let (positions, cells) = (self.positions[axis], self.cells[axis]);
        match self.axes[axis].window {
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

/// Refuses a map that no op may read.
#[inline(never)]
pub(crate) const fn check_map<const EXPLAINS: bool>(input: Shape) -> Result<(), Error> {
    require!(EXPLAINS => input.values() > 0, "input", "must not be empty");
    require!(EXPLAINS => input.height <= MAX_SIDE && input.width <= MAX_SIDE, "input", "must have sides up to 16,384");
    require!(EXPLAINS => input.values() <= MAX_VALUES, "input", "must have at most 2²⁶ values");
    Ok(())
}

/// The values in a row of this many cells.
const fn cell_row(stage: &Stage, cells: usize) -> usize {
    cells.saturating_mul(stage.signs() * crate::simd::padded(stage.filters))
}

/// Refuses an axis that does not fit `side` pixels.
const fn check_axis<const EXPLAINS: bool>(axis: &Axis, side: usize) -> Result<(), Error> {
    let Axis { patch, stride, padding, dilation, .. } = *axis;
    require!(EXPLAINS => stride >= 1 && stride <= MAX_SIDE, "stride", "must be from 1 to 16,384");
    require!(EXPLAINS => patch >= 1 && patch <= MAX_SIDE, "patch", "must be from 1 to 16,384");
    require!(EXPLAINS => dilation >= 1 && dilation <= MAX_SIDE && axis.extent() <= MAX_SIDE,
        "dilation",
        "must be at least 1, and spread a patch over at most 16,384 pixels"
    );
    require!(EXPLAINS => padding < axis.extent(), "padding", "must be smaller than the patch");
    require!(EXPLAINS => axis.extent() <= side + 2 * padding, "patch", "must fit the image");
    Ok(())
}
