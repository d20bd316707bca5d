//! The commands, end to end, on generated data.

mod accuracy;
mod auto;
mod data;
mod defects;
mod events;
mod export;
mod faults;
mod frames;
mod honest;
mod improve;
#[cfg(unix)]
mod interrupt;
mod layers;
mod learning;
mod library;
mod novelty;
mod objects;
mod onnx;
mod predict;
mod released;
mod released_api;
mod released_commands;
mod released_corpus;
mod released_exports;
mod released_jobs;
mod released_trained;
mod report;
mod reproduce;
mod signals;
mod sparse_filtering;
mod support;
mod teach;
#[cfg(target_os = "linux")]
mod terminal;
mod train;
mod unlike;
mod values;
mod verify;
#[cfg(unix)]
mod whole_files;
