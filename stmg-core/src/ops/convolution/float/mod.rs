//! A stage in floats, a band of cells at a time.

pub(crate) mod conv_pool;
pub(crate) mod direct;
pub(crate) mod encoder;
pub(crate) mod link;
pub(crate) mod narrow;
pub(crate) mod scratch;
pub(crate) mod sliding;
pub(crate) mod stage;
pub(crate) mod strip;
pub(crate) mod tap;
pub(crate) mod weights;
pub(crate) mod winograd;
