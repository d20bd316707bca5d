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
    /// Beside a classifier.
    Usual,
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
        self.cut_for_events(data)?;
        let good_label = only_label(&data.train).map(String::from);
        let is_asked_for = self.asks_for_novelty() || good_label.is_some();
        if self.no_novelty && is_asked_for {
            let cause = "cannot go with `novelty`, `false_alarms`, or data of one class";
            return Err(Error::setting("no_novelty", cause));
        }
        let is_detector = is_asked_for && (good_label.is_some() || data.train.labels().is_none());
        if let Some(all) = data.train.windowed().filter(|_| is_detector && self.may_search()) {
            let cut = all.cut.for_detector(&all.recordings, all.asked)?;
            if cut != all.cut {
                self.options.monitor.say(format_args!("For a detector: {cut}"));
                *data = data.clone().recut(cut)?;
            }
        }
        if good_label.is_some() {
            data.train = data.train.without_labels();
        }
        let (train, from) = (&data.train, self.options.from.as_ref());
        let is_usual = self.may_search()
            || from.is_some_and(|it| {
                it.novelty_grid().is_some() || it.class_names().is_empty() && it.notes().layers > 0
            });
        let novelty = if is_asked_for {
            Novelty::Required
        } else if is_usual
            && !self.no_novelty
            && !Targets::of(train).is_none()
            && !super::events::are_in(train)
        {
            Novelty::Usual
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
