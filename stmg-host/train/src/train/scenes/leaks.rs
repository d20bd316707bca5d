//! Test samples that were made from training samples: re-saved, flipped, or cut from one recording.
//!
//! Being alike is not enough, since two takes of a word are alike. A copy shares its very values with
//! its original, or lies far nearer to it than to any other sample.

use std::collections::HashSet;

use rayon::prelude::*;

use super::clusters::Clusters;
use super::exact;
use super::sketch::Sketcher;
use crate::base::matrix::dot;
use crate::train::Pictures;

/// A copy's squared distance from its original, at most, over that from the next samples.
const RATIO: f32 = 0.15;
/// The training samples that may be shots of one original.
const SHOTS: usize = 3;
/// A near copy counts where one test sample in so many is one: among pictures, and among rows or
/// series, which have so few free values that some lie that near by chance.
const SELDOM: [usize; 2] = [50, 5];

/// The samples from `first` on that are copies of one of their class before `first`.
pub(crate) fn near_duplicates(pictures: &Pictures, labels: &[u32], first: usize) -> Vec<usize> {
    let sketcher = Sketcher::new(pictures);
    let is_line = sketcher.is_table() || sketcher.is_series();
    let of_class = |class: &Vec<usize>| {
        let earlier = class.partition_point(|&sample| sample < first);
        let mut clusters = Clusters::new(class.len());
        clusters.join_all(exact::overlaps(pictures, class));
        let mut near = near_copies(&sketcher, class, earlier);
        if !is_line {
            // Blank samples are all the same, in any data.
            let is_plain =
                |at: usize| pictures.values(class[at]).windows(2).all(|it| it[0] == it[1]);
            let flipped = exact::duplicates(pictures, class, false).into_iter();
            clusters.join_all(flipped.filter(|&[_, at]| !is_plain(at)));
        }
        let known: HashSet<_> = (0..earlier).map(|at| clusters.root(at)).collect();
        let shared = (earlier..class.len()).filter(|&at| known.contains(&clusters.root(at)));
        near.iter_mut().for_each(|at| *at = class[*at]);
        (Vec::from_iter(shared.map(|at| class[at])), near)
    };
    let classes = super::classes(Some(labels), labels.len());
    let (shared, near): (Vec<_>, Vec<_>) = classes.par_iter().map(of_class).unzip();
    let (mut all, near) = (shared.concat(), near.concat());
    if near.len() > 1 && SELDOM[usize::from(is_line)] * near.len() >= labels.len() - first {
        all.extend(near);
    }
    all.sort_unstable();
    all.dedup();
    all
}

/// Places in `class` from `earlier` on.
fn near_copies(sketcher: &Sketcher, class: &[usize], earlier: usize) -> Vec<usize> {
    let sketches = (earlier > SHOTS && earlier < class.len()).then(|| sketcher.of(class));
    let Some((sketches, reach)) = sketches.flatten() else { return Vec::new() };
    let halves = Vec::from_iter(sketches.each_row().map(|row| dot(row, row) / 2.0));
    let is_copy = |&at: &usize| {
        let distance = |other| halves[at] + halves[other] - dot(&sketches[at], &sketches[other]);
        let mut distances = Vec::from_iter((0..earlier).map(distance));
        let (nearest, &mut next, _) = distances.select_nth_unstable_by(SHOTS, f32::total_cmp);
        let least = nearest.iter().copied().fold(f32::MAX, f32::min);
        halves[at] > 0.0 && least <= reach && least.max(1e-4) < RATIO * next
    };
    (earlier..class.len()).into_par_iter().filter(is_copy).collect()
}
