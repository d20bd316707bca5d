//! Scenes: the samples that validation keeps together, since one would give the others away.
//!
//! A scene is one of the user's groups, or samples of one class that look alike: duplicates, bursts,
//! other exposures, re-saved files, overlapping windows and repeated rows.

mod bursts;
mod clusters;
mod exact;
mod folds;
mod leaks;
mod neighbours;
mod sketch;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use rayon::prelude::*;

use super::{Pictures, Targets};
use crate::model::Fingerprints;
use clusters::{Clusters, PIECES, look_alikes};
pub(crate) use folds::splits;
pub(crate) use leaks::near_duplicates;
use sketch::Sketcher;
use stmg_base::statistics::quantile;
use stmg_data::{Dataset, Images, Labels};

/// Bursts count where at least one sample in so many is in one. Fewer turn up by chance.
const SELDOM: usize = 5;

/// Look-alikes that are this many times the usual number, and over this share of the samples, are
/// a kind of part rather than shots of one.
const KIND_RATIO: usize = 8;
const KIND_SHARE: usize = 20;

/// Twins that are rarer than this never come by chance.
const NO_CHANCE: f64 = 1e-6;

#[derive(Clone, Debug)]
pub(crate) struct Scenes {
    /// Each sample's scene. They are numbered in the order that they first occur.
    of: Vec<u32>,
    count: usize,
    /// The classes that were all one scene, and had to be cut. Validation overrates these.
    pub cut_classes: Vec<u32>,
}

impl Scenes {
    /// The scenes of `images`, which are all the samples of `data`.
    pub fn of(data: &Dataset, images: &Images) -> Self {
        let (strata, groups) = (Targets::of(data).strata(), data.groups().map(Labels::indices));
        Self::find(&Pictures::new([images]), strata, groups)
    }

    /// Joins look-alikes with the user's `groups`. Without `labels`, all is one class.
    pub fn find(pictures: &Pictures, labels: Option<&[u32]>, groups: Option<&[u32]>) -> Self {
        let count = pictures.len();
        let (classes, sketcher) = (classes(labels, count), Sketcher::new(pictures));
        let found: Vec<_> = classes.par_iter().map(|class| look_alikes(&sketcher, class)).collect();

        let (mut all, mut cut_classes) = (Clusters::new(count), Vec::new());
        if let Some(groups) = groups {
            let given = Self::of_groups(groups, labels);
            for members in given.members() {
                all.join_all(members.iter().map(|&sample| [members[0], sample]));
            }
            cut_classes = given.cut_classes;
        }
        // A few chance likenesses must not chain all of the user's groups into one.
        let most = if groups.is_some() { count / PIECES } else { usize::MAX };
        for ((class, members), (mut clusters, was_cut)) in (0..).zip(&classes).zip(found) {
            for (at, &sample) in members.iter().enumerate() {
                all.join(members[clusters.root(at)], sample, most);
            }
            if was_cut && groups.is_none() {
                cut_classes.push(class);
            }
        }
        // Groups keep a burst together already.
        if groups.is_none() {
            let find = |class: &Vec<usize>| bursts::links(&sketcher, class);
            let found: Vec<_> = classes.par_iter().map(find).collect();
            let each = || classes.iter().zip(&found);
            let linked =
                each().flat_map(|(class, links)| links.iter().flatten().map(|&at| class[at]));
            if SELDOM * linked.collect::<HashSet<_>>().len() >= count {
                for (class, links) in each() {
                    links.iter().for_each(|&[a, b]| all.join(class[a], class[b], class.len() / 3));
                }
            }
        }
        Self { cut_classes, ..Self::numbered((0..count).map(|sample| all.root(sample))) }
    }

    /// The groups alone. A class that lies within one group is cut into runs of samples.
    fn of_groups(groups: &[u32], labels: Option<&[u32]>) -> Self {
        let mut keys: Vec<_> = groups.iter().map(|&group| (None, group as usize)).collect();
        let mut cut_classes = Vec::new();
        for (class, members) in (0..).zip(classes(labels, groups.len())) {
            if members.len() > 1 && members.iter().all(|&at| groups[at] == groups[members[0]]) {
                for (at, &sample) in members.iter().enumerate() {
                    keys[sample] = (Some(class), at * PIECES / members.len());
                }
                cut_classes.push(class);
            }
        }
        Self { cut_classes, ..Self::numbered(keys) }
    }

    /// At least two scenes, for judging novelty. A kind of part is cut into runs: held out whole it
    /// would look new, and so lift the threshold over most defects. The user's groups are never cut.
    pub fn with_kinds_cut(self, has_groups: bool) -> Self {
        let (members, count) = (self.members(), self.of.len());
        if self.count < 2 {
            return Self::numbered((0..count).map(|at| at * PIECES / count));
        } else if has_groups {
            return self;
        }
        let usual = quantile(members.iter().map(Vec::len), 0.5).unwrap_or(1);
        let most = (KIND_RATIO * usual).max(count / KIND_SHARE);
        let mut keys = vec![(0, 0); count];
        for (scene, members) in members.iter().enumerate() {
            let pieces = members.len().div_ceil(most);
            for (at, &sample) in members.iter().enumerate() {
                keys[sample] = (scene, at * pieces / members.len());
            }
        }
        Self::numbered(keys)
    }

    /// One scene for each distinct key.
    pub fn numbered(keys: impl IntoIterator<Item = impl Hash + Eq>) -> Self {
        let mut numbers = HashMap::new();
        let number = |key| {
            let next = numbers.len() as u32;
            *numbers.entry(key).or_insert(next)
        };
        let of = keys.into_iter().map(number).collect();
        Self { of, count: numbers.len(), cut_classes: Vec::new() }
    }

    /// The scenes of some of the samples, numbered anew.
    pub fn among(&self, samples: &[usize]) -> Self {
        let cut_classes = self.cut_classes.clone();
        Self { cut_classes, ..Self::numbered(samples.iter().map(|&sample| self.of[sample])) }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// How many scenes of one size would tell as much as these. One large scene tells little.
    pub fn worth(&self) -> f64 {
        let squares: usize = self.members().iter().map(|members| members.len().pow(2)).sum();
        (self.of.len() as f64).powi(2) / squares.max(1) as f64
    }

    /// Each sample's scene, from 0 to below [`count`](Self::count).
    pub fn indices(&self) -> &[u32] {
        &self.of
    }

    /// Each scene's samples, in order.
    pub fn members(&self) -> Vec<Vec<usize>> {
        classes(Some(&self.of), self.of.len())
    }
}

/// What lets a model know these samples again.
pub(crate) fn fingerprints(images: &Images) -> Fingerprints {
    let pictures = Pictures::new([images]);
    let is_table = Sketcher::new(&pictures).is_table();
    let chance = is_table.then(|| exact::chance_twins(&pictures, &Vec::from_iter(0..images.len())));
    Fingerprints::of(images, chance.filter(|&chance| chance > NO_CHANCE).unwrap_or(0.0))
}

/// The samples of each class.
fn classes(labels: Option<&[u32]>, count: usize) -> Vec<Vec<usize>> {
    let Some(labels) = labels else { return vec![(0..count).collect()] };
    let mut members = vec![Vec::new(); labels.iter().max().map_or(0, |&last| last as usize + 1)];
    labels.iter().enumerate().for_each(|(sample, &label)| members[label as usize].push(sample));
    members
}
