//! What a training job gives: the model, and what is known about it.

use super::caveats::check_estimate;
use crate::base::options::Context;
use crate::model::{Detection, Estimate, Evaluation, Int8Check, Model, ObjectScore, ValueScore};
use crate::recipe::Recipe;
use crate::train::augment::Viewing;
use crate::train::novelty::Normality;
use crate::train::teach::Taught;
use crate::train::{FEW_LABELS, HeldOut, Learned};
use stmg_data::Dataset;

/// The outcome of [`Trainer::train`](crate::Trainer::train).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// The recipe that made it.
    pub recipe: Recipe,
    /// Whether a search chose that recipe.
    pub is_chosen: bool,
    /// The training samples of each of the model's classes.
    pub class_counts: Vec<usize>,
    /// The augmentations that the classifier was trained with, as `augment` names them.
    pub augmentations: Vec<&'static str>,
    /// The augmented views of each sample, beside any mirror image. A pooled head has none that last.
    pub copies: usize,
    /// The filters that answer no patch.
    pub dead_filters: usize,
    /// The classifier's penalty, if there is a classifier. A pooled head's is 0.
    pub penalty: Option<f64>,
    /// Its accuracy on up to 10,000 of its training samples.
    pub train_accuracy: Option<f64>,
    /// The accuracy to expect on new samples, where there was validation and the data can tell.
    pub estimate: Option<Estimate>,
    /// The answer on each training sample that validation held out.
    pub held_out: Vec<HeldOut>,
    /// How the model did on the test data.
    pub test: Option<Evaluation>,
    /// What the novelty head found in the training data, if the model has one.
    pub normality: Option<Normality>,
    /// How that head did on the test data.
    pub detection: Option<Detection>,
    /// With a budget: the int8 form beside the f32 one, on the test data or else on training samples.
    pub int8: Option<Int8Check>,
    /// For a model of values: how each did on held-out samples.
    pub held_out_values: Vec<ValueScore>,
    /// The same on the test data.
    pub test_values: Option<Vec<ValueScore>>,
    /// The same in int8, with a budget.
    pub int8_values: Option<Vec<ValueScore>>,
    /// For a model of objects: how it did on held-out pictures.
    pub held_out_objects: Option<ObjectScore>,
    /// The same on the test data.
    pub test_objects: Option<ObjectScore>,
    /// What changed, if the head of an earlier model was taught.
    pub taught: Option<Taught>,
    /// What the user should know before they rely on the model.
    pub warnings: Vec<String>,
}

impl Trained {
    /// What the data lacks, if that is why a classifier has no estimate.
    pub fn needed_for_estimate(&self) -> Option<String> {
        if self.model.is_of_brief_events() {
            return self
                .estimate
                .is_none()
                .then(|| "more takes, and more background, than there are".into());
        }
        let has_few = self.class_counts.iter().any(|&count| count <= FEW_LABELS);
        let was_wanted =
            self.is_chosen || !self.held_out.is_empty() || self.model.notes().layers > 0 && has_few;
        (self.taught.is_none() && self.penalty.is_some() && self.estimate.is_none() && was_wanted).then(|| {
            format!(
                "over {FEW_LABELS} samples of each class, from more than one scene, recording or group"
            )
        })
    }

    pub(super) fn new(
        Learned { model, recipe, held_out, .. }: Learned,
        (data, labels): (&Dataset, &[u32]),
        is_chosen: bool,
        test: Option<Evaluation>,
        context: &Context,
    ) -> Self {
        let (notes, classifier) = (model.notes(), model.notes().classifier.as_ref());
        let mut class_counts = vec![0; model.class_names().len()];
        for &label in labels {
            class_counts[label as usize] += 1;
        }
        let estimate = model.estimate();
        if let Some(estimate) = estimate.as_ref().filter(|it| it.events.is_none()) {
            let classes = model.class_names().iter().zip(class_counts.iter().copied());
            check_estimate(estimate, classes, test.as_ref(), context);
        }
        let has_layers = notes.layers > 0;
        let viewing = classifier.map(|_| Viewing::of(data, &recipe));
        Self {
            is_chosen,
            class_counts,
            augmentations: viewing
                .as_ref()
                .map_or(Vec::new(), |_| recipe.views.augmentations().words()),
            copies: viewing.filter(|_| !has_layers).map_or(0, |viewing| viewing.augmented),
            dead_filters: notes.stages.iter().map(|stage| stage.dead_filters).sum(),
            penalty: classifier.map(|classifier| classifier.penalty),
            train_accuracy: classifier.map(|classifier| classifier.train_accuracy),
            estimate,
            held_out,
            normality: None,
            detection: test.as_ref().and_then(|test| test.detection.clone()),
            test,
            int8: None,
            held_out_values: notes.values.clone(),
            test_values: None,
            int8_values: None,
            held_out_objects: notes.objects.clone(),
            test_objects: None,
            taught: None,
            warnings: context.monitor.warnings(),
            model,
            recipe,
        }
    }
}
