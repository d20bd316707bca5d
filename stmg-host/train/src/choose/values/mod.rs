//! The job of numbers: stages that see no label, and a head by ridge regression.

mod labels;
mod search;

use stmg_base::error::{Error, Result};
use stmg_core::internal::values::MOST_HARMONICS;
use stmg_data::Dataset;

use super::job::USUAL_FALSE_ALARMS;
use super::{RecipeSource, Trained, Trainer, TrainingData};
use crate::base::random::{sampled, stream};
use crate::model::{Model, ValueScore};
use crate::recipe::{Augment, Recipe};
use crate::train::novelty::{HeadOptions, add_head};
use crate::train::values::Validated;
use crate::train::{Pictures, Sample, Scenes, planned_architecture, train_in_job};

/// The samples of the last validation, whose time grows with the cube of them.
const VALIDATED: usize = 2000;
/// A model must have under this share of a guess's error.
const USEFUL: f64 = 0.9;
/// In int8 its error may grow by this share, and by this share of a guess's.
const INT8_LOSS: [f64; 2] = [0.25, 0.01];

impl Trainer {
    pub(super) fn learn_values(&self, data: TrainingData) -> Result<Trained> {
        let mut options = self.options_for(&data.train)?;
        let columns = &self.columns_of(&data.train)?;
        if self.overrides.asks_for_layers()
            || ["hidden", "augment", "mirror"].iter().any(|it| self.overrides.has(it))
        {
            return Err(Error::setting(
                "values",
                "get a linear head and no augmentation, so give no `layers`, `hidden`, `augment` or `mirror`",
            ));
        }
        let plain = data.train.without_labels();
        let (recipe, size, harmonics) = match self.fixed_recipe_for_values(&plain)? {
            Some(recipe) => (recipe, plain.shape(), MOST_HARMONICS as u32),
            None => self.search_for_values((&plain, self.may_resize(&data)), columns, &options)?,
        };
        let data = self.resized(data, (size.height, size.width))?;
        let (train, context) = (&data.train.without_labels(), &options.context());
        options.unlabelled = data.without_labels(&options, options.from.is_none());
        let mut learned = train_in_job(train, &recipe, &options)?;

        let (runner, sample) =
            (learned.model.runner_in(context)?, &sample_of(train, VALIDATED, options.seed)?);
        let found = Validated::of(&runner, sample, columns, harmonics)?;
        let mut notes = learned.model.notes().clone();
        notes.values = found.0.iter().map(|it| it.2.clone()).collect();
        for it in notes.values.iter().filter(|it| it.mean_error >= USEFUL * it.guess_error) {
            context.warn(format_args!(
                "{:?} is read little or no better than by always guessing its mean",
                it.name
            ));
        }
        let model = found.fitted(&runner, &learned.images, columns)?.with_notes(&notes)?;
        let wanted = HeadOptions {
            false_alarms: self.false_alarms.unwrap_or(USUAL_FALSE_ALARMS),
            budget: self.budget.left_beside(&model),
            label: None,
            is_asked_for: self.asks_for_novelty(),
            painting: None,
        };
        let with_novelty = (!self.no_novelty)
            .then(|| add_head(&model, (train, &learned.images), wanted, &options));
        let (model, normality) = with_novelty
            .transpose()?
            .flatten()
            .map_or((model, None), |(model, it)| (model, Some(it)));
        learned.model = if self.budget.is_set() { self.budget.sealed(&model)? } else { model };

        let test = |model: &Model, data: &Dataset| model.runner_in(context)?.evaluate_values(data);
        let test_values = data.test.as_ref().map(|it| test(&learned.model, it)).transpose()?;
        let mut int8_values = None;
        if self.budget.is_set() {
            let int8 = learned.model.to_int8()?;
            let own = int8.runner_in(&context.muted())?.evaluate_values(&data.train)?;
            let is_worse = |(own, held_out): &(&ValueScore, &ValueScore)| {
                own.mean_error
                    > (1.0 + INT8_LOSS[0]) * held_out.mean_error
                        + INT8_LOSS[1] * held_out.guess_error
            };
            if let Some((own, _)) = own.iter().zip(&notes.values).find(is_worse) {
                let cause = format!(
                    "gives no model for a chip: in int8, {:?} is off by {:.3} even on the training samples",
                    own.name, own.mean_error
                );
                return Err(Error::file(train.path(), cause));
            }
            int8_values = data.test.as_ref().map(|it| test(&int8, it)).transpose()?;
        }
        let trained = Trained::new(learned, (train, &[]), self.may_search(), None, context);
        let normality = normality.filter(|_| self.asks_for_novelty());
        Ok(Trained { normality, test_values, int8_values, ..trained })
    }

    fn fixed_recipe_for_values(&self, data: &Dataset) -> Result<Option<Recipe>> {
        let recipe = match (&self.recipe, &self.options.from) {
            (RecipeSource::Given(recipe), None) => recipe.clone(),
            (_, Some(model)) => Recipe::recorded_in(model)?,
            _ => return Ok(None),
        };
        let recipe = self.for_values(recipe)?;
        planned_architecture(data, &recipe, self.options.from.as_ref()).map(|_| Some(recipe))
    }

    fn for_values(&self, mut recipe: Recipe) -> Result<Recipe> {
        (recipe.views.mirror, recipe.views.mirror_vote, recipe.views.augment) =
            (false, false, Augment::default());
        (recipe.classifier.layers, recipe.classifier.hidden) = (Vec::new(), Vec::new());
        self.overrides.apply(&recipe)
    }
}

/// Up to `most` samples, in their scenes.
fn sample_of(data: &Dataset, most: usize, seed: u64) -> Result<Sample> {
    let mut places = sampled(data.len(), most, &mut stream(seed, "search"));
    places.sort_unstable();
    let (images, groups) = (
        data.gather(&places)?,
        data.groups().map(|all| Vec::from_iter(places.iter().map(|&at| all.indices()[at]))),
    );
    let mut scenes = Scenes::find(&Pictures::new([&images]), None, groups.as_deref())
        .with_kinds_cut(groups.is_some());
    if scenes.count() < 2 {
        scenes = Scenes::numbered(0..places.len());
    }
    Ok(Sample { images, labels: Vec::new(), classes: 0, scenes, places })
}
