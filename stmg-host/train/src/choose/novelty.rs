//! The job where all samples are good, and the novelty head of a classifier.

use stmg_core::Shape;

use super::budget::Blueprint;
use super::plan::no_larger;
use super::{Budget, RecipeSource, Trained, Trainer, TrainingData, series};
use crate::recipe::{Encoding, Recipe, Sides};
use crate::train::novelty::{FEWEST_SAMPLES, HeadBudget, HeadOptions, Normality, add_head, ideal};
use crate::train::{Learned, TrainOptions, planned_architecture, train_in_job};
use stmg_base::error::{Error, Result};
use stmg_core::internal::novelty::NoveltyLayout;
use stmg_data::{Dataset, is_normal_name};

const USUAL_FALSE_ALARMS: f64 = 0.01;
/// A photo's longest side, the filters and the cells along a side, from the best to the smallest.
const LADDER: [[usize; 3]; 8] = [
    [128, 32, 10],
    [128, 16, 8],
    [96, 16, 8],
    [64, 16, 8],
    [64, 16, 6],
    [48, 16, 4],
    [32, 8, 4],
    [32, 8, 2],
];
/// A smaller model is better than a head with fewer directions than this.
const FEWEST_DIRECTIONS: usize = 8;
/// The fewest positions along a cell's side: fewer make its features jumpy.
const CELL_SIDE: usize = 4;
/// The most values in all the training photos, at any size but the smallest.
const MOST_VALUES: usize = 1 << 29;
const PATCHES: usize = 50_000;
/// The heads of the sections, and their padding.
const SECTION_BYTES: usize = 24;

/// The label of all samples, if they have just one.
fn only_class(data: &Dataset) -> Option<&str> {
    let labels = data.labels()?;
    let first = *labels.indices().first()?;
    labels.indices().iter().all(|&label| label == first).then(|| &*labels.classes()[first as usize])
}

impl Budget {
    /// What a classifier may take, so that a head of some use fits beside it.
    pub(super) fn less_a_head(self) -> Self {
        let flash = self.flash.map(|bytes| bytes - (bytes / 24).min(4096));
        let instructions = self.instructions.map(|count| count - count / 16);
        Self { flash, ram: self.ram.map(|bytes| bytes - (bytes / 48).min(1024)), instructions }
    }

    fn room<'a>(
        &self,
        model: impl Into<Blueprint<'a>>,
        data: &Dataset,
        class: Option<&str>,
    ) -> HeadBudget {
        let [flash, ram] = self.left_by(model.into(), data);
        HeadBudget([flash.saturating_sub(SECTION_BYTES + class.map_or(0, str::len)), ram])
    }
}

impl Trainer {
    pub(super) fn asks_for_novelty(&self) -> bool {
        self.novelty || self.false_alarms.is_some()
    }

    /// Whether the model is to have a novelty head and no classifier.
    pub(super) fn is_for_novelty_alone(&self, data: &Dataset) -> bool {
        only_class(data).is_some() && data.len() > 1
            || self.asks_for_novelty() && data.labels().is_none()
    }

    pub(super) fn check_novelty(&self, data: &Dataset) -> Result<()> {
        if self.false_alarms.is_some_and(|share| !(share > 0.0 && share <= 0.5)) {
            return Err(Error::setting("false_alarms", "must be above 0, and at most 50%"));
        }
        if data.len() < FEWEST_SAMPLES
            && (self.asks_for_novelty() || self.is_for_novelty_alone(data))
        {
            let count = data.len();
            let cause = format!(
                "has {count} samples, and it takes {FEWEST_SAMPLES} to learn what is normal; a \
                 classifier needs more than one class"
            );
            return Err(Error::file(data.path(), cause));
        }
        Ok(())
    }

    /// Learns filters and a head from samples that are all good.
    pub(super) fn run_novelty(
        &self,
        mut data: TrainingData,
        mut options: TrainOptions,
    ) -> Result<Trained> {
        if data.test.as_ref().is_some_and(|test| test.labels().is_none()) {
            data.check(true)?;
        }
        let class = only_class(&data.train).map(String::from);
        let (class, from) = (class.as_deref(), self.options.from.as_ref());
        let recipe = match (&self.recipe, from) {
            (RecipeSource::Given(_), Some(_)) => {
                let cause =
                    "keeps its own recipe for good samples alone: leave out `preset` and `recipe`";
                return Err(Error::setting("from", cause));
            }
            (_, Some(model)) => self.keeping_stages().and_then(|()| Recipe::recorded_in(model))?,
            (RecipeSource::Given(recipe), _) => self.overrides.apply(recipe)?,
            _ => {
                let within = |budget| self.choose_for_novelty(&data, class, budget);
                let paced = self.budget.in_real_time(&data.train);
                let (recipe, input) = within(paced).or_else(|_| within(self.budget))?;
                data = self.resized(data, (input.height, input.width))?;
                recipe
            }
        };
        let (train, context) = (&data.train.without_labels(), options.context());
        let planned = planned_architecture(train, &recipe, from)?;
        if !self.budget.admits(&planned, train) {
            return Err(self.budget.refusal("this recipe's model", &[planned], train));
        }
        options.unlabelled = data.unlabelled.or(options.unlabelled);
        options.is_for_novelty = true;
        let mut learned = train_in_job(train, &recipe, &options)?;
        let normality = self.add_novelty(&mut learned, train, class, &options)?;
        let runner = learned.model.runner_in(&context)?;
        let detection = data.test.as_ref().map(|test| runner.detect(test)).transpose()?;
        let trained = Trained::new(learned, train, self.may_search(), None, &context);
        self.measured(Trained { normality, detection, ..trained }, data.test.as_ref(), &context)
    }

    /// Gives the model a head. One that nobody asked for is left out where it cannot be had.
    pub(super) fn add_novelty(
        &self,
        learned: &mut Learned,
        data: &Dataset,
        class: Option<&str>,
        options: &TrainOptions,
    ) -> Result<Option<Normality>> {
        let (model, context) = (&learned.model, options.context());
        let is_asked_for = self.asks_for_novelty() || model.class_names().is_empty();
        if let Some(good) = model.class_names().iter().find(|it| self.novelty && is_normal_name(it))
        {
            context.warn(format_args!(
                "every class of the training data counts as known, and not only {good:?}. To learn \
                 from that one alone, `exclude` the others"
            ));
        }
        let paced = self.budget.in_real_time(data);
        let keeps_pace = !is_asked_for && paced.less_a_head().admits(model, data);
        let budget = if keeps_pace { paced } else { self.budget };
        let wanted = HeadOptions {
            false_alarms: self.false_alarms.unwrap_or(USUAL_FALSE_ALARMS),
            room: budget.room(model, data, class),
            class,
            is_asked_for,
        };
        match add_head(model, (data, &learned.images), wanted, options)? {
            Some((model, normality)) => {
                learned.model = model;
                Ok(Some(normality))
            }
            None if is_asked_for => {
                let name = if wanted.room.0[0] < wanted.room.0[1] { "flash" } else { "ram" };
                Err(Error::setting(name, "leaves no room for a novelty head beside this model"))
            }
            None => {
                if data.len() >= FEWEST_SAMPLES {
                    context.warn("the budget leaves no room for a novelty head");
                }
                Ok(None)
            }
        }
    }

    /// The best recipe that fits, and its input. No defect is known that could tell them apart.
    fn choose_for_novelty(
        &self,
        data: &TrainingData,
        class: Option<&str>,
        budget: Budget,
    ) -> Result<(Recipe, Shape)> {
        let (train, mut tried) = (&data.train.without_labels(), Vec::new());
        for (step, [side, filters, cells]) in LADDER.into_iter().enumerate() {
            let (mut input, is_last) = (train.shape(), step + 1 == LADDER.len());
            if self.may_resize(data) {
                input = no_larger(input, side);
                if input.values().saturating_mul(train.len()) > MOST_VALUES && !is_last {
                    continue;
                }
            }
            let recipe = self.overrides.apply(&one_stage(train, input, filters, cells)?)?;
            let model = recipe.adapted_to(input).architecture(input, 0)?;
            let head = ideal(&model);
            let head = NoveltyLayout { directions: head.directions.min(FEWEST_DIRECTIONS), ..head };
            let has_room = budget.room(&model, train, class).holds(&head, &model) == [true; 2];
            if budget.admits(&model, train) && (has_room || is_last) {
                return Ok((recipe, input));
            }
            tried.push(model);
        }
        Err(budget.refusal("the smallest model", &tried, train))
    }
}

/// Low thresholds keep every feature alive, which a Gaussian needs.
fn one_stage(data: &Dataset, input: Shape, filters: usize, cells: usize) -> Result<Recipe> {
    let mut recipe = Recipe::starting_point()?;
    recipe.stages.truncate(1);
    (recipe.views.mirror, recipe.views.mirror_vote) = (false, false);
    let stage = &mut recipe.stages[0];
    (stage.filters, stage.patches, stage.encoder) = (filters, PATCHES, Encoding::Threshold);
    (stage.blur, stage.smoothing, stage.projection, stage.threshold) = (0.0, 0, 0, 0.0);
    (stage.window, stage.grid) = (Sides::Square(0), Sides::Square(1));
    let sides = [input.height, input.width];
    let is_spectrogram = data.signal().is_some_and(|signal| signal.log_mel.is_some());
    match series::long_axis(input).filter(|_| !is_spectrogram) {
        _ if sides == [1, 1] => {
            // A vector's levels are its values, which show a change that no filter has met.
            recipe.views.levels = input.channels <= 256;
            (stage.square_root, stage.whiten) = (false, input.channels <= 640);
            stage.patches = PATCHES.min(((1 << 25) / input.channels).max(2));
        }
        Some(axis) => {
            let (steps, lanes) = (sides[axis], sides[1 - axis]);
            let pair = |along, across| Sides::Pair([[along, across], [across, along]][axis]);
            let most = (512 / (lanes * input.channels)).clamp(2, 16);
            let patch = (steps / 3).clamp(2, most).min(steps);
            // A window of a log may start anywhere, but a whole recording has a course.
            let is_steady = data.windowed().is_some_and(|it| !it.recordings.are_scored_whole());
            let parts = if is_steady { 1 } else { ((steps - patch) / CELL_SIDE).clamp(1, 4) };
            (stage.patch, stage.grid) = (pair(patch, lanes), pair(parts, 1));
            stage.stride = pair((steps / 256).clamp(1, patch / 2 + 1), 1);
            recipe.views.levels = true;
        }
        None => {
            let patch = input.height.min(input.width).div_ceil(3).clamp(2, 5);
            let longest = input.height.max(input.width);
            let mut grid = sides.map(|side| {
                (cells * side).div_ceil(longest).min((side + 1 - patch) / CELL_SIDE).max(1)
            });
            if is_spectrogram {
                grid = [grid[0].min(3), cells.min((input.width + 1 - patch) / CELL_SIDE).max(1)];
            }
            (stage.patch, stage.grid) = (Sides::Square(patch), Sides::Pair(grid));
            stage.threshold = 0.25;
        }
    }
    Ok(recipe.adapted_to(input))
}
