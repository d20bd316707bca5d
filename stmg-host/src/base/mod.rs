//! What every layer uses: errors, progress, files written whole, matrices and the core's kernels.

pub(crate) mod aligned;
pub(crate) mod door;
pub(crate) mod matrix;
pub(crate) mod options;
pub(crate) mod plot;
pub(crate) mod random;

pub(crate) use stmg_base::{error, monitor, output, scratch, text};
