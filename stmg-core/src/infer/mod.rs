//! Running an f32 model: from pixels to features to a class.

pub(crate) mod classifier;
mod conv_pool;
mod direct;
mod encoder;
mod hidden;
mod levels;
mod link;
mod map;
pub(crate) mod model;
pub(crate) mod narrow;
pub(crate) mod novelty;
pub(crate) mod scratch;
mod stage;
pub(crate) mod stages;
mod strip;
pub(crate) mod tap;
mod winograd;
