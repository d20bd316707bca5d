//! The plans that the overrides, the budget and the machine allow, and how wide each may be.

use stmg_core::{Architecture, Shape};

use super::budget::{Blueprint, Budget};
use super::plan::Plan;
use super::pooled::{self, MOST_FOLDED};
use super::task::{Novelty, Task};
use super::widths::{WIDEST, WIDTHS};
use crate::recipe::{Augment, Overrides, Recipe};
use crate::train::novelty::ideal;
use crate::train::{Memory, Targets, TrainOptions};
use stmg_base::error::{Error, Result};
use stmg_data::Dataset;

/// What the final model may cost over all its training images: about CIFAR-10's `fast`.
const MOST_MULTIPLY_ADDS: u64 = 10_000_000_000_000;
const MOST_STORED_FEATURES: usize = 2_000_000_000;
const MOST_FEATURES: usize = 20_000;

/// The hidden head that is tried, and what validating it and training it may cost.
const HIDDEN: [usize; 2] = [128, 128];
const MOST_HIDDEN_MULTIPLY_ADDS: u64 = MOST_MULTIPLY_ADDS / 5;

/// A user who gives one of these has chosen a head, and it is not the pooled one.
pub(super) const OF_OTHER_HEADS: [&str; 7] =
    ["layers", "hidden", "penalty", "dropout", "classifier_epochs", "copies", "grid"];

/// The data and the limits of a search.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub data: &'a Dataset,
    /// How many samples there are beside those, with no label.
    pub unlabelled: usize,
    pub task: &'a Task,
    /// Whether smaller sizes than the data's are tried too.
    pub resizes: bool,
    pub budget: Budget,
    pub overrides: &'a Overrides,
    pub options: &'a TrainOptions,
}

/// A plan, and the greatest width that it can afford.
pub(super) struct Candidate {
    pub plan: Plan,
    pub widest: usize,
}

/// A recipe that can be trained, and the shape of its model.
struct Planned {
    recipe: Recipe,
    model: Architecture,
}

impl Planned {
    fn blueprint(&self) -> Blueprint<'_> {
        let hidden = self.recipe.hidden_layout(&self.model).unwrap_or_default();
        Blueprint { architecture: &self.model, hidden }
    }
}

impl Search<'_> {
    /// Every plan that suits, or why none does. With `levels`, each has room for those.
    pub(super) fn candidates(&self, levels: bool) -> Result<Vec<Candidate>> {
        let (data, targets) = (self.data, Targets::of(self.data));
        let plans = match targets {
            Targets::None if self.task.novelty == Novelty::Required => {
                Plan::for_novelty(data, self.resizes)?
            }
            Targets::None | Targets::Classes(_) => Plan::all(data, self.resizes),
        };
        self.among(plans, levels)
    }

    /// The one plan that takes no search, if the data has one and there is no budget.
    pub(super) fn known_best(&self) -> Result<Option<Candidate>> {
        let plan = Plan::for_many_labels(self.data)?.filter(|_| !self.budget.is_set());
        Ok(plan.and_then(|plan| self.among(vec![plan], false).ok()?.pop()))
    }

    /// The family of banks that has most room, where the data suits one and any fits. The first of
    /// the usual plans comes last: a share misses a brief pattern that is faint in noise.
    pub(super) fn banks(&self) -> Vec<Candidate> {
        let mut all = self.among(Plan::banks(self.data), false).unwrap_or_default();
        // Dilations count for as much as filters do.
        let roomiest = all.iter().rev().max_by_key(|it| it.plan.family * WIDTHS[it.widest].0);
        let family = roomiest.map(|it| it.plan.family);
        all.retain(|it| Some(it.plan.family) == family);
        if family.is_some() {
            let mut usual = Plan::all(self.data, self.resizes).into_iter();
            all.extend(usual.find_map(|plan| self.among(vec![plan], false).ok()?.pop()));
        }
        all
    }

    /// The plan with a pooled head, where the data and the settings allow one.
    pub(super) fn pooled_candidate(&self, levels: bool) -> Result<Option<Candidate>> {
        let is_detector = Targets::of(self.data).is_none() && self.task.novelty != Novelty::No;
        let plan = pooled::plan(self.data, self.unlabelled, self.resizes).filter(|_| !is_detector);
        if self.overrides.asks_for_layers() || super::events::are_in(self.data) {
            let cause = "are for sound, logs, and colour or 8-bit pictures of 12 pixels a side or more, unless `recipe` gives the stages";
            return Ok(self
                .among(vec![plan.ok_or(Error::setting("layers", cause))?], levels)?
                .pop());
        }
        let is_open = !OF_OTHER_HEADS.iter().any(|name| self.overrides.has(name));
        let is_tried = is_open && self.known_best()?.is_none();
        Ok(plan.filter(|_| is_tried).and_then(|plan| self.among(vec![plan], levels).ok()?.pop()))
    }

    fn among(&self, plans: Vec<Plan>, levels: bool) -> Result<Vec<Candidate>> {
        let (data, targets) = (self.data, Targets::of(self.data));
        let memory = Memory::for_data(self.data)?;
        let (mut candidates, mut recipes) = (Vec::new(), Vec::new());
        let (mut first_error, mut too_large) = (None, Vec::new());
        for plan in plans {
            let trainable = |width| -> Result<Planned> {
                let recipe = self.recipe(&plan, width, levels)?.adapted_to(plan.input);
                let model = recipe.architecture(plan.input, targets.names().len())?;
                recipe.hidden_layout(&model)?;
                memory.check(data, &recipe, &model, self.options)?;
                Ok(Planned { recipe, model })
            };
            let narrowest = match trainable(0) {
                Ok(narrowest) => narrowest,
                Err(error) => {
                    first_error.get_or_insert(error);
                    continue;
                }
            };
            if !self.admits(&plan, &narrowest) {
                too_large.push(narrowest);
                continue;
            }
            let rows = 2 * data.len();
            let is_affordable = |width: &usize| {
                trainable(*width).is_ok_and(|planned| {
                    let model = &planned.model;
                    self.admits(&plan, &planned)
                        && model.multiply_adds().saturating_mul(rows as u64) <= MOST_MULTIPLY_ADDS
                        && model.features() <= MOST_FEATURES.min(MOST_STORED_FEATURES / rows)
                })
            };
            let widest = (1..=WIDEST).rfind(is_affordable).unwrap_or(0);
            // Overrides can make two plans the same.
            let recipe = (plan.input, self.recipe(&plan, widest, levels)?);
            if !recipes.contains(&recipe) {
                recipes.push(recipe);
                candidates.push(Candidate { plan, widest });
            }
        }
        match first_error {
            _ if !candidates.is_empty() => Ok(candidates),
            Some(error) if too_large.is_empty() => Err(error),
            _ => Err(self.budget.refusal(
                "the smallest model",
                too_large.iter().map(Planned::blueprint),
                self.data,
            )),
        }
    }

    /// Whether the model fits the budget, beside the novelty head that its plan wants.
    fn admits(&self, plan: &Plan, planned: &Planned) -> bool {
        let (model, label) = (planned.blueprint(), self.task.good_label.as_deref());
        let has_room = |directions: usize| {
            let mut head = ideal(&planned.model);
            head.directions = head.directions.min(directions);
            self.budget.left_by(model, self.data, label).holds(&head, &planned.model) == [true; 2]
        };
        self.budget.admits(model, self.data) && plan.head_directions.is_none_or(has_room)
    }

    /// The whole recipe that a plan would be trained by.
    pub(super) fn recipe(&self, plan: &Plan, width: usize, levels: bool) -> Result<Recipe> {
        let (mut recipe, data) = (plan.recipe(width)?, self.data);
        let views = &mut recipe.views;
        let may_augment =
            !Targets::of(data).is_none() && !plan.is_for_vectors() && !recipe.classifier.ridge;
        let has_layers = !recipe.classifier.layers.is_empty();
        views.augment = match (has_layers, may_augment) {
            (true, _) => pooled::augment(data),
            (false, true) => Augment::AUTO,
            (false, false) => Augment::default(),
        };
        // The vote doubles a device's work, for about a point.
        (views.mirror, views.mirror_vote) =
            (false, views.augment.is_auto && !self.budget.is_set() && data.signal().is_none());
        views.levels |= levels || data.windowed().is_some_and(|it| it.cut.keeps_loudness());
        match data.len() {
            0 | 1 => {}
            _ if has_layers => pooled::validate(&mut recipe.classifier, data),
            labels @ ..=MOST_FOLDED => recipe.classifier.folds = labels.min(5),
            // A tenth of a few groups would be too few to choose anything by.
            _ if data.groups().is_some() => recipe.classifier.folds = 5,
            _ => recipe.classifier.holdout = 0.1,
        }
        self.overrides.apply(&recipe)
    }

    /// The same with a hidden head for validation to judge, where labels are many and it is quick.
    /// A budget is spent on the stages and the linear head.
    pub(super) fn offering_hidden_head(&self, recipe: Recipe, input: Shape) -> Result<Recipe> {
        let is_for_chip = self.budget.is_set() || self.data.signal().is_some();
        let classes = Targets::of(self.data).names().len();
        let has_labels = classes > 0 && self.data.len() > MOST_FOLDED;
        if is_for_chip || !has_labels || self.overrides.has("hidden") {
            return Ok(recipe);
        }
        let mut offer = recipe.clone();
        (offer.classifier.hidden, offer.classifier.hidden_if_better) = (HIDDEN.into(), true);
        let offer = self.overrides.apply(&offer)?;
        let Ok(model) = offer.adapted_to(input).architecture(input, classes) else {
            return Ok(recipe);
        };
        // A step takes three products for each layer.
        let passes = 3 * offer.classifier.hidden_epochs * offer.classifier.folds.max(2);
        let most = MOST_HIDDEN_MULTIPLY_ADDS / (passes * self.data.len()) as u64;
        let is_quick = offer.hidden_layout(&model)?.is_some_and(|it| it.multiply_adds() <= most);
        Ok(if is_quick { offer } else { recipe })
    }
}
