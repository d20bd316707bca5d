//! The size of an image or a map, and how other sizes are brought to it.

use core::fmt;

/// Height, width and channel count. A plain vector of `n` values is `1 × 1 × n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Shape {
    /// Rows.
    pub height: usize,
    /// Columns.
    pub width: usize,
    /// Values at each position.
    pub channels: usize,
}

impl Shape {
    /// A shape of the given size.
    pub const fn new(height: usize, width: usize, channels: usize) -> Self {
        Self { height, width, channels }
    }

    /// The number of values in one image, or `usize::MAX` if that does not fit.
    pub const fn values(self) -> usize {
        self.height.saturating_mul(self.width).saturating_mul(self.channels)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { height, width, channels } = *self;
        // Arrays put the height first, and cameras the width.
        if height != width && height > 1 {
            write!(f, "{height} high × {width} wide × {channels}")
        } else {
            write!(f, "{height} × {width} × {channels}")
        }
    }
}

/// How a picture of another size becomes a model's input. The model records it; the host applies it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resize {
    /// The model was trained on data at its own size.
    #[default]
    None,
    /// Scale until the picture covers the input, and keep the centre.
    Crop,
    /// Scale each axis on its own.
    Stretch,
}
