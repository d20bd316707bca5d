//! The core on every back end, against plain references.

mod file;
mod frames;
mod hidden;
mod inference;
mod instructions;
mod int8;
mod kernels;
mod learner;
mod learning;
mod narrow;
mod novelty;
mod reference;
mod released;
mod signal;
mod specimen;
mod streams;
mod support;
mod watcher;
