//! Files in, a data set out. Import it as `stmg_host::data`.
//!
//! [`open`] and [`open_test`] read every format as a [`Dataset`]. What they take the files to mean is
//! its [`Interpretation`], and [`OpenOptions`] overrides any part of that.

// Each of these three uses only those after it.
mod interpret;
mod load;
mod read;

mod dataset;
mod depth;
#[cfg(feature = "download")]
mod download;
mod generated;
mod images;
mod interpretation;
mod labels;
mod limits;
mod objects;
mod open;
mod options;
mod resize;
#[doc(hidden)]
pub mod signal;
#[cfg(test)]
mod tests;
mod values;
mod windows;

pub use dataset::Dataset;
pub use images::{Images, Pixels};
pub use interpretation::{Clock, Interpretation, Kind, LeftOut};
pub use labels::Labels;
pub use load::live::{Live, Piece};
pub use objects::{Mark, Objects};
pub use open::{
    Annotations, Splits, open, open_beside_test, open_frame, open_npy, open_test, open_train,
    open_unlabelled,
};
pub use options::{Expects, LabelsFrom, OpenOptions};
pub use read::frame::{Cells, Frame};
pub use signal::Length;
#[doc(hidden)]
pub use {
    depth::Depth,
    generated::generated,
    interpret::words::{is_background_name, is_no_event_name, is_normal_name},
    open::read_labels,
    options::{Expected, Reading},
    read::text::read_text,
    stmg_base::text::some_of,
};
