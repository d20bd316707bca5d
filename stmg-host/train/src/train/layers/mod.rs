//! The network over the frozen stages' cells, whatever it learns from. Each of its layers becomes a
//! stage of the model, so rows stream through it as through any other.

mod batches;
pub(crate) mod pile;
mod reader;
mod stages;
#[cfg(test)]
mod tests;

pub(crate) use batches::{Losses, Shards, usual_steps};
pub(crate) use reader::Reader;
pub(crate) use stages::{add_stages, layers_of};
