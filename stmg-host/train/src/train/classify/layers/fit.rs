//! Training the pooled head on views that are made anew for each step.

use rand::seq::SliceRandom;

use super::reader::Reader;
use crate::base::matrix::Matrix;
use crate::base::random::{Random, stream};
use crate::recipe::ClassifierRecipe;
use crate::train::augment::Augmenter;
use crate::train::classify::entropy::{adjusted, cross_entropy};
use crate::train::classify::linear::shares;
use crate::train::network::{Descent, LayerShape, Network, part};
use stmg_base::error::Result;
use stmg_base::monitor::Bar;
use stmg_data::Labels;

/// The samples in a shard: few enough that a small batch has work for two threads.
const SHARD: usize = 16;
/// The losses that are recorded, each over an equal share of the steps.
const RECORDED: usize = 20;

/// All that training takes, but for the samples.
pub(super) struct Job<'a> {
    pub shapes: Vec<LayerShape>,
    pub reader: Reader<'a>,
    pub augmenter: Augmenter<'a>,
    pub labels: &'a Labels,
    pub settings: &'a ClassifierRecipe,
    pub seed: u64,
}

/// Shards of the samples without end, each with the number of its pass over them.
fn shards(samples: &[usize], mut random: Random) -> impl Iterator<Item = (usize, Vec<usize>)> {
    let (mut order, count) = (samples.to_vec(), samples.len().div_ceil(SHARD));
    (0..).map(move |at: usize| {
        if at.is_multiple_of(count) {
            order.shuffle(&mut random);
        }
        (at / count, part(&order, at % count, count).into())
    })
}

impl Job<'_> {
    /// The network, and its cross-entropy as it went.
    pub fn fit(&self, samples: &[usize], steps: usize, bar: &Bar) -> Result<(Network, Vec<f32>)> {
        let (labels, runner) = (self.labels.indices(), self.reader.runner);
        let shares = &shares(samples.iter().map(|&at| labels[at]), self.labels.classes().len());
        let sizes = [runner.model().architecture().level_features(), shares.len()];
        let mut random = stream(self.seed, "layers");
        let network = Network::new(&self.shapes, sizes, runner.context().backend, &mut random);
        let (mut descent, mut shards) = (Descent::new(network, steps), shards(samples, random));
        let mut losses = vec![[0.0; 2]; RECORDED.min(steps)];
        for step in 0..steps {
            let batch =
                Vec::from_iter(shards.by_ref().take(self.settings.layer_batch.div_ceil(SHARD)));
            let loss = descent.step(batch.len(), |shard| {
                let (pass, samples) = &batch[shard];
                let targets = samples.iter().map(|&at| (labels[at] as usize, 1.0));
                let loss = move |scores: &mut Matrix| cross_entropy(scores, targets, shares);
                Ok((self.reader.read(&self.augmenter.augment(samples, *pass)?, false)?, loss))
            })?;
            let [sum, count] = &mut losses[step * RECORDED.min(steps) / steps];
            *sum += loss;
            *count += batch.iter().map(|(_, samples)| samples.len()).sum::<usize>() as f32;
            bar.advance(1)?;
        }
        let losses = losses.iter().map(|[sum, count]| sum / count).collect();
        Ok((adjusted(descent.finish(), shares, self.settings.balance), losses))
    }
}
