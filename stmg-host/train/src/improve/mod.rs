//! The loop of improving a model: what to label next, and which of several models is better.

mod chance;
mod clusters;
mod compare;
mod cover;
mod inform;
mod ruler;
mod suggest;

pub use compare::{Compared, Comparison, compare};
pub(crate) use ruler::Ruler;
pub use suggest::Suggestion;
