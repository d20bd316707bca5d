//! The tables of an int8 stage: their sizes, and the order of their values in the file.

use super::limits::projection_depth;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::ints::{BLOCK, BYTE_ORDER};
use crate::simd::padded;

/// One of a stage's tables of signed integers. A stage that has no use for one stores no rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    /// 1 × 2: what is added under the roots of contrast normalisation and of `unit_length`.
    Epsilon,
    /// Patch values × filters. With contrast normalisation, each filter sums to zero.
    Filters,
    /// 1 × filters: the bits that a response gives up.
    ResponseShift,
    /// Signs × filters.
    Bias,
    /// 1 × filters: what takes a response to the argument of `tanh`, in units of 2⁻¹⁹.
    Slope,
    /// Signs × filters: the gains of a stage with `unit_length`.
    Gain,
    /// 1 × filters: the bits that a cell gives up.
    CellShift,
    /// Grid columns × cell columns.
    ColumnMix,
    /// 1 × filters: the bits that a mixed row gives up.
    MixShift,
    /// Cell rows × grid rows.
    RowMix,
    /// 1 × filters: what a feature of 1 stands for, as bits 15 to 30 of an `f32`.
    FeatureUnit,
    /// Signs × filters: what evens out the features, so that the classifier fits in bytes.
    ClassGain,
    /// Classes × this stage's features.
    Classifier,
    /// Outputs × the next stage's channels.
    Projection,
    /// 1 × the next stage's channels.
    ProjectionBias,
    /// 1 × the next stage's channels: the bits that each gives up.
    ProjectionShift,
}

impl Table {
    /// Every table, in the order of the file.
    pub const ALL: [Self; 16] = [
        Self::Epsilon,
        Self::Filters,
        Self::ResponseShift,
        Self::Bias,
        Self::Slope,
        Self::Gain,
        Self::CellShift,
        Self::ColumnMix,
        Self::MixShift,
        Self::RowMix,
        Self::FeatureUnit,
        Self::ClassGain,
        Self::Classifier,
        Self::Projection,
        Self::ProjectionBias,
        Self::ProjectionShift,
    ];

    /// Its rows and columns in this stage.
    pub fn size(self, geometry: &Geometry, classes: usize) -> [usize; 2] {
        let stage = &geometry.stage;
        let (has_features, has_next) = (stage.grid[0] > 0, stage.projection > 0);
        let mixes = has_features && stage.has_window();
        let (per_filter, per_output) = ([1, stage.filters], [stage.signs(), stage.filters]);
        match self {
            Self::Epsilon => [1, 2],
            Self::Filters => [geometry.depth, stage.filters],
            Self::ResponseShift | Self::CellShift => per_filter,
            Self::Bias => per_output,
            Self::Slope if stage.activation.is_bounded() => per_filter,
            Self::Gain if stage.unit_length => per_output,
            Self::ColumnMix if mixes => [stage.grid[1], geometry.cells[1]],
            Self::MixShift if mixes => per_filter,
            Self::RowMix if mixes => [geometry.cells[0], stage.grid[0]],
            Self::FeatureUnit if has_features => per_filter,
            Self::ClassGain if has_features && classes > 0 => per_output,
            Self::Classifier if has_features => [classes, stage.features()],
            Self::Projection if has_next => [stage.outputs(), stage.projection],
            Self::ProjectionBias | Self::ProjectionShift if has_next => [1, stage.projection],
            _ => [0, 0],
        }
    }

    /// Whether it belongs to the linear head, which reads each stage's features as they are made.
    pub(crate) const fn is_the_heads(self) -> bool {
        matches!(self, Self::ClassGain | Self::Classifier)
    }

    /// The bytes of one value.
    pub const fn width(self) -> usize {
        match self {
            Self::Epsilon => 8,
            Self::ProjectionBias => 4,
            Self::Bias | Self::Slope | Self::Gain | Self::ColumnMix | Self::RowMix => 2,
            Self::FeatureUnit | Self::ClassGain => 2,
            _ => 1,
        }
    }

    /// Its size in the file, padding included.
    pub(crate) fn bytes(self, geometry: &Geometry, classes: usize) -> usize {
        let ([rows, columns], grid) = (self.size(geometry, classes), geometry.stage.grid);
        let values = match self {
            Self::Epsilon | Self::ColumnMix | Self::RowMix => rows * columns,
            Self::Filters => rows.next_multiple_of(4) * padded(columns),
            Self::Projection => projection_depth(geometry) * padded(columns),
            Self::Classifier => rows * grid[0] * grid[1] * projection_depth(geometry),
            _ => rows * padded(columns),
        };
        values * self.width()
    }

    /// The place of one value among the table's values.
    pub fn index(self, geometry: &Geometry, classes: usize, [row, column]: [usize; 2]) -> usize {
        let (stage, cell) = (&geometry.stage, projection_depth(geometry));
        let in_cell = |output| in_cell([stage.signs(), stage.filters], output);
        match self {
            Self::Filters => in_product(geometry.depth, row, column),
            Self::Projection => in_product(cell, in_cell(row), column),
            Self::Bias | Self::Gain | Self::ClassGain => in_cell(row * stage.filters + column),
            Self::Classifier => {
                let (place, output) = (column / stage.outputs(), column % stage.outputs());
                (place * classes + row) * cell + in_cell(output)
            }
            _ => row * self.size(geometry, classes)[1] + column,
        }
    }
}

/// The place of an output within a cell, which holds each block of filters with its signs.
pub(crate) const fn in_cell([signs, filters]: [usize; 2], output: usize) -> usize {
    let (sign, filter) = (output / filters, output % filters);
    (filter / BLOCK * signs + sign) * BLOCK + filter % BLOCK
}

/// The place of a weight in a matrix of `depth` rows, as a product reads it.
pub(crate) const fn in_product(depth: usize, row: usize, column: usize) -> usize {
    let quad = column / BLOCK * depth.div_ceil(4) + row / 4;
    (quad * BLOCK + column % BLOCK) * 4 + BYTE_ORDER[row % 4]
}
