//! Learning filters without labels.

pub(crate) mod adapt;
pub(crate) mod inhibitor;
mod layout;
pub(crate) mod rule;
mod similarity;
pub(crate) mod sparse_filtering;
pub(crate) mod sparsity;
pub(crate) mod stmg;
pub(crate) mod stream;
mod update;
