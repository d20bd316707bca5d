//! Training the pooled head on views that are made anew for each step.

use super::guess::Guesser;
use crate::base::random::stream;
use crate::recipe::ClassifierRecipe;
use crate::train::augment::Augmenter;
use crate::train::classify::entropy::{adjusted, cross_entropy};
use crate::train::classify::linear::shares;
use crate::train::layers::{Losses, Reader, Shards};
use crate::train::network::{Descent, Inputs, Layer, LayerShape, Network, Rates, SHARD, part};
use stmg_base::error::Result;
use stmg_base::monitor::Bar;
use stmg_data::Labels;

/// The labelled samples in a shard: few enough that a small batch has work for two threads. And
/// those in a shard that is filled up with unlabelled ones.
const FEWEST_LABELLED: usize = 16;
const AMONG_UNLABELLED: usize = 8;
/// The share of the steps over which guessed targets come to weigh as much as labels.
const RISE: f32 = 0.125;

/// The share of the usual steps that layers take which have learned already.
const FINE_TUNING: f32 = 0.3;

/// A network, and its cross-entropy as it went.
pub(super) type Fit = (Network, Vec<f32>);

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
    pub fn fit(&self, samples: &[usize], steps: usize, bar: &Bar) -> Result<Fit> {
        let (labels, backend) = (self.labels.indices(), self.reader.runner.context().backend);
        let shares = &shares(samples.iter().map(|&at| labels[at]), self.labels.classes().len());
        let size = match self.unlabelled {
            Some(_) => AMONG_UNLABELLED,
            None => (self.settings.layer_batch / 2).clamp(FEWEST_LABELLED, SHARD),
        };
        let (count, mut random) =
            (self.settings.layer_batch.div_ceil(size), stream(self.seed, "layers"));
        let view = |augmenter: &Augmenter, (pass, samples): &(usize, Vec<usize>)| {
            augmenter.augment(samples, *pass)
        };
        let sizes = [self.reader.standard.len(), shares.len()];
        let (mut network, mut rates) =
            (Network::new(&self.shapes, sizes, backend, &mut random), Rates::USUAL);
        if !self.start.is_empty() {
            let shard = &Shards::new(samples.into(), SHARD, random.clone()).take(1)[0];
            let mut inputs = Inputs::default();
            self.reader.read(&[view(&self.augmenter, shard)?], false, &mut inputs)?;
            network.start_from(&self.start, inputs);
            rates.convolutions = FINE_TUNING;
        }
        let mut others = self.unlabelled.as_ref().map(|views| {
            let all = Vec::from_iter(0..views[0].len());
            (views, Shards::new(all, SHARD - size, stream(self.seed, "unlabelled")))
        });
        let mut guesser = Guesser::new(shares.len(), self.settings.layer_inhibition as f32);
        let (mut descent, mut losses) = (Descent::new(network, steps, rates), Losses::default());
        let mut shards = Shards::new(samples.into(), size, random);

        for step in 0..steps {
            let (batch, done) = (shards.take(count), step as f32 / steps as f32);
            let guessed = others.as_mut().map(|([mild, strong], shards)| {
                let batch = shards.take(count);
                let scores = descent.outputs(count, |shard, inputs| {
                    self.reader.read(&[view(mild, &batch[shard])?], false, inputs)
                })?;
                Result::<_>::Ok((strong, guesser.guess(scores), batch))
            });
            let guessed = guessed.transpose()?;
            let weight = (done / RISE).min(1.0) * batch[0].1.len() as f32 / (SHARD - size) as f32;
            // Both kinds share a shard, so that they are normalised alike.
            let read = |shard: usize, inputs: &mut Inputs| {
                let mut views = vec![view(&self.augmenter, &batch[shard])?];
                if let Some((strong, _, batch)) = &guessed {
                    views.push(view(strong, &batch[shard])?);
                }
                self.reader.read(&views, false, inputs)
            };
            let loss = descent.step(count, read, |shard, scores| {
                let known = batch[shard].1.iter().map(|&at| (labels[at] as usize, 1.0));
                let guesses = guessed.iter().flat_map(|(_, all, _)| part(all, shard, count));
                let guesses = guesses.map(|it| it.map_or((0, 0.0), |class| (class, weight)));
                cross_entropy(scores, known.chain(guesses), shares)
            })?;
            losses.0.push(loss / (count * batch[0].1.len()) as f32);
            bar.advance(1)?;
        }
        Ok((adjusted(descent.finish(), shares, self.settings.balance), losses.recorded()))
    }
}
