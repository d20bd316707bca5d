//! What validation has found: the estimate, each held-out answer, and the labels to doubt.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use stmg_core::Prediction;

use super::trial::{fit_inverse_temperature, share_right, softmax};
use crate::base::matrix::Matrix;
use crate::base::random::Random;
use crate::model::estimate::{balanced_accuracy, interval};
use crate::model::{ClassifierNotes, Doubt, Unit};
use crate::recipe::ClassifierRecipe;
use crate::train::Scenes;
use stmg_data::{Dataset, Labels};

/// The most doubts that a model's notes keep.
const MOST_DOUBTS: usize = 200;
/// With no more labels in a class, a fold takes so much from it that the rest is another problem.
pub(crate) const FEW_LABELS: usize = 5;
/// The share of the samples that may be in classes of one scene.
const MOST_UNPROVEN: f64 = 0.5;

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

impl HeldOut {
    pub(crate) fn is_right(&self) -> bool {
        self.class == self.label
    }

    /// Whether `answers` are right less often than a rival's, on the samples that both held out.
    pub(crate) fn lose_to(answers: &[Self], rival: &HashMap<usize, bool>) -> bool {
        let gain = |it: &Self| Some(i64::from(it.is_right()) - i64::from(*rival.get(&it.sample)?));
        answers.iter().filter_map(gain).sum::<i64>() < 0
    }
}

pub(super) struct Validation {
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
    /// The folds that the settings ask for, with no scores yet.
    pub fn new(
        labels: &Labels,
        settings: &ClassifierRecipe,
        scenes: &Scenes,
        random: &mut Random,
    ) -> Self {
        let folds = match settings.folds {
            0 => vec![scenes.held_out(Some(labels.indices()), settings.holdout, random)],
            count => scenes.folds(Some(labels.indices()), count, random),
        };
        Self::of_folds(labels, scenes, folds)
    }

    pub fn of_folds(labels: &Labels, scenes: &Scenes, folds: Vec<Vec<usize>>) -> Self {
        let samples = folds.concat();
        Self {
            inverse_temperature: 1.0,
            truth: samples.iter().map(|&sample| labels.indices()[sample]).collect(),
            scores: Matrix::default(),
            correct: Vec::new(),
            scenes: scenes.among(&samples),
            folds,
            samples,
        }
    }

    /// Takes a head's scores, in place of any that it has, and calibrates them.
    pub fn take(&mut self, scores: Matrix, correct: Vec<bool>) {
        self.inverse_temperature =
            fit_inverse_temperature(&scores, &self.truth, self.scenes.count());
        (self.scores, self.correct) = (scores, correct);
    }

    /// Records the estimate and the doubts, and returns the answers.
    pub fn record(
        &self,
        data: &Dataset,
        optimism: f64,
        notes: &mut ClassifierNotes,
    ) -> Vec<HeldOut> {
        let answers = self.answers();
        self.record_estimate(data, optimism, notes);
        notes.doubts = doubts(&answers, data);
        answers
    }

    /// Records the estimate, unless `data` is too little to tell. `optimism` is the bias from having
    /// chosen the recipe on the same samples.
    fn record_estimate(&self, data: &Dataset, optimism: f64, notes: &mut ClassifierNotes) {
        let (all, width) = (data.cases(), self.scores.columns());
        let present = self.truth.iter().collect::<HashSet<_>>().len();
        let cases = self.cases(&all);
        let is_cut = |class: u32| self.scenes.cut_classes.contains(&class);
        let mut classes = vec![[0; 2]; width];
        let (mut trials, mut unproven, mut unproven_right) = (0.0, 0.0, 0.0);
        for (class, [count, right]) in (0..).zip(&mut classes) {
            let own = cases.iter().filter(|&&(row, _)| self.truth[row] == class);
            let rows = Vec::from_iter(own.clone().map(|&(row, _)| row));
            (*count, *right) = (rows.len(), own.filter(|&&(_, is_right)| is_right).count());
            let share = *count as f64 / cases.len() as f64;
            // One person, part or day often gives a sample of every class, and nothing shows that.
            // So there are only as many trials as one class has scenes.
            trials += share * self.scenes.among(&rows).worth();
            if is_cut(class) {
                unproven += share;
                unproven_right += *right as f64 / cases.len() as f64;
            }
        }
        if all.len() <= FEW_LABELS * present || unproven > MOST_UNPROVEN {
            return;
        }
        let is_right = |(row, &label)| Prediction::from_scores(row).class == label as usize;
        let own = Vec::from_iter(self.scores.each_row().zip(&self.truth).map(is_right));
        let luck = optimism + share_right(&own) - share_right(&self.correct);
        let sober = |accuracy: f64| (accuracy - luck).clamp(0.0, 1.0);
        let accuracy = sober(share_right(&Vec::from_iter(cases.iter().map(|case| case.1))));
        // A class of one scene was scored on what it learned from, and may fail on any other.
        let low = interval((accuracy - unproven_right).max(0.0), trials)[0];
        notes.validation_accuracy = Some(accuracy);
        notes.validation_interval = Some([low, interval(accuracy, trials)[1]]);
        notes.validation_balanced_accuracy = balanced_accuracy(classes.into_iter()).map(sober);
        (notes.validation_images, notes.validation_unit) = (cases.len(), Some(Unit::of(data)));
        notes.validation_scenes = Some(self.scenes.count());
    }

    /// For each of `all` that was held out: a row of it, and whether the mean of its scores is right.
    fn cases(&self, all: &[Range<usize>]) -> Vec<(usize, bool)> {
        let mut sums = BTreeMap::new();
        for (row, (&sample, scores)) in self.samples.iter().zip(self.scores.each_row()).enumerate()
        {
            let key = (all.partition_point(|case| case.end <= sample), self.truth[row]);
            let (_, sums) = sums.entry(key).or_insert_with(|| (row, vec![0.0; scores.len()]));
            sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += score);
        }
        let is_right = |row: usize, sums: &[f32]| {
            Prediction::from_scores(sums).class == self.truth[row] as usize
        };
        sums.into_values().map(|(row, sums)| (row, is_right(row, &sums))).collect()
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
fn doubts(answers: &[HeldOut], data: &Dataset) -> Vec<Doubt> {
    let mut wrong: Vec<_> = answers.iter().filter(|answer| !answer.is_right()).collect();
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
