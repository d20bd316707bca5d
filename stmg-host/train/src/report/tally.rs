//! What a model makes of a data set, gathered in one pass.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use stmg_core::Prediction;

use crate::model::estimate::balanced_accuracy;
use crate::model::{Overlap, Runner};
use stmg_base::error::Result;
use stmg_data::Dataset;

/// How many samples the page shows as pictures.
pub(super) const SHOWN: usize = 24;

/// The confusions that share those pictures, if they have enough.
const COMMON: usize = 8;

/// A sample that is worth a look.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub index: usize,
    pub label: Option<usize>,
    pub prediction: Prediction,
    /// How far the score of its label, or else of the chosen class, is ahead of the best other.
    pub margin: f32,
}

impl Case {
    /// Its label, or else the chosen class, and the chosen class.
    pub fn pair(&self) -> [usize; 2] {
        [self.label.unwrap_or(self.prediction.class), self.prediction.class]
    }
}

#[derive(Default)]
pub(super) struct Tally {
    /// For each class, the samples that were given it.
    pub chosen: Vec<usize>,
    /// For each class, the samples that have it as their label.
    pub labelled: Vec<usize>,
    /// The samples of each pair of label and chosen class that occurs. Empty without labels.
    pub confusion: BTreeMap<[usize; 2], usize>,
    /// A sample of each case that has a label.
    pub tested: Vec<usize>,
    /// The worst of each confusion.
    mistakes: BTreeMap<[usize; 2], Vec<Case>>,
    /// The answers that were not wrong, and that the model was least sure of.
    pub closest: Vec<Case>,
}

impl Tally {
    pub fn of(runner: &Runner, data: &Dataset, overlap: &Overlap) -> Result<Self> {
        let width = runner.classes()?;
        let labels = data.labels().map(|_| runner.model().labels_of(data)).transpose()?;
        let mut tally = Self::new(width);
        runner.each_case("Testing", data, |index, scores| {
            let label = labels.as_ref().map(|labels| labels[index] as usize);
            if label.is_none_or(|label| label < width) && overlap.counts(index) {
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
        Self { chosen, labelled, ..Self::default() }
    }

    fn add(&mut self, index: usize, label: Option<usize>, scores: &[f32]) {
        let prediction = Prediction::from_scores(scores);
        self.chosen[prediction.class] += 1;
        if let Some(label) = label {
            self.labelled[label] += 1;
            self.tested.push(index);
            *self.confusion.entry([label, prediction.class]).or_default() += 1;
        }
        let own = label.unwrap_or(prediction.class);
        let others = scores[..own].iter().chain(&scores[own + 1..]);
        let margin = scores[own] - others.copied().fold(f32::NEG_INFINITY, f32::max);
        let cases = match own == prediction.class {
            true => &mut self.closest,
            false => self.mistakes.entry([own, prediction.class]).or_default(),
        };
        let place = cases.partition_point(|case| case.margin <= margin);
        cases.insert(place, Case { index, label, prediction, margin });
        cases.truncate(SHOWN);
    }

    /// Each pair of a label and a wrong answer with its count, the commonest first.
    pub fn confusions(&self) -> Vec<([usize; 2], usize)> {
        let mut all =
            Vec::from_iter(self.mistakes.keys().map(|&pair| (pair, self.confusion[&pair])));
        all.sort_by_key(|&(_, count)| Reverse(count));
        all
    }

    /// Up to `most` mistakes, by confusion. The common ones take turns, so that one cannot fill the page.
    pub fn worst(&self, most: usize) -> Vec<&[Case]> {
        let all =
            Vec::from_iter(self.confusions().into_iter().map(|(pair, _)| &self.mistakes[&pair]));
        let turns = |(rank, cases): (usize, &&Vec<Case>)| {
            (0..cases.len()).map(move |turn| (rank / COMMON, turn, rank))
        };
        let mut turns = Vec::from_iter(all.iter().enumerate().flat_map(turns));
        turns.sort_unstable();
        let mut counts = BTreeMap::new();
        turns.iter().take(most).for_each(|&(.., rank)| *counts.entry(rank).or_insert(0) += 1);
        counts.into_iter().map(|(rank, count)| &all[rank][..count]).collect()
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

    fn indices(cases: &[Case]) -> Vec<usize> {
        cases.iter().map(|case| case.index).collect()
    }

    #[test]
    fn each_confusion_shows_its_surest_mistakes() {
        let mut tally = Tally::new(2);
        for index in 0..40 {
            tally.add(index, Some(0), &[9.5, index as f32]);
        }
        assert_eq!((tally.count(0, 1), tally.count(1, 0), tally.accuracy()), (30, 0, Some(0.25)));
        tally.add(40, Some(1), &[0.1, 0.0]);
        let worst = Vec::from_iter(tally.worst(SHOWN).into_iter().map(indices));
        assert_eq!(worst, [(17..40).rev().collect(), vec![40]]);
    }

    #[test]
    fn without_labels_the_closest_calls_come_first() {
        let mut tally = Tally::new(2);
        for (index, score) in [5.0, -0.1, 1.0].into_iter().enumerate() {
            tally.add(index, None, &[0.0, score]);
        }
        assert_eq!((indices(&tally.closest), tally.accuracy()), (vec![1, 2, 0], None));
        assert_eq!(tally.chosen, [1, 2]);
    }
}
