//! Training a network by backpropagation, toward targets of any kind. Every head with layers uses it.

mod convolution;
mod descent;
mod layers;
mod method;
mod optimiser;
mod patches;
mod shape;
#[cfg(test)]
mod tests;
mod tiles;

pub(crate) use convolution::Layer;
pub(crate) use descent::{Descent, part};
pub(crate) use layers::{Inputs, Network};
pub(crate) use optimiser::Rates;
pub(crate) use shape::{LayerShape, SHARD, training_bytes};
