//! What `auto` trains: the recipe that the search finds, a pooled head, or both in turn.

use std::collections::HashMap;

use super::budget::Budget;
use super::candidates::Search;
use super::pooled::{PILES, has_few_labels};
use super::search::Choice;
use super::task::{Novelty, Task};
use super::{Trainer, TrainingData};
use crate::recipe::Recipe;
use crate::train::{HeldOut, Learned, Targets, TrainOptions, train_in_job};
use stmg_base::error::Result;

/// A model, with the data and the options that it was trained with.
pub(super) struct Fitted {
    pub learned: Learned,
    pub data: TrainingData,
    pub options: TrainOptions,
}

impl Fitted {
    pub fn of(recipe: &Recipe, data: TrainingData, mut options: TrainOptions) -> Result<Self> {
        let can_learn = options.from.is_none() || !recipe.classifier.layers.is_empty();
        options.unlabelled = data.without_labels(&options, can_learn);
        Ok(Self { learned: train_in_job(&data.train, recipe, &options)?, data, options })
    }
}

impl Trainer {
    /// Trains the recipe that a search finds, and a pooled head too, unless that has nothing to gain.
    pub(super) fn choose(
        &self,
        mut data: TrainingData,
        task: &Task,
        options: &TrainOptions,
    ) -> Result<Fitted> {
        let are_events = super::events::are_in(&data.train);
        if !are_events && let Some(cut) = self.search(&data, task, options).better_cut()? {
            options.monitor.say(format_args!("Better samples: {cut}"));
            data = data.recut(cut)?;
        }
        let search = self.search(&data, task, options);
        if self.budget.instructions.is_none() && search.budget.instructions.is_some() {
            options.monitor.say(format_args!(
                "Keeping the work to about {} million instructions a second",
                Budget::pace(&data.train) / 1e6
            ));
        }
        let fit = |Choice { recipe, size, optimism }, rival| {
            // Only the warnings about the model that is kept reach the user.
            let monitor = options.monitor.for_new_job();
            let options = TrainOptions { optimism, rival, monitor, ..options.clone() };
            Fitted::of(&recipe, self.resized(data.clone(), size)?, options)
        };
        let has_labels = !Targets::of(&data.train).is_none();
        if (!has_labels && PILES.contains(&data.train.len())
            || are_events
            || self.overrides.asks_for_layers())
            && let Some(choice) = search.pooled(false)?
        {
            return fit(choice, HashMap::new());
        }
        let choice = search.run()?;
        let levels = choice.recipe.views.levels;
        // That a linear head is right on a few labels says too little to leave other samples unused.
        if has_labels
            && has_few_labels(&data.train)
            && search.unlabelled > 0
            && let Some(choice) = search.pooled(levels)?
        {
            return fit(choice, HashMap::new());
        }
        let linear = fit(choice, HashMap::new())?;
        let answers = &linear.learned.held_out;
        let may_gain = has_labels && (answers.is_empty() || !answers.iter().all(HeldOut::is_right));
        let Some(choice) = (if may_gain { search.pooled(levels)? } else { None }) else {
            return Ok(linear);
        };
        let pooled = fit(choice, answers.iter().map(|it| (it.sample, it.is_right())).collect())?;
        // Labels too few to be held out favour the pooled head.
        let is_kept = !HeldOut::lose_to(&pooled.learned.held_out, &pooled.options.rival);
        options
            .monitor
            .say(format_args!("Keeping the {} head", if is_kept { "pooled" } else { "linear" }));
        Ok(if is_kept { pooled } else { linear })
    }

    pub(super) fn unlabelled_samples(&self, data: &TrainingData) -> usize {
        data.without_labels(&self.options, true).map_or(0, |it| it.len())
    }

    /// Where it can, a model with a head keeps up with its stream, and leaves room for novelty.
    fn search<'a>(
        &'a self,
        data: &'a TrainingData,
        task: &'a Task,
        options: &'a TrainOptions,
    ) -> Search<'a> {
        let (resizes, budget, overrides) = (self.may_resize(data), self.budget, &self.overrides);
        let unlabelled = self.unlabelled_samples(data);
        let whole =
            Search { data: &data.train, unlabelled, task, resizes, budget, overrides, options };
        if super::events::are_in(&data.train) {
            let budget = if task.novelty == Novelty::No { budget } else { budget.less_a_head() };
            let paced = Search { budget: budget.in_real_time(&data.train), ..whole };
            return if paced.pooled_candidate(false).is_ok() {
                paced
            } else {
                Search { budget, ..whole }
            };
        } else if !budget.is_set() || task.novelty == Novelty::No {
            return whole;
        }
        // Without targets, each plan says what room the novelty head needs.
        let is_shared = !Targets::of(&data.train).is_none();
        [budget.in_real_time(&data.train), budget]
            .map(|it| Search { budget: if is_shared { it.less_a_head() } else { it }, ..whole })
            .into_iter()
            .find(|sparing| sparing.candidates(false).is_ok())
            .unwrap_or(whole)
    }
}
