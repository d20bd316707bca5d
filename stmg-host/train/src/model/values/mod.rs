//! The numbers that a model reads of samples, and how near they are to the truth.

mod head;

use serde::{Deserialize, Serialize};
use stmg_base::error::{Error, Result};
use stmg_core::internal::values::Target;
use stmg_data::Dataset;

use super::{Duty, Runner};

/// What a model of values says of one sample.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measured {
    /// The sample's place in its data set.
    pub sample: usize,
    /// One for each of [`Model::value_names`](crate::Model::value_names).
    pub values: Vec<f32>,
    /// For each, the ends of an interval that holds the truth nine times in ten. They do not wrap.
    pub intervals: Vec<[f32; 2]>,
    /// How far it is from the training samples, if the model has a novelty head.
    pub novelty: Option<f32>,
    /// Whether that is above 1, so that the values are not to be relied on.
    pub unknown: bool,
}

/// How near one of a model's numbers came to the truth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ValueScore {
    /// The target.
    pub name: String,
    /// The samples that count.
    pub samples: usize,
    /// Their mean distance from the truth, the short way around if it wraps.
    pub mean_error: f64,
    /// The same for always guessing the training data's mean.
    pub guess_error: f64,
    /// The share whose interval holds the truth.
    pub coverage: f64,
}

/// The answer less the truth, the short way around.
pub(crate) fn error(target: &Target, answer: f32, truth: f64) -> f64 {
    let (error, period) = (f64::from(answer) - truth, f64::from(target.period));
    if period > 0.0 { error - period * (error / period).round() } else { error }
}

impl ValueScore {
    pub(crate) fn of(name: &str, target: &Target, answers_and_truths: &[(f32, f64)]) -> Self {
        let mean = |of: &dyn Fn(f32, f64) -> f64| {
            answers_and_truths.iter().map(|it| of(it.0, it.1)).sum::<f64>()
                / answers_and_truths.len().max(1) as f64
        };
        Self {
            name: name.into(),
            samples: answers_and_truths.len(),
            mean_error: mean(&|answer, truth| error(target, answer, truth).abs()),
            guess_error: mean(&|_, truth| error(target, target.mean, truth).abs()),
            coverage: mean(&|answer, truth| {
                f64::from(error(target, answer, truth).abs() <= target.reach.into())
            }),
        }
    }
}

/// A test's samples, each with its truths.
pub(crate) type Compared = Vec<(Measured, Vec<f64>)>;

impl Runner<'_> {
    /// Gives `take` the numbers of each sample in turn, in flat memory.
    pub fn measure(
        &self,
        data: &Dataset,
        mut take: impl FnMut(Measured) -> Result<()>,
    ) -> Result<()> {
        let head = &self.model().value_head()?;
        self.on(Duty::Answer).stream("Measuring", &data.without_labels(), |chunk, images| {
            let all =
                self.each(images, |engine, image, scratch| engine.values(head, image, scratch))?;
            for (sample, (values, novelty)) in chunk.zip(all) {
                let intervals = values
                    .iter()
                    .zip(head.targets())
                    .map(|(value, it)| [value - it.reach, value + it.reach])
                    .collect();

                take(Measured {
                    sample,
                    values,
                    intervals,
                    novelty,
                    unknown: novelty > Some(1.0),
                })?;
            }
            Ok(())
        })
    }

    /// Scores each of the model's numbers on labelled data, without the samples that it was trained on.
    pub fn evaluate_values(&self, data: &Dataset) -> Result<Vec<ValueScore>> {
        self.scores_of(&self.beside_the_truth(data)?)
    }

    pub(crate) fn beside_the_truth(&self, data: &Dataset) -> Result<Compared> {
        let (count, mut truths) = (self.model().value_head()?.targets().len(), data.values()?);
        if let Some(own) = truths.iter().find(|it| it.len() != count) {
            let cause = format!(
                "has {} values for a sample, but the model gives {count}; name them with `values`",
                own.len()
            );
            return Err(Error::file(data.path(), cause));
        }
        let (overlap, mut all) = (self.overlap(&data.without_labels())?, Vec::new());
        self.measure(data, |it| {
            let truths = std::mem::take(&mut truths[it.sample]);
            all.extend(overlap.counts(it.sample).then_some((it, truths)));
            Ok(())
        })?;
        Ok(all)
    }

    pub(crate) fn scores_of(&self, compared: &Compared) -> Result<Vec<ValueScore>> {
        let each = self.model().value_head()?.targets().zip(self.model().value_names()).enumerate();
        let pairs = |at: usize| {
            Vec::from_iter(compared.iter().map(|(it, truths)| (it.values[at], truths[at])))
        };
        Ok(each.map(|(at, (target, name))| ValueScore::of(name, &target, &pairs(at))).collect())
    }
}
