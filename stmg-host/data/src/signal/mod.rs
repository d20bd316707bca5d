//! Sound and sensor logs: recordings, and the windows of them that a model takes as samples.

mod cut;
mod envelope;
mod length;
mod places;
mod placing;
pub(crate) mod rates;
mod recordings;
mod spool;
mod windowed;

pub use cut::{Asked, Cut, Placing};
pub(crate) use cut::{FEWEST_ROWS, longest_span};
pub use length::Length;
pub use places::{Place, Places};
pub use recordings::{Kind, Recordings, Run, Stretch, mean_and_deviation};
pub(crate) use spool::{Spool, Track, TrackWriter};
pub use windowed::Windowed;
