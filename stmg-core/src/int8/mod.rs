//! Running an int8 model: rows stream through its ops, and features into its sinks.

pub(crate) mod chain;
mod embedded;
pub(crate) mod model;
pub(crate) mod novelty;
pub(crate) mod parts;
mod pass;
#[cfg(not(target_os = "none"))]
mod prepare;
#[cfg(not(target_os = "none"))]
pub(crate) mod prepared;
pub(crate) mod sample;
pub(crate) mod sink;
