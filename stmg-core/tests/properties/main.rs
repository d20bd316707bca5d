//! The core on every back end, against plain references.

mod file;
mod inference;
mod int8;
mod kernels;
mod learner;
mod learning;
mod narrow;
mod reference;
mod specimen;
mod support;
