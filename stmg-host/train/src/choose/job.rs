//! The whole job of `stmg train`: choose a recipe, train, and test.

use std::path::PathBuf;

use super::budget::{Blueprint, USUAL_PACE};
use super::caveats::check_overlap;
use super::{Budget, Search, Trained, TrainingData};
use crate::base::options::Context;
use crate::model::Model;
use crate::recipe::{Overrides, Recipe};
use crate::train::{TrainOptions, followed, groups, planned_architecture, train_in_job};
use stmg_base::error::{Error, Result};
use stmg_data::{Dataset, OpenOptions};

/// Where a job's recipe comes from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum RecipeSource {
    /// The recipe of the model that is kept, `fast` for CIFAR files with no budget, or else `Auto`.
    #[default]
    Usual,
    /// The best of many by validation on the training data, within the budget.
    Auto,
    /// This one. It is refused if its model would not fit the budget.
    Given(Recipe),
}

/// Everything that `stmg train` takes beside its data. The default needs no choice from the user.
///
/// ```no_run
/// # use stmg_train as stmg_host;
/// let mut trainer = stmg_host::Trainer::default();
/// trainer.budget.flash = Some(64 << 10);
/// let trained = trainer.train(trainer.open("photos")?)?;
/// trained.model.save("photos.stmg")?;
/// # Ok::<(), stmg_host::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trainer {
    /// How to open the data.
    pub data: OpenOptions,
    /// Labelled data to test on, in place of the data's own test split.
    pub test: Option<PathBuf>,
    /// A file with one label for each sample of `test`.
    pub test_labels: Option<PathBuf>,
    /// More samples, for the filters alone.
    pub unlabelled: Option<PathBuf>,
    /// For sparse filtering's disentangling: a file with each training sample's group.
    pub groups: Option<PathBuf>,
    /// Those of its groups that the tied features belong to.
    pub flagged: Vec<String>,
    /// Where the recipe comes from.
    pub recipe: RecipeSource,
    /// Settings that hold whatever the recipe.
    pub overrides: Overrides,
    /// What the model may take on a device.
    pub budget: Budget,
    /// Whether the model must have a novelty head. Data of one class gets one anyway, and so does a
    /// classifier that a search chooses.
    pub novelty: bool,
    /// The share of good samples that the head may call unknown: 0.01 by default. It implies `novelty`.
    pub false_alarms: Option<f64>,
    /// The seed, a model to keep the stages of, how to compute, and the monitor.
    pub options: TrainOptions,
}

impl Trainer {
    /// Learns a model, and scores it on the test data where there is some.
    pub fn train(&self, data: impl Into<TrainingData>) -> Result<Trained> {
        self.run(data.into()).map_err(|error| self.overrides.blame(error))
    }

    fn run(&self, mut data: TrainingData) -> Result<Trained> {
        self.check_novelty(&data.train)?;
        let mut options = self.options_for(&data.train)?;
        if self.is_for_novelty_alone(&data.train) {
            return self.run_novelty(data, options);
        }
        data.check(self.asks_for_novelty())?;
        let fixed = self.fixed_recipe(&data.train)?;
        let is_chosen = fixed.is_none();
        let recipe = match fixed {
            Some(recipe) => recipe,
            None => {
                if let Some(cut) = self.search(&data, &options).better_cut()? {
                    options.context().monitor.say(format_args!("Better samples: {cut}"));
                    data = data.recut(cut)?;
                }
                let search = self.search(&data, &options);
                if self.budget.instructions.is_none() && search.budget.instructions.is_some() {
                    options.context().monitor.say(format_args!(
                        "Keeping the work to about {} million instructions a second",
                        USUAL_PACE / 1e6
                    ));
                }
                let choice = search.run()?;
                data = self.resized(data, choice.size)?;
                options.optimism = choice.optimism;
                choice.recipe
            }
        };

        options.unlabelled = data.unlabelled.or(options.unlabelled);
        if options.unlabelled.is_none() && options.from.is_none() {
            options.unlabelled = data.train.unlabelled_part();
        }
        let mut learned = train_in_job(&data.train, &recipe, &options)?;
        let had_head = options.from.as_ref().is_some_and(|it| it.novelty_grid().is_some());
        let mut normality = None;
        if self.asks_for_novelty() || (is_chosen || had_head) && data.train.labels().is_some() {
            normality = self.add_novelty(&mut learned, &data.train, None, &options)?;
        }
        let context = options.context();
        let test = data.test.as_ref().map(|test| {
            let evaluation = learned.model.runner_in(&context)?.evaluate(test)?;
            if !learned.model.knows_all_of(test) {
                return Ok(evaluation);
            }
            check_overlap((&data.train, &learned.images), test, &context).map(|()| evaluation)
        });
        let mut trained =
            Trained::new(learned, &data.train, is_chosen, test.transpose()?, &context);
        trained.normality = normality;
        let is_plain = !is_chosen && trained.copies == 0 && !self.overrides.has("augment");
        if is_plain && data.train.is_photos() && trained.penalty.is_some() {
            context.monitor.say(
                "This recipe has no jitter among its augmentations, so another camera or light may cost much \
                 accuracy. Setting augment adds it",
            );
        }
        self.measured(trained, data.test.as_ref(), &context)
    }

    /// With a budget, adds what the model loses and takes in int8.
    pub(super) fn measured(
        &self,
        mut trained: Trained,
        test: Option<&Dataset>,
        context: &Context,
    ) -> Result<Trained> {
        if self.budget.is_set() {
            trained.int8 = trained.model.measure_int8(test, &context.muted())?;
            trained.warnings.extend(trained.int8.iter().filter_map(|check| check.warning.clone()));
            trained.warnings.extend(self.budget.warning(&trained.model));
        }
        Ok(trained)
    }

    fn search<'a>(&'a self, data: &'a TrainingData, options: &'a TrainOptions) -> Search<'a> {
        let (resizes, budget) = (self.may_resize(data), self.budget);
        let whole =
            Search { data: &data.train, resizes, budget, overrides: &self.overrides, options };
        if !budget.is_set() || data.train.labels().is_none() {
            return whole;
        }
        [budget.in_real_time(&data.train), budget]
            .map(|budget| Search { budget: budget.less_a_head(), ..whole })
            .into_iter()
            .find(|sparing| sparing.candidates(false).is_ok())
            .unwrap_or(whole)
    }

    /// The options of one job on this data, which collects warnings of its own.
    pub(crate) fn options_for(&self, data: &Dataset) -> Result<TrainOptions> {
        let mut options = self.options.clone();
        options.monitor = options.monitor.for_new_job();
        if let Some(path) = &self.groups {
            options.flagged = Some(groups::read_flags(path, &self.flagged, data)?);
        }
        Ok(options)
    }

    pub(super) fn may_search(&self) -> bool {
        self.options.from.is_none() && !matches!(self.recipe, RecipeSource::Given(_))
    }

    /// Refuses a setting of stages that are kept.
    pub(super) fn keeping_stages(&self) -> Result<()> {
        let setting = self.options.from.as_ref().and(self.overrides.of_stages().next());
        let cause = "cannot change the filters that `from` keeps";
        setting.map_or(Ok(()), |setting| Err(Error::setting(setting.name, cause)))
    }

    /// The recipe, unless it takes a search.
    fn fixed_recipe(&self, data: &Dataset) -> Result<Option<Recipe>> {
        let from = self.options.from.as_ref();
        self.keeping_stages()?;
        let is_benchmark = data.is_cifar() && !self.budget.is_set();
        let recipe = match (&self.recipe, from) {
            (RecipeSource::Given(recipe), _) => recipe.clone(),
            (_, Some(model)) => Recipe::recorded_in(model)?,
            (RecipeSource::Usual, None) if is_benchmark => Recipe::preset("fast")?,
            _ => return Ok(None),
        };
        let recipe = self.overrides.apply(&recipe)?;
        self.check_budget(&recipe, data, from)?;
        Ok(Some(recipe))
    }

    fn check_budget(&self, recipe: &Recipe, data: &Dataset, from: Option<&Model>) -> Result<()> {
        let recipe = &followed(data, recipe, from)?;
        let model = planned_architecture(data, recipe, from)?;
        let budget = self.budget.for_each_view(recipe.views.mirror_vote);
        let (architecture, hidden) = (&model, recipe.hidden_layout(&model)?);
        // Validation may leave a hidden head out, and then the linear one must fit.
        let linear = recipe.classifier.hidden_if_better.then_some(None);
        let mut models =
            linear.into_iter().chain([hidden]).map(|hidden| Blueprint { architecture, hidden });
        match models.find(|&model| !budget.admits(model, data)) {
            Some(model) => Err(budget.refusal("this recipe's model", [model], data)),
            None => Ok(()),
        }
    }
}
