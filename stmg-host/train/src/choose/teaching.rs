//! The job of training `from` a classifier whose head is kept.

use super::budget::Budget;
use super::{Trained, Trainer, TrainingData};
use crate::model::{Model, labels_among};
use crate::recipe::Recipe;
use crate::train::Learned;
use crate::train::teach::teach;
use stmg_base::error::{Error, Result};
use stmg_data::{Dataset, is_normal_name};

/// With more cases in a class, data can stand alone.
const AMPLE: usize = 20;

/// What becomes of the head of the model that a job starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Head {
    /// Teach it: it keeps its classes and what it knows, and gains any new ones
    Keep,
    /// Train a new one on this data alone
    New,
}

impl Trainer {
    /// The model to teach, unless the job is to train a new head.
    pub(super) fn pupil(&self, data: &TrainingData) -> Result<Option<&Model>> {
        let Some(model) = &self.options.from else {
            return self.head.map_or(Ok(None), |_| Err(Error::setting("head", "needs `from`")));
        };
        let (Some(labels), false) = (data.train.labels(), self.head == Some(Head::New)) else {
            return match self.head {
                Some(Head::Keep) => Err(Error::file(data.train.path(), "has no labels to teach")),
                _ => Ok(None),
            };
        };
        let designs_a_head = !self.overrides.is_empty()
            || matches!(self.recipe, super::RecipeSource::Given(_))
            || self.asks_for_novelty()
            || self.no_novelty
            || self.options.false_events.is_some()
            || data.without_labels(&self.options, false).is_some();
        if self.head == Some(Head::Keep) && designs_a_head {
            let cause = "keep takes no recipe, setting, unlabelled samples or change to novelty";
            return Err(Error::setting("head", cause));
        } else if self.head == Some(Head::Keep) {
            return model.anchor_bytes().map(|_| Some(model));
        }
        let (own, given) = (model.class_names(), labels.classes());
        let is_good_alone = matches!(given, [name] if is_normal_name(name) && !own.contains(name));
        if own.is_empty() || designs_a_head || is_good_alone {
            return Ok(None);
        }
        let (monitor, train) = (&self.options.monitor, &data.train);
        let (shared, is_ample) = (
            given.iter().filter(|it| own.contains(it)).count(),
            train.cases().len() > AMPLE * given.len(),
        );
        let before = model.notes().classifier.as_ref().map_or(0, |notes| notes.samples);
        let seen = || -> Result<usize> {
            let known = model.notes().fingerprints.as_ref();
            known.map_or(Ok(0), |known| Ok(known.count_in(&train.read(0..train.len())?)))
        };
        let reason = match () {
            () if is_ample && shared == 0 && given.len() > 1 => {
                "has other classes, and many of each"
            }
            () if is_ample && shared == own.len() && 2 * train.len() >= before => {
                "has all its classes, and about as many samples as it was trained on"
            }
            () if 2 * train.len() >= before && 2 * seen()? > before => "holds its training samples",
            () => {
                if let Err(cause) = model.anchor_bytes() {
                    monitor.warn(format_args!(
                        "{cause}. So it gets a new head, which knows this data alone"
                    ));
                    return Ok(None);
                }
                return Ok(Some(model));
            }
        };
        monitor.say(format_args!(
            "Training a new head, as the data {reason}; `head` keep would teach the old one"
        ));
        Ok(None)
    }

    /// `asked` is the part of the budget that is not the old model's.
    pub(super) fn teach(&self, old: &Model, data: &TrainingData, asked: Budget) -> Result<Trained> {
        let (train, options) = (&data.train, self.options_for(&data.train)?);
        let (context, images) = (&options.context(), train.read(0..train.len())?);
        train.forward_warnings(&context.monitor);
        if old.is_of_brief_events() && labels_among(train, old.class_names()).is_err() {
            let cause = "has a new class, which would cost a model of brief events its old ones; train on all the data, with its background";
            return Err(Error::file(train.path(), cause));
        }
        let pupil = teach(old, (train, &images), context)?;
        let fits = |model: &Model| self.budget.sealed(model).is_ok();
        let model = pupil.acquainted(fits)?.with_int8_checked(train, context)?;
        // New classes need their weights, and no search can make room for them.
        let budget = match self.budget.sealed(&model) {
            Err(_) if asked.sealed(&model).is_ok() => {
                context.warn(
                    "with its new classes, the model is over the budget that it was trained for",
                );
                self.budget.raised_to(&model)
            }
            _ => self.budget,
        };
        let test = |test: &Dataset| {
            let runner = model.runner_in(context)?;
            runner.evaluate_without(test, &runner.overlap(test)?)
        };
        let test = data.test.as_ref().map(test).transpose()?;
        let labels = labels_among(train, model.class_names())?;
        let accuracy =
            model.runner_in(&context.muted())?.evaluate_without(train, &<_>::default())?.accuracy;
        let (recipe, held_out) = (Recipe::recorded_in(old)?, Vec::new());
        let learned = Learned { model, recipe, held_out, images };
        let mut trained = Trained::new(learned, (train, &labels), false, test, context);
        (trained.taught, trained.train_accuracy) = (Some(pupil.taught), Some(accuracy));
        (trained.augmentations, trained.copies) = (Vec::new(), 0);
        Self { budget, ..self.clone() }.seal(trained, data, context)
    }
}
