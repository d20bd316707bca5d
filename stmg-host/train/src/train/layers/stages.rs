//! A network's convolutions as a model's stages, and back.

use stmg_core::Architecture;

use crate::model::{Model, StageWeights, Weights};
use crate::train::network::Layer;
use stmg_base::error::Result;
use stmg_core::internal::Part;

/// The parts of a layer's two convolutions: in the stage before it, and in its own.
const PARTS: [[Part; 2]; 2] =
    [[Part::Projection, Part::ProjectionBias], [Part::Filters, Part::Bias]];

/// Adds the stages that `model` has more than `weights`, from the first of `layers`.
pub(crate) fn add_stages(weights: &mut Weights, model: &Architecture, layers: Vec<Layer>) {
    let (first, stages) = (weights.stages.len(), model.stages());
    weights.stages[first - 1].stage = stages[first - 1];
    weights
        .stages
        .extend(stages[first..].iter().map(|&stage| StageWeights { stage, parts: [].into() }));
    for (at, layer) in layers.into_iter().take(2 * (stages.len() - first)).enumerate() {
        let parts = PARTS[at % 2].into_iter().zip([layer.weights, layer.bias]);
        weights.stages[first - 1 + at.div_ceil(2)].parts.extend(parts);
    }
}

/// The convolutions that [`add_stages`] gave this model.
pub(crate) fn layers_of(model: &Model) -> Result<Vec<Layer>> {
    let (first, count) = (model.frozen_stages(), model.architecture().stages().len());
    let stages = Weights::stages_of(model, count)?.stages;
    let layer = |at: usize| {
        let parts = &stages[first - 1 + at.div_ceil(2)].parts;
        let [weights, bias] = PARTS[at % 2].map(|part| parts[&part].clone());
        Layer { weights, bias }
    };
    Ok((0..2 * (count - first)).map(layer).collect())
}
