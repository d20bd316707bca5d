//! The settings of one stage.

use crate::Activation;
use crate::storage::smaller;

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

/// How a stage moves along one axis of its map. [`Stage`] describes each setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Axis {
    /// The pixels in a patch.
    pub patch: usize,
    /// The distance between patches.
    pub stride: usize,
    /// The copies of the edge at each end.
    pub padding: usize,
    /// The distance between a patch's pixels.
    pub dilation: usize,
    /// The positions in a cell.
    pub window: usize,
}

impl Axis {
    /// The distance that a patch covers.
    pub const fn extent(&self) -> usize {
        self.patch.saturating_sub(1).saturating_mul(self.dilation).saturating_add(1)
    }

    /// In 16 bits each, to keep a model's view small. What does not fit stays past the limits.
    const fn packed(&self) -> [u16; 5] {
        const fn short(value: usize) -> u16 {
            smaller(value, u16::MAX as usize) as u16
        }
        let Self { patch, stride, padding, dilation, window } = *self;
        [short(patch), short(stride), short(padding), short(dilation), short(window)]
    }
}

/// One stage: patches, filters, an activation and pooling, and the link to the next stage.
///
/// ```text
/// map → pad → patches → contrast → filters → activation → cells ┬→ grid → √ → features
///                                                               └→ smooth → √ → project → next map
/// ```
///
/// `patch`, `stride`, `padding`, `dilation` and `window` hold along both axes, unless
/// [`Stage::with_axes`] gave the width settings of its own. Then they are the height's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stage {
    /// The side of a patch.
    pub patch: usize,
    /// The distance between patches.
    pub stride: usize,
    /// How many copies of the edge surround the map.
    pub padding: usize,
    /// The distance between a patch's pixels: with 1, they are neighbours.
    pub dilation: usize,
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
    /// The width's settings, if they differ from the height's.
    across: Option<[u16; 5]>,
}

impl Stage {
    /// All zeros, which take a chip no code to write.
    pub(crate) const BLANK: Self = Self {
        patch: 0,
        stride: 0,
        padding: 0,
        dilation: 0,
        contrast_epsilon: None,
        keep_contrast: false,
        filters: 0,
        sign_split: false,
        activation: Activation::Relu,
        unit_length: false,
        pool: Pool::Sum,
        window: 0,
        grid: [0, 0],
        square_root: false,
        smoothing: 0,
        projection: 0,
        across: None,
    };

    /// The paper's stage: stride 1, contrast normalisation of bytes, ReLU and quadrant sums.
    pub const fn new(patch: usize, filters: usize) -> Self {
        let contrast_epsilon = Some(10.0);
        Self {
            patch,
            stride: 1,
            dilation: 1,
            contrast_epsilon,
            filters,
            grid: [2, 2],
            ..Self::BLANK
        }
    }

    /// The settings along the height and along the width.
    pub const fn axes(&self) -> [Axis; 2] {
        let Self { patch, stride, padding, dilation, window, .. } = *self;
        let down = Axis { patch, stride, padding, dilation, window };
        let Some([patch, stride, padding, dilation, window]) = self.across else {
            return [down; 2];
        };
        let across = Axis {
            patch: patch as usize,
            stride: stride as usize,
            padding: padding as usize,
            dilation: dilation as usize,
            window: window as usize,
        };
        [down, across]
    }

    /// The same stage with these settings along the height and along the width.
    ///
    /// ```
    /// let stage = stmg_core::Stage::new(1, 32);
    /// let [down, mut across] = stage.axes();
    /// (across.patch, across.dilation) = (16, 3);
    /// assert_eq!(stage.with_axes([down, across]).axes().map(|axis| axis.extent()), [1, 46]);
    /// ```
    #[must_use]
    pub const fn with_axes(self, [down, across]: [Axis; 2]) -> Self {
        let Axis { patch, stride, padding, dilation, window } = down;
        let is_square = patch == across.patch
            && stride == across.stride
            && padding == across.padding
            && dilation == across.dilation
            && window == across.window;
        let across = if is_square { None } else { Some(across.packed()) };
        Self { patch, stride, padding, dilation, window, across, ..self }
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
