//! Finding the augmentations that confuse no classes.
//!
//! The question is whether a classifier that is trained with an augmentation still tells the classes
//! apart, and not whether one that never saw it survives it: that would refuse the augmentation just
//! where it helps most.

use std::collections::HashMap;

use super::pose::Pose;
use super::{Augmenter, Viewing, suited_to};
use crate::model::Runner;
use crate::recipe::{Augment, Augmentation, Augmentations, Recipe};
use crate::train::classify::ridge::Ridge;
use crate::train::classify::trial::Trial;
use crate::train::{Sample, TrainOptions};
use stmg_base::error::Result;
use stmg_data::{Dataset, Images};

/// The samples that augmentations are tried on, the features of all of them, and those that are used.
const MOST_SAMPLES: usize = 600;
const MOST_VALUES: usize = 1 << 24;
const MOST_FEATURES: usize = 4096;
/// What an augmentation may cost in accuracy on original samples, beyond chance: overall, and in a class.
const COST: f64 = 0.02;
const CLASS_COST: f64 = 0.2;
/// Augmented views are harder than their samples. By more than this, their labels no longer hold.
const AUGMENTED_COST: f64 = 0.15;
/// New samples seldom come flipped, so a pose has to be all but free, in loss too.
const POSE_LOSS: f64 = 0.02;

/// The recipe with the augmentations that validation picks in place of `auto`. A flip or turn that the
/// recipe insists on is checked too, and dropped if it confuses the classes.
pub(crate) fn by_validation(
    runner: &Runner,
    (data, images): (&Dataset, &Images),
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<Recipe> {
    let (mut recipe, context) = (recipe.clone(), options.context());
    let (suited, has_layers) = (suited_to(data, &recipe), !recipe.classifier.layers.is_empty());
    let views = &mut recipe.views;
    let (mut given, mut open) = (views.augmentations(), Augmentations::NONE);
    if views.augment.is_auto {
        open = usable(views.augment.augmentations.among(suited), images);
        given = if views.mirror { Augmentation::Mirror.into() } else { Augmentations::NONE };
    }
    let vote_is_open =
        views.augment.is_auto && views.augment.augmentations.has(Augmentation::Mirror);
    let mut suspects = given.among(Augmentations::POSES);
    if views.mirror_vote && !vote_is_open {
        suspects = suspects.with(Augmentation::Mirror);
    }

    let mut sample = None;
    if !(open.is_empty() && suspects.is_empty()) {
        let most = MOST_VALUES / runner.model().architecture().features();
        let read = |places: &[usize]| Ok(images.select(places));
        sample = Sample::take(data, most.clamp(8, MOST_SAMPLES), options.seed, read)?;
    }
    let mut kept = usable(given, images);
    if let Some(sample) = &sample {
        let bar = context.monitor.bar("Trying augmentations", 1);
        let mut bench = Bench::new(runner, (data, images), sample, options.seed)?;
        for augmentation in suspects.iter() {
            if bench.of_poses(augmentation.into(), Verdict::Free)? == Verdict::Confuses {
                let word = augmentation.word();
                context
                    .monitor
                    .say(format_args!("Leaving out {word}, which confuses these classes"));
                kept = kept.without(augmentation.into());
                views.mirror_vote &= augmentation != Augmentation::Mirror;
            }
        }
        // A small network has no weights to spare for poses that new samples do not come in.
        kept = bench.pick(open, kept, if has_layers { Verdict::Helps } else { Verdict::Free })?;
        match open.without(kept).words() {
            refused if refused.is_empty() => bar.finish("done"),
            refused => bar.finish(format_args!("{} would cost accuracy", refused.join(", "))),
        }
    } else {
        // Nothing can be told from so few samples, and jitter is the safer guess.
        kept = kept.iter().chain(open.among(Augmentations::JITTER).iter()).collect();
    }

    views.mirror = kept.has(Augmentation::Mirror);
    views.mirror_vote &= views.mirror || !vote_is_open;
    views.augment =
        Augment { augmentations: kept.without(Augmentation::Mirror.into()), is_auto: false };
    Ok(recipe)
}

/// Without the augmentations that would do nothing more to these images.
fn usable(augmentations: Augmentations, images: &Images) -> Augmentations {
    let is_usable = |augmentation: &Augmentation| match augmentation {
        Augmentation::Colour => images.shape().channels > 1,
        Augmentation::Gain => !augmentations.has(Augmentation::Exposure),
        _ => true,
    };
    augmentations.iter().filter(is_usable).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Helps,
    Free,
    /// The classes stay apart, but are harder to tell.
    Costs,
    Confuses,
}

struct Bench<'a> {
    runner: &'a Runner<'a>,
    data: &'a Dataset,
    images: &'a Images,
    sample: &'a Sample,
    seed: u64,
    /// The original samples' features, the penalty that suits them, and how they do alone.
    features: Vec<f32>,
    penalty: f32,
    plain: Trial,
    poses: HashMap<Pose, Verdict>,
}

impl<'a> Bench<'a> {
    fn new(
        runner: &'a Runner,
        (data, images): (&'a Dataset, &'a Images),
        sample: &'a Sample,
        seed: u64,
    ) -> Result<Self> {
        let features = runner.features(&sample.images)?;
        let ridge = Ridge::new(&[&features], runner.model().architecture(), sample, MOST_FEATURES);
        let (penalty, plain) = ridge.at_best_penalty();
        Ok(Self {
            runner,
            data,
            images,
            sample,
            seed,
            features,
            penalty,
            plain,
            poses: HashMap::new(),
        })
    }

    /// `kept`, and those of `open` that can join it. A pose must be no worse than `least`.
    fn pick(
        &mut self,
        open: Augmentations,
        mut kept: Augmentations,
        least: Verdict,
    ) -> Result<Augmentations> {
        let mut jitter = open.among(Augmentations::JITTER);
        if !jitter.is_empty() && self.judge(jitter, Pose::default())? == Verdict::Confuses {
            jitter = Augmentations::NONE;
            for augmentation in open.among(Augmentations::JITTER).iter() {
                if self.judge(jitter.with(augmentation), Pose::default())? != Verdict::Confuses {
                    jitter = jitter.with(augmentation);
                }
            }
        }
        for augmentation in open.among(Augmentations::POSES).iter() {
            if self.of_poses(kept.with(augmentation), least)? <= least {
                kept = kept.with(augmentation);
            }
        }
        Ok(kept.iter().chain(jitter.iter()).collect())
    }

    /// Two classes are confused only if one pose takes the first to the second, so each pose that
    /// the augmentations reach is tried alone. It stops at the first that is worse than `least`.
    fn of_poses(&mut self, augmentations: Augmentations, least: Verdict) -> Result<Verdict> {
        let shape = self.images.shape();
        for pose in Pose::all(augmentations, shape.height == shape.width).into_iter().skip(1) {
            if !self.poses.contains_key(&pose) {
                self.poses.insert(pose, self.judge(Augmentations::NONE, pose)?);
            }
            if self.poses[&pose] > least {
                return Ok(self.poses[&pose]);
            }
        }
        Ok(least)
    }

    /// Trains on each sample and one augmented view of it.
    fn judge(&self, jitter: Augmentations, pose: Pose) -> Result<Verdict> {
        let (upright, toppled) = (vec![pose], vec![pose]);
        let viewing = Viewing { has_mirror: false, jitter, upright, toppled, augmented: 1 };
        let augmenter = Augmenter::new(self.data, self.images, viewing, self.seed);
        let augmented = augmenter.features(self.runner, &self.sample.places, 1)?;
        let (architecture, scenes) = (self.runner.model().architecture(), &self.sample.scenes);
        let ridge =
            Ridge::new(&[&self.features, &augmented], architecture, self.sample, MOST_FEATURES);
        let trials = ridge.trials(self.penalty);
        let (original, augmented) = (&trials[0], &trials[1]);
        Ok(
            if original.errors_over(&self.plain, scenes).exceeds(COST, 1.5)
                || augmented.errors_over(&self.plain, scenes).exceeds(AUGMENTED_COST, 1.5)
                || self.hurts_a_class(original)
            {
                Verdict::Confuses
            } else if original.loss_over(&self.plain, scenes).exceeds(POSE_LOSS, 1.0) {
                Verdict::Costs
            } else if self.plain.loss_over(original, scenes).exceeds(0.0, 1.0) {
                Verdict::Helps
            } else {
                Verdict::Free
            },
        )
    }

    fn hurts_a_class(&self, trial: &Trial) -> bool {
        // Each class's samples, those that the augmentation lost, and those that it gained.
        let mut counts = vec![[0.0; 3]; self.sample.classes];
        for (at, &label) in self.sample.labels.iter().enumerate() {
            let (before, after) = (self.plain.correct[at], trial.correct[at]);
            let outcome = [true, before && !after, after && !before].map(f64::from);
            counts[label as usize].iter_mut().zip(outcome).for_each(|(sum, one)| *sum += one);
        }
        counts.into_iter().any(|[samples, lost, gained]: [f64; 3]| {
            lost - gained > CLASS_COST * samples + 2.0 * (lost + gained).sqrt()
        })
    }
}
