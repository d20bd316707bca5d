//! The narrow path for square, unbroken patches at stride 1, by Winograd's minimal filtering.
//!
//! A patch is cut into squares of 3 × 3, which count as further channels. The map and the filters
//! are rounded once, and all that follows is exact. Contrast normalisation comes last: the filters
//! sum to exactly zero, so a patch's mean drops out, and its gain multiplies the answers.

mod filters;
mod tiles;

pub(crate) use filters::Filters;
pub(crate) use tiles::{load_tiles, respond, tile_words};

use crate::kernels::elementwise::dot;
use crate::kernels::winograd::TERMS;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::{Simd, words};

/// The length of a rounded filter, and of the longest rounded pixel. A transform is at most four
/// times that, which fits an `i16`.
pub(crate) const LENGTH: f32 = 8175.0;

/// Up to these, four times a response is under `4 · 8303 · 57,289`, which fits an `i32`.
const MAX_PATCH: usize = 7;
const MAX_DEPTH: usize = 1 << 14;

/// The pairs of channels that a term sums over.
const fn pairs(geometry: &Geometry) -> usize {
    (geometry.stage.axes[0].patch.div_ceil(3).pow(2) * geometry.input.channels).div_ceil(2)
}

/// Whether tiles are possible, and take fewer instructions than single patches.
pub(crate) const fn pays(geometry: &Geometry) -> bool {
    const TRANSFORM: usize = 40;
    let [rows, columns] = [geometry.span(0, 0).end, geometry.span(1, 0).end];
    let tiles = (rows.div_ceil(2) * columns.div_ceil(2)) as u64;
    let [down, across] = &geometry.axes;
    matches!([down.stride, across.stride, down.dilation, across.dilation], [1, 1, 1, 1])
        && down.patch == across.patch
        && down.patch <= MAX_PATCH
        && geometry.depth <= MAX_DEPTH
        && tiles * ((TERMS * pairs(geometry) + TRANSFORM) as u64)
            < (rows * columns) as u64 * geometry.depth.div_ceil(2) as u64
}

/// What the integer 1 stands for in this map. Contrast normalisation would magnify the rounding of
/// a flat patch, so with it only a map of bytes will do.
#[inline(always)]
pub(crate) fn map_step<S: Simd>(s: S, geometry: &Geometry, map: &[f32]) -> Option<f32> {
    let map = &map[..geometry.padded_input().values()];
    if geometry.stage.contrast_epsilon.is_some() {
        return map.iter().all(|&value| f32::from(value as u8) == value).then_some(1.0);
    }
    let mut longest_squared = f32::MIN_POSITIVE;
    for pixel in map.chunks_exact(geometry.input.channels) {
        longest_squared = longest_squared.max(dot(s, pixel, words(pixel)));
    }
    Some(libm::sqrtf(longest_squared) / LENGTH)
}
