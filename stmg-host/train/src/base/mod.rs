//! What every layer uses: matrices, random streams, plots, and how to compute.

pub(crate) mod aligned;
pub(crate) mod matrix;
pub(crate) mod options;
pub(crate) mod plot;
pub(crate) mod random;
pub(crate) mod rounded;
