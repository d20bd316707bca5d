//! Folding whitening into filters, so that inference is one convolution.

use super::whitening::Whitening;
use crate::base::matrix::Matrix;

/// Takes filters for whitened patches, one in each row, and their biases. Returns the core's
/// `Filters` and `Bias`: with `U = Z W` and `c = μ U`, `±(x − μ) Z W + b = ±x U + (b ∓ c)`.
pub(crate) fn fold(
    whitening: &Whitening,
    filters: &Matrix,
    bias: &[f32],
    sign_split: bool,
) -> [Matrix; 2] {
    let mut folded = match &whitening.zca {
        Some(zca) => zca.times_transposed(filters),
        None => filters.transposed(),
    };
    let mut offsets = vec![0.0; bias.len()];
    for ((row, gain), &mean) in folded.each_row_mut().zip(&whitening.gains).zip(&whitening.mean) {
        for (weight, offset) in row.iter_mut().zip(&mut offsets) {
            *weight *= gain * whitening.scale;
            *offset += f64::from(mean) * f64::from(*weight);
        }
    }
    let bias = Matrix::from_fn(1 + usize::from(sign_split), bias.len(), |sign, filter| {
        bias[filter] + [-1.0, 1.0][sign] * offsets[filter] as f32
    });
    [folded, bias]
}
