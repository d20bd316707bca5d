//! The bounds that keep every sum near or below 2³⁰, for any input and any accepted file.

use crate::error::require;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::padded;
use crate::storage::smaller;
use crate::whole::isqrt;
use crate::{Architecture, Error, Pool};

/// A pixel is a byte less this, so it is also a pixel's largest size.
pub const PIXEL_CENTRE: i32 = 128;
/// The weights of one column of the grid add up to at most this, in size.
pub const COLUMN_MIX_SUM: i64 = 1 << 15;
/// A weight that mixes rows is at most this, in size.
pub const ROW_MIX_LIMIT: i64 = (1 << 11) - 1;
/// The binary places of a weight that mixes rows, and of a feature's gain for the classifier.
pub const FRACTION_BITS: i32 = 12;
/// The largest square root of a cell or a feature.
pub const LARGEST_ROOT: i32 = 2896;
/// The largest shift.
pub const MAX_SHIFT: i64 = 30;
/// A projection's bias is at most this, in size.
pub const PROJECTION_BIAS_LIMIT: i64 = (1 << 30) - 1;
/// The largest term that is added under a square root.
pub const MAX_EPSILON: i64 = 1 << 60;

/// The most values in a patch, or outputs in a projection.
const MAX_DEPTH: usize = 1 << 16;

/// Refuses a shape whose sums could not be kept within 32 bits.
pub fn check(architecture: &Architecture) -> Result<(), Error> {
    for geometry in architecture.geometries() {
        require!(geometry.depth <= MAX_DEPTH, "patch", "must have at most 65,536 values in int8");
        require!(
            geometry.stage.projection == 0 || projection_depth(&geometry) <= MAX_DEPTH,
            "filters",
            "must give at most 65,536 outputs to a projection in int8"
        );
    }
    Ok(())
}

/// The largest size of `depth` values whose product with any bytes is at most 2³⁰.
const fn product_limit(depth: usize) -> usize {
    smaller(i16::MAX as usize, (1 << 23) / depth)
}

/// The largest size of a value that the stage's sums allow it to read. It is never under a pixel's.
pub fn input_limit(geometry: &Geometry) -> i32 {
    let limit = product_limit(geometry.depth);
    // With contrast, the sum of a patch's squares must fit too.
    let squared = |_| smaller(limit, isqrt(((1 << 30) / geometry.depth) as u64) as usize);
    geometry.stage.contrast_epsilon.map_or(limit, squared) as i32
}

/// The values of one cell: each sign's filters, padded.
#[inline(never)]
pub(crate) const fn projection_depth(geometry: &Geometry) -> usize {
    geometry.stage.signs() * padded(geometry.stage.filters)
}

/// The largest size of a value that the stage's projection reads.
pub const fn projection_limit(geometry: &Geometry) -> i32 {
    product_limit(projection_depth(geometry)) as i32
}

/// The bits that each position's output gives up, so that a cell's sum fits.
pub const fn pool_shift(geometry: &Geometry) -> i32 {
    // The first cell is the largest.
    let positions = geometry.span(0, 0).end * geometry.span(1, 0).end;
    match geometry.stage.pool {
        Pool::Sum => positions.next_power_of_two().ilog2() as i32,
        Pool::Max => 0,
    }
}
