//! Training the hidden head on some of the samples, and scoring others.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::inputs::Inputs;
use super::network::{Layer, Moments, Network, add};
use super::optimiser::Optimiser;
use crate::base::matrix::Matrix;
use crate::base::random::Random;
use crate::train::classify::linear::{Linear, shares};
use crate::train::classify::trial::softmax;
use stmg_base::error::{Error, Result};
use stmg_base::monitor::Bar;

/// The samples that are normalised together, which are also one thread's task.
pub(super) const SHARD: usize = 32;
/// The most shards in a batch. With few samples there are fewer, to keep this many steps an epoch.
pub(super) const MOST_SHARDS: usize = 8;
const FEWEST_STEPS_AN_EPOCH: usize = 16;
/// The share of each label that is spread over all classes, as often as they occur.
const SMOOTHING: f32 = 0.1;
/// The moments that inference uses are the mean over this share of the steps, at the end.
const MEASURED: f64 = 0.02;

pub(super) struct Fitted {
    pub network: Network,
    pub moments: Vec<Moments>,
    /// The cross-entropy in each epoch.
    pub losses: Vec<f32>,
}

/// What a step finds in some samples.
struct Found {
    slopes: Vec<Layer>,
    moments: Vec<Moments>,
    loss: f32,
}

impl Found {
    fn plus(mut self, other: Self) -> Self {
        for (own, other) in self.slopes.iter_mut().zip(&other.slopes) {
            own.weights.add_scaled(1.0, &other.weights);
            add(&mut own.bias, &other.bias);
        }
        self.moments.iter_mut().zip(&other.moments).for_each(|(own, it)| own.add_scaled(1.0, it));
        Self { loss: self.loss + other.loss, ..self }
    }
}

/// The batches in an epoch.
pub(super) fn batches(samples: usize) -> usize {
    samples.div_ceil((samples / FEWEST_STEPS_AN_EPOCH).clamp(SHARD, MOST_SHARDS * SHARD))
}

/// Part `index` of `count` parts that differ by one item at most.
fn part<T>(items: &[T], index: usize, count: usize) -> &[T] {
    &items[index * items.len() / count..(index + 1) * items.len() / count]
}

pub(super) fn fit(
    inputs: &Inputs,
    samples: &[usize],
    random: &mut Random,
    bar: &Bar,
) -> Result<Fitted> {
    let (labels, settings) = (inputs.problem.labels, &inputs.problem.recipe.classifier);
    let (batches, epochs) = (batches(samples.len()), settings.hidden_epochs);
    let shares = shares(samples.iter().map(|&at| labels.indices()[at]), labels.classes().len());
    let mut network = Network::new(&inputs.layout, random);
    let mut optimiser = Optimiser::new(&network, batches * epochs);
    let mut moments: Vec<_> = network.shapes.iter().map(|it| Moments::zeros(2, it.width)).collect();
    let measured =
        ((batches * epochs) as f64 * MEASURED).ceil().max(batches.min(8) as f64) as usize;
    let (mut order, mut losses) = (samples.to_vec(), vec![0.0; epochs]);

    for step in 0..batches * epochs {
        let (epoch, index) = (step / batches, step % batches);
        if index == 0 {
            order.shuffle(random);
        }
        let batch = part(&order, index, batches);
        let shards = batch.len().div_ceil(SHARD);
        let each = (0..shards).into_par_iter().map(|shard| {
            let samples = part(batch, shard, shards);
            let (mut errors, traces) = network.forward(inputs.of_epoch(samples, epoch)?, None);
            let mut loss = 0.0;
            for (odds, &sample) in errors.each_row_mut().zip(samples) {
                let label = labels.indices()[sample] as usize;
                loss += softmax(odds, label);
                odds.iter_mut().zip(&shares).for_each(|(odds, share)| *odds -= SMOOTHING * share);
                odds[label] -= 1.0 - SMOOTHING;
            }
            let slopes = network.backward(&traces, &errors);
            Ok(Found { slopes, moments: traces.into_iter().map(|it| it.moments).collect(), loss })
        });
        let found = each.collect::<Result<Vec<_>>>()?.into_iter().reduce(Found::plus);
        let Some(found) = found.filter(|found| found.loss.is_finite()) else {
            return Err(Error::setting("classifier.hidden", "its loss stopped being finite"));
        };
        losses[epoch] += found.loss / samples.len() as f32;
        if step + measured >= batches * epochs {
            let share = ((measured * shards) as f32).recip();
            moments.iter_mut().zip(&found.moments).for_each(|(sum, it)| sum.add_scaled(share, it));
        }
        optimiser.step(&mut network, found.slopes);
        bar.advance(1)?;
    }

    if let Some(Layer { weights, bias }) = network.layers.pop() {
        let mut last = Linear { weights, bias };
        last.adjust(&shares, settings.balance);
        network.layers.push(Layer { weights: last.weights, bias: last.bias });
    }
    Ok(Fitted { network, moments, losses })
}

impl Fitted {
    /// Samples × classes. With `vote`, the mean over each sample and its mirror image.
    pub fn scores(&self, inputs: &Inputs, samples: &[usize], vote: bool) -> Matrix {
        let (views, classes) = (1 + usize::from(vote), inputs.layout.last().width);
        let parts = samples.par_chunks(SHARD).map(|samples| {
            let of = |view| {
                self.network.forward(inputs.stored(samples, |_| view), Some(&self.moments)).0
            };
            let mut sum = Matrix::sum(samples.len(), classes, (0..views).map(of).collect());
            sum.scale((views as f32).recip());
            sum
        });
        let parts: Vec<_> = parts.collect();
        Matrix::of_rows(classes, parts.iter().flat_map(Matrix::each_row).collect())
    }
}
