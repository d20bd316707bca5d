//! Choosing a recipe for the user's own data, by cross-validating small models on a sample of it.

mod budget;
mod candidates;
mod caveats;
mod inputs;
mod job;
mod novelty;
mod plan;
mod search;
mod series;
mod trained;

pub use budget::Budget;
pub use inputs::TrainingData;
pub use job::{RecipeSource, Trainer};
use search::Search;
pub use trained::Trained;

/// The longest side that photos are opened at, before a size is chosen.
pub(crate) const LARGEST_SIDE: usize = 128;
