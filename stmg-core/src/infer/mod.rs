//! Running an f32 model: from pixels to features to a class.

pub(crate) mod model;
pub(crate) mod novelty;
pub(crate) mod stages;
