//! Readers: bytes in, and tables, pictures or recordings out. None says what they mean.

pub mod archive;
pub mod picture;
pub mod sound;
