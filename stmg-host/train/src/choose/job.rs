//! The whole job of `stmg train`, whatever its targets: choose a recipe, train, and test.

use super::auto::Fitted;
use super::budget::Blueprint;
use super::caveats::check_overlap;
use super::pooled;
use super::task::{Novelty, Task};
use super::{RecipeSource, Trained, Trainer, TrainingData};
use crate::base::options::Context;
use crate::model::Int8Check;
use crate::recipe::Recipe;
use crate::train::augment::are_pictures;
use crate::train::novelty::{FEWEST_SAMPLES, HeadOptions, Normality, add_head};
use crate::train::places::Maps;
use crate::train::teach::anchored;
use crate::train::{Learned, Targets, TrainOptions, followed, planned_architecture};
use stmg_base::error::{Error, Result};
use stmg_data::{Dataset, is_normal_name};

pub(super) const USUAL_FALSE_ALARMS: f64 = 0.01;

impl Trainer {
    /// Learns a model, and scores it on the test data where there is some.
    pub fn train(&self, data: impl Into<TrainingData>) -> Result<Trained> {
        let mut job = self.clone();
        if let Some(model) = &self.options.from {
            job.budget = self.budget.or_that_of(model, &self.options.monitor);
        }
        let data = data.into();
        if let Some(marked) = data.train.objects().cloned() {
            return job.learn_objects(data, &marked).map_err(|error| self.overrides.blame(error));
        } else if job.wants_values(&data.train)? {
            return job.learn_values(data).map_err(|error| self.overrides.blame(error));
        }
        let trained = match job.pupil(&data)? {
            Some(model) => job.teach(model, &data, self.budget),
            None => job.run(data),
        };
        trained.map_err(|error| self.overrides.blame(error))
    }

    fn run(&self, mut data: TrainingData) -> Result<Trained> {
        let task = &self.task(&mut data)?;
        let options = self.options_for(&data.train)?;
        let fixed = self.fixed_recipe(&data)?;
        let (own, painting) = self.painting(&data, task, fixed.as_ref())?.unzip();
        if let Some(input) = painting.as_ref().map(|it| it.model.input()) {
            data = self.resized(data, (input.height, input.width))?;
        }
        let Fitted { mut learned, data, options } = match own.or(fixed) {
            Some(recipe) => Fitted::of(&recipe, data, options)?,
            None => self.choose(data, task, &options)?,
        };
        let (train, test, context) = (&data.train, data.test.as_ref(), &options.context());
        let normality =
            self.add_novelty(&mut learned, train, (task, painting.as_ref()), &options)?;
        if let Targets::Classes(labels) = Targets::of(train) {
            learned.model = anchored(&learned.model, &learned.images, labels, context)?;
        }

        let (mut evaluation, mut detection) = (None, None);
        if let Some(test) = test {
            let runner = learned.model.runner_in(context)?;
            let overlap = &runner.overlap(test)?;
            match Targets::of(train) {
                Targets::Classes(_) => evaluation = Some(runner.evaluate_without(test, overlap)?),
                Targets::None => detection = Some(runner.detect_without(test, overlap)?),
            }
            if detection.is_some()
                || learned.model.knows_all_of(test) && !learned.model.counts_events_in(test)
            {
                check_overlap((train, &learned.images), (test, overlap), context)?;
            }
        }
        let mut trained = Trained::new(
            learned,
            (train, Targets::of(train).strata().unwrap_or_default()),
            self.may_search(),
            evaluation,
            context,
        );
        (trained.normality, trained.detection) = (normality, trained.detection.or(detection));
        let is_plain = !trained.is_chosen
            && trained.copies == 0
            && trained.recipe.classifier.layers.is_empty()
            && !self.overrides.has("augment");
        if is_plain && are_pictures(train) && trained.penalty.is_some() {
            context.monitor.say(
                "This recipe has no jitter among its augmentations, so another camera or light \
                 may cost much accuracy. Setting augment adds it",
            );
        }
        self.seal(trained, &data, context)
    }

    /// Holds the model to any budget.
    pub(super) fn seal(
        &self,
        mut trained: Trained,
        data: &TrainingData,
        context: &Context,
    ) -> Result<Trained> {
        let (train, test) = (&data.train, data.test.as_ref());
        if self.budget.is_set() {
            // The training samples decide, and a test only tells.
            if let Some(loss) = trained.model.notes().int8.as_ref().and_then(Int8Check::refusal) {
                return Err(Error::file(
                    train.path(),
                    format!("gives no model for a chip, since {loss}"),
                ));
            }
            trained.int8 = trained.model.measure_int8(test, &context.muted())?;
            trained.warnings.extend(trained.int8.iter().filter_map(|check| check.warning.clone()));
            trained.model = self.budget.sealed(&trained.model)?;
        }
        Ok(trained)
    }

    /// The recipe, unless it takes a search.
    fn fixed_recipe(&self, all: &TrainingData) -> Result<Option<Recipe>> {
        let (data, from) = (&all.train, self.options.from.as_ref());
        if let Some(setting) = from.and(self.overrides.of_stages().next()) {
            return Err(Error::setting(
                setting.name,
                "cannot change the filters that `from` keeps",
            ));
        }
        let recipe = match (&self.recipe, from) {
            (RecipeSource::Given(_), Some(_)) if Targets::of(data).is_none() => {
                let cause =
                    "keeps its own recipe for good samples alone: leave out `preset` and `recipe`";
                return Err(Error::setting("from", cause));
            }
            (RecipeSource::Given(recipe), _) => recipe.clone(),
            (RecipeSource::Auto, Some(model)) => {
                let spare = Self { budget: self.budget.less_a_head(), ..self.clone() };
                let fits = |it: &Recipe| {
                    self.overrides.apply(it).and_then(|it| spare.check_budget(&it, data)).is_ok()
                };
                pooled::over(model, data, self.unlabelled_samples(all) > 0, fits)?
            }
            (RecipeSource::Auto, None) => {
                // The search fits its stages to the sample itself.
                let key =
                    ["average", "reads_input"].into_iter().find(|key| self.overrides.has(key));
                return key.map_or(Ok(None), |key| {
                    Err(Error::setting(key, "needs `preset` or `recipe`"))
                });
            }
        };
        let recipe = self.overrides.apply(&recipe)?;
        self.check_budget(&recipe, data).map(|()| Some(recipe))
    }

    fn check_budget(&self, recipe: &Recipe, data: &Dataset) -> Result<()> {
        let (from, has_head) = (self.options.from.as_ref(), !Targets::of(data).is_none());
        let recipe = &followed(data, recipe, from)?;
        let model = planned_architecture(data, recipe, from)?;
        let budget = self.budget.for_each_view(recipe.views.mirror_vote && has_head);
        let (architecture, hidden) = (&model, recipe.hidden_layout(&model)?.filter(|_| has_head));
        // Validation may leave a hidden head out, and then the linear one must fit.
        let linear = recipe.classifier.hidden_if_better.then_some(None);
        let mut models =
            linear.into_iter().chain([hidden]).map(|hidden| Blueprint { architecture, hidden });
        match models.find(|&model| !budget.admits(model, data)) {
            Some(model) => Err(budget.refusal("this recipe's model", [model], data)),
            None => Ok(()),
        }
    }

    /// Gives the model the novelty head that the task calls for.
    fn add_novelty(
        &self,
        learned: &mut Learned,
        data: &Dataset,
        (task, painting): (&Task, Option<&Maps>),
        options: &TrainOptions,
    ) -> Result<Option<Normality>> {
        if task.novelty == Novelty::No {
            return Ok(None);
        }
        let (model, is_asked_for) = (&learned.model, task.novelty == Novelty::Required);
        if let Some(good) = model.class_names().iter().find(|it| self.novelty && is_normal_name(it))
        {
            options.monitor.warn(format_args!(
                "every class of the training data counts as known, and not only {good:?}. To learn \
                 from that one alone, `exclude` the others"
            ));
        }
        let (paced, label) = (self.budget.in_real_time(data), task.good_label.as_deref());
        let whole = painting.map_or(model.into(), |it| Blueprint::from(&it.model));
        let keeps_pace = !is_asked_for && paced.less_a_head().admits(model, data);
        let budget = if keeps_pace { paced } else { self.budget }.left_by(whole, data, label);
        let false_alarms = self.false_alarms.unwrap_or(USUAL_FALSE_ALARMS);
        let wanted = HeadOptions { false_alarms, budget, label, is_asked_for, painting };
        match add_head(model, (data, &learned.images), wanted, options)? {
            Some((model, normality)) => {
                learned.model = model;
                Ok(Some(normality))
            }
            None if data.len() < FEWEST_SAMPLES => Ok(None),
            None => {
                let room =
                    [(budget.flash, "flash"), (budget.ram, "ram"), (budget.work, "instructions")];
                let (_, name) = room.into_iter().min().unwrap_or(room[0]);
                let way_out = if is_asked_for { "" } else { "; raise it, or give `no_novelty`" };
                let cause = format!("leaves no room for the head that says \"unknown\"{way_out}");
                Err(Error::setting(name, cause))
            }
        }
    }
}
