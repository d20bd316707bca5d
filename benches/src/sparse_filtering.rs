//! Sparse filtering's objective and gradient at the paper's size.

use stmg_core::algorithms::{Objective, Samples, SparseFiltering};
use stmg_core::internal::Join;
use stmg_core::{Backend, Error};

use crate::learning::{SIZE, STRIDE};
use crate::{Workload, aligned, noise, time};

/// One evaluation over a batch of noise, on one thread.
pub fn workload(backend: Backend) -> Workload {
    let (mut noise, patches) = (noise(), aligned(SIZE.batch * STRIDE));
    for patch in patches.chunks_exact_mut(STRIDE) {
        patch[..SIZE.patch].fill_with(&mut noise);
    }
    let weights = Vec::from_iter((0..SIZE.patch * SIZE.filters).map(|_| noise()));
    let join: Join = |first, second| _ = (first(), second());
    let mut filtering = filtering(backend, join, patches).unwrap();
    let mut gradient = vec![0.0; weights.len()];
    let evaluate = move || filtering.evaluate(&weights, &mut gradient).unwrap().loss;
    Workload::new("sparse filtering", 0, evaluate)
}

fn filtering(backend: Backend, join: Join, patches: &[f32]) -> Result<SparseFiltering<'_>, Error> {
    let samples = Samples { values: patches, inputs: SIZE.patch, groups: &[] };
    let objective = Objective::new(SIZE.filters);
    let storage = aligned(SparseFiltering::storage_bytes(&samples, &objective)?);
    SparseFiltering::on(samples, objective, (backend, join), storage)
}

/// The seconds of the fastest of some evaluations over padded patches, the loss and the gradient.
pub fn evaluate(
    backend: Backend,
    patches: &[f32],
    weights: &[f32],
) -> Result<(f64, f64, Vec<f32>), Error> {
    let join: Join = |first, second| _ = rayon::join(first, second);
    let mut filtering = filtering(backend, join, patches)?;
    let mut gradient = vec![0.0; weights.len()];
    let loss = filtering.evaluate(weights, &mut gradient)?.loss;
    let times = (0..5).map(|_| time(|| filtering.evaluate(weights, &mut gradient)).as_secs_f64());
    Ok((times.fold(f64::INFINITY, f64::min), loss, gradient))
}
