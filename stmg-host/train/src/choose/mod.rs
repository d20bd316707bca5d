//! The training job, and choosing its recipe by cross-validating small models on a sample.

mod auto;
mod budget;
mod candidates;
pub(crate) mod caveats;
mod defects;
mod events;
mod inputs;
mod job;
mod ladder;
mod objects;
mod plan;
mod pooled;
mod search;
mod series;
mod task;
mod teaching;
mod trained;
mod trainer;
mod values;
mod widths;

pub use budget::Budget;
pub use inputs::TrainingData;
pub use teaching::Head;
pub use trained::Trained;
pub use trainer::{RecipeSource, Trainer};
