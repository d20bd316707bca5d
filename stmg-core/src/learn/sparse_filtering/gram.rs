//! The shortcut of the soft absolute value: `Σ h² = wᵀ (XᵀX) w + N ε`, with no pass over the data.

use super::objective::{Objective, Samples};
use super::shard::CHUNK;
use crate::Activation;
use crate::kernels::PANEL;
use crate::kernels::activation::SOFTENING;
use crate::kernels::product::{Lhs, Output, product};
use crate::parallel::{Join, map_chunks};
use crate::simd::Backend;

/// The Gram matrix of this many inputs takes 64 MiB.
const MAX_INPUTS: usize = 4096;

/// The rows of the Gram matrix that one job sums.
const BAND: usize = 48;

/// The floats of `XᵀX`, or 0 where it does not apply or a pass over the data is no dearer.
pub(super) fn memory(samples: &Samples, objective: &Objective) -> usize {
    let pays = samples.inputs <= samples.count().min(MAX_INPUTS);
    let applies = objective.activation == Activation::SoftAbs;
    if applies && pays { samples.inputs * samples.stride() } else { 0 }
}

/// Adds `XᵀX` to `gram`.
pub(super) fn accumulate((backend, join): (Backend, Join), samples: &Samples, gram: &mut [f32]) {
    let stride = samples.stride();
    let sum_band = |band: usize, out: &mut [f32]| {
        for chunk in samples.values.chunks(CHUNK * stride) {
            let (count, rows) = (chunk.len() / stride, out.len() / stride);
            let lhs = Lhs::new(&chunk[band * BAND..], count, rows, stride).transposed();
            product(backend, lhs, chunk, stride, out, Output::Add);
        }
    };
    map_chunks(join, (0, gram), BAND * stride, &sum_band, |(), ()| ());
}

/// Gives what a pass for the norms would: `XᵀX W` in `slopes`, and `Σ h²` in `squares`.
pub(super) fn norms(
    (backend, join): (Backend, Join),
    samples: &Samples,
    gram: &[f32],
    weights: &[f32],
    slopes: &mut [f32],
    squares: &mut [f32],
) {
    let (inputs, panel) = (samples.inputs, samples.inputs * PANEL);
    let gram = Lhs::new(gram, inputs, inputs, samples.stride());
    let multiply_panel = |index: usize, out: &mut [f32]| {
        product(backend, gram, &weights[index * panel..], out.len() / inputs, out, Output::Replace);
    };
    map_chunks(join, (0, slopes), panel, &multiply_panel, |(), ()| ());

    let panels = weights.chunks(panel).zip(slopes.chunks(panel));
    for ((weights, slopes), squares) in panels.zip(squares.chunks_mut(PANEL)) {
        let mut sums = [0.0; PANEL];
        for (weights, slopes) in weights.chunks(squares.len()).zip(slopes.chunks(squares.len())) {
            for (sum, (&weight, &slope)) in sums.iter_mut().zip(weights.iter().zip(slopes)) {
                *sum += f64::from(weight) * f64::from(slope);
            }
        }
        for (square, sum) in squares.iter_mut().zip(sums) {
            // Rounding can take a filter that the data never reach below zero.
            *square = sum.abs() as f32 + samples.count() as f32 * SOFTENING;
        }
    }
}
