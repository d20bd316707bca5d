//! The f32 core on every back end, against a plain `f64` reference.

mod file;
mod inference;
mod kernels;
mod learner;
mod learning;
mod narrow;
mod reference;
mod specimen;
mod support;
