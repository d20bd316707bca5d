//! Training the hidden head on some of the samples, and scoring others.

use rand::seq::SliceRandom;

use super::inputs::Reader;
use crate::base::random::Random;
use crate::train::classify::entropy::{adjusted, cross_entropy};
use crate::train::classify::linear::shares;
use crate::train::network::{Descent, LayerShape, Network, Rates, SHARD, part};
use stmg_base::error::Result;
use stmg_base::monitor::Bar;

/// The most shards in a batch. With few samples there are fewer, to keep this many steps an epoch.
pub(crate) const MOST_SHARDS: usize = 8;
const FEWEST_STEPS_AN_EPOCH: usize = 16;

/// The batches in an epoch.
pub(super) fn batches(samples: usize) -> usize {
    samples.div_ceil((samples / FEWEST_STEPS_AN_EPOCH).clamp(SHARD, MOST_SHARDS * SHARD))
}

/// The network, and its cross-entropy in each epoch.
pub(super) fn fit(
    reader: &Reader,
    samples: &[usize],
    random: &mut Random,
    bar: &Bar,
) -> Result<(Network, Vec<f32>)> {
    let (labels, settings) = (reader.problem.labels, &reader.problem.recipe.classifier);
    let (batches, epochs) = (batches(samples.len()), settings.hidden_epochs);
    let shares = &shares(samples.iter().map(|&at| labels.indices()[at]), labels.classes().len());
    let (shapes, backend) =
        (LayerShape::of_hidden_head(&reader.layout), reader.runner.context().backend);
    let network = Network::new(&shapes, [0, shares.len()], backend, random);
    let mut descent = Descent::new(network, batches * epochs, Rates::USUAL);
    let (mut order, mut losses) = (samples.to_vec(), vec![0.0; epochs]);
    for (epoch, loss) in losses.iter_mut().enumerate() {
        order.shuffle(random);
        for batch in (0..batches).map(|index| part(&order, index, batches)) {
            let shards = batch.len().div_ceil(SHARD);
            let own = |shard| part(batch, shard, shards);
            let sum = descent.step(
                shards,
                |shard, inputs| reader.of_epoch(own(shard), epoch).map(|read| *inputs = read),
                |shard, scores| {
                    let targets = own(shard).iter().map(|&at| (labels.indices()[at] as usize, 1.0));
                    cross_entropy(scores, targets, shares)
                },
            )?;
            *loss += sum / samples.len() as f32;
            bar.advance(1)?;
        }
    }
    Ok((adjusted(descent.finish(), shares, settings.balance), losses))
}
