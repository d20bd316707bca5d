//! Frames as cameras give them, brought to a model's input.

mod format;
mod resizer;
mod triangle;

pub use format::{Frame, PixelFormat};
pub use resizer::Resizer;
