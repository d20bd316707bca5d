//! The commands, end to end, on generated data.

mod auto;
mod data;
mod export;
mod onnx;
mod predict;
mod released;
mod report;
mod reproduce;
mod sparse_filtering;
mod support;
mod train;
mod verify;
#[cfg(unix)]
mod whole_files;
