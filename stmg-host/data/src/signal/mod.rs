//! Sound and sensor logs: recordings, and the windows of them that a model takes as samples.

mod cut;
pub(crate) mod envelope;
mod length;
mod places;
mod placing;
pub(crate) mod rates;
mod recordings;
mod spool;
mod windowed;

pub use cut::{Asked, BACKGROUND, Cut, Placing};
pub(crate) use cut::{FEWEST_ROWS, longest_span};
pub use envelope::{core_of, longest_take};
pub use length::Length;
pub use places::{Place, Places};
pub use recordings::{Kind, Mark, Marked, Recordings, Run, Stretch, mean_and_deviation};
pub(crate) use spool::{Spool, Track};
pub use windowed::{Windowed, through_front_end};
