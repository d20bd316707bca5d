//! The steps of training. A batch is cut into shards by its size alone, so the threads take no part.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::convolution::Layer;
use super::layers::{Inputs, Network, Workspace};
use super::optimiser::{Optimiser, Rates};
use crate::base::matrix::Matrix;
use stmg_base::error::{Error, Result};

/// The moments that inference uses are the mean over this share of the steps, at the end.
const MEASURED: f64 = 0.02;
const FEWEST_MEASURED: usize = 8;

pub(crate) struct Descent {
    network: Network,
    optimiser: Optimiser,
    workspaces: Mutex<Vec<Workspace>>,
    /// The steps until moments are measured.
    unmeasured: usize,
    /// The sums of each layer's moments, and the samples that they are from.
    moments: Vec<Matrix>,
    measured: usize,
}

/// Part `index` of `count` parts that differ by one item at most.
pub(crate) fn part<T>(items: &[T], index: usize, count: usize) -> &[T] {
    &items[index * items.len() / count..(index + 1) * items.len() / count]
}

impl Descent {
    pub fn new(mut network: Network, steps: usize, rates: Rates) -> Self {
        network.moments = None;
        let measured =
            ((steps as f64 * MEASURED) as usize).max(FEWEST_MEASURED.min(steps.div_ceil(4)));
        Self {
            optimiser: Optimiser::new(&network.layers, steps, rates),
            workspaces: Mutex::default(),
            unmeasured: steps - measured,
            moments: network.layers.iter().map(|it| Matrix::zeros(2, it.bias.columns())).collect(),
            measured: 0,
            network,
        }
    }

    /// Runs `job` on each shard, with buffers that an earlier one has left in the cache.
    fn each<T: Send>(
        &self,
        shards: usize,
        job: impl Fn(usize, &mut Workspace) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let spare = || self.workspaces.lock().unwrap_or_else(PoisonError::into_inner);
        let each = (0..shards).into_par_iter().with_max_len(1).map(|index| {
            let mut work = spare().pop().unwrap_or_default();
            let outcome = job(index, &mut work);
            spare().push(work);
            outcome
        });
        each.collect()
    }

    /// The outputs of some shards in turn, each normalised by its own moments as in a step.
    pub fn outputs(
        &self,
        shards: usize,
        read: impl Fn(usize, &mut Inputs) -> Result<()> + Sync,
    ) -> Result<Matrix> {
        let outputs = |index, work: &mut Workspace| {
            read(index, &mut work.inputs).map(|()| self.network.forward(work))
        };
        Ok(Matrix::stacked(&self.each(shards, outputs)?))
    }

    /// One step. `read` writes a shard's inputs. `loss` turns its outputs into gradients, and returns
    /// their loss. The losses are added up.
    pub fn step(
        &mut self,
        shards: usize,
        read: impl Fn(usize, &mut Inputs) -> Result<()> + Sync,
        loss: impl Fn(usize, &mut Matrix) -> f32 + Sync,
    ) -> Result<f32> {
        let each = self.each(shards, |index, work| {
            read(index, &mut work.inputs)?;
            let mut errors = self.network.forward(work);
            let loss = loss(index, &mut errors);
            let moments = Vec::from_iter(work.traces.iter().map(|it| it.moments.clone()));
            Ok((self.network.backward(&errors, work), loss, errors.rows(), moments))
        })?;
        let (mut gradients, mut total) = (Vec::<Layer>::new(), 0.0);
        for (found, loss, samples, moments) in each {
            total += loss;
            for (sum, own) in gradients.iter_mut().zip(&found) {
                sum.weights.add_scaled(1.0, &own.weights);
                sum.bias.add_scaled(1.0, &own.bias);
            }
            if gradients.is_empty() {
                gradients = found;
            }
            if self.unmeasured == 0 {
                self.measured += samples;
                for (sum, own) in self.moments.iter_mut().zip(&moments) {
                    sum.add_scaled(samples as f32, own);
                }
            }
        }
        if !total.is_finite() {
            return Err(Error::setting("classifier", "its loss stopped being finite"));
        }
        self.unmeasured = self.unmeasured.saturating_sub(1);
        self.optimiser.step(&mut self.network.layers, gradients);
        self.network.prepare();
        Ok(total)
    }

    /// The network, which from now on takes each sample by itself.
    pub fn finish(mut self) -> Network {
        self.moments.iter_mut().for_each(|sum| sum.scale((self.measured as f32).recip()));
        self.network.moments = Some(self.moments);
        self.network
    }
}
