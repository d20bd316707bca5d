//! Teaching the layers with no label: sparse targets through the whole network.
//!
//! Prototypes compete for the embedding of a mild view of each sample, just as a stage's filters
//! compete for a patch. A strong view of the sample is then pulled toward the winners. SwAV (Caron
//! and others, 2020) is a relative, which shares out the wins by Sinkhorn's method.

use stmg_core::{Activation, Backend};

use super::batches::{Losses, Shards, usual_steps};
use super::reader::Reader;
use super::stages::add_stages;
use crate::base::matrix::{Matrix, dot};
use crate::base::random::{Random, normal, stream};
use crate::model::{Notes, Weights};
use crate::recipe::Recipe;
use crate::train::TrainOptions;
use crate::train::augment::{Augmenter, Strength};
use crate::train::network::{Descent, Inputs, LayerShape, Network, Rates};
use stmg_base::error::Result;
use stmg_core::algorithms::{Competition, Dimensions, Rule, Stmg};
use stmg_data::{Dataset, Images};

const SHARDS: usize = 4;
const SHARD: usize = 24;
/// The widths of the layers that make an embedding of the mean over the last map. The model keeps
/// neither, since the map before them tells more.
const PROJECTOR: [usize; 2] = [128, 32];
const PROTOTYPES: usize = 256;
const WINNERS: usize = 8;
const TEMPERATURE: f32 = 0.1;
/// The inhibitor forgets over this many samples, where the paper's starts anew with each epoch.
const MEMORY: usize = 2048;

/// Adds the recipe's layers to `weights`. Returns the loss as it went.
pub(crate) fn learn(
    weights: &mut Weights,
    (data, images): (&Dataset, &Images),
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<Vec<f32>> {
    let (context, settings) = (options.context(), &recipe.classifier);
    let frozen = Weights { levels: false, ..weights.clone() }.to_model(&Notes::default())?;
    let (runner, model) = (frozen.runner_in(&context)?, recipe.finish(*frozen.architecture())?);
    let augmenter = Augmenter::of_recipe(data, images, recipe, options.seed);
    let [mild, strong] = Strength::pair(settings.layer_jitter).map(|it| augmenter.at_strength(it));
    let (reader, mut random) = (Reader::new(&runner, &mild)?, stream(options.seed, "pile"));

    let steps = settings.layer_steps.unwrap_or(usual_steps(images.len(), 50.0, [600, 3000]));
    let network = embedder(
        LayerShape::of_stages(&model, settings.layers.len()),
        context.backend,
        &mut random,
    );
    let mut descent = Descent::new(network, steps, Rates { convolutions: 1.0, linear: 0.0 });
    let (size, width) = (SHARD.min(images.len()), PROJECTOR[1]);
    let dimensions = Dimensions { patch: width, filters: PROTOTYPES, batch: SHARDS * size };
    let mut storage = vec![0; Stmg::storage_bytes(dimensions)?];
    let mut prototypes =
        Prototypes::new(dimensions, settings.layer_inhibition, &mut storage, &mut random)?;
    prototypes.0.backend = context.backend;
    let mut shards = Shards::new(Vec::from_iter(0..images.len()), SHARD, random);
    let (bar, mut losses) =
        (context.monitor.bar("Layers, with no labels", steps), Losses::default());
    for _ in 0..steps {
        let batch = shards.take(SHARDS);
        let view = |augmenter: &Augmenter, shard: usize, inputs: &mut Inputs| {
            reader.read(&[augmenter.augment(&batch[shard].1, batch[shard].0)?], false, inputs)
        };
        let (targets, directions) = prototypes
            .compete(descent.outputs(SHARDS, |shard, inputs| view(&mild, shard, inputs))?)?;
        let loss = descent.step(
            SHARDS,
            |shard, inputs| view(&strong, shard, inputs),
            |shard, embeddings| pull(embeddings, &targets[shard * size..], &directions),
        )?;
        losses.0.push(loss / dimensions.batch as f32);
        bar.advance(1)?;
    }
    let losses = losses.recorded();
    bar.finish(format_args!("loss {:.2} to {:.2}", losses[0], losses[losses.len() - 1]));
    add_stages(weights, &model, descent.finish().folded().0);
    Ok(losses)
}

/// The layers and the projector. Its linear layer changes nothing.
fn embedder(mut shapes: Vec<LayerShape>, backend: Backend, random: &mut Random) -> Network {
    let ([hidden, width], last) = (PROJECTOR, shapes.len() - 1);
    shapes[last].grid = Some([1; 2]);
    shapes.push(LayerShape::pointwise([1; 2], shapes[last].width, hidden));
    shapes.push(LayerShape { has_relu: false, ..LayerShape::pointwise([1; 2], hidden, width) });
    let mut network = Network::new(&shapes, [0, width], backend, random);
    network.layers[shapes.len()].weights =
        Matrix::from_fn(width, width, |row, at| f32::from(row == at));
    network
}

/// A bank of the core's own STMG filters, whose patches are embeddings.
struct Prototypes<'a>(Stmg<'a>);

impl<'a> Prototypes<'a> {
    fn new(
        dimensions: Dimensions,
        inhibition: f64,
        storage: &'a mut [u8],
        random: &mut Random,
    ) -> Result<Self> {
        let rule = Rule {
            activation: Activation::Relu,
            competition: Competition::Cosine,
            winners: WINNERS,
            inhibition: inhibition as f32,
            patches: MEMORY,
            rate: 1.0,
            weight_decay: 0.0,
        };
        let mut stmg = Stmg::new(dimensions, rule, storage)?;
        for (filter, start) in
            normal(PROTOTYPES, dimensions.patch, 0.05, random).each_row().enumerate()
        {
            start.iter().enumerate().for_each(|(at, &value)| *stmg.weight(at, filter) = value);
        }
        Ok(Self(stmg))
    }

    /// One step of the paper's Algorithm 2. Returns each sample's winners, and each prototype's direction.
    fn compete(&mut self, mut embeddings: Matrix) -> Result<(Vec<Vec<usize>>, Matrix)> {
        let (stmg, kept) = (&mut self.0, 1.0 - embeddings.rows() as f32 / MEMORY as f32);
        for prototype in 0..PROTOTYPES {
            stmg.inhibitor.start()[prototype] = kept * stmg.inhibitor.value(prototype);
            stmg.inhibitor.wins()[prototype] = 0;
        }
        embeddings.normalise_rows();
        stmg.step(embeddings.values(), embeddings.stride())?;
        let winners = |sample| (0..PROTOTYPES).filter(|&at| stmg.won(sample, at)).collect();
        let targets = (0..embeddings.rows()).map(winners).collect();
        let mut directions =
            Matrix::from_fn(PROTOTYPES, embeddings.columns(), |own, at| *stmg.weight(at, own));
        directions.normalise_rows();
        Ok((targets, directions))
    }
}

/// Turns embeddings into the gradients of the cross-entropy between the softmax of their cosines
/// and their winners. Returns that loss.
fn pull(embeddings: &mut Matrix, targets: &[Vec<usize>], directions: &Matrix) -> f32 {
    let lengths: Vec<_> = embeddings.each_row().map(|row| dot(row, row).sqrt().max(1e-6)).collect();
    embeddings.normalise_rows();
    let (mut odds, mut loss) = (embeddings.times_transposed(directions), 0.0);
    for (odds, winners) in odds.each_row_mut().zip(targets) {
        odds.iter_mut().for_each(|cosine| *cosine = ((*cosine - 1.0) / TEMPERATURE).exp());
        let (sum, share) = (odds.iter().sum::<f32>(), (winners.len() as f32).recip());
        odds.iter_mut().for_each(|odds| *odds /= sum);
        for &winner in winners {
            loss -= share * odds[winner].ln();
            odds[winner] -= share;
        }
    }
    let gradients = odds.times(directions);
    for ((unit, gradient), length) in
        embeddings.each_row_mut().zip(gradients.each_row()).zip(lengths)
    {
        // Only a turn changes a cosine.
        let along = dot(unit, gradient);
        for (value, gradient) in unit.iter_mut().zip(gradient) {
            *value = (gradient - along * *value) / (length * TEMPERATURE);
        }
    }
    loss
}
