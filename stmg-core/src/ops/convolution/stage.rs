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

/// How a stage moves along one axis of its map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Axis {
    /// The pixels in a patch.
    pub patch: usize,
    /// The distance between patches.
    pub stride: usize,
    /// The copies of the edge at each end.
    pub padding: usize,
    /// The distance between a patch's pixels: with 1, they are neighbours.
    pub dilation: usize,
    /// The positions in a cell; those left over at the far edge are dropped. With 0 on both axes, the
    /// cells are those of the grid. Otherwise stored weights mix the cells into the grid.
    pub window: usize,
}

impl Axis {
    /// The distance that a patch covers.
    pub const fn extent(&self) -> usize {
        self.patch.saturating_sub(1).saturating_mul(self.dilation).saturating_add(1)
    }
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
    /// How it moves along the height, and along the width.
    pub axes: [Axis; 2],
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
    /// All zeros, which take a chip no code to write.
    pub(crate) const BLANK: Self = Self {
        axes: [Axis { patch: 0, stride: 0, padding: 0, dilation: 0, window: 0 }; 2],
        contrast_epsilon: None,
        keep_contrast: false,
        filters: 0,
        sign_split: false,
        activation: Activation::Relu,
        unit_length: false,
        pool: Pool::Sum,
        grid: [0, 0],
        square_root: false,
        smoothing: 0,
        projection: 0,
    };

    /// The paper's stage: stride 1, contrast normalisation of bytes, ReLU and quadrant sums.
    pub const fn new(patch: usize, filters: usize) -> Self {
        let contrast_epsilon = Some(10.0);
        Self {
            axes: [Axis { patch, stride: 1, padding: 0, dilation: 1, window: 0 }; 2],
            contrast_epsilon,
            filters,
            grid: [2, 2],
            ..Self::BLANK
        }
    }

    /// Sets the stride along both axes.
    pub const fn set_stride(&mut self, stride: usize) {
        [self.axes[0].stride, self.axes[1].stride] = [stride; 2];
    }

    /// Sets the padding along both axes.
    pub const fn set_padding(&mut self, padding: usize) {
        [self.axes[0].padding, self.axes[1].padding] = [padding; 2];
    }

    /// Sets the window along both axes.
    pub const fn set_window(&mut self, window: usize) {
        [self.axes[0].window, self.axes[1].window] = [window; 2];
    }

    /// Whether its cells are windows of positions, and not the places of the grid.
    pub const fn has_window(&self) -> bool {
        self.axes[0].window > 0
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
    #[inline(never)]
    pub const fn features(&self) -> usize {
        self.grid[0].saturating_mul(self.grid[1]).saturating_mul(self.outputs())
    }
}
