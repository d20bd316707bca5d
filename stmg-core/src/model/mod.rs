//! What a model is: its input step, its tree of ops, the plan of its memory, and its file.

pub(crate) mod architecture;
pub(crate) mod file;
pub(crate) mod input;
pub(crate) mod plan;
pub(crate) mod tensor;
pub(crate) mod tree;
