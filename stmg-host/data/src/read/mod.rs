//! Readers: bytes in, and tables, pictures, arrays or recordings out. None says what they mean.

pub mod archive;
pub mod array;
pub mod axes;
pub mod boxes;
mod capture;
pub mod cifar;
pub mod file;
pub mod frame;
pub mod idx;
pub mod json;
pub mod manifest;
pub mod name;
pub mod npy;
pub mod number;
pub mod picture;
mod row;
pub mod series;
mod sheet;
pub mod sound;
pub mod stl;
pub mod table;
pub mod text;
pub mod time;
pub mod track;
pub mod tree;
