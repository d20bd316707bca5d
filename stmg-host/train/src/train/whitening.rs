//! The affine map `x ← (x − μ) Z` that patches pass through before a learner sees them.

use crate::base::matrix::Matrix;
use crate::recipe::StageRecipe;
use stmg_base::error::Result;
use stmg_core::internal::Geometry;

/// `Z = diag(gains) · zca · scale`. Its factors are apart so that a plain scaling needs no matrix.
pub(crate) struct Whitening {
    pub mean: Vec<f32>,
    pub gains: Vec<f32>,
    pub zca: Option<Matrix>,
    pub scale: f32,
}

impl Whitening {
    /// Learns the map that the recipe asks for, and applies it to the patches.
    pub(super) fn learn(
        patches: &mut Matrix,
        geometry: &Geometry,
        recipe: &StageRecipe,
    ) -> Result<Self> {
        let depth = patches.columns();
        let is_normalised = geometry.stage.contrast_epsilon.is_some();
        let mut whitening =
            Self { mean: vec![0.0; depth], gains: vec![1.0; depth], zca: None, scale: 1.0 };
        if recipe.whiten || !is_normalised {
            whitening.mean = patches.centre();
        }
        if !is_normalised {
            // This gives ε and the rate the unit that contrast normalisation would have.
            let is_vector = (geometry.input.height, geometry.input.width) == (1, 1);
            whitening.gains = standardise(patches, is_vector);
        }
        if recipe.whiten {
            patches.transform(whitening.zca.insert(zca(patches, recipe.whitening_epsilon as f32)?));
        }
        if recipe.unit_patches {
            whitening.scale = inverse_root(patches.sum_of_squares() / patches.rows() as f64);
            patches.scale(whitening.scale);
        }
        Ok(whitening)
    }
}

/// `V diag(1 / √(λ + ε)) Vᵀ` for the covariance of centred patches.
pub(crate) fn zca(centred: &Matrix, epsilon: f32) -> Result<Matrix> {
    let mut covariance = centred.transposed_times(centred);
    covariance.scale(1.0 / (centred.rows().max(2) - 1) as f32);
    let (values, vectors) = covariance.eigen()?;
    let size = values.len();
    let scaled =
        Matrix::from_fn(size, size, |row, at| vectors[row][at] / (values[at] + epsilon).sqrt());
    Ok(scaled.times_transposed(&vectors))
}

/// Scales centred patches to a variance of 1, each column or all together. Returns the gains.
pub(super) fn standardise(centred: &mut Matrix, each_column: bool) -> Vec<f32> {
    let mut variances = vec![0.0; centred.columns()];
    let share = 1.0 / centred.rows() as f64;
    for row in centred.each_row() {
        variances.iter_mut().zip(row).for_each(|(sum, &x)| *sum += share * f64::from(x).powi(2));
    }
    if !each_column {
        let mean = variances.iter().sum::<f64>() / variances.len() as f64;
        variances.fill(mean);
    }
    let gains: Vec<_> = variances.into_iter().map(inverse_root).collect();
    for row in centred.each_row_mut() {
        row.iter_mut().zip(&gains).for_each(|(value, gain)| *value *= gain);
    }
    gains
}

/// 0 for a constant, which then takes no part.
fn inverse_root(variance: f64) -> f32 {
    Some(variance.sqrt().recip() as f32).filter(|gain| gain.is_finite()).unwrap_or(0.0)
}
