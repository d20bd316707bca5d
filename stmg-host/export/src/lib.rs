//! A model file in, C, Rust or ONNX out. Import `stmg-host`: this crate may change in any release.

mod c;
mod library;
mod onnx;
mod rust;
mod source;

pub use c::{Prefix, header};
pub use library::{Heads, Library, VALUE_CODE_BYTES, code_bytes, object_code_bytes};
pub use onnx::to_onnx;
pub use rust::module;
pub use source::Source;
