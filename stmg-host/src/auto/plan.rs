//! The shapes of model that the search tries, each at any of a range of widths.

use stmg_core::Shape;

use crate::error::Result;
use crate::recipe::{Encoder, Grid, Recipe};

/// The filters of a lone stage; and of two stages, with the channels between them.
const WIDTHS: [(usize, [usize; 3]); 13] = [
    (8, [8, 8, 16]),
    (16, [16, 8, 32]),
    (24, [16, 16, 32]),
    (32, [16, 16, 48]),
    (48, [32, 16, 64]),
    (64, [32, 16, 96]),
    (80, [32, 16, 128]),
    (96, [32, 32, 128]),
    (128, [48, 32, 192]),
    (192, [64, 32, 320]),
    (256, [64, 32, 640]),
    (384, [64, 32, 1024]),
    (512, [64, 32, 1536]),
];
pub(super) const WIDEST: usize = WIDTHS.len() - 1;
pub(super) const SEARCH_WIDTH: usize = 7;

/// The longest sides that are tried, the safest first.
const SIDES: [usize; 3] = [64, 32, super::LARGEST_SIDE];
/// Images up to this side are only tried as they are.
const SMALL_SIDE: usize = 48;
/// The most values in all the training images, at any size but the smallest.
const MOST_VALUES: usize = 1 << 29;
/// The first stage pools an image of any size to about this many cells a side.
const CELLS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub input: Shape,
    form: Form,
}

#[derive(Clone, Copy)]
enum Form {
    Images { stages: usize, grid: usize },
    Vectors { whiten: bool, threshold: f64 },
}

impl Plan {
    /// The plans for `count` samples of this shape, the safest first.
    pub fn all(shape: Shape, count: usize, resizes: bool) -> Vec<Self> {
        if (shape.height, shape.width) == (1, 1) {
            let forms = [true, false]
                .map(|whiten| [0.5, 0.0, 1.0].map(|threshold| Form::Vectors { whiten, threshold }));
            return forms.into_iter().flatten().map(|form| Self { input: shape, form }).collect();
        }
        let mut plans = Vec::new();
        for input in sizes(shape, count, resizes) {
            for stages in [2, 1] {
                let grids = if stages == 2 { [2, 1, 3] } else { [2, 1, 4] };
                plans.extend(grids.map(|grid| Self { input, form: Form::Images { stages, grid } }));
            }
        }
        plans
    }

    pub fn is_for_vectors(&self) -> bool {
        matches!(self.form, Form::Vectors { .. })
    }

    /// The `fast` preset, reshaped. `width` is from 0 to [`WIDEST`].
    pub fn recipe(&self, width: usize) -> Result<Recipe> {
        let mut recipe = Recipe::preset("fast")?.adapted_to(self.input);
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
            Form::Vectors { whiten, threshold } => {
                let stage = &mut recipe.stages[0];
                (stage.whiten, stage.threshold, stage.square_root) = (whiten, threshold, false);
                stage.encoder = Encoder::Threshold;
            }
        }
        Ok(recipe)
    }

    fn fit_to_images(&self, recipe: &mut Recipe, grid: usize) {
        let Shape { height, width, channels } = self.input;
        let (shorter, is_lone) = (height.min(width), recipe.stages.len() == 1);
        let first = &mut recipe.stages[0];
        // Nine grey values make too few patterns, and a large image has room for more.
        first.patch = if is_lone || channels == 1 || shorter > SMALL_SIDE { 5 } else { 3 };
        first.patch = first.patch.min(shorter.div_ceil(3));
        first.padding = if shorter < 2 * CELLS { first.patch / 2 } else { 0 };
        if first.patch == 1 {
            (first.contrast_epsilon, first.keep_contrast) = (0.0, false);
        }
        // An even window suits the fast convolution.
        first.window = if shorter < CELLS { 1 } else { (shorter / CELLS).next_multiple_of(2) };

        let mut map = [height, width];
        for (index, stage) in recipe.stages.iter_mut().enumerate() {
            if index > 0 {
                let is_small = map[0].min(map[1]) < CELLS - 4;
                (stage.padding, stage.window) = if is_small { (1, 1) } else { (0, 2) };
            }
            let positions =
                map.map(|side| (side + 2 * stage.padding + 1).saturating_sub(stage.patch));
            let cells = positions.map(|positions| positions / stage.window);
            // The first of two stages has few filters, so it can afford a finer grid.
            let side = if index == 0 && !is_lone && grid > 1 { grid + 1 } else { grid };
            stage.grid = Grid::Sides(cells.map(|cells| side.min(cells).max(1)));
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
        let scaled = |own: usize| ((own * side.min(longest) + longest / 2) / longest).max(1);
        let size = Shape::new(scaled(shape.height), scaled(shape.width), shape.channels);
        let fits = size.values().saturating_mul(count) <= MOST_VALUES || side < SMALL_SIDE;
        if fits && !sizes.contains(&size) {
            sizes.push(size);
        }
    }
    sizes
}
