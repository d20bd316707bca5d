//! What a model makes of a data set, gathered in one pass.

use std::collections::BTreeMap;

use stmg_core::Prediction;

use crate::model::Runner;
use crate::model::estimate::balanced_accuracy;
use stmg_base::error::Result;
use stmg_data::Dataset;

/// How many samples the page shows as pictures.
pub(super) const SHOWN: usize = 24;

/// A sample that is worth a look.
pub(super) struct Case {
    pub index: usize,
    pub label: Option<usize>,
    pub prediction: Prediction,
    /// How far the score of its label, or else of the chosen class, is ahead of the best other.
    margin: f32,
}

pub(super) struct Tally {
    /// For each class, the samples that were given it.
    pub chosen: Vec<usize>,
    /// For each class, the samples that have it as their label.
    pub labelled: Vec<usize>,
    /// The samples of each pair of label and chosen class that occurs. Empty without labels.
    pub confusion: BTreeMap<[usize; 2], usize>,
    /// The worst mistakes or, without labels, the closest calls.
    pub cases: Vec<Case>,
}

impl Tally {
    pub fn of(runner: &Runner, data: &Dataset) -> Result<Self> {
        let width = runner.classes()?;
        let labels = data.labels().map(|_| runner.model().labels_of(data)).transpose()?;
        let mut tally = Self::new(width);
        runner.each_case("Testing", data, |index, scores| {
            let label = labels.as_ref().map(|labels| labels[index] as usize);
            if label.is_none_or(|label| label < width) {
                tally.add(index, label, scores);
            }
        })?;
        if let Some(accuracy) = tally.accuracy() {
            runner.warn_of_accuracy(data, accuracy, &tally.labelled);
        }
        Ok(tally)
    }

    fn new(classes: usize) -> Self {
        let (chosen, labelled) = (vec![0; classes], vec![0; classes]);
        Self { chosen, labelled, confusion: BTreeMap::new(), cases: Vec::new() }
    }

    fn add(&mut self, index: usize, label: Option<usize>, scores: &[f32]) {
        let prediction = Prediction::from_scores(scores);
        self.chosen[prediction.class] += 1;
        if let Some(label) = label {
            self.labelled[label] += 1;
            *self.confusion.entry([label, prediction.class]).or_default() += 1;
        }
        if label != Some(prediction.class) {
            let own = label.unwrap_or(prediction.class);
            let others = scores[..own].iter().chain(&scores[own + 1..]);
            let margin = scores[own] - others.copied().fold(f32::NEG_INFINITY, f32::max);
            let place = self.cases.partition_point(|case| case.margin <= margin);
            self.cases.insert(place, Case { index, label, prediction, margin });
            self.cases.truncate(SHOWN);
        }
    }

    pub fn count(&self, label: usize, chosen: usize) -> usize {
        self.confusion.get(&[label, chosen]).copied().unwrap_or(0)
    }

    /// The mean of the classes' accuracies, if they are uneven.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        let classes = self.labelled.iter().enumerate();
        balanced_accuracy(classes.map(|(class, &samples)| [samples, self.count(class, class)]))
    }

    /// The share that is right, if there are labels.
    pub fn accuracy(&self) -> Option<f64> {
        let correct: usize = (0..self.chosen.len()).map(|class| self.count(class, class)).sum();
        let total: usize = self.labelled.iter().sum();
        (total > 0).then(|| correct as f64 / total as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn indices(tally: &Tally) -> Vec<usize> {
        tally.cases.iter().map(|case| case.index).collect()
    }

    #[test]
    fn the_surest_mistakes_come_first() {
        let mut tally = Tally::new(2);
        for index in 0..40 {
            tally.add(index, Some(0), &[9.5, index as f32]);
        }
        assert_eq!((tally.count(0, 1), tally.count(1, 0), tally.accuracy()), (30, 0, Some(0.25)));
        assert_eq!(indices(&tally), (16..40).rev().collect::<Vec<_>>());
    }

    #[test]
    fn without_labels_the_closest_calls_come_first() {
        let mut tally = Tally::new(2);
        for (index, score) in [5.0, -0.1, 1.0].into_iter().enumerate() {
            tally.add(index, None, &[0.0, score]);
        }
        assert_eq!((indices(&tally), tally.accuracy()), (vec![1, 2, 0], None));
        assert_eq!(tally.chosen, [1, 2]);
    }
}
