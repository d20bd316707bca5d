//! The plans for samples that run in time: a sensor's windows, and long thin arrays.

use stmg_core::Shape;

use super::widths::WIDTHS;
use crate::recipe::{Encoding, Recipe, Sides, StageRecipe};
use stmg_base::error::Result;

/// An array is a series if one side has at most this many values, and the other is so many times longer.
const MOST_LANES: usize = 16;
const SLENDERNESS: usize = 6;
/// The steps of time in a patch, and the most values in it.
const PATCH_STEPS: usize = 16;
const MOST_PATCH_VALUES: usize = 512;
/// A long series is stepped through so as to give about this many positions.
const POSITIONS: usize = 256;
/// The cells that a second stage reads.
const CELLS: usize = 16;

/// A bank's stages, the steps of time in their patches, and the patches that each learns from.
const BANK_STAGES: usize = 4;
const BANK_TAPS: usize = 9;
const BANK_PATCHES: usize = 8000;

/// The axis of time, if the samples are series.
pub(super) fn long_axis(Shape { height, width, .. }: Shape) -> Option<usize> {
    let is_thin = |lanes: usize, steps: usize| {
        lanes == 1 || lanes <= MOST_LANES && steps >= SLENDERNESS * lanes
    };
    if height > width {
        is_thin(width, height).then_some(0)
    } else {
        is_thin(height, width).then_some(1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sketch {
    input: Shape,
    axis: usize,
    stages: usize,
    dilation: usize,
    /// Each channel loses its own mean, in place of contrast normalisation across all of them.
    is_centred: bool,
    /// The parts in time that features are pooled in: 1 for a steady signal, more for a gesture.
    pub parts: usize,
}

/// Each with its family, the safest first.
pub(super) fn sketches(input: Shape, axis: usize) -> Vec<(usize, Sketch)> {
    let families = [(1, 1, false), (2, 1, false), (1, 3, true), (1, 1, true), (2, 1, true)];
    let mut sketches = Vec::new();
    for (family, (stages, dilation, is_centred)) in families.into_iter().enumerate() {
        let sketch = |parts| (family, Sketch { input, axis, stages, dilation, is_centred, parts });
        sketches.extend([1, 4].map(sketch));
    }
    sketches
}

impl Sketch {
    /// `along` in time, and `across` on the other axis.
    fn sides(&self, along: usize, across: usize) -> Sides {
        Sides::Pair(if self.axis == 0 { [along, across] } else { [across, along] })
    }

    /// One stage, whose short patches give about this many cells for a pooled head to read.
    pub fn for_layers(&self, cells: usize) -> Result<Recipe> {
        let (mut recipe, sides) = (self.recipe(0)?, [self.input.height, self.input.width]);
        let stage = &mut recipe.stages[0];
        let (patch, stride) = (stage.patch.sides()[self.axis], stage.stride.sides()[self.axis]);
        let patch = patch.min(PATCH_STEPS / 2 * stride);
        stage.patch = self.sides(patch, sides[1 - self.axis]);
        stage.window = self.sides((sides[self.axis] / stride / cells).max(1), 1);
        Ok(recipe)
    }

    pub fn recipe(&self, width: usize) -> Result<Recipe> {
        let mut recipe = Recipe::starting_point()?;
        let sides = [self.input.height, self.input.width];
        let (steps, lanes) = (sides[self.axis], sides[1 - self.axis]);
        let most = (MOST_PATCH_VALUES / (lanes * self.input.channels)).clamp(2, PATCH_STEPS);
        let patch = (steps / (3 * self.dilation)).clamp(2, most).min(steps);
        let stride = (steps / POSITIONS).clamp(1, patch / 2 + 1);
        let positions = steps.saturating_sub((patch - 1) * self.dilation + 1) / stride + 1;
        let (lone_filters, [first_filters, projection, second_filters]) = WIDTHS[width];

        recipe.views.levels = true;
        recipe.stages.truncate(self.stages);
        for stage in &mut recipe.stages {
            (stage.blur, stage.smoothing, stage.padding) = (0.0, 0, Sides::Square(0));
            (stage.encoder, stage.threshold) = (Encoding::Threshold, 0.5);
            (stage.window, stage.grid) = (Sides::Square(0), self.sides(self.parts, 1));
        }
        let first = &mut recipe.stages[0];
        (first.patch, first.stride) = (self.sides(patch, lanes), self.sides(stride, 1));
        first.dilation = self.sides(self.dilation, 1);
        (first.filters, first.projection) = (lone_filters, 0);
        if self.is_centred {
            (first.centre_channels, first.contrast_epsilon, first.keep_contrast) =
                (true, 0.0, false);
        }
        if let [first, second] = &mut recipe.stages[..] {
            first.window = self.sides((positions / CELLS).max(1), 1);
            (first.filters, first.projection) = (first_filters.max(lone_filters / 2), projection);
            (second.filters, second.patch) =
                (second_filters.min(2 * lone_filters), self.sides(4, 1));
        }
        Ok(recipe)
    }
}

/// Four stages side by side, whose dilations grow evenly from 1 until a patch spans most of the
/// series. Each feature is the share of positions over a threshold, as in MiniRocket (Dempster and
/// others, 2021).
pub(super) fn bank(input: Shape, axis: usize, parts: usize, width: usize) -> Result<Recipe> {
    let sketch = Sketch { input, axis, stages: 1, dilation: 1, is_centred: true, parts };
    let (mut recipe, sides) = (sketch.recipe(width)?, [input.height, input.width]);
    let (steps, lanes, first) = (sides[axis], sides[1 - axis], recipe.stages.remove(0));
    let taps = first.patch.sides()[axis].min(BANK_TAPS);
    let widest = (0.9 * steps as f64 / (taps - 1).max(1) as f64).max(1.0);
    recipe.stages.extend((0..BANK_STAGES).map(|index| {
        let dilation = widest.powf(index as f64 / (BANK_STAGES - 1) as f64).round() as usize;
        StageRecipe {
            reads_input: index > 0,
            patch: sketch.sides(taps, lanes),
            dilation: sketch.sides(dilation, 1),
            padding: sketch.sides(dilation * (taps - 1) / 2, 0),
            patches: BANK_PATCHES,
            filters: (first.filters / 2).next_multiple_of(16),
            encoder: Encoding::Share,
            square_root: false,
            ..first.clone()
        }
    }));
    Ok(recipe)
}

#[cfg(test)]
#[test]
fn a_bank_sees_the_width_of_a_pulse_in_noise_in_int8_too() {
    use rand::Rng;
    use stmg_data::{Dataset, Images, Labels, Pixels};

    let shape = Shape::new(1, 200, 1);
    let pulses = |seed: u64| {
        let (mut random, mut values) = (crate::base::random::stream(seed, "test"), Vec::new());
        for width in [30, 45].repeat(30) {
            let first = random.random_range(10..140);
            let pulse = (0..200).map(|at| f32::from((first..first + width).contains(&at)));
            values.extend(pulse.map(|value| value + random.random_range(-0.1..0.1)));
        }
        let labels = Labels::new(vec!["short".into(), "long".into()], [0, 1].repeat(30));
        Dataset::in_memory("pulses", Images::new(shape, Pixels::F32(values)).unwrap(), labels.ok())
    };
    let mut recipe = bank(shape, 1, 1, 0).unwrap();
    (recipe.views.levels, recipe.views.mirror, recipe.views.mirror_vote) = (false, false, false);
    let model = crate::train::train(&pulses(1).unwrap(), &recipe, &Default::default()).unwrap();
    let dilations = model.architecture().stages().iter().map(|stage| stage.axes()[1].dilation);
    assert_eq!(Vec::from_iter(dilations), [1, 3, 8, 23]);
    for model in [model.to_int8().unwrap(), model] {
        let tested = model.runner(&Default::default()).unwrap().evaluate(&pulses(2).unwrap());
        assert!(tested.unwrap().accuracy > 0.95);
    }
}
