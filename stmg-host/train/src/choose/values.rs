//! The job of numbers: whether the labels are those, and the stages that read them best.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;
use stmg_base::error::{Error, Result};
use stmg_core::internal::values::{MOST_HARMONICS, ValueHead};
use stmg_core::internal::{Precision, held_feature_bytes};
use stmg_core::{Architecture, Shape};
use stmg_data::Dataset;
use stmg_export::VALUE_CODE_BYTES;

use super::plan::Plan;
use super::widths::{SEARCH_WIDTH, WIDEST};
use super::{Budget, Trained, Trainer, TrainingData};
use crate::base::random::{sampled, stream};
use crate::model::{Model, Notes, VALUE_WEIGHT, ValueScore};
use crate::recipe::{Augment, Recipe};
use crate::train::novelty::{HeadOptions, add_head};
use crate::train::values::{Column, Validated};
use crate::train::{
    Pictures, Sample, Scenes, TrainOptions, input, learn_stages, planned_architecture, train_in_job,
};

/// With up to so many kinds of number, whole ones are classes, and fractions are.
const MOST_WHOLE_CLASSES: usize = 20;
const MOST_FRACTIONS: usize = 5;
/// The samples of the search and of the last validation. Their time grows with the cube of these.
const SEARCHED: usize = 700;
const VALIDATED: usize = 2000;
const SEARCH_PATCHES: usize = 20_000;
/// The plans that are tried again at their full width.
const FINALISTS: usize = 5;
/// Faint responses tell where between two filters a thing lies.
const MOST_THRESHOLD: f64 = 0.25;
const MOST_FEATURES: usize = 10_000;
/// With more samples than that, a fit's memory grows with the square of the features.
const MOST_FEATURES_OF_MANY: usize = 5000;
/// The share of the flash that is kept for the head that says "unknown".
const NOVELTY_SHARE: usize = 16;
const FALSE_ALARMS: f64 = 0.01;
/// A model must have under this share of a guess's error.
const USEFUL: f64 = 0.9;
/// In int8 its error may grow by this share, and by this share of a guess's.
const INT8_LOSS: [f64; 2] = [0.25, 0.01];

impl Trainer {
    /// Whether the labels are numbers to learn. It refuses those that could be either.
    pub(super) fn wants_values(&self, data: &Dataset) -> Result<bool> {
        let is_told =
            !self.data.values.is_empty() || self.period.is_some() || self.classes == Some(false);
        if is_told && self.classes == Some(true) {
            return Err(Error::setting("classes", "cannot go with `values` or `period`"));
        } else if is_told || self.classes.is_some() {
            return Ok(is_told);
        } else if let Some(old) = self
            .options
            .from
            .as_ref()
            .filter(|it| !it.class_names().is_empty() || !it.value_names().is_empty())
        {
            return Ok(old.class_names().is_empty() && data.labels().is_some());
        }
        let Ok(values) = data.values() else { return Ok(false) };
        let kinds = BTreeSet::from_iter(values.iter().map(|it| it[0].to_bits())).len();
        let (low, high) = values.iter().map(|it| it[0]).minmax().into_option().unwrap_or_default();
        let are_whole = values.iter().all(|it| it[0].fract() == 0.0);
        let are_codes = (0.0..=1.0).contains(&low) && high - low < 1.1 * kinds as f64;
        match (are_whole, kinds) {
            (true, ..=MOST_WHOLE_CLASSES) | (false, ..=MOST_FRACTIONS) => Ok(false),
            (true, _) if 2 * kinds > values.len() => Ok(true),
            (true, _) if are_codes => Ok(false),
            (false, _) if kinds > MOST_WHOLE_CLASSES => Ok(true),
            _ => Err(Error::file(
                data.path(),
                format!(
                    "has {kinds} kinds of label from {low} to {high}, which could be classes or measurements; give `classes`, or else `values`"
                ),
            )),
        }
    }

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
            false_alarms: self.false_alarms.unwrap_or(FALSE_ALARMS),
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

    fn columns_of(&self, data: &Dataset) -> Result<Vec<Column>> {
        let (values, named) = (data.values()?, &data.reading().values);
        if self.period.is_some_and(|it| !(it > 0.0 && it < 1e30)) {
            return Err(Error::setting("period", "must be above 0"));
        }
        let column = |at: usize| {
            let own = Vec::from_iter(values.iter().map(|it| it[at]));
            let name = named.get(at).cloned().unwrap_or(if values[0].len() > 1 {
                format!("value_{}", at + 1)
            } else {
                "value".into()
            });
            let (low, high) = own.iter().copied().minmax().into_option().unwrap_or_default();
            match self.period {
                _ if low == high => Err(Error::file(
                    data.path(),
                    format!("has the same {name:?} for every sample, so there is nothing to learn"),
                )),
                Some(period) if high - low > period => Err(Error::setting(
                    "period",
                    format!("is {period}, but {name:?} runs from {low} to {high}"),
                )),
                period => Ok(Column::new(name, own, period)),
            }
        };
        (0..values.first().map_or(0, Vec::len)).map(column).collect()
    }

    fn fixed_recipe_for_values(&self, data: &Dataset) -> Result<Option<Recipe>> {
        let recipe = match (&self.recipe, &self.options.from) {
            (super::RecipeSource::Given(recipe), None) => recipe.clone(),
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

    /// What the stages may take, beside a head with this many outputs.
    fn beside_values(&self, model: &Architecture, targets: usize, outputs: usize) -> Budget {
        let (features, Budget { flash, ram, instructions }) = (model.features(), self.budget);
        let head =
            ValueHead::bytes(Precision::Int8, targets, outputs, features) + VALUE_CODE_BYTES + 256;
        let of_novelty = [flash, ram, instructions].map(|limit| limit.unwrap_or(0) / NOVELTY_SHARE);
        self.budget.less(of_novelty).less([
            head,
            held_feature_bytes(model),
            VALUE_WEIGHT * outputs * features,
        ])
    }

    /// The recipe, its input, and the harmonics that a target has room for.
    fn search_for_values(
        &self,
        (data, resizes): (&Dataset, bool),
        columns: &[Column],
        options: &TrainOptions,
    ) -> Result<(Recipe, Shape, u32)> {
        let (plans, most) = (
            Plan::all(data, resizes),
            if data.len() > MOST_FEATURES { MOST_FEATURES_OF_MANY } else { MOST_FEATURES },
        );
        let widest = |plan: &Plan, (widest, harmonics, levels): (usize, u32, bool)| {
            let outputs = columns.len() * (2 * harmonics as usize).max(1);
            (0..=widest).rev().find_map(|width| {
                let mut recipe = plan.recipe(width).ok()?;
                recipe.views.levels |= levels;
                recipe
                    .stages
                    .iter_mut()
                    .for_each(|it| it.threshold = it.threshold.min(MOST_THRESHOLD));
                let recipe = self.for_values(recipe).ok()?.adapted_to(plan.input);
                let model = recipe.architecture(plan.input, 0).ok()?;
                let fits = model.features() <= most
                    && self.beside_values(&model, columns.len(), outputs).admits(&model, data);
                fits.then_some((recipe, plan.input, harmonics))
            })
        };
        let bar = options.monitor.bar("Choosing", plans.len() + 1);
        let trial = |(recipe, shape, harmonics): &(Recipe, Shape, u32),
                     sample: &Sample|
         -> Result<f64> {
            let (mut recipe, options) = (recipe.clone(), options.for_trial());
            recipe
                .stages
                .iter_mut()
                .for_each(|stage| stage.patches = stage.patches.min(SEARCH_PATCHES));
            let images = sample.images.resized(*shape, data.resize())?;
            let (weights, _) = learn_stages(
                &Pictures::new([&images]).through(input::fit(&images, data).0),
                &recipe,
                &options,
            )?;
            let (model, scenes) = (
                weights.to_model(&Notes::default())?,
                sample.scenes.among(&Vec::from_iter(0..images.len())),
            );
            let sample = Sample {
                images,
                labels: Vec::new(),
                classes: 0,
                scenes,
                places: sample.places.clone(),
            };
            Ok(Validated::of(&model.runner_in(&options.context())?, &sample, columns, *harmonics)?
                .loss())
        };
        let (sample, all) = (&sample_of(data, SEARCHED, options.seed)?, MOST_HARMONICS as u32);
        let first = plans.par_iter().map(|plan| {
            let small =
                [all, 1].into_iter().find_map(|it| widest(plan, (SEARCH_WIDTH.min(3), it, false)));
            let loss = small.map(|it| trial(&it, sample)).transpose()?;
            bar.advance(1).map(|()| loss.map(|loss| (plan, loss)))
        });
        let ranked = first
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .sorted_by(|a, b| a.1.total_cmp(&b.1));
        let mut finalists = Vec::<(Recipe, Shape, u32)>::new();
        for (rank, (plan, _)) in ranked.take(FINALISTS).enumerate() {
            // Fewer outputs leave room for more features.
            let fewer = [(3, false), (u32::from(self.period.is_some()), false)]
                .into_iter()
                .filter(|_| self.budget.flash.is_some());
            for (harmonics, levels) in
                [(all, false)].into_iter().chain(fewer).chain((rank == 0).then_some((all, true)))
            {
                finalists.extend(
                    widest(plan, (WIDEST, harmonics, levels))
                        .filter(|it| !finalists.iter().any(|(own, ..)| *own == it.0)),
                );
            }
        }
        let sample = &sample_of(data, 2 * SEARCHED, options.seed)?;
        let losses =
            finalists.par_iter().map(|it| trial(it, sample)).collect::<Result<Vec<_>>>()?;
        bar.finish(format_args!(
            "{} recipes on {} samples",
            plans.len() + finalists.len(),
            sample.places.len()
        ));
        let best = losses
            .iter()
            .position_min_by(|a, b| a.total_cmp(b))
            .map(|at| finalists.swap_remove(at));
        best.ok_or_else(|| {
            let smallest = Vec::from_iter(
                plans.iter().filter_map(|it| it.recipe(0).ok()?.architecture(it.input, 0).ok()),
            );
            self.budget.refusal("the smallest model, before its head of values,", &smallest, data)
        })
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
