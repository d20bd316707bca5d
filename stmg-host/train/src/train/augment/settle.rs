//! Finding the changes that confuse no classes.
//!
//! The question is whether a classifier that is trained with a change still tells the classes
//! apart, and not whether one that never saw it survives it: that would refuse the change just
//! where it helps most.

use std::collections::HashMap;

use super::pose::Pose;
use super::{Copier, Viewing, suited_to};
use crate::model::Runner;
use crate::recipe::{Augment, Change, Changes, Recipe};
use crate::train::classify::ridge::Ridge;
use crate::train::classify::trial::Trial;
use crate::train::{Sample, TrainOptions};
use stmg_base::error::Result;
use stmg_data::{Dataset, Images};

/// The samples that changes are tried on, the features of all of them, and those that are used.
const MOST_SAMPLES: usize = 600;
const MOST_VALUES: usize = 1 << 24;
const MOST_FEATURES: usize = 4096;
/// What a change may cost in accuracy on unchanged samples, beyond chance: overall, and in a class.
const COST: f64 = 0.02;
const CLASS_COST: f64 = 0.2;
/// Copies are harder than their samples. By more than this, their labels no longer hold.
const COPIES_COST: f64 = 0.15;
/// New samples seldom come flipped, so a pose has to be all but free, in loss too.
const POSE_LOSS: f64 = 0.02;

/// The recipe with the changes that validation picks in place of `auto`. A flip or turn that the
/// recipe insists on is checked, and warned of.
pub(crate) fn settle(
    runner: &Runner,
    (data, images): (&Dataset, &Images),
    recipe: &Recipe,
    options: &TrainOptions,
) -> Result<Recipe> {
    let (mut recipe, context) = (recipe.clone(), options.context());
    let views = &mut recipe.views;
    let (mut given, mut open) = (views.changes(), Changes::NONE);
    if views.augment.is_auto {
        open = usable(views.augment.changes.among(suited_to(data, images)), images);
        given = if views.mirror { Change::Mirror.into() } else { Changes::NONE };
    }
    let vote_is_open = views.augment.is_auto && views.augment.changes.has(Change::Mirror);
    let mut suspects = given.among(Changes::POSES);
    if views.mirror_vote && !vote_is_open {
        suspects = suspects.with(Change::Mirror);
    }
    if data.is_cifar() {
        // The presets were validated on these classes.
        suspects = Changes::NONE;
    }

    let mut sample = None;
    if !(open.is_empty() && suspects.is_empty()) {
        let most = MOST_VALUES / runner.model().architecture().features();
        let read = |places: &[usize]| Ok(images.select(places));
        sample = Sample::take(data, most.clamp(8, MOST_SAMPLES), options.seed, read)?;
    }
    let mut kept = usable(given, images);
    if let Some(sample) = &sample {
        let bar = context.monitor.bar("Trying changes", 1);
        let mut bench = Bench::new(runner, (data, images), sample, options.seed)?;
        for change in suspects.iter() {
            if bench.of_poses(change.into())? == Verdict::Confuses {
                context.warn(warning(change, given.has(change)));
            }
        }
        kept = bench.pick(open, kept)?;
        match open.without(kept).words() {
            refused if refused.is_empty() => bar.finish("done"),
            refused => bar.finish(format_args!("{} would cost accuracy", refused.join(", "))),
        }
    } else {
        // Nothing can be told from so few samples, and jitter is the safer guess.
        kept = kept.iter().chain(open.among(Changes::JITTER).iter()).collect();
    }

    views.mirror = kept.has(Change::Mirror);
    views.mirror_vote &= views.mirror || !vote_is_open;
    views.augment = Augment { changes: kept.without(Change::Mirror.into()), is_auto: false };
    Ok(recipe)
}

/// Without the changes that would do nothing more to these images.
fn usable(changes: Changes, images: &Images) -> Changes {
    let is_usable = |change: &Change| match change {
        Change::Colour => images.shape().channels > 1,
        Change::Gain => !changes.has(Change::Exposure),
        _ => true,
    };
    changes.iter().filter(is_usable).collect()
}

fn warning(change: Change, is_trained: bool) -> String {
    match (change, is_trained) {
        (Change::Mirror, true) => "the recipe trains on mirror images, which confuses these \
                                   classes; turn that off with `mirror`=false, or set `augment` to auto"
            .into(),
        (Change::Mirror, false) => {
            "a mirror image shows another class here; turn its vote off with `mirror_vote`=false".into()
        }
        _ => format!("`augment` has {}, which confuses these classes; set it to auto. `from` keeps that of the model", change.word()),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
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
    /// The unchanged samples' features, the penalty that suits them, and how they do alone.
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

    /// `kept`, and those of `open` that can join it.
    fn pick(&mut self, open: Changes, mut kept: Changes) -> Result<Changes> {
        let mut jitter = open.among(Changes::JITTER);
        if !jitter.is_empty() && self.judge(jitter, Pose::default())? == Verdict::Confuses {
            jitter = Changes::NONE;
            for change in open.among(Changes::JITTER).iter() {
                if self.judge(jitter.with(change), Pose::default())? != Verdict::Confuses {
                    jitter = jitter.with(change);
                }
            }
        }
        for change in open.among(Changes::POSES).iter() {
            if self.of_poses(kept.with(change))? == Verdict::Free {
                kept = kept.with(change);
            }
        }
        Ok(kept.iter().chain(jitter.iter()).collect())
    }

    /// Two classes are confused only if one pose takes the first to the second, so each pose that
    /// the changes reach is tried alone. It stops at the first that is not free.
    fn of_poses(&mut self, changes: Changes) -> Result<Verdict> {
        let shape = self.images.shape();
        for pose in Pose::all(changes, shape.height == shape.width).into_iter().skip(1) {
            if !self.poses.contains_key(&pose) {
                self.poses.insert(pose, self.judge(Changes::NONE, pose)?);
            }
            if self.poses[&pose] != Verdict::Free {
                return Ok(self.poses[&pose]);
            }
        }
        Ok(Verdict::Free)
    }

    /// Trains on each sample and one copy of it.
    fn judge(&self, jitter: Changes, pose: Pose) -> Result<Verdict> {
        let (upright, toppled) = (vec![pose], vec![pose]);
        let viewing = Viewing { has_mirror: false, jitter, upright, toppled, copies: 1 };
        let copier = Copier::new(self.data, self.images, viewing, self.seed);
        let copies = copier.features(self.runner, &self.sample.places, 1)?;
        let (architecture, scenes) = (self.runner.model().architecture(), &self.sample.scenes);
        let ridge =
            Ridge::new(&[&self.features, &copies], architecture, self.sample, MOST_FEATURES);
        let trials = ridge.trials(self.penalty);
        let (unchanged, changed) = (&trials[0], &trials[1]);
        Ok(
            if unchanged.errors_over(&self.plain, scenes).exceeds(COST, 1.5)
                || changed.errors_over(&self.plain, scenes).exceeds(COPIES_COST, 1.5)
                || self.hurts_a_class(unchanged)
            {
                Verdict::Confuses
            } else if unchanged.loss_over(&self.plain, scenes).exceeds(POSE_LOSS, 1.0) {
                Verdict::Costs
            } else {
                Verdict::Free
            },
        )
    }

    fn hurts_a_class(&self, trial: &Trial) -> bool {
        // Each class's samples, those that the change lost, and those that it gained.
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
