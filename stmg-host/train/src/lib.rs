//! A data set in, a model out. Import `stmg-host`, which has all that is public here.

mod base;
mod choose;
mod improve;
mod model;
#[expect(missing_docs, reason = "the items in `settings` are for the command alone")]
mod recipe;
mod report;
pub mod reproduce;
mod train;
pub mod verify;

pub use base::options::RunOptions;
pub use choose::{Budget, Head, RecipeSource, Trained, Trainer, TrainingData};
pub use improve::{Compared, Comparison, Suggestion, compare};
pub use model::{
    Answer, ChipCost, ClassResult, Defect, Detection, Estimate, Evaluation, EventScore,
    ExportOptions, Exported, Footprint, Format, Int8Check, Localisation, Measured, Model,
    ObjectClass, ObjectScore, Per, Runner, Segment, Sighting, ValueScore,
};
pub use recipe::{Overrides, Recipe};
pub use report::{Disturbance, Report};
pub use train::novelty::Normality;
pub use train::teach::Taught;
pub use train::{HeldOut, TrainOptions, train};

/// What the command builds its flags from. It may change in any release.
#[doc(hidden)]
pub mod settings {
    pub use crate::recipe::{Form, PRESETS, Section, Setting, preset_text};
}
