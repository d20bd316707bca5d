//! Choosing a recipe for the user's own data, by cross-validating small models on a sample of it.

mod budget;
mod plan;
mod ridge;
mod sample;

use rayon::prelude::*;

pub(crate) use budget::Budget;
use plan::{Plan, SEARCH_WIDTH, WIDEST};
use ridge::Ridge;
use sample::Sample;

use crate::classify::store::Store;
use crate::classify::trial::{Trial, accuracy_of_choosing, best};
use crate::data::Dataset;
use crate::error::Result;
use crate::model::Notes;
use crate::recipe::Recipe;
use crate::train::{Pictures, TrainOptions, learn_stages};

/// What the final model may cost over all its training images: about CIFAR-10's `fast`.
const MOST_MULTIPLY_ADDS: u64 = 10_000_000_000_000;
const MOST_STORED_FEATURES: usize = 2_000_000_000;
const MOST_FEATURES: usize = 20_000;
/// The patches that each stage of a small model learns from.
const SEARCH_PATCHES: usize = 20_000;
/// Up to this many labels are cross-validated in folds. More spare one held-out share.
const MOST_FOLDED: usize = 5000;

/// The longest side that photos are opened at, before a size is chosen.
pub(crate) const LARGEST_SIDE: usize = 128;

pub(crate) struct Search<'a> {
    pub data: &'a Dataset,
    /// Whether smaller sizes than the data's are tried too.
    pub resizes: bool,
    pub budget: Budget,
    /// Applies the user's flags.
    pub adjust: &'a (dyn Fn(&Recipe) -> Result<Recipe> + Sync),
    pub options: &'a TrainOptions,
}

pub(crate) struct Choice {
    pub recipe: Recipe,
    /// The height and width to work at.
    pub size: (usize, usize),
    /// How far having been chosen on the same images flatters the final model's validation.
    pub optimism: f64,
}

/// A plan, at the greatest width that it can afford.
struct Candidate {
    plan: Plan,
    width: usize,
}

impl Search<'_> {
    pub fn run(&self) -> Result<Choice> {
        let candidates = self.candidates()?;
        let sample = Sample::take(self.data, self.options.seed)?;
        let Some(sample) = sample else {
            // Nothing can tell the plans apart, and they come with the safest first.
            return self.choice(&candidates[0], false, 0.0);
        };

        let bar = self.options.run.progress().bar("Choosing", candidates.len());
        let trials = candidates.par_iter().map(|candidate| {
            let trials = self.fit_small(candidate, &sample, 1)?.trials();
            bar.advance(1);
            Ok(trials)
        });
        let trials = trials.collect::<Result<Vec<Vec<Trial>>>>()?.concat();
        let winner = best(&trials);
        let (candidate, penalty) = (&candidates[winner / ridge::TRIALS], winner % ridge::TRIALS);
        let mirror = !candidate.plan.is_for_vectors()
            && self.fit_small(candidate, &sample, 2)?.is_blind_to_mirroring(penalty);
        bar.finish(format_args!("{} recipes on {} images", candidates.len(), sample.labels.len()));

        let luck = (trials[winner].accuracy() - accuracy_of_choosing(&trials)).max(0.0);
        self.choice(candidate, mirror, luck * sample.labels.len() as f64 / self.data.len() as f64)
    }

    /// Every plan that suits the data, the flags and the budget, or why none does.
    fn candidates(&self) -> Result<Vec<Candidate>> {
        let plans = Plan::all(self.data.shape(), self.data.len(), self.resizes);
        let (mut candidates, mut recipes) = (Vec::new(), Vec::new());
        let (mut first_error, mut too_large) = (None, Vec::new());
        let class_names = self.data.labels().map_or(&[][..], |labels| labels.classes());
        for plan in plans {
            let architecture = |width| {
                (self.adjust)(&plan.recipe(width)?)?.architecture(plan.input, class_names.len())
            };
            let narrowest = match architecture(0) {
                Ok(narrowest) => narrowest,
                Err(error) => {
                    first_error.get_or_insert(error);
                    continue;
                }
            };
            if !self.budget.admits(&narrowest, class_names) {
                too_large.push(narrowest);
                continue;
            }
            let rows = 2 * self.data.len();
            let is_affordable = |width: &usize| {
                architecture(*width).is_ok_and(|model| {
                    self.budget.admits(&model, class_names)
                        && model.multiply_adds().saturating_mul(rows as u64) <= MOST_MULTIPLY_ADDS
                        && model.features() <= MOST_FEATURES.min(MOST_STORED_FEATURES / rows)
                })
            };
            let width = (1..=WIDEST).rfind(is_affordable).unwrap_or(0);
            // Flags can make two plans the same.
            let recipe = (plan.input, (self.adjust)(&plan.recipe(width)?)?);
            if !recipes.contains(&recipe) {
                recipes.push(recipe);
                candidates.push(Candidate { plan, width });
            }
        }
        match first_error {
            _ if !candidates.is_empty() => Ok(candidates),
            Some(error) if too_large.is_empty() => Err(error),
            _ => Err(self.budget.refusal("the smallest model", &too_large, class_names)),
        }
    }

    /// Learns a small model of the candidate on the sample, with one or two views of each image.
    fn fit_small(&self, candidate: &Candidate, sample: &Sample, views: usize) -> Result<Ridge> {
        let Candidate { plan, width } = candidate;
        let mut recipe = (self.adjust)(&plan.recipe(SEARCH_WIDTH.min(*width))?)?;
        for stage in &mut recipe.stages {
            stage.patches = stage.patches.min(SEARCH_PATCHES);
        }
        let images = sample.images.resized(plan.input, self.data.resize())?;
        let (seed, run) = (self.options.seed, self.options.run.quiet());
        let flagged = self.options.flagged.as_ref().map(|all| sample.of_each(all));
        let options = TrainOptions { seed, run, flagged, ..TrainOptions::default() };
        let (weights, _) = learn_stages(&Pictures::new([&images]), &recipe, &options)?;
        let model = weights.to_model(&Notes::default())?;
        Ridge::new(&Store::extract(&model.runner(&run)?, &images, views, &run)?, sample)
    }

    fn choice(&self, candidate: &Candidate, mirror: bool, optimism: f64) -> Result<Choice> {
        let Candidate { plan, width } = candidate;
        let mut recipe = plan.recipe(*width)?;
        (recipe.mirror, recipe.mirror_vote) = (mirror, mirror);
        match self.data.len() {
            0 | 1 => {}
            labels @ ..=MOST_FOLDED => recipe.classifier.folds = labels.min(5),
            _ => recipe.classifier.holdout = 0.1,
        }
        let size = (plan.input.height, plan.input.width);
        Ok(Choice { recipe: (self.adjust)(&recipe)?, size, optimism })
    }
}
