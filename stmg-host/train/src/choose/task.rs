//! Which heads a job's model gets, as its data and the settings decide.

use super::{Trainer, TrainingData};
use crate::train::Targets;
use crate::train::novelty::FEWEST_SAMPLES;
use stmg_base::error::{Error, Result};
use stmg_data::Dataset;

/// Whether the model gets a novelty head.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Novelty {
    No,
    IfItFits,
    Required,
}

/// What a job learns beside the head for its [`Targets`].
pub(super) struct Task {
    pub novelty: Novelty,
    /// The label of the training samples, where they all had the same.
    pub good_label: Option<String>,
}

impl Trainer {
    /// One label for all samples is no target: it says that they are good, and is taken off them.
    pub(super) fn task(&self, data: &mut TrainingData) -> Result<Task> {
        let good_label = only_label(&data.train).map(String::from);
        if good_label.is_some() {
            data.train = data.train.without_labels();
        }
        let (train, from) = (&data.train, self.options.from.as_ref());
        let is_usual = self.may_search() || from.is_some_and(|it| it.novelty_grid().is_some());
        let novelty = if self.asks_for_novelty() || good_label.is_some() {
            Novelty::Required
        } else if is_usual && !Targets::of(train).is_none() {
            Novelty::IfItFits
        } else {
            Novelty::No
        };

        if self.false_alarms.is_some_and(|share| !(share > 0.0 && share <= 0.5)) {
            return Err(Error::setting("false_alarms", "must be above 0, and at most 50%"));
        }
        if novelty == Novelty::Required && train.len() < FEWEST_SAMPLES {
            let count = train.len();
            let cause = format!(
                "has {count} samples, and it takes {FEWEST_SAMPLES} to learn what is normal; a \
                 classifier needs more than one class"
            );
            return Err(Error::file(train.path(), cause));
        }
        if novelty == Novelty::No && from.is_some() {
            Targets::require(train)?;
        }
        data.check(novelty == Novelty::Required).map(|()| Task { novelty, good_label })
    }
}

fn only_label(data: &Dataset) -> Option<&str> {
    let labels = data.labels()?;
    let (&first, rest) = labels.indices().split_first()?;
    let is_only = !rest.is_empty() && rest.iter().all(|&label| label == first);
    is_only.then(|| &*labels.classes()[first as usize])
}
