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

/// The steps of time in a bank's patches, and the patches that each stage learns from.
const BANK_TAPS: usize = 12;
const BANK_PATCHES: usize = 2048;
/// A share is as good from this many positions as from all.
const BANK_POSITIONS: usize = 160;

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

/// Stages side by side, whose dilations grow evenly from 1 until a patch spans most of the series.
/// Each feature is the share of positions over a threshold, as in MiniRocket (Dempster and others,
/// 2021).
#[derive(Clone, Copy)]
pub(super) struct Bank {
    pub stages: usize,
    /// Whether the filters are blind to each channel's level.
    pub is_centred: bool,
    pub parts: usize,
}

impl Bank {
    pub fn recipe(self, input: Shape, axis: usize, width: usize) -> Result<Recipe> {
        let Self { stages, is_centred, parts } = self;
        let sketch = Sketch { input, axis, stages: 1, dilation: 1, is_centred, parts };
        let (mut recipe, sides) = (sketch.recipe(width)?, [input.height, input.width]);
        let (steps, lanes, first) = (sides[axis], sides[1 - axis], recipe.stages.remove(0));
        let taps = first.patch.sides()[axis].min(BANK_TAPS);
        let widest = (0.9 * steps as f64 / (taps - 1).max(1) as f64).max(1.0);
        let filters = (4 * first.filters).div_ceil(3 * stages);
        recipe.stages.extend((0..stages).map(|index| {
            let dilation = widest.powf(index as f64 / (stages - 1) as f64).round() as usize;
            StageRecipe {
                reads_input: index > 0,
                patch: sketch.sides(taps, lanes),
                stride: sketch.sides((steps / BANK_POSITIONS).clamp(1, taps), 1),
                dilation: sketch.sides(dilation, 1),
                padding: sketch.sides(dilation * (taps - 1) / 2, 0),
                contrast_epsilon: 0.0,
                keep_contrast: false,
                patches: BANK_PATCHES,
                filters: filters.next_multiple_of(16),
                encoder: Encoding::Share,
                square_root: false,
                ..first.clone()
            }
        }));
        Ok(recipe)
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use stmg_data::{Dataset, Images, Labels, Pixels};

    use super::*;
    use crate::base::random::{Random, stream};

    const SHAPE: Shape = Shape::new(1, 200, 1);

    /// The accuracies in f32 and in int8, on two classes of series that `draw` makes.
    fn accuracies(is_centred: bool, draw: impl Fn(u32, &mut Random) -> Vec<f32>) -> [f64; 2] {
        let [train, test] = [1, 2].map(|seed| {
            let (mut random, classes) = (stream(seed, "test"), [0, 1].repeat(20));
            let values = classes.iter().flat_map(|&class| draw(class, &mut random)).collect();
            let images = Images::new(SHAPE, Pixels::F32(values)).unwrap();
            let labels = Labels::new(vec!["a".into(), "b".into()], classes);
            Dataset::in_memory("series", images, labels.ok()).unwrap()
        });
        let mut recipe = Bank { stages: 8, is_centred, parts: 1 }.recipe(SHAPE, 1, 0).unwrap();
        (recipe.views.levels, recipe.views.mirror, recipe.views.mirror_vote) =
            (false, false, false);
        recipe.classifier.ridge = true;
        let model = crate::train::train(&train, &recipe, &Default::default()).unwrap();
        let dilations = model.architecture().stages().iter().map(|stage| stage.axes[1].dilation);
        assert_eq!(Vec::from_iter(dilations), [1, 1, 2, 3, 5, 7, 11, 16]);
        let int8 = model.to_int8().unwrap();
        [model, int8]
            .map(|it| it.runner(&Default::default()).unwrap().evaluate(&test).unwrap().accuracy)
    }

    #[test]
    fn a_bank_sees_the_width_of_a_pulse_with_noise_or_none_in_int8_too() {
        for (is_centred, noise) in [(false, 0.0), (true, 0.0), (false, 0.1)] {
            let found = accuracies(is_centred, |class, random| {
                let first = random.random_range(10..140);
                let pulse = first..first + 30 + 15 * class;
                let value =
                    |at| f32::from(pulse.contains(&at)) + noise * random.random_range(-1.0..1.0);
                (0..200).map(value).collect()
            });
            assert!(found.iter().all(|&it| it > 0.95), "{is_centred}, {noise}: {found:?}");
        }
    }

    #[test]
    fn a_bank_sees_less_than_a_step_of_a_byte_in_int8_too() {
        let found = accuracies(false, |class, random| {
            // The curve spans about 200 steps, so the classes are half of one apart.
            let ripple = 0.0025 * (class as f32 + random.random_range(-0.2..0.2));
            let value = |at: f32| (at / 31.0).sin() + 2.0 * ripple * (at / 9.0).sin();
            (0..200).map(|at| value(at as f32)).collect()
        });
        assert!(found.iter().all(|&it| it > 0.95), "{found:?}");
    }
}
