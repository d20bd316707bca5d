//! A model in the forms that devices and other runtimes take.

pub(crate) mod c;
mod job;
mod library;
pub(crate) mod onnx;

pub use job::{ExportOptions, Exported, Format};
