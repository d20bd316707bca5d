//! The novelty head: how far features are from normal ones.

pub(crate) mod float;
pub(crate) mod int8;
pub(crate) mod layout;
