//! Running an int8 model: 8-bit weights, 16-bit values and 32-bit sums.
//!
//! Every scale is either a power of two or folded into the next weights, so inference only
//! multiplies, shifts and clamps. `docs/format.md` gives the arithmetic; [`limits`] has the bounds
//! that keep each sum within 32 bits.
//!
//! Outside the kernels, `#[inline]` follows what takes least flash on a chip. `.ci/cross` checks it.

pub(crate) mod contrast;
mod encoder;
mod grid;
pub(crate) mod hidden;
pub(crate) mod levels;
pub(crate) mod limits;
mod link;
pub(crate) mod model;
pub(crate) mod novelty;
pub(crate) mod outputs;
#[cfg(not(target_os = "none"))]
mod prepared;
mod sample;
pub(crate) mod scratch;
mod sink;
mod stage;
mod strip;
pub(crate) mod table;
pub(crate) mod tanh;
pub(crate) mod weights;
mod whole;
mod window;
