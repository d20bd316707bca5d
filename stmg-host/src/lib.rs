//! The desktop trainer of STMG.

pub mod data;
mod error;

pub use error::{Error, Result};
