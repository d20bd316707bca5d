//! The shapes of model that the search tries, each at any of a range of widths.

use std::ops::RangeInclusive;

use stmg_core::Shape;

use super::ladder::{FEWEST_DIRECTIONS, LADDER, one_stage};
use super::series::{self, Bank};
use super::widths::WIDTHS;
use crate::recipe::{Encoding, Recipe, Sides, USUAL_COMPONENTS};
use crate::train::classify::MOST_FOR_RIDGE;
use stmg_base::error::Result;
use stmg_data::Dataset;
use stmg_data::signal::Kind;

/// The longest side that photos are opened at, before a size is chosen.
pub(super) const LARGEST_SIDE: usize = 128;
/// The longest sides that are tried, the safest first.
const SIDES: [usize; 3] = [64, 32, LARGEST_SIDE];
/// Images up to this side are only tried as they are.
const SMALL_SIDE: usize = 48;
/// The labels that the `fast` preset's settings for many were validated for, and can be afforded on.
const MANY_LABELS: RangeInclusive<usize> = 30_000..=100_000;
/// On a held-out tenth of CIFAR-10, three times this or a third of it is within 0.2 points, which
/// does not repay another fit.
const MANY_LABELS_PENALTY: f64 = 0.013;
/// The most values in all the training images, at any size but the smallest.
const MOST_VALUES: usize = 1 << 29;
/// The first stage pools an image of any size to about this many cells a side.
const CELLS: usize = 16;
/// Whitening takes time in the cube of a vector's length, so longer ones are reduced first.
const LONGEST_WHITENED: usize = 640;
/// Wide vectors are repeated as patches only up to this many values.
const MOST_REPEATED_VALUES: usize = 1 << 25;

/// A kind of model that the search may try.
pub(super) struct Plan {
    pub input: Shape,
    /// Plans that differ only in a detail share this. The first of them speaks for the rest.
    pub family: usize,
    /// Whether a plan that validates as well goes first, though it be more work.
    pub loses_ties: bool,
    /// The directions of a novelty head that the budget must leave room for, if any must fit.
    pub head_directions: Option<usize>,
    recipe: Box<dyn Fn(usize) -> Result<Recipe> + Send + Sync>,
}

impl Plan {
    /// `recipe` takes a width from 0 to [`WIDEST`](super::widths::WIDEST).
    pub fn new(
        input: Shape,
        family: usize,
        recipe: impl Fn(usize) -> Result<Recipe> + Send + Sync + 'static,
    ) -> Self {
        Self { input, family, loses_ties: false, head_directions: None, recipe: Box::new(recipe) }
    }

    /// The plans for this data, the safest first. With `resizes`, smaller sizes are among them.
    pub fn all(data: &Dataset, resizes: bool) -> Vec<Self> {
        let (shape, samples, mut plans) = (data.shape(), data.len(), Vec::new());
        let mut add = |input: Shape, family: usize, form: Form| {
            plans.push(Self::new(input, family, move |width| Sketch { input, form }.recipe(width)));
        };
        if (shape.height, shape.width) == (1, 1) {
            let ways: &[_] = match shape.channels {
                ..=LONGEST_WHITENED => &[(0, true), (0, false)],
                _ => &[(USUAL_COMPONENTS, true), (USUAL_COMPONENTS, false), (0, false)],
            };
            for (family, &(components, whiten)) in ways.iter().enumerate() {
                for threshold in [0.5, 0.0, 1.0] {
                    add(shape, family, Form::Vectors { components, whiten, threshold, samples });
                }
            }
        } else if let Some(axis) = series::long_axis(shape) {
            // In a whole series, where a thing happens may be the class. A plan that pools over all
            // of time cannot see that, so it does not speak for one that pools in parts.
            let is_whole = data.windowed().is_some_and(|it| it.recordings.kind == Kind::Array);
            for (at, (family, sketch)) in series::sketches(shape, axis).into_iter().enumerate() {
                let family = if is_whole { at } else { family };
                let plan = Self::new(shape, family, move |width| sketch.recipe(width));
                plans.push(Self { loses_ties: is_whole && sketch.parts == 1, ..plan });
            }
            for parts in [1, 4] {
                let family = if is_whole { plans.len() } else { usize::MAX };
                let bank =
                    Bank { stages: if is_whole { 8 } else { 4 }, is_centred: !is_whole, parts };
                plans.push(Self::new(shape, family, move |width| bank.recipe(shape, axis, width)));
            }
        } else if data.signal().is_some() {
            // A spectrogram is a picture whose tones may shift, and a series of whole spectra.
            for (stages, grids) in [(2, [3, 2, 1]), (1, [4, 2, 1])] {
                grids
                    .into_iter()
                    .for_each(|grid| add(shape, stages, Form::Images { stages, grid }));
            }
            for (family, sketch) in
                series::sketches(shape, 0).into_iter().rev().filter(|it| it.0 < 2)
            {
                plans.push(Self::new(shape, 3 + family, move |width| sketch.recipe(width)));
            }
        } else {
            for (size, input) in sizes(shape, samples, resizes).into_iter().enumerate() {
                for (stages, grids) in [(2, [2, 1, 3]), (1, [2, 1, 4])] {
                    for grid in grids {
                        add(input, 2 * size + stages, Form::Images { stages, grid });
                    }
                }
            }
        }
        plans
    }

    /// The plans for whole series that are few enough for ridge regression, which other plans seldom
    /// beat. A family has one number of stages, and its safest plan first.
    pub fn banks(data: &Dataset) -> Vec<Self> {
        let is_whole = data
            .windowed()
            .is_some_and(|it| it.recordings.kind == Kind::Array && it.cut.signal.log_mel.is_none());
        let (input, mut plans) = (data.shape(), Vec::new());
        let is_suited = is_whole && data.labels().is_some() && data.len() <= MOST_FOR_RIDGE;
        let Some(axis) = series::long_axis(input).filter(|_| is_suited) else { return plans };
        // Each stage holds the whole series, so a chip may have room for only a few.
        for stages in [8, 4, 2] {
            for (is_centred, parts) in [(false, 1), (false, 4), (true, 1)] {
                plans.push(Self::new(input, stages, move |width| {
                    let mut recipe =
                        Bank { stages, is_centred, parts }.recipe(input, axis, width)?;
                    // Where classes overlap, balance would give the rare one half of all samples.
                    (recipe.classifier.ridge, recipe.classifier.balance) = (true, false);
                    Ok(recipe)
                }));
            }
        }
        plans
    }

    /// The `fast` preset, where small colour pictures have many labels. They repay a finer grid and
    /// more features than a search on a sample of them would pick.
    pub fn for_many_labels(data: &Dataset) -> Result<Option<Self>> {
        let input @ Shape { height, width, channels } = data.shape();
        let is_small = [height, width].iter().all(|side| (2 * CELLS..=SMALL_SIDE).contains(side));
        let labels = data.labels().map_or(0, |labels| labels.indices().len());
        if !(is_small && channels == 3 && MANY_LABELS.contains(&labels)) {
            return Ok(None);
        }
        let mut recipe = Recipe::preset("fast")?.for_labels_of(data)?;
        (recipe.classifier.penalty, recipe.classifier.tune) = (MANY_LABELS_PENALTY, false);
        Ok(Some(Self::new(input, 0, move |_| Ok(recipe.clone()))))
    }

    /// The plans for a novelty head alone, the best first. The last takes whatever head fits.
    pub fn for_novelty(data: &Dataset, resizes: bool) -> Result<Vec<Self>> {
        let mut plans = Vec::new();
        for (rung, [side, filters, cells]) in LADDER.into_iter().enumerate() {
            let input = if resizes { no_larger(data.shape(), side) } else { data.shape() };
            let is_last = rung + 1 == LADDER.len();
            if is_last || !resizes || input.values().saturating_mul(data.len()) <= MOST_VALUES {
                let recipe = one_stage(data, input, filters, cells)?;
                let plan = Self::new(input, rung, move |_| Ok(recipe.clone()));
                plans.push(Self {
                    head_directions: (!is_last).then_some(FEWEST_DIRECTIONS),
                    ..plan
                });
            }
        }
        Ok(plans)
    }

    pub fn is_for_vectors(&self) -> bool {
        (self.input.height, self.input.width) == (1, 1)
    }

    pub fn recipe(&self, width: usize) -> Result<Recipe> {
        (self.recipe)(width)
    }
}

/// A plan for pictures or for plain vectors.
#[derive(Clone, Copy)]
struct Sketch {
    input: Shape,
    form: Form,
}

#[derive(Clone, Copy)]
enum Form {
    Images { stages: usize, grid: usize },
    Vectors { components: usize, whiten: bool, threshold: f64, samples: usize },
}

impl Sketch {
    /// The `fast` preset, reshaped.
    fn recipe(&self, width: usize) -> Result<Recipe> {
        let mut recipe = Recipe::starting_point()?.adapted_to(self.input);
        let (lone_filters, [first_filters, projection, second_filters]) = WIDTHS[width];
        let stages = match self.form {
            Form::Images { stages, .. } => stages,
            Form::Vectors { .. } => 1,
        };
        recipe.stages.truncate(stages);
        match &mut recipe.stages[..] {
            [first, second] => {
                (first.filters, first.projection) = (first_filters, projection);
                second.filters = second_filters;
            }
            lone => (lone[0].filters, lone[0].smoothing, lone[0].projection) = (lone_filters, 0, 0),
        }
        match self.form {
            Form::Images { grid, .. } => self.fit_to_images(&mut recipe, grid),
            Form::Vectors { components, whiten, threshold, samples } => {
                let stage = &mut recipe.stages[0];
                stage.components = components;
                let most = samples
                    .max(MOST_REPEATED_VALUES / stage.learned_depth(self.input.channels))
                    .max(2);
                stage.patches = stage.patches.min(most);
                (stage.whiten, stage.threshold, stage.square_root) = (whiten, threshold, false);
                stage.encoder = Encoding::Threshold;
            }
        }
        Ok(recipe)
    }

    fn fit_to_images(&self, recipe: &mut Recipe, grid: usize) {
        let Shape { height, width, channels } = self.input;
        let (shorter, is_lone) = (height.min(width), recipe.stages.len() == 1);
        let first = &mut recipe.stages[0];
        // Nine grey values make too few patterns, and a large image has room for more.
        let patch = if is_lone || channels == 1 || shorter > SMALL_SIDE { 5 } else { 3 };
        let patch = shorter.div_ceil(3).min(patch);
        let padding = if shorter < 2 * CELLS { patch / 2 } else { 0 };
        if patch == 1 {
            (first.contrast_epsilon, first.keep_contrast) = (0.0, false);
        }
        // An even window suits the fast convolution.
        let window = if shorter < CELLS { 1 } else { (shorter / CELLS).next_multiple_of(2) };
        [first.patch, first.padding, first.window] = [patch, padding, window].map(Sides::Square);

        let mut map = [height, width];
        for (index, stage) in recipe.stages.iter_mut().enumerate() {
            if index > 0 {
                let is_small = map[0].min(map[1]) < CELLS - 4;
                let sizes = if is_small { [1, 1] } else { [0, 2] };
                [stage.padding, stage.window] = sizes.map(Sides::Square);
            }
            let cells = [0, 1].map(|axis| {
                let [patch, padding, window] =
                    [stage.patch, stage.padding, stage.window].map(|it| it.sides()[axis]);
                (map[axis] + 2 * padding + 1).saturating_sub(patch) / window
            });
            // The first of two stages has few filters, so it can afford a finer grid.
            let side = if index == 0 && !is_lone && grid > 1 { grid + 1 } else { grid };
            stage.grid = Sides::Pair(cells.map(|cells| side.min(cells).max(1)));
            map = cells.map(|cells| cells.saturating_sub(stage.smoothing));
        }
    }
}

/// The sizes to try, with the data's proportions and never larger than it.
fn sizes(shape: Shape, count: usize, resizes: bool) -> Vec<Shape> {
    let longest = shape.height.max(shape.width);
    if !resizes || longest <= SMALL_SIDE {
        return vec![shape];
    }
    let mut sizes = Vec::new();
    for side in SIDES {
        let size = no_larger(shape, side);
        let fits = size.values().saturating_mul(count) <= MOST_VALUES || side < SMALL_SIDE;
        if fits && !sizes.contains(&size) {
            sizes.push(size);
        }
    }
    sizes
}

/// The same proportions, with a longest side of at most `side`.
pub(super) fn no_larger(shape: Shape, side: usize) -> Shape {
    let longest = shape.height.max(shape.width);
    let scaled = |own: usize| ((own * side.min(longest) + longest / 2) / longest).max(1);
    Shape::new(scaled(shape.height), scaled(shape.width), shape.channels)
}
