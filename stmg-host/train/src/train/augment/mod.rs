//! Data augmentation, which teaches the classifier what not to mind.

pub(crate) mod camera;
pub(crate) mod pose;
pub(super) mod select;
pub(crate) mod signal;
mod spectrogram;
mod strength;
mod warp;

use rayon::prelude::*;
use rayon::slice::ChunksMut;
use stmg_core::Shape;

use crate::base::random::stream;
use crate::model::{Runner, image_at};
use crate::recipe::{Augmentation, Augmentations, Recipe};
use camera::{Camera, Shot};
use pose::Pose;
use signal::Jitter;
use stmg_base::error::Result;
use stmg_data::signal::Windowed;
use stmg_data::{Dataset, Images};
pub(crate) use strength::Strength;

const MOST_AUGMENTED: usize = 8;
/// Augmented views make the samples up to this many. More samples have variety of their own.
const ENOUGH_ROWS: usize = 16_000;
/// Fewer pictures than this get at least one jittered view, against another camera or light.
const MANY_PICTURES: usize = 30_000;
/// Anything with a shorter side is no picture of a scene.
const SHORTEST_SIDE: usize = 12;

/// Whether the samples are what a camera gives, in whatever format they came.
pub(crate) fn are_pictures(data: &Dataset) -> bool {
    let Shape { height, width, channels } = data.shape();
    let is_grey = channels == 1 && (data.holds_bytes() || data.is_photos());
    (channels == 3 || is_grey) && height.min(width) >= SHORTEST_SIDE && data.signal().is_none()
}

/// The augmentations that validation may pick from.
fn suited_to(data: &Dataset, recipe: &Recipe) -> Augmentations {
    match usual_augmented(data) {
        _ if data.signal().is_some() => Augmentations::OF_SIGNALS,
        _ if !are_pictures(data) => Augmentation::Mirror.into(),
        _ if !recipe.classifier.layers.is_empty() => Augmentations::ALL,
        0 => Augmentation::Mirror.into(),
        1 | 2 => Augmentations::JITTER.with(Augmentation::Mirror),
        _ => Augmentations::ALL,
    }
}

fn usual_augmented(data: &Dataset) -> usize {
    let room = (ENOUGH_ROWS / data.len().max(1)).saturating_sub(1);
    let has_few_pictures = are_pictures(data) && data.len() < MANY_PICTURES;
    let fewest = if data.signal().is_some() { 2 } else { has_few_pictures.into() };
    room.clamp(fewest, MOST_AUGMENTED)
}

/// What the classifier sees of each sample: the sample, perhaps its mirror image, and augmented views.
#[derive(Clone, Debug)]
pub(crate) struct Viewing {
    has_mirror: bool,
    jitter: Augmentations,
    /// The poses that augmented views take: those that keep up where it is, and the rest.
    upright: Vec<Pose>,
    toppled: Vec<Pose>,
    /// The augmented views of each sample.
    pub augmented: usize,
}

impl Viewing {
    /// Before `augment` is selected, this is the most that it could come to.
    pub fn of(data: &Dataset, recipe: &Recipe) -> Self {
        let views = &recipe.views;
        let usual = usual_augmented(data).max((!views.augment.is_auto).into());
        let mut viewing =
            Self::new(data.shape(), views.augmentations(), views.copies.unwrap_or(usual));
        viewing.has_mirror |= views.mirror_vote && recipe.classifier.validates();
        viewing
    }

    fn new(shape: Shape, augmentations: Augmentations, jittered: usize) -> Self {
        let poses = Pose::all(augmentations, shape.height == shape.width);
        let (upright, toppled): (Vec<_>, Vec<_>) = poses.iter().partition(|pose| pose.is_upright());
        let jitter = augmentations.among(Augmentations::JITTER);
        let augmented = if jitter.is_empty() { toppled.len() } else { jittered };
        Self { has_mirror: upright.len() > 1, jitter, upright, toppled, augmented }
    }

    pub fn views(&self) -> usize {
        1 + usize::from(self.has_mirror) + self.augmented
    }

    /// Half of the jittered views stay upright, since that is how most new samples will come.
    fn pose(&self, sample: usize, draw: usize) -> Pose {
        let (poses, turn) = match self.toppled[..] {
            [] => (&self.upright, draw),
            _ if self.jitter.is_empty() && draw < self.toppled.len() => return self.toppled[draw],
            _ if draw.is_multiple_of(2) => (&self.upright, draw / 2),
            _ => (&self.toppled, draw / 2),
        };
        poses[(sample + turn) % poses.len()]
    }
}

/// Makes the views of some images. A view depends on nothing but its sample and the seed.
pub(crate) struct Augmenter<'a> {
    images: &'a Images,
    camera: Camera<'a>,
    /// The recordings, from which a signal's views are cut anew.
    windowed: Option<&'a Windowed>,
    /// Whether their channels come in threes, along x, y and z.
    has_axes: bool,
    /// Each image's place in the data, where the images are only some of it.
    places: Option<&'a [usize]>,
    viewing: Viewing,
    /// That of a network's views. A linear head's have none.
    strength: Option<Strength>,
    seed: u64,
}

impl<'a> Augmenter<'a> {
    /// `images` are all of `data`.
    pub fn of_recipe(data: &'a Dataset, images: &'a Images, recipe: &Recipe, seed: u64) -> Self {
        Self::new(data, images, Viewing::of(data, recipe), seed)
    }

    fn new(data: &'a Dataset, images: &'a Images, viewing: Viewing, seed: u64) -> Self {
        let (camera, windowed) = (Camera::new(images), data.windowed());
        let has_axes = signal::are_axes(data.columns());
        Self { images, camera, windowed, has_axes, places: None, viewing, strength: None, seed }
    }

    pub fn len(&self) -> usize {
        self.images.len()
    }

    pub fn views(&self) -> usize {
        self.viewing.views()
    }

    pub fn is_mirror(&self, view: usize) -> bool {
        view == 1 && self.viewing.has_mirror
    }

    /// A row for one view of each of `samples`.
    pub fn features(&self, runner: &Runner, samples: &[usize], view: usize) -> Result<Vec<f32>> {
        let width = runner.model().architecture().features();
        let mut all = vec![0.0; samples.len() * width];
        let keep = |features: &[f32], row: &mut [f32]| row.copy_from_slice(features);
        self.take_features(runner, samples, view, all.par_chunks_mut(width), keep).map(|()| all)
    }

    /// Gives `take` those of each sample, with its own of `rows`.
    pub fn take_features<T: Send>(
        &self,
        runner: &Runner,
        samples: &[usize],
        view: usize,
        rows: ChunksMut<T>,
        take: impl Fn(&[f32], &mut [T]) + Sync,
    ) -> Result<()> {
        let draw = view.checked_sub(self.views() - self.viewing.augmented);
        let augmented = draw.map(|draw| self.augment(samples, draw)).transpose()?;
        let image = |at: usize| match &augmented {
            Some(augmented) => image_at(augmented, at),
            None if view == 0 => image_at(self.images, samples[at]),
            None => image_at(self.images, samples[at]).mirrored(),
        };
        runner.take_features(image, rows, take)
    }

    /// One whose views are shifted, whatever else the recipe does to them.
    pub fn shifting(&self, recipe: &Recipe) -> Self {
        let viewing = Viewing::new(
            self.images.shape(),
            recipe.views.augmentations().with(Augmentation::Shift),
            1,
        );
        Self { viewing, ..*self }
    }

    /// For images that are those at `places` of their data.
    pub fn of_places(self, places: &'a [usize]) -> Self {
        Self { places: Some(places), ..self }
    }

    /// One whose views are for a network.
    pub fn at_strength(&self, strength: Strength) -> Self {
        Self { viewing: self.viewing.clone(), strength: Some(strength), ..*self }
    }

    /// One augmented view of each of `samples`. Any number gives another.
    pub fn augment(&self, samples: &[usize], draw: usize) -> Result<Images> {
        let name = self.strength.map_or("", |it| it.name);
        let random = |sample| stream(self.seed, &format!("sample {sample} copy {draw}{name}"));
        if let Some(windowed) = self.windowed {
            let has = |augmentation| self.viewing.jitter.has(augmentation);
            let gain = has(Augmentation::Gain) || has(Augmentation::Exposure);
            let jitter =
                Jitter { shift: has(Augmentation::Shift), gain, noise: has(Augmentation::Noise) };
            let Some((mel, strength)) = windowed.cut.signal.log_mel.zip(self.strength) else {
                let windows =
                    Vec::from_iter(samples.iter().map(|&at| self.places.map_or(at, |all| all[at])));
                let random =
                    |window| stream(self.seed, &format!("window {window} copy {draw}{name}"));
                return signal::jittered(
                    windowed,
                    &windows,
                    (jitter, self.strength, self.has_axes),
                    random,
                );
            };
            return camera::altered(self.images, samples, |sample, values| {
                let form = (self.images.shape(), &mel);
                spectrogram::jittered(values, form, (jitter, strength), &mut random(sample))
            });
        }
        self.camera.retake(samples, |sample| {
            let (kinds, mut random) = (self.viewing.jitter, random(sample));
            let shot = Shot::jittered(kinds, self.viewing.pose(sample, draw), &mut random);
            (
                self.strength.map_or(shot, |it| shot.at_strength(it.jitter, kinds, &mut random)),
                random,
            )
        })
    }
}
