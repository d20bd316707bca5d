//! The vector kernels, each written once over the `Simd` trait.

pub(crate) mod activation;
pub(crate) mod backpropagation;
pub(crate) mod codes;
pub(crate) mod contrast;
pub(crate) mod elementwise;
pub(crate) mod fft;
pub(crate) mod large_tiles;
pub(crate) mod product;
pub(crate) mod top_k;
pub(crate) mod winograd;

use crate::simd::padded;
use crate::storage::smaller;

/// Matrices are stored as panels of this many columns, each row-major, so that a product reads
/// one panel straight through. The last panel is padded with zeros to whole vectors.
pub const PANEL: usize = 64;

/// A chip has little flash, so it leaves out the forms of a kernel that are there only for speed.
pub(crate) const IS_CHIP: bool = cfg!(target_os = "none");

/// The padded width of panel `index` of a matrix with `columns` columns.
pub(crate) const fn panel_width(columns: usize, index: usize) -> usize {
    smaller(PANEL, padded(columns) - index * PANEL)
}
