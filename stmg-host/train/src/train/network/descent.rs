//! The steps of training. A batch is cut into shards by its size alone, so the threads take no part.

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
    workspaces: Vec<Workspace>,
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
    pub fn new(network: Network, steps: usize, rates: Rates) -> Self {
        let measured =
            ((steps as f64 * MEASURED) as usize).max(FEWEST_MEASURED.min(steps.div_ceil(4)));
        Self {
            optimiser: Optimiser::new(&network.layers, steps, rates),
            workspaces: Vec::new(),
            unmeasured: steps - measured,
            moments: network.layers.iter().map(|it| Matrix::zeros(2, it.bias.columns())).collect(),
            measured: 0,
            network,
        }
    }

    /// The outputs of some shards in turn, each normalised by its own moments as in a step.
    pub fn outputs(
        &mut self,
        shards: usize,
        shard: impl Fn(usize) -> Result<Inputs> + Sync,
    ) -> Result<Matrix> {
        self.workspaces.resize_with(shards.max(self.workspaces.len()), Workspace::default);
        let each = self.workspaces[..shards].par_iter_mut().enumerate();
        let parts = each.map(|(index, work)| Ok(self.network.forward(&shard(index)?, work)));
        Ok(Matrix::stacked(&parts.collect::<Result<Vec<_>>>()?))
    }

    /// One step. `shard` gives the inputs of each, and what turns their outputs into gradients and
    /// returns their loss. The losses are added up.
    pub fn step<Loss: FnOnce(&mut Matrix) -> f32>(
        &mut self,
        shards: usize,
        shard: impl Fn(usize) -> Result<(Inputs, Loss)> + Sync,
    ) -> Result<f32> {
        let (network, transposes) = (&self.network, self.network.transposes());
        self.workspaces.resize_with(shards.max(self.workspaces.len()), Workspace::default);
        let each = self.workspaces[..shards].par_iter_mut().enumerate().map(|(index, work)| {
            let (inputs, loss) = shard(index)?;
            let mut errors = network.forward(&inputs, work);
            let loss = loss(&mut errors);
            Ok((network.backward((inputs, &errors), &transposes, work), loss, errors.rows()))
        });
        let (mut gradients, mut total) = (Vec::<Layer>::new(), 0.0);
        for ((found, loss, samples), work) in
            each.collect::<Result<Vec<_>>>()?.into_iter().zip(&self.workspaces)
        {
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
                for (sum, trace) in self.moments.iter_mut().zip(&work.traces) {
                    sum.add_scaled(samples as f32, &trace.moments);
                }
            }
        }
        if !total.is_finite() {
            return Err(Error::setting("classifier", "its loss stopped being finite"));
        }
        self.unmeasured = self.unmeasured.saturating_sub(1);
        self.optimiser.step(&mut self.network.layers, gradients);
        Ok(total)
    }

    /// The network, which from now on takes each sample by itself.
    pub fn finish(mut self) -> Network {
        self.moments.iter_mut().for_each(|sum| sum.scale((self.measured as f32).recip()));
        self.network.moments = Some(self.moments);
        self.network
    }
}
