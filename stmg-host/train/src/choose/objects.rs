//! The job of objects: a size at which the smallest can be seen, and the layers that fit the budget.

use stmg_base::error::{Error, Result};
use stmg_base::statistics::quantile;
use stmg_core::internal::{Names, held_feature_bytes};
use stmg_core::{Resize, Shape};
use stmg_data::{Dataset, Objects};
use stmg_export::object_code_bytes;

use super::{Trained, Trainer, TrainingData};
use crate::model::PEAK_CELL;
use crate::model::objects::boxes_in;
use crate::recipe::{Augment, Augmentations, Recipe, Sides};
use crate::train::places::{Maps, objects};
use crate::train::{Learned, train_in_job};

/// The longest sides that are tried.
const SIDES: [usize; 11] = [256, 224, 192, 160, 128, 112, 96, 80, 64, 48, 32];
/// Points say nothing of their objects' size, and large boxes may hold small telling details.
const USUAL_SIDE: usize = 128;
const CELL_PIXELS: usize = 4;
/// The cells that the smallest class's usual object should span.
const OBJECT_CELLS: f32 = 2.0;
/// The frozen filters and each layer's, from the widest on. The narrowest is for when no size fits the others.
const WIDTHS: [(usize, &[usize]); 3] = [(32, &[32, 32, 32]), (16, &[32, 16, 16]), (16, &[16])];
/// Settings of classifiers alone.
const UNUSED: [&str; 7] =
    ["hidden", "levels", "folds", "holdout", "layer_pooling", "layer_grid", "layer_epochs"];
const FEWEST_PICTURES: usize = 5;
const MOST_CLASSES: usize = 100;
/// The most values in all the pictures, which are held in memory.
const MOST_VALUES: usize = 1 << 30;
/// Under this, the objects that it finds are not to be counted on.
const USEFUL_F1: f64 = 0.5;

impl Trainer {
    pub(super) fn learn_objects(&self, data: TrainingData, marked: &Objects) -> Result<Trained> {
        self.check_objects(&data.train, marked)?;
        let (mut recipe, maps, augment) = self.plan_objects(&data, marked)?;
        let mut options = self.options_for(&data.train)?;
        let data = self.resized(data, (maps.model.input().height, maps.model.input().width))?;
        options.unlabelled = data.without_labels(&options, true);
        let (train, context) = (&data.train, &options.context());
        let Learned { model, images, .. } =
            train_in_job(&train.without_labels(), &recipe, &options)?;
        let samples = (train, &images, &boxes_in(marked, train.shape()));
        let (model, augmentations) = objects::learn(&model, samples, (&maps, augment), &options)?;
        for class in model.notes().objects.iter().flat_map(|it| &it.classes) {
            match class.f1() {
                _ if class.expected == 0 => context.warn(format_args!(
                    "no held-out picture has a {:?}, so nothing is known of how well it is found",
                    class.name
                )),
                Some(f1) if f1 < USEFUL_F1 => context.warn(format_args!(
                    "{:?} is found poorly: its F1 on held-out pictures is {f1:.2}",
                    class.name
                )),
                _ => {}
            }
        }
        let test_objects = data
            .test
            .as_ref()
            .map(|it| model.runner_in(context)?.evaluate_objects(it))
            .transpose()?;
        recipe.classifier = maps.settings;
        let trained = Trained::new(
            Learned { model, recipe, held_out: Vec::new(), images },
            (train, &[]),
            true,
            None,
            context,
        );
        self.seal(
            Trained { test_objects, augmentations: augmentations.words(), ..trained },
            &data,
            context,
        )
    }

    fn check_objects(&self, data: &Dataset, marked: &Objects) -> Result<()> {
        let others = [
            ("from", self.options.from.is_some()),
            ("preset", !self.may_search()),
            ("novelty", self.asks_for_novelty()),
            ("classes", self.classes.is_some() || self.period.is_some()),
            ("resize", data.resize() == Resize::Crop),
        ];
        if let Some((name, _)) =
            others.into_iter().chain(UNUSED.map(|it| (it, self.overrides.has(it)))).find(|it| it.1)
        {
            let cause = "is not for finding objects, which the data's labels are. To learn from the pictures alone, give `labels_from` none";
            return Err(Error::setting(name, cause));
        }
        let count = marked.marks.iter().filter(|it| !it.is_empty()).count();
        let cause = match marked.classes.len() {
            _ if count < FEWEST_PICTURES => format!(
                "has {count} pictures with objects, and it takes {FEWEST_PICTURES} to learn them"
            ),
            classes if classes > MOST_CLASSES => format!(
                "has {classes} classes of object, which is past the limit of {MOST_CLASSES}"
            ),
            _ => return Ok(()),
        };
        Err(Error::file(data.path(), cause))
    }

    /// The recipe of the stage, the layers, and their augmentations.
    fn plan_objects(
        &self,
        data: &TrainingData,
        marked: &Objects,
    ) -> Result<(Recipe, Maps, Augment)> {
        let (train, classes) = (&data.train, marked.classes.len());
        let inputs =
            if self.may_resize(data) { inputs(train, marked) } else { vec![train.shape()] };
        let (wide, narrow) = WIDTHS.split_at(WIDTHS.len() - 1);
        let mut smallest = (None, [0; 3]);
        for (&input, &(filters, layers)) in
            [wide, narrow].into_iter().flat_map(|it| itertools::iproduct!(&inputs, it))
        {
            let mut recipe = Recipe::starting_point()?;
            recipe.stages.truncate(1);
            (recipe.views.mirror, recipe.views.mirror_vote) = (false, false);
            recipe.views.augment = Augment { augmentations: Augmentations::ALL, is_auto: true };
            let stage = &mut recipe.stages[0];
            [stage.patch, stage.stride, stage.padding, stage.window, stage.grid] =
                [5, 2, 2, CELL_PIXELS / 2, 1].map(Sides::Square);
            (stage.filters, stage.patches, stage.threshold) = (filters, 50_000, 0.0);
            // How dark a thing is tells as much as its edges do.
            (stage.contrast_epsilon, stage.keep_contrast, stage.smoothing, stage.projection) =
                (0.0, false, 0, 0);
            let (mut recipe, settings) = self.overrides.apply_to_maps(recipe, layers)?;
            let augment = std::mem::take(&mut recipe.views.augment);
            let maps = objects::maps(&recipe.architecture(input, 0)?, settings, classes)?;
            let names = Names::bytes(marked.classes.iter().map(String::as_str));
            let flash = object_code_bytes(classes) + 4 * classes + names + 32;
            let head = [flash, held_feature_bytes(&maps.model), PEAK_CELL * maps.model.features()];
            if self.budget.less(head).admits(&maps.model, train) {
                return Ok((recipe, maps, augment));
            }
            smallest = (Some(maps.model), head);
        }
        Err(self.budget.refusal_with("the smallest model", (&smallest.0, smallest.1), train))
    }
}

/// From the best on: with the photos' usual proportions, in whole cells, and no larger than they are.
fn inputs(data: &Dataset, marked: &Objects) -> Vec<Shape> {
    let sides = objects::usual_sides(&boxes_in(marked, data.shape()), data.shape());
    let wanted = OBJECT_CELLS * CELL_PIXELS as f32 / sides.into_iter().fold(1.0, f32::min);
    let own = quantile(
        (0..data.len()).map(|at| data.own_size(at)).map(|(height, width)| height.max(width)),
        0.5,
    );
    let most =
        ((1.1 * wanted) as usize).max(USUAL_SIDE).min(own.unwrap_or(0)).max(SIDES[SIDES.len() - 1]);
    let Shape { height, width, channels } = data.shape();
    let shape = |side: usize| {
        let [height, width] = [height, width].map(|own| {
            CELL_PIXELS
                * ((own * side) as f32 / (height.max(width) * CELL_PIXELS) as f32).round().max(2.0)
                    as usize
        });
        Shape::new(height, width, channels)
    };
    let is_held = |it: &Shape| {
        it.values().saturating_mul(data.len()) <= MOST_VALUES || it.height.max(it.width) <= 32
    };
    SIDES.into_iter().filter(|&side| side <= most).map(shape).filter(is_held).collect()
}
