//! Running an f32 model: from pixels to features to a class.

pub(crate) mod classifier;
mod conv_pool;
mod direct;
mod encoder;
mod link;
mod map;
pub(crate) mod model;
pub(crate) mod narrow;
pub(crate) mod scratch;
mod stage;
mod strip;
mod winograd;
