//! The narrow path: a convolution in 16-bit integers, at up to twice the speed of `f32`.
//!
//! Filters and patches are scaled to a length of at most 32,767 and rounded, so by Cauchy and
//! Schwarz their product fits an `i32`. Rounding moves a vector of `n` values by at most `√n / 2`.
//! Patches are rounded after contrast normalisation, so a bright, flat image loses no more than any
//! other. Where it pays, [`winograd`] halves the work again.

use super::winograd;
use crate::model::tensor::Tensor;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::Word;

/// A little under `i16::MAX`, for the rounding in a computed length.
pub(crate) const LENGTH: f32 = 32_700.0;

/// The largest error in a response, as a share of its filter's length times the length of the
/// image's longest patch. A contrast-normalised patch of `n` values is no longer than `√n`.
///
/// Winograd's form sets it: it has fewer bits, and moves a weight by up to 1 and a pixel by up to ½.
pub fn narrow_error_bound(values: usize) -> f32 {
    let moved = libm::sqrtf(values as f32) / winograd::LENGTH;
    moved * (1.5 + moved / 2.0)
}

/// One stage's filters in 16 bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Narrow<'a> {
    /// Half the patch's values × filters: each word has the weights of two neighbouring values.
    pub pairs: Tensor<'a>,
    /// 1 × filters: the weight that the integer 1 stands for.
    pub steps: Tensor<'a>,
    pub winograd: Option<winograd::Filters<'a>>,
}

impl<'a> Narrow<'a> {
    fn sizes(geometry: &Geometry) -> [[usize; 2]; 2] {
        [geometry.depth.div_ceil(2), 1].map(|rows| [rows, geometry.stage.filters])
    }

    pub fn words(geometry: &Geometry) -> usize {
        let tiled = if winograd::pays(geometry) { winograd::Filters::words(geometry) } else { 0 };
        Self::sizes(geometry).into_iter().map(Tensor::words).sum::<usize>() + tiled
    }

    /// Takes a stage's filters from the front of `words`.
    pub fn take(words: &mut &'a [Word], geometry: &Geometry) -> Self {
        let [pairs, steps] = Self::sizes(geometry).map(|size| Tensor::take(words, size));
        let winograd = winograd::pays(geometry).then(|| winograd::Filters::take(words, geometry));
        Self { pairs, steps, winograd }
    }

    /// Writes what [`Narrow::take`] reads, to zeroed words.
    pub fn write(geometry: &Geometry, filters: Tensor, out: &mut [Word]) {
        let [pairs, steps] = Self::sizes(geometry);
        for filter in 0..geometry.stage.filters {
            let weights = || (0..geometry.depth).map(|row| f64::from(filters.get(row, filter)));
            let step = libm::sqrt(weights().map(|w| w * w).sum()) / f64::from(LENGTH);
            for (row, weight) in weights().enumerate() {
                // A filter of length 0 gives NaN here, which the cast turns into 0.
                let rounded = (weight / step + 0.5f64.copysign(weight)) as i16;
                let word = &mut out[Tensor::index(pairs, row / 2, filter)];
                word[row % 2 * 2..][..2].copy_from_slice(&rounded.to_le_bytes());
            }
            out[Tensor::words(pairs) + Tensor::index(steps, 0, filter)] =
                (step as f32).to_le_bytes();
        }
        if winograd::pays(geometry) {
            let out = &mut out[Tensor::words(pairs) + Tensor::words(steps)..];
            winograd::Filters::write(geometry, filters, out);
        }
    }
}
