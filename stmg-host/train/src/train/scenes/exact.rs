//! Samples that share their very values, found by hashing.

use std::collections::HashMap;

use rayon::prelude::*;
use stmg_core::Shape;

use crate::model::seen::{MULTIPLIER, mix};
use crate::train::Pictures;

/// What two samples must share to be cut from one original.
#[derive(Clone, Copy)]
struct Evidence {
    /// The values in a run.
    run: usize,
    /// A run with fewer distinct values could recur by chance.
    distinct: usize,
    /// The runs that must have moved by one distance.
    runs: usize,
}

const WINDOWS: Evidence = Evidence { run: 24, distinct: 6, runs: 1 };
/// A run must fit in a crop's row, and the smooth shades of photos share a few by chance.
const CROPS: Evidence = Evidence { run: 12, distinct: 9, runs: 4 };
/// About this many runs of each sample are looked up.
const RUNS: usize = 48;
/// Rows are not duplicates where each would have this many twins by chance.
const CHANCE_TWINS: f64 = 0.25;
/// The distinct rows that this chance is judged from.
const CHANCE_ROWS: usize = 1024;

/// Links each copy to the first of its kind, by their places in `class`. A picture's flips and
/// quarter turns are duplicates too.
pub(super) fn duplicates(pictures: &Pictures, class: &[usize], is_table: bool) -> Vec<[usize; 2]> {
    let places = places(pictures.shape(), is_table);
    let hash = |&sample: &usize| {
        let values = pictures.values(sample).into_iter().zip(&places);
        values.fold(0, |sum, (value, place)| mix(bits(value) ^ place << 32).wrapping_add(sum))
    };
    let hashes: Vec<u64> = class.par_iter().map(hash).collect();
    let mut firsts = HashMap::new();
    let links = hashes.iter().enumerate().map(|(at, hash)| [*firsts.entry(hash).or_insert(at), at]);
    let (distinct, links): (Vec<_>, Vec<_>) = links.partition(|[first, at]| first == at);
    let distinct: Vec<_> = distinct.iter().map(|&[at, _]| class[at]).collect();
    let is_chance =
        is_table && !links.is_empty() && chance_twins(pictures, &distinct) > CHANCE_TWINS;
    if is_chance { Vec::new() } else { links }
}

/// A number for each value's place. In a picture, places that a flip or a turn swaps share one.
fn places(shape: Shape, is_table: bool) -> Vec<u64> {
    let Shape { height, width, channels } = shape;
    let place = |at: usize| {
        let (y, x) = (at / channels / width, at / channels % width);
        let (y, x) = (y.min(height - 1 - y), x.min(width - 1 - x));
        let (y, x) = if height == width { (y.min(x), y.max(x)) } else { (y, x) };
        (y * width + x) * channels + at % channels
    };
    (0..shape.values()).map(|at| if is_table { at } else { place(at) } as u64).collect()
}

/// How many twins a row would have if its columns were drawn independently. Switches and counts
/// repeat whole rows without any having been copied.
pub(super) fn chance_twins(pictures: &Pictures, distinct: &[usize]) -> f64 {
    let spread = distinct.iter().step_by(distinct.len().div_ceil(CHANCE_ROWS));
    let rows: Vec<_> = spread.map(|&at| pictures.values(at)).collect();
    let agreement = |column: usize| {
        let mut counts = HashMap::new();
        rows.iter().for_each(|row| *counts.entry(bits(row[column])).or_insert(0_usize) += 1);
        counts.values().map(|count| count * count).sum::<usize>() as f64 / rows.len().pow(2) as f64
    };
    distinct.len() as f64 * (0..rows[0].len()).map(agreement).product::<f64>()
}

/// Links samples that hold the same values at different places: windows on one recording, or
/// crops of one picture.
pub(super) fn overlaps(pictures: &Pictures, class: &[usize]) -> Vec<[usize; 2]> {
    let Shape { height, width, .. } = pictures.shape();
    let evidence = if height.min(width) > CROPS.run { CROPS } else { WINDOWS };
    let each = class.par_iter().enumerate();
    let mut all: Vec<_> = each
        .flat_map_iter(|(at, &sample)| {
            let runs = runs(&pictures.values(sample), evidence);
            runs.into_iter().map(move |(hash, start)| (hash, at, start))
        })
        .collect();
    all.par_sort_unstable();
    // A run that recurs within a sample is a pattern, and says nothing of where the sample lay.
    let recurs = |same: &&[(u64, usize, usize)]| same.windows(2).any(|two| two[0].1 == two[1].1);
    let pairs = all.chunk_by(|a, b| a.0 == b.0).filter(|same| !recurs(same));
    let pairs = pairs.flat_map(|same| same.windows(2)).filter(|two| two[0].2 != two[1].2);
    let mut moves: Vec<_> =
        pairs.map(|two| ([two[0].1, two[1].1], two[0].2.wrapping_sub(two[1].2))).collect();
    moves.sort_unstable();
    let proven = moves.chunk_by(|a, b| a == b).filter(|same| same.len() >= evidence.runs);
    proven.map(|same| same[0].0).collect()
}

/// The hashes and starts of some runs. Their own values choose them, so two windows choose alike.
fn runs(values: &[f32], Evidence { run, distinct, .. }: Evidence) -> Vec<(u64, usize)> {
    let rarity = (values.len() / RUNS).next_power_of_two() as u64;
    let (oldest, mut rolling) = (MULTIPLIER.wrapping_pow(run as u32), 0_u64);
    let mut runs = Vec::new();
    for (end, &value) in values.iter().enumerate() {
        rolling = rolling.wrapping_mul(MULTIPLIER).wrapping_add(bits(value));
        if end >= run {
            rolling = rolling.wrapping_sub(bits(values[end - run]).wrapping_mul(oldest));
        }
        if end + 1 >= run && mix(rolling) & (rarity - 1) == 0 {
            runs.push((rolling, end + 1 - run));
        }
    }
    runs.retain(|&(_, start)| {
        let values = &values[start..][..run];
        (0..run).filter(|&at| !values[..at].contains(&values[at])).count() >= distinct
    });
    runs
}

/// The same for 0 and −0.
fn bits(value: f32) -> u64 {
    (value + 0.0).to_bits().into()
}
