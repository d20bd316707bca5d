//! What validation has found: the estimate, each held-out answer, and the labels to doubt.

use std::path::Path;

use stmg_core::Prediction;

use super::trial::{share_right, softmax};
use crate::base::matrix::Matrix;
use crate::model::estimate::{balanced_accuracy, interval};
use crate::model::{ClassifierNotes, Doubt};
use crate::train::Scenes;
use stmg_data::Dataset;

/// The most doubts that a model's notes keep.
const MOST_DOUBTS: usize = 200;

/// What a classifier that never saw a training sample, nor one like it, says of that sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeldOut {
    /// The sample's place in the training data.
    pub sample: usize,
    /// Its label: a place in [`Model::class_names`](crate::Model::class_names).
    pub label: usize,
    /// The best class.
    pub class: usize,
    /// The calibrated probability of that class, from 0 to 1.
    pub confidence: f32,
    /// The same of the label.
    pub label_confidence: f32,
}

pub(super) struct Validation {
    pub penalty: f64,
    /// The factor that calibrates the scores.
    pub inverse_temperature: f32,
    pub folds: Vec<Vec<usize>>,
    /// The samples that were held out. The fields below have an entry for each.
    pub samples: Vec<usize>,
    pub truth: Vec<u32>,
    pub scores: Matrix,
    pub correct: Vec<bool>,
    pub scenes: Scenes,
}

impl Validation {
    /// `optimism` is the bias from having chosen the recipe on the same samples.
    pub fn record_estimate(&self, optimism: f64, notes: &mut ClassifierNotes) {
        let mut classes = vec![[0; 2]; self.scores.columns()];
        for (&label, &is_right) in self.truth.iter().zip(&self.correct) {
            let [samples, right] = &mut classes[label as usize];
            (*samples, *right) = (*samples + 1, *right + usize::from(is_right));
        }
        let sober = |accuracy: f64| (accuracy - optimism).max(0.0);
        let accuracy = sober(share_right(&self.correct));
        notes.validation_accuracy = Some(accuracy);
        notes.validation_interval = Some(interval(accuracy, self.scenes.worth()));
        notes.validation_balanced_accuracy = balanced_accuracy(classes.into_iter()).map(sober);
        notes.validation_images = self.samples.len();
        notes.validation_scenes = Some(self.scenes.count());
    }

    /// In the data's order.
    pub fn answers(&self) -> Vec<HeldOut> {
        let answer = |((&sample, &label), scores): ((&usize, &u32), &[f32])| {
            let mut odds: Vec<_> =
                scores.iter().map(|score| score * self.inverse_temperature).collect();
            let (label, class) = (label as usize, Prediction::from_scores(&odds).class);
            softmax(&mut odds, label);
            HeldOut { sample, label, class, confidence: odds[class], label_confidence: odds[label] }
        };
        let each = self.samples.iter().zip(&self.truth).zip(self.scores.each_row());
        let mut answers: Vec<_> = each.map(answer).collect();
        answers.sort_unstable_by_key(|answer| answer.sample);
        answers
    }
}

/// The mistakes, those whose label lost by most first.
pub(super) fn doubts(answers: &[HeldOut], data: &Dataset) -> Vec<Doubt> {
    let mut wrong: Vec<_> = answers.iter().filter(|answer| answer.class != answer.label).collect();
    let odds = |answer: &HeldOut| answer.label_confidence / answer.confidence;
    wrong.sort_by(|a, b| odds(a).total_cmp(&odds(b)));
    let root = data.path().display().to_string();
    let doubt = |&&HeldOut { sample, label, class, confidence, .. }: &&HeldOut| {
        // Where the data lies must not change the model's bytes.
        let full = data.sample_name(sample);
        let name = match full.strip_prefix(&root).filter(|rest| rest.starts_with('#')) {
            Some(index) => index.into(),
            None => Path::new(&full).file_name().unwrap_or_default().to_string_lossy().into(),
        };
        Doubt { name, label, class, confidence }
    };
    wrong.iter().take(MOST_DOUBTS).map(doubt).collect()
}
