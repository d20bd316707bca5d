//! The model file: tagged sections and a checksum. `docs/format.md` gives the layout.

mod contents;
mod draft;
mod names;
mod parse;
mod records;
mod section;
mod version_1;

pub(crate) use contents::WRONG_WEIGHTS;
pub use contents::{File, Header, Precision, WeightsOut};
pub use draft::Draft;
pub(crate) use draft::plain_file_bytes;
pub use names::{Names, write_names};
pub(crate) use section::room;
pub use section::{Section, Sections, Tag};
