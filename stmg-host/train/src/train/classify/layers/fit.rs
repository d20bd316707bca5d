//! Training the pooled head on views that are made anew for each step.

use super::guess::Guesser;
use crate::base::matrix::Matrix;
use crate::base::random::stream;
use crate::recipe::ClassifierRecipe;
use crate::train::augment::Augmenter;
use crate::train::classify::entropy::{adjusted, cross_entropy};
use crate::train::classify::linear::shares;
use crate::train::layers::{Losses, Reader, Shards};
use crate::train::network::{Descent, Layer, LayerShape, Network, Rates, SHARD};
use stmg_base::error::Result;
use stmg_base::monitor::Bar;
use stmg_data::Labels;

/// The labelled samples in a shard: few enough that a small batch has work for two threads. And
/// those in a shard that is filled up with unlabelled ones.
const LABELLED: usize = 16;
const AMONG_UNLABELLED: usize = 8;
/// The share of the steps over which guessed targets come to weigh as much as labels.
const RISE: f32 = 0.125;

/// The share of the usual steps that layers take which have learned already.
const FINE_TUNING: f32 = 0.3;

/// All that training takes, but for the samples.
pub(super) struct Job<'a> {
    pub shapes: Vec<LayerShape>,
    /// Layers to start from, in place of random ones.
    pub start: Vec<Layer>,
    pub reader: Reader<'a>,
    pub augmenter: Augmenter<'a>,
    /// What makes mild and strong views of any unlabelled samples.
    pub unlabelled: Option<[Augmenter<'a>; 2]>,
    pub labels: &'a Labels,
    pub settings: &'a ClassifierRecipe,
    pub seed: u64,
}

impl Job<'_> {
    /// The network, and its cross-entropy as it went.
    pub fn fit(&self, samples: &[usize], steps: usize, bar: &Bar) -> Result<(Network, Vec<f32>)> {
        let (labels, backend) = (self.labels.indices(), self.reader.runner.context().backend);
        let shares = &shares(samples.iter().map(|&at| labels[at]), self.labels.classes().len());
        let size = if self.unlabelled.is_some() { AMONG_UNLABELLED } else { LABELLED };
        let (count, mut random) =
            (self.settings.layer_batch.div_ceil(size), stream(self.seed, "layers"));
        let view = |augmenter: &Augmenter, (pass, samples): &(usize, Vec<usize>)| {
            self.reader.read(&augmenter.augment(samples, *pass)?, false)
        };
        let sizes = [self.reader.standard.len(), shares.len()];
        let (mut network, mut rates) =
            (Network::new(&self.shapes, sizes, backend, &mut random), Rates::USUAL);
        if !self.start.is_empty() {
            let shard = &Shards::new(samples.into(), SHARD, random.clone()).take(1)[0];
            network.start_from(&self.start, &view(&self.augmenter, shard)?);
            rates.convolutions = FINE_TUNING;
        }
        let mut others = self.unlabelled.as_ref().map(|views| {
            let all = Vec::from_iter(0..views[0].len());
            (views, Shards::new(all, SHARD - size, stream(self.seed, "unlabelled")))
        });
        let mut guesser =
            Guesser::new(shares.len(), self.settings.layer_inhibition as f32, backend);
        let (mut descent, mut losses) = (Descent::new(network, steps, rates), Losses::default());
        let mut shards = Shards::new(samples.into(), size, random);

        for step in 0..steps {
            let (batch, done) = (shards.take(count), step as f32 / steps as f32);
            let guessed = others.as_mut().map(|([mild, strong], shards)| {
                let batch = shards.take(count);
                let scores = descent.outputs(count, |shard| view(mild, &batch[shard]))?;
                Result::<_>::Ok((strong, guesser.guess(scores), batch))
            });
            let guessed = guessed.transpose()?;
            let weight = (done / RISE).min(1.0) * batch[0].1.len() as f32 / (SHARD - size) as f32;
            let loss = descent.step(count, |shard| {
                let mut inputs = view(&self.augmenter, &batch[shard])?;
                let mut targets =
                    Vec::from_iter(batch[shard].1.iter().map(|&at| (labels[at] as usize, 1.0)));
                // Both kinds share a shard, so that they are normalised alike.
                if let Some((strong, guesses, batch)) = &guessed {
                    inputs = inputs.followed_by(&view(strong, &batch[shard])?);
                    let own = guesses.chunks(batch[shard].1.len()).nth(shard).unwrap_or_default();
                    targets
                        .extend(own.iter().map(|it| it.map_or((0, 0.0), |class| (class, weight))));
                }
                Ok((inputs, move |scores: &mut Matrix| {
                    cross_entropy(scores, targets.into_iter(), shares)
                }))
            })?;
            losses.0.push(loss / (count * batch[0].1.len()) as f32);
            bar.advance(1)?;
        }
        Ok((adjusted(descent.finish(), shares, self.settings.balance), losses.recorded()))
    }
}
