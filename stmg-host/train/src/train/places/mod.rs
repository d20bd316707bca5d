//! Layers that say of each cell of a frozen stage whether a thing is there: an object, or a defect.
//! They become stages of the model, and the last one's features are the maps.

pub(crate) mod defects;
pub(crate) mod objects;
mod paint;

use std::sync::OnceLock;

use stmg_base::error::Result;
use stmg_base::monitor::Bar;
use stmg_core::Architecture;
use stmg_data::Images;

use super::calibrate::calibrate;
use super::layers::{Losses, Reader, Shards, add_stages};
use super::network::{Descent, Inputs, Layer, LayerShape, Network, Rates};
use crate::base::matrix::Matrix;
use crate::base::random::{Random, stream};
use crate::model::{Model, Notes, Runner, Weights};
use crate::recipe::ClassifierRecipe;

/// The pictures that are normalised together. Each has hundreds of cells.
const SHARD: usize = 8;
/// Nearly all cells are empty, so each output starts at these log odds.
const FIRST_BIAS: f32 = -4.0;

/// The shape of a model with maps, and the settings of its layers.
#[derive(Clone, Debug)]
pub(crate) struct Maps {
    pub model: Architecture,
    pub settings: ClassifierRecipe,
}

impl Maps {
    fn cells(&self) -> [usize; 2] {
        self.model.geometry(0).cells
    }

    /// Those that the user gave, or else as many of `wanted` as this many multiply-adds pay for.
    fn steps(&self, wanted: usize, work: f64) -> usize {
        let step = self.model.multiply_adds() as f64 * self.settings.layer_batch as f64;
        self.settings.layer_steps.unwrap_or(wanted.min((work / step) as usize).max(100))
    }
}

/// Views of some pictures. For each of their cells and each output: its target from 0 to 1, and how
/// much that counts.
struct Lesson {
    images: Images,
    targets: Vec<[f32; 2]>,
}

/// Layers that have learned. The last gives log odds.
struct Learned {
    layers: Vec<Layer>,
    losses: Vec<f32>,
}

/// Trains the layers over the one stage of the runner's model.
struct Mapper<'a> {
    runner: &'a Runner<'a>,
    maps: &'a Maps,
    seed: u64,
}

impl Mapper<'_> {
    fn fit(
        &self,
        (samples, steps): (&[usize], usize),
        bar: &Bar,
        lesson: impl Fn(&[usize], &mut Random) -> Result<Lesson> + Sync,
    ) -> Result<Learned> {
        let (stages, mut random) = (self.maps.model.stages(), stream(self.seed, "maps"));
        let (outputs, cells) = (stages[stages.len() - 1].filters, self.maps.cells());
        let mut shapes = LayerShape::of_stages(&self.maps.model, stages.len() - 1);
        shapes.pop();
        let backend = self.runner.context().backend;
        let network = Network::at_each_place(&shapes, (outputs, FIRST_BIAS), backend, &mut random);
        let (mut descent, mut losses) =
            (Descent::new(network, steps, Rates::USUAL), Losses::default());
        let (mut shards, count) = (
            Shards::new(samples.into(), SHARD, random),
            self.maps.settings.layer_batch.div_ceil(SHARD),
        );
        let reader = Reader { runner: self.runner, standard: Vec::new() };
        for step in 0..steps {
            let (batch, targets) = (shards.take(count), vec![OnceLock::new(); count]);
            let read = |shard: usize, inputs: &mut Inputs| {
                let own = lesson(
                    &batch[shard].1,
                    &mut stream(self.seed, &format!("view {step} {shard}")),
                )?;
                targets[shard].get_or_init(|| own.targets);
                reader.read(&[own.images], false, inputs)?;
                inputs.features = Matrix::zeros(inputs.maps.rows(), 0);
                Ok(())
            };
            let loss = descent.step(count, read, |shard, outputs| {
                let each = outputs
                    .each_row_mut()
                    .flatten()
                    .zip(targets[shard].get().into_iter().flatten());
                each.map(|(output, &[target, weight])| {
                    let chance = sigmoid(*output);
                    *output = weight * (chance - target);
                    *output * (chance - target)
                })
                .sum()
            })?;
            losses.0.push(loss / (count * batch[0].1.len() * cells[0] * cells[1]) as f32);
            bar.advance(1)?;
        }
        let (mut layers, last) = descent.finish().folded();
        layers.push(last);
        Ok(Learned { layers, losses: losses.recorded() })
    }

    /// The model with these layers. Each output's log odds get a gain and an offset, and int8 gets room
    /// for what `images` give.
    fn model(
        &self,
        learned: &Learned,
        adjustments: &[[f32; 2]],
        images: Option<&Images>,
    ) -> Result<Model> {
        let (frozen, mut layers) = (self.runner.model(), learned.layers.clone());
        if let Some(Layer { weights, bias }) = layers.last_mut() {
            for row in weights.each_row_mut() {
                row.iter_mut().zip(adjustments).for_each(|(weight, [gain, _])| *weight *= gain);
            }
            bias[0]
                .iter_mut()
                .zip(adjustments)
                .for_each(|(bias, [gain, offset])| *bias = *bias * gain + offset);
        }
        let mut weights = Weights::stages_of(frozen, 1)?;
        add_stages(&mut weights, &self.maps.model, layers);
        let ranges =
            images.map(|it| calibrate(&weights, it, self.runner.context())).transpose()?.flatten();
        let (layers, layer_losses) = (weights.stages.len() - 1, learned.losses.clone());
        weights.to_model(&Notes { layers, layer_losses, ranges, ..frozen.notes().clone() })
    }
}

fn sigmoid(log_odds: f32) -> f32 {
    // Smaller chances would make denormals of the gradient, which are slow.
    1.0 / (1.0 + (-log_odds).min(30.0).exp())
}
