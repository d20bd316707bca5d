//! A model's accuracy on labelled data.

use stmg_core::Prediction;

use super::Runner;
use crate::data::Dataset;
use crate::error::{Error, InFile, Result};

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
    /// The share of all images that it got right, from 0 to 1.
    pub accuracy: f64,
    /// Each of the model's classes, in order.
    pub classes: Vec<ClassResult>,
}

impl Runner<'_> {
    /// Classifies labelled data, a chunk at a time. Classes are matched by name.
    pub fn evaluate(&self, data: &Dataset) -> Result<Evaluation> {
        let (width, names) = (self.classes()?, self.model().class_names());
        let labels = labels_among(data, names)?;
        let blank = |name: &String| ClassResult { name: name.clone(), images: 0, correct: 0 };
        let mut classes: Vec<_> = names.iter().map(blank).collect();
        self.stream("Testing", data, |range, images| {
            for (scores, &label) in self.scores(images)?.chunks_exact(width).zip(&labels[range]) {
                let (result, chosen) =
                    (&mut classes[label as usize], Prediction::from_scores(scores));
                result.images += 1;
                result.correct += usize::from(chosen.class == label as usize);
            }
            Ok(())
        })?;
        let correct: usize = classes.iter().map(|class| class.correct).sum();
        Ok(Evaluation { accuracy: correct as f64 / data.len().max(1) as f64, classes })
    }
}

/// Each sample's place in `classes`.
pub(crate) fn labels_among(data: &Dataset, classes: &[String]) -> Result<Vec<u32>> {
    let labels = data.labels().ok_or_else(|| {
        Error::file(data.path(), "has no labels to score against; see --labels in `stmg help eval`")
    })?;
    labels.indices_in(classes).in_file(data.path())
}
