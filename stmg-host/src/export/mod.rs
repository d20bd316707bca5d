//! A model in the forms that devices and other runtimes take.

pub(crate) mod c;
mod footprint;
pub(crate) mod int8;
pub(crate) mod onnx;

pub(crate) use footprint::Footprint;
