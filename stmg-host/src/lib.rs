//! The desktop trainer of STMG.

pub mod data;
mod error;
mod output;

pub use error::{Error, Result};
