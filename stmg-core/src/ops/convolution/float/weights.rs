//! A stage's matrices, read in place.

use super::narrow::Narrow;
use crate::model::tensor::{Part, Tensor};
use crate::ops::convolution::geometry::Geometry;
use crate::simd::Word;

/// One stage's matrices.
pub(crate) struct Weights<'a> {
    pub filters: Tensor<'a>,
    pub bias: Tensor<'a>,
    pub gain: Tensor<'a>,
    pub row_mix: Tensor<'a>,
    pub column_mix: Tensor<'a>,
    pub projection: Tensor<'a>,
    pub projection_bias: Tensor<'a>,
    pub narrow: Option<Narrow<'a>>,
}

impl<'a> Weights<'a> {
    /// Takes a stage's matrices from the front of `words`.
    pub fn take(words: &mut &'a [Word], geometry: &Geometry, narrow: Option<Narrow<'a>>) -> Self {
        let [filters, bias, gain, row_mix, column_mix, projection, projection_bias] =
            Part::ALL.map(|part| Tensor::take(words, part.size(geometry)));
        Self { filters, bias, gain, row_mix, column_mix, projection, projection_bias, narrow }
    }
}

/// One stage, ready to run.
#[derive(Clone, Copy)]
pub(crate) struct StagePass<'a> {
    pub index: usize,
    pub geometry: &'a Geometry,
    pub weights: &'a Weights<'a>,
}
