//! Joining one class's look-alikes, without letting chance likenesses chain it all together.

use super::exact;
use super::neighbours::{self, Link};
use super::sketch::Sketcher;
use crate::base::matrix::{Matrix, dot};

/// A class that is all one scene is cut into about this many, so that it can be validated at all.
pub(super) const PIECES: usize = 5;
/// The shares of the full reach that a chain is tried at, until it falls apart.
const RUNGS: [f32; 3] = [1.0, 0.5, 0.25];
/// A cluster whose pairs are this alike on average is one scene, however large.
const TIGHT: f32 = 0.72;
/// A cluster of up to this many samples is a burst, and no chain.
const BURST: usize = 8;

/// Disjoint sets.
pub(super) struct Clusters {
    parents: Vec<usize>,
    sizes: Vec<usize>,
}

impl Clusters {
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).collect(), sizes: vec![1; count] }
    }

    pub fn root(&mut self, mut at: usize) -> usize {
        while self.parents[at] != at {
            self.parents[at] = self.parents[self.parents[at]];
            at = self.parents[at];
        }
        at
    }

    /// Does nothing where the result would have more than `most` members.
    pub fn join(&mut self, a: usize, b: usize, most: usize) {
        let mut roots = [self.root(a), self.root(b)];
        roots.sort_by_key(|&root| self.sizes[root]);
        let ([small, large], size) = (roots, self.sizes[roots[0]] + self.sizes[roots[1]]);
        if small != large && size <= most {
            (self.parents[small], self.sizes[large]) = (large, size);
        }
    }

    /// Joins each pair, with no limit.
    pub fn join_all(&mut self, pairs: impl IntoIterator<Item = [usize; 2]>) {
        pairs.into_iter().for_each(|[a, b]| self.join(a, b, usize::MAX));
    }

    /// The members of each root, and nothing for the rest.
    fn members(&mut self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.parents.len()];
        (0..members.len()).for_each(|at| members[self.root(at)].push(at));
        members
    }
}

/// Clusters the places in `class`, and says whether it is all one scene that had to be cut.
pub(super) fn look_alikes(sketcher: &Sketcher, class: &[usize]) -> (Clusters, bool) {
    let (count, mut clusters) = (class.len(), Clusters::new(class.len()));
    if count < 2 {
        return (clusters, false);
    }
    let (pictures, is_table) = (sketcher.pictures, sketcher.is_table());
    let duplicates = exact::duplicates(pictures, class, is_table);
    let is_one_sample = duplicates.len() + 1 == count;
    if is_one_sample {
        return (clusters, true);
    }
    clusters.join_all(duplicates);
    // Overlapping windows chain a whole recording, which is cut into runs if it is the only one.
    let piece = count.div_ceil(PIECES);
    let overlaps = exact::overlaps(pictures, class);
    let mut recordings = Clusters::new(count);
    recordings.join_all(overlaps.iter().copied());
    let is_most = |size: usize| PIECES * size > (PIECES - 1) * count;
    let mut was_cut = false;
    for &[a, b] in &overlaps {
        let root = recordings.root(a);
        let is_cut = is_most(recordings.sizes[root]);
        clusters.join(a, b, if is_cut { piece } else { usize::MAX });
        was_cut |= is_cut;
    }

    // Smooth series lie close without being copies, so only a gap tells their look-alikes.
    let sketches = (!sketcher.is_series()).then(|| sketcher.of(class)).flatten();
    let Some((sketches, reach)) = sketches else { return (clusters, was_cut) };
    let mut links = neighbours::within(&sketches, reach);
    let longest_chain = (count / 10).max(BURST.min(count / 2));
    for rung in RUNGS {
        links.retain(|link| link.distance <= rung * reach);
        let mut trial = Clusters::new(count);
        trial.join_all(links.iter().map(|link| link.ends));
        let is_scene = |members: Vec<usize>| {
            if members.len() <= longest_chain {
                return true;
            }
            // A table's tight clusters are a machine's modes, which new rows will fall into too.
            let is_tight = !is_table && likeness(&sketches, &members) >= TIGHT;
            was_cut |= is_tight && is_most(members.len());
            is_tight && !is_most(members.len())
        };
        let is_scene: Vec<_> = trial.members().into_iter().map(is_scene).collect();
        links.retain(|&Link { ends: [a, b], .. }| {
            let is_settled = is_scene[trial.root(a)];
            if is_settled {
                clusters.join(a, b, (PIECES - 1) * count / PIECES);
            }
            !is_settled
        });
    }
    // What still chains is like the frames of a film: it is cut at its weakest links.
    if !is_table {
        links.iter().for_each(|link| clusters.join(link.ends[0], link.ends[1], piece));
    }
    (clusters, was_cut)
}

/// The mean product of two different members, whose sketches have length 1.
fn likeness(sketches: &Matrix, members: &[usize]) -> f32 {
    let mut sum = vec![0.0; sketches.columns()];
    for &member in members {
        sum.iter_mut().zip(&sketches[member]).for_each(|(sum, value)| *sum += value);
    }
    let count = members.len() as f32;
    (dot(&sum, &sum) - count) / (count * (count - 1.0))
}
