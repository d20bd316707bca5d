//! Sparse filtering's objective and gradient at the paper's size.

use stmg_core::internal::{Join, Objective, Samples, SparseFiltering};
use stmg_core::{Backend, Error};

use crate::learning::SIZE;
use crate::{aligned, time};

/// The seconds of the fastest of some evaluations over padded patches, the loss and the gradient.
pub fn evaluate(
    backend: Backend,
    patches: &[f32],
    weights: &[f32],
) -> Result<(f64, f64, Vec<f32>), Error> {
    let samples = Samples { values: patches, inputs: SIZE.patch, groups: &[] };
    let objective = Objective::new(SIZE.filters);
    let storage = aligned(SparseFiltering::storage_bytes(&samples, &objective)?);
    let join: Join = |first, second| _ = rayon::join(first, second);
    let mut filtering = SparseFiltering::new(samples, objective, (backend, join), storage)?;
    let mut gradient = vec![0.0; weights.len()];
    let loss = filtering.evaluate(weights, &mut gradient)?.loss;
    let times = (0..5).map(|_| time(|| filtering.evaluate(weights, &mut gradient)).as_secs_f64());
    Ok((times.fold(f64::INFINITY, f64::min), loss, gradient))
}
