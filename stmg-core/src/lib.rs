//! The `no_std` core of STMG.
#![no_std]

mod shape;

pub use shape::{Resize, Shape};
