//! The hidden head: layers between the features and the scores.

pub(crate) mod float;
pub(crate) mod int8;
pub(crate) mod layout;
