//! What `auto` trains: the recipe that the search finds, a pooled head, or both in turn.

use super::budget::{Budget, USUAL_PACE};
use super::candidates::Search;
use super::pooled::{PILES, has_few_labels, is_better, may_gain};
use super::search::Choice;
use super::task::{Novelty, Task};
use super::{Trainer, TrainingData};
use crate::recipe::Recipe;
use crate::train::{Learned, Targets, TrainOptions, train_in_job};
use stmg_base::error::Result;

/// This many times the usual pace still leaves a Cortex-M4 at 64 MHz a quarter of its time.
const FEW_LABELS_PACE: usize = 3;

/// A model, with the data and the options that it was trained with.
pub(super) struct Fitted {
    pub learned: Learned,
    pub data: TrainingData,
    pub options: TrainOptions,
}

impl Fitted {
    pub fn of(recipe: &Recipe, data: TrainingData, mut options: TrainOptions) -> Result<Self> {
        options.unlabelled = data.unlabelled.clone().or(options.unlabelled);
        if options.unlabelled.is_none()
            && (options.from.is_none() || !recipe.classifier.layers.is_empty())
        {
            options.unlabelled = data.train.unlabelled_part();
        }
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
        if let Some(cut) = self.search(&data, task, options).better_cut()? {
            options.monitor.say(format_args!("Better samples: {cut}"));
            data = data.recut(cut)?;
        }
        let search = self.search(&data, task, options);
        // From few labels a pooled head gains too much to be left out for a pace that no one asked for.
        let is_paced = self.budget.instructions.is_none() && search.budget.instructions.is_some();
        let times = if is_paced && has_few_labels(&data.train) { FEW_LABELS_PACE } else { 1 };
        if is_paced {
            options.monitor.say(format_args!(
                "Keeping the work to about {} million instructions a second",
                times as f64 * USUAL_PACE / 1e6
            ));
        }
        let instructions = search.budget.instructions.map(|count| times * count);
        let roomy = Search { budget: Budget { instructions, ..search.budget }, ..search };
        let fit = |Choice { recipe, size, optimism }| {
            // Only the warnings about the model that is kept reach the user.
            let options = TrainOptions {
                optimism,
                monitor: options.monitor.for_new_job(),
                ..options.clone()
            };
            Fitted::of(&recipe, self.resized(data.clone(), size)?, options)
        };
        let is_pile = Targets::of(&data.train).is_none() && PILES.contains(&data.train.len());
        if (is_pile || self.overrides.asks_for_layers())
            && let Some(choice) = roomy.pooled(false)?
        {
            return fit(choice);
        }
        let linear = fit(search.run()?)?;
        let (answers, levels) = (&linear.learned.held_out, linear.learned.recipe.views.levels);
        let may_gain = may_gain(&data.train, answers, linear.options.unlabelled.is_some());
        let Some(choice) = roomy.pooled(levels)?.filter(|_| may_gain) else {
            return Ok(linear);
        };
        let pooled = fit(choice)?;
        let is_kept = is_better(&pooled.learned.held_out, answers);
        options
            .monitor
            .say(format_args!("Keeping the {} head", if is_kept { "pooled" } else { "linear" }));
        Ok(if is_kept { pooled } else { linear })
    }

    /// Where it can, a model with a head keeps up with its stream, and leaves room for novelty.
    fn search<'a>(
        &'a self,
        data: &'a TrainingData,
        task: &'a Task,
        options: &'a TrainOptions,
    ) -> Search<'a> {
        let (resizes, budget, overrides) = (self.may_resize(data), self.budget, &self.overrides);
        let whole = Search { data: &data.train, task, resizes, budget, overrides, options };
        if !budget.is_set() || task.novelty == Novelty::No {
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
