//! Learning to find objects: each class's map learns a bump at each centre, as in CenterNet (Zhou and
//! others, 2019).

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use stmg_base::error::Result;
use stmg_base::statistics::quantile;
use stmg_core::internal::ObjectHead;
use stmg_core::{Activation, Architecture, Shape, Stage};
use stmg_data::{Dataset, Images, Mark, Objects};

use super::{Learned, Lesson, Mapper, Maps, sigmoid};
use crate::base::random::{Random, stream};
use crate::model::objects::Matched;
use crate::model::{Model, ObjectScore};
use crate::recipe::{Augment, Augmentations, ClassifierRecipe};
use crate::train::augment::camera::{Camera, Shot};
use crate::train::augment::pose::Pose;
use crate::train::layers::usual_steps;
use crate::train::{Scenes, TrainOptions};

/// The multiply-adds of the last fit's views. Validation takes half as many.
const WORK: f64 = 5e11;
const HELD_OUT: f64 = 0.2;
const MOST_HELD_OUT: usize = 500;
/// F1 is best where a confidence is half of it (Lipton and others, 2014).
const LEAST_CONFIDENCE: f32 = 0.45;
/// Calibration hears of peaks from this height on.
const LEAST_HEIGHT: f32 = 0.03;
/// A bump's deviation as a share of its box's side, and the least in cells.
const SPREAD: (f32, f32) = (0.15, 0.7);
/// A peak hides lesser ones within this share of its class's usual side.
const REACH: f32 = 0.35;
/// A pose changes nothing if layers that never saw it lose less F1 than this.
const POSE_LOSS: f64 = 0.04;

/// The shape of a model with a map for each class, whose first stage gives no features.
pub(crate) fn maps(
    plain: &Architecture,
    settings: ClassifierRecipe,
    classes: usize,
) -> Result<Maps> {
    let mut last = Stage::new(1, classes);
    (last.contrast_epsilon, last.activation, last.grid) =
        (None, Activation::Sigmoid, plain.geometry(0).cells);
    let mut stages = settings.with_maps(plain, last)?.stages().to_vec();
    stages[0].grid = [0; 2];
    Ok(Maps { model: Architecture::new(plain.input(), &stages, 0)?, settings })
}

/// Each class's median side, as a share of the pictures' longer one.
pub(crate) fn usual_sides(objects: &Objects, shape: Shape) -> Vec<f32> {
    let of_longer =
        ((shape.width * shape.height) as f32).sqrt() / shape.width.max(shape.height) as f32;
    let mut sides = vec![Vec::new(); objects.classes.len()];
    objects
        .marks
        .iter()
        .flatten()
        .for_each(|it| sides[it.class].push(of_longer * (it.size[0] * it.size[1]).sqrt()));
    sides.into_iter().map(|all| quantile(all, 0.5).unwrap_or(1.0)).collect()
}

/// Adds the layers and the head to a model of one stage. Gives the augmentations that were used too.
/// `images` are all of the data, and each of `objects` has a box.
pub(crate) fn learn(
    frozen: &Model,
    (data, images, objects): (&Dataset, &Images, &Objects),
    (maps, augment): (&Maps, Augment),
    options: &TrainOptions,
) -> Result<(Model, Augmentations)> {
    let (context, count) = (&options.context(), images.len());
    let mapper = Mapper { runner: &frozen.runner_in(context)?, maps, seed: options.seed };
    let job = Job::new(mapper, images, objects);
    let scenes = Scenes::of(data, images).with_kinds_cut(data.groups().is_some());
    let scenes = if scenes.count() > 1 { scenes } else { Scenes::numbered(0..count) };
    let share = HELD_OUT.min(MOST_HELD_OUT as f64 / count as f64);
    // Those with objects come first, so that some are held out however rare they are.
    let are_empty = Vec::from_iter(objects.marks.iter().map(|it| u32::from(it.is_empty())));
    let mut held_out =
        scenes.held_out(Some(&are_empty), share, &mut stream(options.seed, "objects"));
    held_out.sort_unstable();
    let rest = Vec::from_iter((0..count).filter(|at| held_out.binary_search(at).is_err()));
    let steps = maps.steps(usual_steps(count, 140.0, [500, 5000]), WORK);

    let mut kinds = augment.augmentations.without(if augment.is_auto {
        Augmentations::POSES
    } else {
        Augmentations::NONE
    });
    let bar = context.monitor.bar("Validating the layers", steps.div_ceil(2));
    let trial = job.fit((&rest, steps.div_ceil(2)), kinds, &bar)?;
    let raw = job.model(&trial, &vec![[1.0, 0.0]; objects.classes.len()], LEAST_HEIGHT, None)?;
    let peaks = job.matched(&raw, &held_out, Pose::default())?;
    let adjustments =
        Vec::from_iter((0..objects.classes.len()).map(|class| calibration(&peaks, class)));
    let model = job.model(&trial, &adjustments, LEAST_CONFIDENCE, None)?;
    let score = |pose| {
        job.matched(&model, &held_out, pose).map(|all| ObjectScore::of(&objects.classes, &all))
    };
    let estimate = score(Pose::default())?;
    for kind in augment.augmentations.without(kinds).iter() {
        if score(job.poses(kind.into())[1])?.f1() >= estimate.f1() - POSE_LOSS {
            kinds = kinds.with(kind);
        }
    }
    bar.finish(format_args!("an F1 of {:.3} on {} pictures", estimate.f1(), held_out.len()));

    let bar = context.monitor.bar("Layers", steps);
    let learned = job.fit((&Vec::from_iter(0..count), steps), kinds, &bar)?;
    bar.finish(format_args!("{steps} steps"));
    let model = job.model(&learned, &adjustments, LEAST_CONFIDENCE, Some(images))?;
    let mut notes = model.notes().clone();
    (notes.objects, notes.int8) =
        (Some(estimate).filter(|it| it.classes.iter().any(|it| it.expected > 0)), None);
    Ok((model.with_notes(&notes)?.with_int8_checked(data, context)?, kinds))
}

struct Job<'a> {
    mapper: Mapper<'a>,
    camera: Camera<'a>,
    shape: Shape,
    objects: &'a Objects,
    /// How much each class's map counts: a rare one's more.
    weights: Vec<f32>,
    reaches: Vec<usize>,
}

impl<'a> Job<'a> {
    fn new(mapper: Mapper<'a>, images: &'a Images, objects: &'a Objects) -> Self {
        let (shape, [rows, columns]) = (images.shape(), mapper.maps.cells());
        let sides = Vec::from_iter(
            usual_sides(objects, shape).iter().map(|it| it * rows.max(columns) as f32),
        );
        let reaches = sides
            .iter()
            .map(|side| ((REACH * side).round() as usize).clamp(1, ObjectHead::MOST_REACH))
            .collect();
        let mut counts = vec![0.0_f32; sides.len()];
        objects.marks.iter().flatten().for_each(|it| counts[it.class] += 1.0);
        let most = counts.iter().copied().fold(1.0, f32::max);
        let weights = counts.iter().map(|count| (most / count).sqrt().min(8.0)).collect();
        Self { mapper, camera: Camera::new(images), shape, objects, weights, reaches }
    }

    fn poses(&self, kinds: Augmentations) -> Vec<Pose> {
        Pose::all(kinds, self.shape.height == self.shape.width)
    }

    /// The samples as their shots take them, and the marks of each.
    fn retake(
        &self,
        samples: &[usize],
        shots: &[(Shot, Random)],
    ) -> Result<(Images, Vec<Vec<Mark>>)> {
        let own = |sample: usize| &shots[samples.iter().position(|&it| it == sample).unwrap_or(0)];
        let moved = |(&sample, (shot, _)): (&usize, &(Shot, Random))| {
            let mut marks = self.objects.marks[sample].clone();
            for mark in &mut marks {
                mark.centre = shot.warp().moved(mark.centre, self.shape);
                mark.size = shot.pose.source(mark.size).map(|side| side.abs() * shot.zoom[0].exp());
            }
            marks
        };
        Ok((
            self.camera.retake(samples, |it| own(it).clone())?,
            samples.iter().zip(shots).map(moved).collect(),
        ))
    }

    fn fit(
        &self,
        samples: (&[usize], usize),
        kinds: Augmentations,
        bar: &stmg_base::monitor::Bar,
    ) -> Result<Learned> {
        let (poses, strength) = (self.poses(kinds), self.mapper.maps.settings.layer_jitter as f32);
        self.mapper.fit(samples, bar, |samples, random| {
            let shot = |_| {
                let pose = poses.choose(random).copied().unwrap_or_default();
                let shot = Shot::jittered(kinds, pose, random).at_strength(strength, kinds, random);
                (shot, Random::seed_from_u64(random.random()))
            };
            let (images, marks) =
                self.retake(samples, &Vec::from_iter(samples.iter().map(shot)))?;
            Ok(Lesson { images, targets: marks.iter().flat_map(|it| self.bumps(it)).collect() })
        })
    }

    fn bumps(&self, marks: &[Mark]) -> Vec<[f32; 2]> {
        let ([rows, columns], classes) = (self.mapper.maps.cells(), self.weights.len());
        let mut targets =
            Vec::from_iter(self.weights.iter().map(|&it| [0.0_f32, it])).repeat(rows * columns);
        for mark in marks {
            let [across, down] = [(0, columns), (1, rows)].map(|(axis, cells)| {
                let (centre, spread) = (
                    mark.centre[axis] * cells as f32,
                    (SPREAD.0 * mark.size[axis] * cells as f32).max(SPREAD.1),
                );
                let near = (centre - 3.0 * spread) as usize
                    ..cells.min((centre + 3.0 * spread + 1.0) as usize);
                near.map(move |cell| {
                    (cell, (-0.5 * ((cell as f32 + 0.5 - centre) / spread).powi(2)).exp())
                })
            });
            for ((y, of_row), (x, of_column)) in itertools::iproduct!(down, Vec::from_iter(across))
            {
                let [target, _] = &mut targets[(y * columns + x) * classes + mark.class];
                *target = target.max(of_row * of_column);
            }
        }
        targets
    }

    fn model(
        &self,
        learned: &Learned,
        adjustments: &[[f32; 2]],
        least: f32,
        images: Option<&Images>,
    ) -> Result<Model> {
        self.mapper.model(learned, adjustments, images)?.with_objects(
            &self.objects.classes,
            least,
            &self.reaches,
        )
    }

    fn matched(&self, model: &Model, samples: &[usize], pose: Pose) -> Result<Vec<Matched>> {
        let shots = vec![(Shot { pose, ..Shot::default() }, stream(0, "pose")); samples.len()];
        let (images, marks) = self.retake(samples, &shots)?;
        let found = model.runner_in(self.mapper.runner.context())?.objects(&images)?;
        Ok(itertools::izip!(samples, found, marks)
            .map(|(&at, found, marks)| Matched::of(at, found, &marks))
            .collect())
    }
}

/// The gain and the offset that take the log odds of a class's peaks to those of being right: a
/// logistic regression, which few peaks leave near 1 and 0.
fn calibration(pictures: &[Matched], class: usize) -> [f32; 2] {
    const PRIOR: [f32; 2] = [4.0, 1.0];
    let peaks = pictures.iter().flat_map(|it| &it.objects).filter(|it| it.0.class == class);
    let log_odds = |height: f32| (height / (1.0 - height).max(1e-4)).ln();
    let peaks = Vec::from_iter(
        peaks.map(|&(it, is_right)| ([log_odds(it.confidence), 1.0], f32::from(is_right))),
    );
    let mut fit = [1.0, 0.0];
    // Each step is to the top of a parabola that lies below the likelihood, so none overshoots.
    for at in (0..2).cycle().take(400) {
        let slope = peaks
            .iter()
            .map(|(x, is_right)| (is_right - sigmoid(fit[0] * x[0] + fit[1])) * x[at])
            .sum::<f32>();
        let bend = peaks.iter().map(|(x, _)| x[at] * x[at] / 4.0).sum::<f32>();
        fit[at] += (slope - PRIOR[at] * (fit[at] - [1.0, 0.0][at])) / (bend + PRIOR[at]);
    }
    // A peak must stay one, and an empty cell must stay below any threshold.
    let gain = fit[0].clamp(0.5, 3.0);
    [gain, fit[1].min(log_odds(LEAST_CONFIDENCE) - gain * log_odds(LEAST_HEIGHT))]
}
