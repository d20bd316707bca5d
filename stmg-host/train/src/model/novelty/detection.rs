//! How well a novelty head tells the samples that it knows from the rest.

use super::Localisation;
use crate::model::{Model, Overlap, Runner};
use stmg_base::error::{Error, Result};
use stmg_data::{Dataset, Labels, some_of};

/// How a novelty head did on one label that training did not have.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Defect {
    /// The label.
    pub name: String,
    /// Its samples in the data.
    pub samples: usize,
    /// The share of them past the threshold.
    pub detected: f64,
    /// The chance that one of them scores above a good sample, if the data has good ones.
    pub auroc: Option<f64>,
}

/// How a novelty head did on labelled data. *Good* samples have a label that training had.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Detection {
    /// The good samples in the data.
    pub good_samples: usize,
    /// The share of them past the threshold, if there are any.
    pub false_alarms: Option<f64>,
    /// The share of all others past it, if there are any.
    pub detected: Option<f64>,
    /// The chance that another sample scores above a good one, if there are both.
    pub auroc: Option<f64>,
    /// Each other label.
    pub defects: Vec<Defect>,
    /// How the heat maps lie on the defects, where the data has masks of them.
    pub masks: Option<Localisation>,
}

impl Detection {
    /// The samples that it was tested on.
    pub fn samples(&self) -> usize {
        self.good_samples + self.defects.iter().map(|defect| defect.samples).sum::<usize>()
    }

    /// The warning for an AUROC that luck would reach: two standard errors over a half, within bounds.
    pub(crate) fn near_chance(&self) -> Option<String> {
        let [good, all] = [self.good_samples, self.samples()].map(|count| count as f64);
        let luck = 2.0 * ((all + 1.0) / (12.0 * good * (all - good))).sqrt();
        let area = self.auroc.filter(|&area| area < 0.5 + luck.clamp(0.1, 0.2))?;
        Some(format!(
            "the detector is little or no better than chance: its AUROC is {area:.2}, and guessing \
             gives 0.5"
        ))
    }
}

/// The novelty of the samples of each label.
#[derive(Debug)]
pub(crate) struct Scored<'d> {
    labels: &'d Labels,
    is_good: Vec<bool>,
    scores: Vec<Vec<f32>>,
}

impl<'d> Scored<'d> {
    pub fn new(model: &Model, labels: &'d Labels) -> Self {
        let is_good = model.knows(labels.classes());
        Self { labels, scores: vec![Vec::new(); is_good.len()], is_good }
    }

    pub fn add(&mut self, sample: usize, novelty: f32) {
        self.scores[self.labels.indices()[sample] as usize].push(novelty);
    }

    /// Those of all good samples or of all others, in rising order.
    pub fn sorted(&self, good: bool) -> Vec<f32> {
        let own = self.scores.iter().zip(&self.is_good).filter(|(_, is_good)| **is_good == good);
        let mut scores: Vec<f32> = own.flat_map(|(scores, _)| scores).copied().collect();
        scores.sort_by(f32::total_cmp);
        scores
    }

    pub fn detection(&self) -> Detection {
        let [good, others] = [true, false].map(|good| self.sorted(good));
        let labels = self.labels.classes().iter().zip(&self.scores).zip(&self.is_good);
        let defects = labels.filter(|(_, is_good)| !**is_good).filter_map(|((name, scores), _)| {
            let (samples, auroc) = (scores.len(), area_under_curve(&good, scores));
            Some(Defect { name: name.clone(), samples, detected: share_above(scores, 1.0)?, auroc })
        });
        Detection {
            good_samples: good.len(),
            false_alarms: share_above(&good, 1.0),
            detected: share_above(&others, 1.0),
            auroc: area_under_curve(&good, &others),
            defects: defects.collect(),
            masks: None,
        }
    }
}

pub(crate) fn share_above(scores: &[f32], threshold: f32) -> Option<f64> {
    let above = scores.iter().filter(|&&score| score > threshold).count();
    (!scores.is_empty()).then(|| above as f64 / scores.len() as f64)
}

/// `good` is in rising order. A tie counts half.
fn area_under_curve(good: &[f32], others: &[f32]) -> Option<f64> {
    let halves = |score: &f32| {
        good.partition_point(|it| it < score) + good.partition_point(|it| it <= score)
    };
    let pairs = good.len() as f64 * others.len() as f64;
    (pairs > 0.0)
        .then(|| others.iter().map(|score| halves(score) as f64).sum::<f64>() / 2.0 / pairs)
}

/// The labels that a test needs.
pub(in crate::model) fn labels_in(data: &Dataset) -> Result<&Labels> {
    let cause = "has no labels to score against; give `labels` or `label_column`";
    data.labels().ok_or_else(|| Error::file(data.path(), cause))
}

impl Runner<'_> {
    /// Scores the novelty head on labelled data. A clip counts once, by its worst window.
    pub fn detect(&self, data: &Dataset) -> Result<Detection> {
        self.places().and(labels_in(data))?;
        self.detect_without(data, &self.overlap(data)?)
    }

    pub(crate) fn detect_without(&self, data: &Dataset, overlap: &Overlap) -> Result<Detection> {
        let labels = labels_in(data)?;
        let mut scored = Scored::new(self.model(), labels);
        self.each_verdict("Testing", data, |sample, verdict| {
            verdict
                .novelty
                .filter(|_| overlap.counts(sample))
                .into_iter()
                .for_each(|novelty| scored.add(sample, novelty));
        })?;
        let detection = Detection { masks: self.localise(data, overlap)?, ..scored.detection() };
        detection.near_chance().into_iter().for_each(|warning| self.context().warn(warning));
        if detection.good_samples + overlap.cases == 0 {
            self.context().warn(format_args!(
                "no label of the data ({}) is one that training had, or good, normal or ok, so all \
                 samples count as defects",
                some_of(labels.classes())
            ));
        }
        Ok(detection)
    }
}

#[cfg(test)]
#[test]
fn the_area_counts_ordered_pairs_and_half_of_the_ties() {
    assert_eq!(area_under_curve(&[1.0, 2.0], &[2.0, 3.0]), Some(0.875));
    assert_eq!(area_under_curve(&[], &[2.0]), None);
}
