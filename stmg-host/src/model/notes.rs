//! What training records in a model file, as JSON. Inference reads none of it.

use serde::{Deserialize, Serialize};

use crate::export::int8::Ranges;
use crate::learners::sparse_filtering::Outcome;

/// Nothing here may depend on the clock, the threads or a path: a seed fixes the whole file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    /// The recipe, as TOML.
    pub recipe: String,
    pub seed: u64,
    /// The name of each input, for a model that was trained on a table.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    pub stages: Vec<StageNotes>,
    pub classifier: Option<ClassifierNotes>,
    /// What export to int8 needs.
    pub ranges: Option<Ranges>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StageNotes {
    pub learner: String,
    /// The loss in each epoch or iteration. A learner that minimises nothing has none.
    pub losses: Vec<f32>,
    pub dead_filters: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sparse_filtering: Option<Outcome>,
    /// Some of the first stage's filters as they were learned, before whitening was folded in,
    /// each scaled to ±127.
    pub preview: Vec<Vec<i8>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ClassifierNotes {
    /// The training loss in each epoch.
    pub losses: Vec<f32>,
    pub penalty: f64,
    pub train_accuracy: f64,
    /// The accuracy on held-out training images, where there were some.
    pub validation_accuracy: Option<f64>,
    pub validation_images: usize,
}
