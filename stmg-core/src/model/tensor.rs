//! The f32 weights of a model: which matrices it has, and where they lie in the file.

use super::file::WeightsOut;
use crate::Architecture;
use crate::kernels::{PANEL, panel_width};
use crate::ops::convolution::geometry::Geometry;
use crate::simd::{Word, padded};

/// One of a stage's matrices. A stage that has no use for one stores it with no rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Patch values × filters, with the whitening folded in.
    Filters,
    /// Signs × filters: what is added to `z`, and with sign split to `−z`.
    Bias,
    /// Signs × filters: the gains of a stage with `unit_length`.
    Gain,
    /// Cell rows × grid rows.
    RowMix,
    /// Cell columns × grid columns.
    ColumnMix,
    /// Outputs × the next stage's channels.
    Projection,
    /// 1 × the next stage's channels.
    ProjectionBias,
}

impl Part {
    /// Every part, in the order of the file.
    pub const ALL: [Self; 7] = [
        Self::Filters,
        Self::Bias,
        Self::Gain,
        Self::RowMix,
        Self::ColumnMix,
        Self::Projection,
        Self::ProjectionBias,
    ];

    /// Its rows and columns in this stage.
    pub const fn size(self, geometry: &Geometry) -> [usize; 2] {
        let stage = &geometry.stage;
        let mixes = stage.has_window() && stage.grid[0] > 0;
        match self {
            Self::Filters => [geometry.depth, stage.filters],
            Self::Bias => [stage.signs(), stage.filters],
            Self::Gain if stage.unit_length => [stage.signs(), stage.filters],
            Self::RowMix if mixes => [geometry.cells[0], stage.grid[0]],
            Self::ColumnMix if mixes => [geometry.cells[1], stage.grid[1]],
            Self::Projection if stage.projection > 0 => [stage.outputs(), stage.projection],
            Self::ProjectionBias if stage.projection > 0 => [1, stage.projection],
            _ => [0, 0],
        }
    }
}

/// One of a model's matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// A part of the stage with this index.
    Stage(usize, Part),
    /// Classes × features.
    Classifier,
    /// 1 × classes.
    ClassifierBias,
}

/// Every matrix of a model with its size, in the order of the file.
pub fn slots(architecture: &Architecture) -> impl Iterator<Item = (Slot, [usize; 2])> {
    let stages = architecture.geometries().enumerate().flat_map(|(index, geometry)| {
        Part::ALL.map(|part| (Slot::Stage(index, part), part.size(&geometry)))
    });
    let (classes, features) = (architecture.classes(), architecture.features());
    stages.chain([(Slot::Classifier, [classes, features]), (Slot::ClassifierBias, [1, classes])])
}

/// The size of one stage's weights.
pub fn stage_bytes(geometry: &Geometry) -> usize {
    Part::ALL.iter().map(|part| 4 * Tensor::words(part.size(geometry))).sum()
}

/// The size of the linear head's weights.
pub(crate) const fn linear_bytes(architecture: &Architecture) -> usize {
    let (classes, features) = (architecture.classes(), architecture.features());
    4 * (Tensor::words([classes, features]) + Tensor::words([1, classes]))
}

/// The sizes of the stages' weights and of the linear head's.
pub(crate) fn weight_sizes(architecture: &Architecture) -> [usize; 2] {
    let stages = architecture.geometries().map(|geometry| stage_bytes(&geometry));
    [stages.fold(0, usize::saturating_add), linear_bytes(architecture)]
}

/// Lays out one stage's weights in zeroed bytes. `value(part, row, column)` gives each one.
pub fn write_stage_weights(
    geometry: &Geometry,
    mut out: &mut [u8],
    mut value: impl FnMut(Part, usize, usize) -> f32,
) {
    for part in Part::ALL {
        out = write_matrix(part.size(geometry), out, &mut |row, at| value(part, row, at));
    }
}

/// Lays out a model's weights. `value(slot, row, column)` gives each one, in the order of the file.
pub fn write_weights(
    architecture: &Architecture,
    WeightsOut { mut stages, mut linear, .. }: WeightsOut,
    mut value: impl FnMut(Slot, usize, usize) -> f32,
) {
    for (slot, size) in slots(architecture) {
        let out = if matches!(slot, Slot::Stage(..)) { &mut stages } else { &mut linear };
        *out = write_matrix(size, core::mem::take(out), &mut |row, at| value(slot, row, at));
    }
}

/// Writes a matrix to the front of `out`, and returns the rest.
pub(crate) fn write_matrix<'a>(
    size: [usize; 2],
    out: &'a mut [u8],
    value: &mut impl FnMut(usize, usize) -> f32,
) -> &'a mut [u8] {
    let (own, rest) = out.split_at_mut(4 * Tensor::words(size));
    let own = own.as_chunks_mut().0;
    for row in 0..size[0] {
        for column in 0..size[1] {
            own[Tensor::index(size, row, column)] = value(row, column).to_le_bytes();
        }
    }
    rest
}

/// A matrix in panels, read in place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tensor<'a> {
    values: &'a [Word],
    size: [usize; 2],
}

impl<'a> Tensor<'a> {
    /// The words that a matrix of this size takes.
    pub(crate) const fn words([rows, columns]: [usize; 2]) -> usize {
        rows * padded(columns)
    }

    pub(crate) const fn index([rows, columns]: [usize; 2], row: usize, column: usize) -> usize {
        let panel = column / PANEL;
        panel * PANEL * rows + row * panel_width(columns, panel) + column % PANEL
    }

    /// Takes a matrix from the front of `words`.
    pub(crate) fn take(words: &mut &'a [Word], size: [usize; 2]) -> Self {
        let (values, rest) = words.split_at(Self::words(size));
        *words = rest;
        Self { values, size }
    }

    /// Its rows and columns.
    pub const fn size(&self) -> [usize; 2] {
        self.size
    }

    /// One value.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f32 {
        f32::from_le_bytes(self.values[Self::index(self.size, row, column)])
    }

    /// The rows of panel `index` from `first_row` on, and its padded width.
    #[inline(always)]
    pub(crate) fn panel(&self, index: usize, first_row: usize) -> (&'a [Word], usize) {
        let (rows, width) = (self.size[0], panel_width(self.size[1], index));
        (&self.values[index * PANEL * rows..][..rows * width][first_row * width..], width)
    }
}
