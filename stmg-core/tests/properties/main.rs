//! The f32 core on every back end, against a plain `f64` reference.

mod file;
mod inference;
mod kernels;
mod learning;
mod narrow;
mod reference;
mod specimen;
mod support;
