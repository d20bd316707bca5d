//! The ops that a model is made of. Each owns its shapes, memory, work, stored form and arithmetic.
//!
//! Those in `list` make a map of a map. The others are sinks, which accumulate what they read.

pub(crate) mod average_pool;
pub(crate) mod convolution;
pub(crate) mod distance;
pub(crate) mod hidden;
pub(crate) mod levels;
pub(crate) mod linear;
pub(crate) mod list;
pub(crate) mod map;
pub(crate) mod objects;
pub(crate) mod values;
