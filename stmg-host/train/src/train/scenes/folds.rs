//! Dealing whole scenes into folds, with each class shared as evenly as they allow.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use super::Scenes;
use crate::base::random::{Random, shuffled};

impl Scenes {
    /// The samples of each of `count` folds, or of fewer where there are fewer scenes.
    pub fn folds(
        &self,
        labels: Option<&[u32]>,
        count: usize,
        random: &mut Random,
    ) -> Vec<Vec<usize>> {
        let mut folds = match self.singly(labels, random) {
            Some(order) => (0..count)
                .map(|fold| order.iter().copied().skip(fold).step_by(count).collect())
                .collect(),
            None => self.deal(labels, &vec![1.0; count], random),
        };
        folds.retain(|fold| !fold.is_empty());
        folds
    }

    /// About this share of the samples: of two scenes or more, at least one and never all.
    pub fn held_out(&self, labels: Option<&[u32]>, share: f64, random: &mut Random) -> Vec<usize> {
        let Some(order) = self.singly(labels, random) else {
            return self.deal(labels, &[share, 1.0 - share], random).swap_remove(0);
        };
        let count = ((share * order.len() as f64) as usize).min(order.len() - 1).max(1);
        (0..count).map(|at| order[at * order.len() / count]).collect()
    }

    /// Where no two samples share a scene: all of them by class, and otherwise at random.
    fn singly(&self, labels: Option<&[u32]>, random: &mut Random) -> Option<Vec<usize>> {
        (self.count == self.of.len()).then(|| {
            let mut order = shuffled(self.count, random);
            order.sort_by_key(|&sample| label(labels, sample));
            order
        })
    }

    /// The largest scenes go first, each to the fold that most lacks its classes.
    fn deal(&self, labels: Option<&[u32]>, shares: &[f64], random: &mut Random) -> Vec<Vec<usize>> {
        let mut scenes = self.members();
        scenes.shuffle(random);
        scenes.sort_by_key(|members| Reverse(members.len()));
        let classes = super::classes(labels, self.of.len());
        let mut loads = vec![vec![0.0; classes.len()]; shares.len()];
        let mut folds = vec![Vec::new(); shares.len()];
        for (dealt, members) in scenes.iter().enumerate() {
            let mut parts = BTreeMap::new();
            for class in members.iter().map(|&sample| label(labels, sample)) {
                *parts.entry(class).or_insert(0.0) += 1.0 / classes[class].len() as f64;
            }
            let cost = |fold: usize| {
                let load =
                    parts.iter().map(|(&class, part)| part * (loads[fold][class] + part / 2.0));
                load.sum::<f64>() / shares[fold]
            };
            let must_fill =
                folds.iter().filter(|fold| fold.is_empty()).count() >= scenes.len() - dealt;
            let open = (0..shares.len()).filter(|&fold| !must_fill || folds[fold].is_empty());
            let order = |&a: &usize, &b: &usize| {
                cost(a).total_cmp(&cost(b)).then(folds[a].len().cmp(&folds[b].len()))
            };
            let fold = open.min_by(order).unwrap_or(0);
            parts.iter().for_each(|(&class, part)| loads[fold][class] += part);
            folds[fold].extend(members);
        }
        folds
    }
}

/// For each fold of `count` samples in turn: the samples to fit on, and the fold.
pub(crate) fn splits(
    folds: &[Vec<usize>],
    count: usize,
) -> impl Iterator<Item = (Vec<usize>, &[usize])> {
    folds.iter().map(move |fold| {
        let mut is_kept = vec![true; count];
        fold.iter().for_each(|&sample| is_kept[sample] = false);
        ((0..count).filter(|&sample| is_kept[sample]).collect(), &fold[..])
    })
}

fn label(labels: Option<&[u32]>, sample: usize) -> usize {
    labels.map_or(0, |labels| labels[sample] as usize)
}
