//! What turns a sensor's output into a model's input.

pub(crate) mod form;
pub(crate) mod frame;
pub(crate) mod level;
pub(crate) mod reading;
pub(crate) mod section;
pub(crate) mod signal;
mod sliding;
pub(crate) mod smoothing;
pub(crate) mod spectrogram;
pub(crate) mod windows;
