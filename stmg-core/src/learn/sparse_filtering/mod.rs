//! Sparse filtering's objective and its exact gradient, over chunks of samples.
//!
//! A feature's norm depends on every sample, so the gradient has two parts: one with the norms held
//! still, and one through them. The second is each filter's `∂‖h‖²/∂w` times one number. So one
//! pass finds the norms and their slopes, and another finds all the rest.

mod gram;
mod objective;
mod shard;
#[cfg(test)]
mod tests;

pub use objective::{Group, Objective, Samples};
use shard::{CHUNK, Goal, Pass, Totals};

use crate::Error;
use crate::error::{check_length, require};
use crate::kernels::activation::SOFTENING;
use crate::kernels::elementwise::add_scaled;
use crate::kernels::{PANEL, panel_width};
use crate::parallel::{Join, map_chunks, one_after_the_other};
use crate::simd::{Backend, dispatch, padded};
use crate::storage::{bytes_for, carve, floats_in, total};

/// The objective at one set of weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evaluation {
    /// The loss, with its penalties.
    pub loss: f64,
    /// The mean L1 norm of a sample's features: 1 if one is active, `√features` if all are equally.
    pub mean_size: f64,
    /// The share of the samples that any feature answers to. The others are left out of the mean.
    pub answered: f64,
}

/// Sparse filtering's objective (Ngiam and others, 2011) over fixed samples, for any optimiser.
/// Weights and gradients are inputs × features, row by row.
///
/// ```
/// use stmg_core::algorithms::{Objective, Samples, SparseFiltering};
///
/// let mut rows = [0.0; 3 * Samples::stride_for(2)];
/// let samples = Samples::copy_of(&[1.0, 0.1, 0.2, 1.0, 0.9, -0.1], 2, &mut rows)?;
/// let objective = Objective::new(2);
/// let mut storage = vec![0; SparseFiltering::storage_bytes(&samples, &objective)?];
/// let mut problem = SparseFiltering::new(samples, objective, &mut storage)?;
///
/// let (mut weights, mut gradient) = ([1.0, 0.6, 0.5, 1.0], [0.0; 4]);
/// let first = problem.evaluate(&weights, &mut gradient)?.loss;
/// for _ in 0..50 {
///     weights.iter_mut().zip(gradient).for_each(|(weight, slope)| *weight -= 0.05 * slope);
///     problem.evaluate(&weights, &mut gradient)?;
/// }
/// assert!(problem.evaluate(&weights, &mut gradient)?.loss < 0.9 * first);
/// # Ok::<(), stmg_core::Error>(())
/// ```
#[derive(Debug)]
pub struct SparseFiltering<'a> {
    samples: Samples<'a>,
    objective: Objective,
    machine: (Backend, Join),
    gram: &'a [f32],
    costs: &'a [f32],
    /// This and `norm_slopes` are in panels.
    weights: &'a mut [f32],
    /// Half of `∂‖h‖²/∂W`.
    norm_slopes: &'a mut [f32],
    gains: &'a mut [f32],
    eigenvector: &'a mut [f32],
    shards: &'a mut [f32],
}

impl<'a> SparseFiltering<'a> {
    /// The samples in a shard. Each shard sums a gradient of its own, so there are not many, and
    /// their number follows from the sizes alone: the threads take no part in the result.
    fn shard_samples(samples: &Samples, objective: &Objective) -> usize {
        const FLOATS: usize = 1 << 25;
        let chunks = samples.count().div_ceil(CHUNK);
        let affordable =
            FLOATS / total(&shard::buffers(samples.inputs, padded(objective.features)));
        let shards = 1 << (chunks / 8).min(affordable.max(2)).clamp(1, 32).ilog2();
        chunks.div_ceil(shards) * CHUNK
    }

    fn buffers(samples: &Samples, objective: &Objective) -> [usize; 7] {
        let columns = padded(objective.features);
        let shard = shard::buffers(samples.inputs, columns);
        let shards = samples.count().div_ceil(Self::shard_samples(samples, objective));
        let (gram, costs) = (gram::memory(samples, objective), Group::ALL.len() * columns);
        [gram, costs, shard[0], shard[0], columns, columns, total(&shard).saturating_mul(shards)]
    }

    /// The exact storage that [`SparseFiltering::new`] takes.
    pub fn storage_bytes(samples: &Samples, objective: &Objective) -> Result<usize, Error> {
        samples.check()?;
        objective.check()?;
        let bytes = bytes_for(total(&Self::buffers(samples, objective)));
        require!(bytes <= i32::MAX as usize, "filters", "times the patch must fit in 2 GiB");
        Ok(bytes)
    }

    /// Prepares for any number of evaluations.
    pub fn new(
        samples: Samples<'a>,
        objective: Objective,
        storage: &'a mut [u8],
    ) -> Result<Self, Error> {
        Self::on(samples, objective, (Backend::default(), one_after_the_other), storage)
    }

    /// The same with these instructions and threads.
    #[doc(hidden)]
    pub fn on(
        samples: Samples<'a>,
        objective: Objective,
        machine: (Backend, Join),
        storage: &'a mut [u8],
    ) -> Result<Self, Error> {
        Self::storage_bytes(&samples, &objective)?;
        let buffers = Self::buffers(&samples, &objective);
        let memory = floats_in(storage, total(&buffers))?;
        memory.fill(0.0);
        let [gram, costs, weights, norm_slopes, gains, eigenvector, shards] =
            carve(memory, buffers);
        // No feature is negative, so the leading eigenvector is close to this one.
        eigenvector.fill(1.0);
        if !gram.is_empty() {
            gram::accumulate(machine, &samples, gram);
        }
        for (group, costs) in Group::ALL.into_iter().zip(costs.chunks_mut(gains.len())) {
            (0..).zip(costs).for_each(|(feature, cost)| *cost = objective.cost(group, feature));
        }
        Ok(Self {
            samples,
            objective,
            machine,
            gram,
            costs,
            weights,
            norm_slopes,
            gains,
            eigenvector,
            shards,
        })
    }

    /// The objective at `weights`. Writes its gradient.
    pub fn evaluate(&mut self, weights: &[f32], gradient: &mut [f32]) -> Result<Evaluation, Error> {
        check_length("gradient", weights.len(), gradient.len())?;
        self.gains(weights)?;
        let totals = self.pass(self.samples, Goal::Gradient);
        let Objective { features, weight_decay, .. } = self.objective;
        let (direct, through_norms) = self.shards.split_at(self.weights.len());
        for (column, at, count) in runs(self.samples.inputs, features) {
            let (feature, row) = (column % features, column..column + count);
            let slopes = direct[at..].iter().zip(&self.norm_slopes[at..]);
            let scales = self.gains[feature..].iter().zip(&through_norms[feature..]);
            let outputs = gradient[row.clone()].iter_mut().zip(&weights[row]);
            for ((out, weight), ((direct, norm), (gain, share))) in outputs.zip(slopes.zip(scales))
            {
                *out = gain * (direct - gain * share * norm) + weight_decay * weight;
            }
        }
        let mut loss = totals.loss;
        if weight_decay > 0.0 {
            let squares: f64 = weights.iter().map(|&w| f64::from(w) * f64::from(w)).sum();
            loss += f64::from(weight_decay) / 2.0 * squares;
        }
        if !loss.is_finite() {
            return Err(Error::NotFinite);
        }
        Ok(Evaluation {
            loss,
            mean_size: totals.sizes / totals.squares.max(f64::MIN_POSITIVE),
            answered: totals.squares / self.samples.count() as f64,
        })
    }

    /// One over each feature's norm over the samples: what a model stores to encode a lone sample.
    pub fn gains(&mut self, weights: &[f32]) -> Result<&[f32], Error> {
        let (inputs, features) = (self.samples.inputs, self.objective.features);
        check_length("weights", inputs * features, weights.len())?;
        for (from, to, count) in runs(inputs, features) {
            self.weights[to..][..count].copy_from_slice(&weights[from..][..count]);
        }
        if self.gram.is_empty() {
            self.pass(self.samples, Goal::Norms);
            let (slopes, squares) = self.shards.split_at(self.weights.len());
            self.norm_slopes.copy_from_slice(slopes);
            self.gains.copy_from_slice(&squares[..self.gains.len()]);
        } else {
            let Self { machine, samples, gram, weights, norm_slopes, gains, .. } = self;
            gram::norms(*machine, samples, gram, weights, norm_slopes, gains);
        }
        let (gains, padding) = self.gains.split_at_mut(features);
        padding.fill(0.0);
        if !gains.iter().all(|squares| squares.is_finite()) {
            return Err(Error::NotFinite);
        }
        gains.iter_mut().for_each(|squares| *squares = 1.0 / libm::sqrtf(*squares + SOFTENING));
        Ok(gains)
    }

    /// The mean eigenvalue of the normalised features' Gram matrix, over the largest. The power
    /// method starts where the last call ended, so along a descent it takes a pass or two.
    #[doc(hidden)]
    pub fn roundness(&mut self, weights: &[f32]) -> Result<f64, Error> {
        const MAX_STEPS: usize = 50;
        const TOLERANCE: f64 = 1e-6;
        let dot = |a: &[f32], b: &[f32]| -> f64 {
            a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
        };
        self.gains(weights)?;
        let (features, mut roundness) = (self.objective.features, 0.0);
        for _ in 0..MAX_STEPS {
            let totals = self.pass(Samples { groups: &[], ..self.samples }, Goal::Eigenvector);
            let vector = &mut self.eigenvector[..features];
            let image = &self.shards[self.weights.len()..][..features];
            let (along, squares) = (dot(vector, image), dot(image, image));
            if squares == 0.0 {
                break;
            }
            let largest = squares / along;
            roundness = totals.squares / features as f64 / largest;
            // Both quotients are below the eigenvalue, and they meet at it.
            if along / dot(vector, vector) >= largest * (1.0 - TOLERANCE) {
                break;
            }
            vector.iter_mut().zip(image).for_each(|(v, image)| *v = image / largest as f32);
        }
        Ok(roundness)
    }

    /// Runs every shard, and sums their matrices and their features' sums into the first.
    fn pass(&mut self, samples: Samples, goal: Goal) -> Totals {
        let (backend, join) = self.machine;
        let costs = if goal == Goal::Eigenvector { &*self.eigenvector } else { self.costs };
        let activation = self.objective.activation;
        let pass = Pass { goal, activation, weights: self.weights, gains: self.gains, costs };
        let count = Self::shard_samples(&samples, &self.objective);
        let run = |index: usize, memory: &mut [f32]| {
            dispatch!(backend, |s| pass.run(s, samples.part(index * count, count), memory))
        };
        let buffers @ [matrix, sums, _] = shard::buffers(samples.inputs, self.gains.len());
        let totals = map_chunks(join, (0, self.shards), total(&buffers), &run, Totals::plus);

        let results = if goal == Goal::Eigenvector { matrix } else { 0 }..matrix + sums;
        let (first, others) = self.shards.split_at_mut(total(&buffers));
        dispatch!(backend, |s| for other in others.chunks_exact(total(&buffers)) {
            add_scaled(s, &mut first[results.clone()], 1.0, &other[results.clone()]);
        });
        totals
    }
}

/// Each run of weights that is whole in both layouts: its place by rows, in panels, and its length.
fn runs(inputs: usize, features: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    (0..features).step_by(PANEL).flat_map(move |column| {
        let (width, count) = (panel_width(features, column / PANEL), PANEL.min(features - column));
        (0..inputs).map(move |row| (row * features + column, column * inputs + row * width, count))
    })
}
