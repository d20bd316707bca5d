//! Learning to see defects from those that are painted on good pictures. No real one takes part.

use std::collections::BTreeSet;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use stmg_base::error::Result;
use stmg_base::statistics::quantile;
use stmg_core::{Architecture, Axis, Pool, Stage};
use stmg_data::{Images, Pixels};

use super::paint::paint;
use super::{Lesson, Mapper, Maps};
use crate::base::random::{Random, sampled, stream};
use crate::model::Model;
use crate::recipe::{Augmentation, Augmentations, ClassifierRecipe};
use crate::train::augment::camera::{Camera, Shot};
use crate::train::augment::pose::Pose;
use crate::train::layers::usual_steps;
use crate::train::{Pictures, TrainOptions};

/// The multiply-adds of all views.
const WORK: f64 = 8e11;
const MOST_DEFECTS: usize = 4;
/// The change that no one would see, and the least step that is a defect's edge, in steps of a byte.
const CHANGES: [f32; 2] = [1.0, 6.0];
const USUAL_CELLS: f32 = 12.0;
/// The share of the views that stand for the next batch of parts, or another lens. A blur below 0 sharpens.
const VARIED: f64 = 0.6;
const ZOOM: f32 = 0.2;
const BLUR: std::ops::Range<f32> = -1.0..0.7;
const NOISE: f32 = 2.5;
const SHIFT_PIXELS: i32 = 3;
const STOPS: std::ops::Range<f32> = -0.4..0.25;
/// The share of the good places whose feature is 0.
const QUIET: f64 = 0.8;
/// It lifts all log odds clear of the last stage's ReLU.
const LIFT: f32 = 64.0;
/// The painted pictures that int8 makes room for.
const CALIBRATED: usize = 64;

/// The shape of a model that also has a feature for each place of its first stage's grid: the most
/// that any cell there looks like a defect.
pub(crate) fn maps(plain: &Architecture, settings: ClassifierRecipe) -> Result<Maps> {
    let mut last = Stage::new(1, 1);
    (last.contrast_epsilon, last.pool, last.grid) = (None, Pool::Max, plain.stages()[0].grid);
    Ok(Maps { model: settings.with_maps(plain, last)?, settings })
}

/// Adds the layers to a model of one stage. They learn from the `good` images that are not `held_out`.
/// Also gives each image's features of defects, as high as if the layers had not seen it.
pub(crate) fn learn(
    frozen: &Model,
    (images, good, held_out): (&Images, &[usize], &[usize]),
    maps: &Maps,
    options: &TrainOptions,
) -> Result<(Model, Vec<Vec<f32>>)> {
    let context = &options.context();
    let mapper = Mapper { runner: &frozen.runner_in(context)?, maps, seed: options.seed };
    let mut is_seen = vec![false; images.len()];
    good.iter().for_each(|&at| is_seen[at] = true);
    held_out.iter().for_each(|&at| is_seen[at] = false);
    let (seen, unseen): (Vec<_>, Vec<_>) = good.iter().partition(|&&at| is_seen[at]);
    let seen = if seen.is_empty() { good } else { &seen };
    let steps = maps.steps(usual_steps(seen.len(), 120.0, [500, 3000]), WORK);
    let bar = context.monitor.bar("Learning painted defects", steps);
    let learned =
        mapper.fit((seen, steps), &bar, |samples, random| lesson(images, samples, maps, random))?;

    let lifted = mapper.model(&learned, &[[1.0, LIFT]], None)?;
    let (runner, stages, mut all) = (lifted.runner_in(context)?, maps.model.stages(), Vec::new());
    for range in runner.chunks(images.len()) {
        let features = runner.features(&images.select(&Vec::from_iter(range)))?;
        let own = |row: &[f32]| {
            row[stages[0].features()..][..stages[stages.len() - 1].features()].to_vec()
        };
        all.extend(features.chunks_exact(maps.model.features()).map(own));
    }
    let worst = |samples: &[usize], share| {
        quantile(samples.iter().map(|&at| all[at].iter().copied().fold(0.0, f32::max)), share)
    };
    // Layers learn the blemishes of their own pictures by heart, which shows most among the worst.
    let optimism = [0.5, 0.9]
        .iter()
        .filter_map(|&share| Some(worst(&unseen, share)? - worst(seen, share)?))
        .fold(0.0, f32::max);
    let zero = quantile(good.iter().flat_map(|&at| all[at].iter().copied()), QUIET).unwrap_or(LIFT);
    for (map, is_seen) in all.iter_mut().zip(is_seen) {
        map.iter_mut().for_each(|it| *it = (*it - zero + f32::from(is_seen) * optimism).max(0.0));
    }
    bar.finish(format_args!("{steps} steps on {} good pictures", seen.len()));

    let random = &mut stream(options.seed, "painted ranges");
    let some = Vec::from_iter(sampled(good.len(), CALIBRATED, random).iter().map(|&at| good[at]));
    let painted = lesson(images, &some, maps, random)?.images;
    Ok((mapper.model(&learned, &[[1.0, LIFT - zero]], Some(&painted))?, all))
}

/// The other views move by whole pixels, and so stay as sharp as the pictures are.
fn lesson(images: &Images, samples: &[usize], maps: &Maps, random: &mut Random) -> Result<Lesson> {
    let (shape, [rows, columns]) = (images.shape(), maps.cells());
    let poses =
        Pose::all(Augmentations::from_iter([Augmentation::Mirror, Augmentation::Flip]), false);
    let seed: u64 = random.random();
    let views = Camera::new(images).retake(samples, |sample| {
        let mut random = Random::seed_from_u64(seed ^ sample as u64);
        let shift = [shape.width, shape.height]
            .map(|side| random.random_range(-SHIFT_PIXELS..=SHIFT_PIXELS) as f32 / side as f32);
        let (pose, stops) = (
            poses.choose(&mut random).copied().unwrap_or_default(),
            [random.random_range(STOPS); 3],
        );
        let mut shot = Shot { pose, shift, stops, ..Shot::default() };
        if random.random_bool(VARIED) {
            shot.zoom = [(); 2].map(|()| random.random_range(-ZOOM..ZOOM));
            (shot.blur, shot.noise) = (random.random_range(BLUR), random.random_range(0.0..NOISE));
        }
        (shot, random)
    })?;
    let (views, mut bytes, mut all) = (Pictures::new([&views]), Vec::new(), Vec::new());
    for index in 0..samples.len() {
        let (mut values, mut targets) = (views.values(index), vec![[0.0, 1.0]; rows * columns]);
        for _ in 0..random.random_range(0..=MOST_DEFECTS) {
            mark(&paint(&mut values, shape, random), maps, &mut targets);
        }
        bytes.extend(values.iter().map(|&it| (it + 0.5) as u8));
        all.extend(targets);
    }
    Ok(Lesson { images: Images::new(shape, Pixels::U8(bytes))?, targets: all })
}

/// Marks the cells that hold an edge of one defect, from how far it has changed each pixel. Filters are
/// blind to its even middle, which like the cells beside it counts for nothing either way.
fn mark(change: &[f32], maps: &Maps, targets: &mut [[f32; 2]]) {
    let (width, axes, cells) =
        (maps.model.input().width, maps.model.stages()[0].axes, maps.cells());
    // The cell that has a pixel at the centre of a patch.
    let along = |axis: usize, pixel: usize| {
        let Axis { stride, padding, window, .. } = axes[axis];
        ((pixel + padding).saturating_sub(axes[axis].extent() / 2) / (window * stride))
            .min(cells[axis] - 1)
    };
    let (cell, mut edges) = (|y, x| along(0, y) * cells[1] + along(1, x), BTreeSet::new());
    for (at, &own) in change.iter().enumerate().filter(|it| *it.1 > CHANGES[0]) {
        let [y, x] = [at / width, at % width];
        for (v, u) in
            itertools::iproduct!([y.saturating_sub(2), y + 2], [x.saturating_sub(2), x + 2])
        {
            let [target, weight] = &mut targets[cell(v, u)];
            *weight *= *target;
            if u < width && change.get(v * width + u).is_some_and(|other| own - other >= CHANGES[1])
            {
                edges.insert(cell(y, x));
            }
        }
    }
    // A large defect would otherwise count for more than many small ones.
    let weight = (USUAL_CELLS / edges.len() as f32).sqrt();
    edges.into_iter().for_each(|at| targets[at] = [1.0, weight]);
}
