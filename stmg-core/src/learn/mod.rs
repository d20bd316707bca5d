//! Learning filters without labels.

pub(crate) mod inhibitor;
mod panel;
pub(crate) mod rule;
pub(crate) mod sparse_filtering;
pub(crate) mod sparsity;
pub(crate) mod stmg;
pub(crate) mod stream;
mod update;
