//! The settings of one stage.

use crate::Activation;

/// How the positions of a cell become one value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pool {
    /// Their sum.
    #[default]
    Sum,
    /// Their largest.
    Max,
}

/// One stage: patches, filters, an activation and pooling, and the link to the next stage.
///
/// ```text
/// map → pad → patches → contrast → filters → activation → cells ┬→ grid → √ → features
///                                                               └→ smooth → √ → project → next map
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stage {
    /// The side of a patch.
    pub patch: usize,
    /// The distance between patches.
    pub stride: usize,
    /// How many copies of the edge surround the map.
    pub padding: usize,
    /// The ε of contrast normalisation. Without one, patches are used as they are.
    pub contrast_epsilon: Option<f32>,
    /// Whether outputs are multiplied by `(variance + ε)^¼`, which gives back part of the contrast
    /// that normalisation took.
    pub keep_contrast: bool,
    /// The number of filters.
    pub filters: usize,
    /// Whether each filter also answers to the negated patch.
    pub sign_split: bool,
    /// The non-linearity.
    pub activation: Activation,
    /// Whether each output has a gain, and each position's outputs are then scaled to length 1, as
    /// in sparse filtering.
    pub unit_length: bool,
    /// How a cell pools its positions.
    pub pool: Pool,
    /// The side of a cell, in positions; positions left over at the far edges are dropped. With 0,
    /// the cells are those of the grid. Otherwise stored weights mix the cells into the grid.
    pub window: usize,
    /// The rows and columns of the features that this stage gives. `[0, 0]` gives none.
    pub grid: [usize; 2],
    /// Whether pooled values pass through a square root.
    pub square_root: bool,
    /// How many times 2 × 2 neighbouring cells are summed for the next stage.
    pub smoothing: usize,
    /// The channels that the next stage gets. 0 in the last stage.
    pub projection: usize,
}

impl Stage {
    /// The paper's stage: stride 1, contrast normalisation of bytes, ReLU and quadrant sums.
    pub const fn new(patch: usize, filters: usize) -> Self {
        Self {
            patch,
            stride: 1,
            padding: 0,
            contrast_epsilon: Some(10.0),
            keep_contrast: false,
            filters,
            sign_split: false,
            activation: Activation::Relu,
            unit_length: false,
            pool: Pool::Sum,
            window: 0,
            grid: [2, 2],
            square_root: false,
            smoothing: 0,
            projection: 0,
        }
    }

    /// 2 with sign split, otherwise 1.
    pub(crate) const fn signs(&self) -> usize {
        1 + self.sign_split as usize
    }

    /// The outputs at each position: the filters, twice with sign split.
    pub const fn outputs(&self) -> usize {
        self.filters.saturating_mul(self.signs())
    }

    /// The features that this stage gives.
    pub const fn features(&self) -> usize {
        self.grid[0].saturating_mul(self.grid[1]).saturating_mul(self.outputs())
    }
}
