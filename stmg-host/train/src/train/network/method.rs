//! What a way to compute a layer's sums must do.

use crate::base::aligned::Aligned;
use crate::base::matrix::Matrix;

/// What the layers of one pass use in turn.
pub(super) type Buffers = [Aligned<f32>; 4];

/// Each row of a map is one place of one sample. Sums come cell by cell, so that pooling finds a
/// cell's rows together.
pub(super) trait Method: Send + Sync {
    /// The weights as the way forward reads them, and as the way back does.
    fn factors(&self, weights: &Matrix) -> [Matrix; 2];

    fn forward(&self, factors: &Matrix, map: &Matrix, sums: &mut Matrix, buffers: &mut Buffers);

    /// The gradient of the weights, from those of the sums. Given the factors of the way back, it
    /// also replaces `map` by its gradients.
    fn backward(
        &self,
        factors: Option<&Matrix>,
        map: &mut Matrix,
        gradients: &Matrix,
        buffers: &mut Buffers,
    ) -> Matrix;
}
