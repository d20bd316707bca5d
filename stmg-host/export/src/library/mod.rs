//! A model as a folder of plain C that needs nothing else. `docs/c-export.md` is its manual.
//!
//! The C is written by hand, in `c/`, and is fitted to one model by constants and flags. It is the
//! one second implementation of the core's integer arithmetic, which defines its bits.

mod features;
mod files;
mod floats;
mod folder;
mod hidden;
mod inference;
mod memory;
mod novelty;
mod objects;
mod ops;
mod plan;
mod self_test;
pub(crate) mod size;
mod stream;
mod tables;
pub(crate) mod template;
mod values;

pub use files::Library;
pub use objects::object_code_bytes;
pub use size::{Heads, code_bytes};
pub use values::VALUE_CODE_BYTES;
