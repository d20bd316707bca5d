//! What a model is: its input step, its stages and their sizes, and the file that holds it.

pub(crate) mod architecture;
pub(crate) mod file;
pub(crate) mod geometry;
pub(crate) mod hidden;
pub(crate) mod input;
pub(crate) mod novelty;
pub(crate) mod stage;
pub(crate) mod tensor;
