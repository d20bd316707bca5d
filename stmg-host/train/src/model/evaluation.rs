//! A model's accuracy on labelled data.

use super::estimate::{balanced_accuracy, near_commonest};
use super::novelty::labels_in;
use super::{Detection, EventScore, Model, Overlap, Runner, Scored, Unit};
use stmg_base::error::{InFile, Result};
use stmg_data::{Dataset, Labels, some_of};

/// How a model did on one class.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassResult {
    /// The class.
    pub name: String,
    /// Its images in the data.
    pub images: usize,
    /// Those that the model got right.
    pub correct: usize,
}

impl ClassResult {
    /// The share that the model got right, if the data has the class.
    pub fn accuracy(&self) -> Option<f64> {
        (self.images > 0).then(|| self.correct as f64 / self.images as f64)
    }
}

/// How a model did on a data set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The share of all images that it got right, from 0 to 1. Of events, it is
    /// [`EventScore::accuracy`].
    pub accuracy: f64,
    /// Each of the model's classes, in order.
    pub classes: Vec<ClassResult>,
    /// How its novelty head did, if it has one. Labels that it has no class for count only here.
    pub detection: Option<Detection>,
    /// How its events did, where those are what it is tested by. The classes then count events.
    pub events: Option<EventScore>,
    /// What it counts: `"samples"`, the `"windows"` of logs, `"clips"` of sound, or `"events"`.
    pub unit: &'static str,
    /// Those that the model was trained on. They are left out, unless they are nearly all.
    pub seen_in_training: usize,
    /// Whether they are nearly all, so that this was no test.
    pub is_on_training_data: bool,
}

impl Evaluation {
    /// What it was tested on: images, rows, the windows of logs, or clips of sound.
    pub fn samples(&self) -> usize {
        self.classes.iter().map(|class| class.images).sum()
    }

    /// The mean of the classes' accuracies, where the classes are uneven.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        let classes = self.classes.iter().filter(|_| self.events.is_none());
        balanced_accuracy(classes.map(|class| [class.images, class.correct]))
    }
}

impl Runner<'_> {
    /// Classifies labelled data, a chunk at a time. Classes are matched by name.
    pub fn evaluate(&self, data: &Dataset) -> Result<Evaluation> {
        if !self.model().counts_events_in(data) {
            self.classes().and(labels_in(data))?;
        }
        self.evaluate_without(data, &self.overlap(data)?)
    }

    pub(crate) fn evaluate_without(&self, data: &Dataset, overlap: &Overlap) -> Result<Evaluation> {
        if self.model().counts_events_in(data) {
            return Ok(self.evaluation_of(&self.listen(data, overlap, false)?, overlap));
        }
        let names = self.classes().map(|_| self.model().class_names())?;
        let has_head = self.model().novelty_layout().is_some();
        let mut scored = data.labels().filter(|_| has_head).map(|it| Scored::new(self.model(), it));
        let labels = self.model().labels_of(data)?;
        let blank = |name: &String| ClassResult { name: name.clone(), images: 0, correct: 0 };
        let mut classes: Vec<_> = names.iter().map(blank).collect();
        self.each_verdict("Testing", data, |sample, verdict| {
            if !overlap.counts(sample) {
                return;
            }
            let label = labels[sample] as usize;
            if let Some(class) = classes.get_mut(label) {
                class.images += 1;
                class.correct += usize::from(verdict.answer(sample).class == label);
            }
            scored.iter_mut().zip(verdict.novelty).for_each(|(all, it)| all.add(sample, it));
        })?;
        let correct: usize = classes.iter().map(|class| class.correct).sum();
        let detection = scored.map(|scored| scored.detection());
        let mut evaluation = Evaluation {
            accuracy: 0.0,
            classes,
            detection,
            events: None,
            unit: Unit::of(data).name(),
            seen_in_training: overlap.cases,
            is_on_training_data: overlap.is_whole,
        };
        evaluation.accuracy = correct as f64 / evaluation.samples().max(1) as f64;
        let counts = Vec::from_iter(evaluation.classes.iter().map(|class| class.images));
        self.warn_of_accuracy(data, evaluation.accuracy, &counts);
        Ok(evaluation)
    }

    /// Says what an accuracy on `data` leaves out or hides. `counts` has each class's samples.
    pub(crate) fn warn_of_accuracy(&self, data: &Dataset, accuracy: f64, counts: &[usize]) {
        let (names, context) = (self.model().class_names(), self.context());
        let labels = data.labels().map_or(&[][..], Labels::classes);
        let is_used =
            |at: usize| data.labels().is_some_and(|it| it.indices().contains(&(at as u32)));
        let unseen =
            labels.iter().enumerate().filter(|&(at, it)| !names.contains(it) && is_used(at));
        let unseen = Vec::from_iter(unseen.map(|(_, label)| {
            match names.iter().find(|name| name.to_lowercase() == label.to_lowercase()) {
                Some(twin) => format!("{label} (which differs from {twin} only in case)"),
                None => label.clone(),
            }
        }));
        if !unseen.is_empty() {
            context.warn(format_args!(
                "the accuracy leaves out the labels that the model has no class for: {}",
                some_of(&unseen)
            ));
        }
        let classes = names.iter().zip(counts.iter().copied());
        let warning = near_commonest("the test accuracy", accuracy, classes);
        warning.into_iter().for_each(|warning| context.warn(warning));
    }
}

impl Model {
    /// Each sample's class. With a novelty head some labels may be unknown, and lie past the classes.
    pub(crate) fn labels_of(&self, data: &Dataset) -> Result<Vec<u32>> {
        let mut all = self.class_names().to_vec();
        if self.novelty_layout().is_some() && self.knows_some_of(data) {
            let labels = data.labels().map_or(&[][..], Labels::classes);
            all.extend(labels.iter().filter(|it| !self.class_names().contains(it)).cloned());
        }
        labels_among(data, &all)
    }
}

/// Each sample's place in `classes`.
pub(crate) fn labels_among(data: &Dataset, classes: &[String]) -> Result<Vec<u32>> {
    labels_in(data)?.indices_in(classes).in_file(data.path())
}
