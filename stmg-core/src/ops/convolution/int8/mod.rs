//! A stage in integers: 8-bit weights and 32-bit sums, on rows that stream through it.
//!
//! `docs/format.md` gives the arithmetic; [`limits`] has the bounds that keep each sum within 32 bits.
//!
//! Outside the kernels, `#[inline]` follows what takes least flash on a chip. `.ci/cross` checks it.

pub(crate) mod contrast;
pub(crate) mod encoder;
pub(crate) mod grid;
pub(crate) mod limits;
pub(crate) mod link;
pub(crate) mod outputs;
#[cfg(not(target_os = "none"))]
pub(crate) mod prepared;
pub(crate) mod requantisation;
pub(crate) mod run;
pub(crate) mod scratch;
pub(crate) mod stage;
pub(crate) mod strip;
pub(crate) mod table;
pub(crate) mod tanh;
pub(crate) mod weights;
pub(crate) mod window;
