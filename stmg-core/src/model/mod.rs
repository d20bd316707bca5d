//! What a model is: its stages and sizes, and the file that holds it.

pub(crate) mod architecture;
pub(crate) mod file;
pub(crate) mod geometry;
pub(crate) mod stage;
pub(crate) mod tensor;
