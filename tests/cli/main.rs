//! The commands, end to end, on generated data.

mod support;
mod train;
