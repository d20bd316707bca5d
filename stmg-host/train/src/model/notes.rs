//! What training records in a model file, as JSON. Inference reads none of it.

use serde::{Deserialize, Serialize};

use super::{EventScore, Outcome, OwnedSection, Ranges};
use stmg_core::internal::Tag;
use stmg_data::Dataset;
use stmg_data::signal::Kind;

/// Nothing here may depend on the clock, the threads or a path: a seed fixes the whole file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    /// The recipe, as TOML.
    pub recipe: String,
    pub seed: u64,
    /// The seed of the stages, where they were kept from an earlier model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage_seed: Option<u64>,
    /// The name of each input, for a model that was trained on a table.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    pub stages: Vec<StageNotes>,
    /// The model's last stages that are the layers of a network.
    pub layers: usize,
    /// Their loss as it went, unless they are a classifier.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub layer_losses: Vec<f32>,
    pub classifier: Option<ClassifierNotes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub novelty: Option<NoveltyNotes>,
    /// How each value did on held-out samples.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<super::ValueScore>,
    /// How the objects of held-out pictures were found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objects: Option<super::ObjectScore>,
    /// What export to int8 needs.
    pub ranges: Option<Ranges>,
    /// How the int8 form did on training samples.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub int8: Option<Int8Check>,
    /// The limits on flash, RAM and instructions that it was trained within.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<[Option<usize>; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprints: Option<Fingerprints>,
}

impl Notes {
    pub(crate) fn section(&self) -> OwnedSection {
        let bytes = serde_json::to_vec(self).expect("the notes are plain data");
        OwnedSection { tag: Tag::NOTES, bytes }
    }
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
    /// The samples that it was trained on, before any teaching.
    pub samples: usize,
    /// The accuracy on held-out training images, where there were some.
    pub validation_accuracy: Option<f64>,
    pub validation_images: usize,
    pub validation_unit: Option<Unit>,
    pub validation_scenes: Option<usize>,
    pub validation_interval: Option<[f64; 2]>,
    pub validation_balanced_accuracy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_events: Option<EventScore>,
    /// The training labels that validation believes least, the least first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
}

/// What gets one answer in an estimate or a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unit {
    Samples,
    Windows,
    Clips,
    Events,
}

impl Unit {
    pub fn of(data: &Dataset) -> Self {
        match data.windowed().map(|windowed| windowed.recordings.kind) {
            Some(Kind::Log) => Self::Windows,
            Some(Kind::Sound) => Self::Clips,
            Some(Kind::Array) | None => Self::Samples,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Samples => "samples",
            Self::Windows => "windows",
            Self::Clips => "clips",
            Self::Events => "events",
        }
    }
}

/// Hashes of the samples that the heads were trained on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fingerprints {
    /// In rising order, as Base64.
    pub each: String,
    /// That of all of them, repeats included.
    pub sum: u64,
    /// How many twins a new sample has among them by chance, as rows of switches do.
    pub chance: f64,
}

/// A training sample that a classifier which never saw it gave another class.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Doubt {
    /// Its name within the data.
    pub name: String,
    pub label: usize,
    pub class: usize,
    pub confidence: f32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct NoveltyNotes {
    /// The share of good samples that the threshold was set to reject.
    pub false_alarms: f64,
    /// The int8 form's threshold over this one's: rounding makes every sample a little less normal.
    pub int8_allowance: f32,
}

/// How a model's int8 form does beside its f32 form, on the same real samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Int8Check {
    /// The number of samples.
    pub samples: usize,
    /// Whether the model was trained on them, which flatters both accuracies.
    pub is_on_training_data: bool,
    /// The f32 model's accuracy, from 0 to 1, if there are labels and classes.
    pub f32_accuracy: Option<f64>,
    /// The int8 model's.
    pub int8_accuracy: Option<f64>,
    /// The AUROC of the f32 model's novelty head, if the samples are both good and not.
    pub f32_auroc: Option<f64>,
    /// The int8 model's.
    pub int8_auroc: Option<f64>,
    /// The F1 of the f32 model and of the int8 one, if they find objects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object_f1: Option<(f64, f64)>,
    /// How far int8 moves a sample's features, as a share of how far samples lie from their mean.
    pub feature_error: f64,
    /// The loss and its cause, if it is over 2 points. Over 3, an export is refused.
    pub warning: Option<String>,
}
