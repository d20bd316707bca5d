//! Whether a detector also learns from painted defects, and the layers that its budget has room for.

use stmg_base::error::Result;
use stmg_core::internal::novelty::NoveltyLayout;
use stmg_core::{Architecture, Shape};

use super::ladder::FEWEST_DIRECTIONS;
use super::plan::Plan;
use super::task::{Novelty, Task};
use super::{Trainer, TrainingData, series};
use crate::recipe::{ClassifierRecipe, Recipe, Sides};
use crate::train::augment::are_pictures;
use crate::train::novelty::ideal;
use crate::train::places::{Maps, defects};
use crate::train::{Targets, planned_architecture};

/// A smaller picture has no room for a defect that is a small part of it.
const SHORTEST_SIDE: usize = 48;
/// The fewest pixels along a cell's side, and about the most cells along the picture's.
const CELL_PIXELS: usize = 4;
const CELLS: usize = 32;
const LAYERS: [&[usize]; 2] = [&[32, 32], &[16, 16]];

impl Trainer {
    /// The recipe of the stage, and the layers. `fixed` is the recipe that the user's settings make.
    pub(super) fn painting(
        &self,
        all: &TrainingData,
        task: &Task,
        fixed: Option<&Recipe>,
    ) -> Result<Option<(Recipe, Maps)>> {
        let (data, from) = (&all.train, self.options.from.as_ref());
        let is_detector = Targets::of(data).is_none() && task.novelty == Novelty::Required;
        if !is_detector
            || !are_pictures(data)
            || !data.holds_bytes()
            || series::long_axis(data.shape()).is_some()
        {
            return Ok(None);
        }
        let fitting = |plain: &Architecture, settings: ClassifierRecipe| {
            let maps = defects::maps(plain, settings).ok()?;
            let head = ideal(plain);
            let head = NoveltyLayout {
                directions: head.directions.min(FEWEST_DIRECTIONS),
                is_painted: true,
                ..head
            };
            let room = self.budget.left_by((&maps.model).into(), data, task.good_label.as_deref());
            let is_sound = head.grid == plain.stages()[0].grid
                && head.first + head.span() == maps.model.features();
            (is_sound
                && self.budget.admits(&maps.model, data)
                && room.holds(&head, plain) == [true; 2])
                .then_some(maps)
        };
        if let Some(recipe) = fixed {
            let Some(old) = from.filter(|it| it.novelty_layout().is_some_and(|it| it.is_painted))
            else {
                return Ok(None);
            };
            let stages = old.architecture().stages();
            let layers = Vec::from_iter(stages[1..stages.len() - 1].iter().map(|it| it.filters));
            let (recipe, settings) = self.overrides.apply_to_maps(recipe.clone(), &layers)?;
            return Ok(fitting(&planned_architecture(data, &recipe, from)?, settings)
                .map(|maps| (recipe, maps)));
        }
        for (plan, layers) in
            itertools::iproduct!(&Plan::for_novelty(data, self.may_resize(all))?, LAYERS)
        {
            let (Shape { height, width, .. }, mut recipe) = (plan.input, plan.recipe(0)?);
            if height.min(width) < SHORTEST_SIDE {
                break;
            }
            recipe.stages[0].window = Sides::Square((height.max(width) / CELLS).max(CELL_PIXELS));
            let (recipe, settings) = self.overrides.apply_to_maps(recipe, layers)?;
            if let Some(maps) =
                recipe.architecture(plan.input, 0).ok().and_then(|it| fitting(&it, settings))
            {
                return Ok(Some((recipe, maps)));
            }
        }
        Ok(None)
    }
}
