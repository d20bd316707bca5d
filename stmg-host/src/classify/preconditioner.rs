//! Scaling the features' strongest directions down to the rest.
//!
//! Pooled features are so correlated that a few directions hold most of their variance. Those
//! would limit SGD's step, and the many weak directions, which carry points of accuracy, would
//! never be learned. Only the gradient is scaled, so the optimum stays where it is.

use super::store::Store;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::random::{Random, normal};

const DIRECTIONS: usize = 192;
const POWER_ITERATIONS: usize = 2;

pub(super) struct Preconditioner {
    /// Features × directions: orthonormal columns, or zeros past the data's rank.
    directions: Matrix,
    /// The mean square along each, largest first.
    variances: Vec<f32>,
}

impl Preconditioner {
    /// Finds the directions by randomised subspace iteration on a sample of the rows.
    pub fn new(store: &Store, sample: &[usize], random: &mut Random) -> Result<Self> {
        let count = DIRECTIONS.min(sample.len()).min(store.features());
        let mut span = normal(sample.len(), count, 1.0, random);
        for _ in 0..POWER_ITERATIONS {
            let (directions, _) = orthonormal(&store.transposed_times(sample.into(), &span))?;
            (span, _) = orthonormal(&store.times(sample.into(), &directions))?;
        }
        let (directions, squares) = orthonormal(&store.transposed_times(sample.into(), &span))?;
        let variances = squares.iter().map(|squares| squares / sample.len() as f32).collect();
        Ok(Self { directions, variances })
    }

    /// Scales `gradient` so that no direction curves more than the weakest one found. `floor` is
    /// the curvature that the penalty and dropout add to every direction.
    pub fn apply(&self, gradient: &mut Matrix, floor: f32) {
        let weakest = self.variances[self.variances.len() - 1] + floor;
        let mut along = self.directions.transposed_times(gradient);
        for (row, variance) in along.each_row_mut().zip(&self.variances) {
            // The directions are only so exact in f32, so none is scaled down without limit.
            let kept = (weakest / (variance + floor)).max(1e-4);
            row.iter_mut().for_each(|value| *value *= 1.0 - kept);
        }
        gradient.add_scaled(-1.0, &self.directions.times(&along));
    }
}

/// The left singular vectors of a tall matrix, and the squares of its singular values.
fn orthonormal(tall: &Matrix) -> Result<(Matrix, Vec<f32>)> {
    let (squares, vectors) = tall.transposed_times(tall).eigen()?;
    let (size, noise) = (squares.len(), 1e-6 * squares[0]);
    let gain = |at: usize| if squares[at] > noise { squares[at].sqrt().recip() } else { 0.0 };
    let basis = tall.times(&Matrix::from_fn(size, size, |row, at| vectors[row][at] * gain(at)));
    // One Newton step removes the rounding that squaring the matrix left, and keeps the order.
    let overlap = basis.transposed_times(&basis);
    let step = Matrix::from_fn(size, size, |i, j| 1.5 * f32::from(i == j) - 0.5 * overlap[i][j]);
    Ok((basis.times(&step), squares))
}
