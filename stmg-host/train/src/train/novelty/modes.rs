//! Sorting a place's rows into kinds, and leaving out those that are of none.

use super::normal::Prior;
use super::threshold::fence;

const ROUNDS: usize = 6;
/// A smaller share of the rows is no kind of its own, so that hidden defects do not become one.
const LEAST_SHARE: f32 = 0.07;

fn squared_distance(a: &[f32], b: &[f32], priors: &[Prior]) -> f32 {
    let terms = a.iter().zip(b).zip(priors);
    terms.map(|((a, b), prior)| (a - b) * (a - b) / (prior.variance + prior.floor)).sum()
}

fn mean(rows: &[&[f32]]) -> Vec<f32> {
    let mut sums = vec![0.0; rows[0].len()];
    for row in rows {
        sums.iter_mut().zip(*row).for_each(|(sum, value)| *sum += value / rows.len() as f32);
    }
    sums
}

/// Up to `count` clusters, by k-means from slices along the rows' longest reach.
pub(super) fn cluster<'r>(
    rows: Vec<&'r [f32]>,
    priors: &[Prior],
    count: usize,
) -> Vec<Vec<&'r [f32]>> {
    if count == 1 {
        return vec![rows];
    }
    let sorted_from = |from: &[f32]| {
        let mut sorted = rows.clone();
        sorted.sort_by_cached_key(|row| squared_distance(row, from, priors).to_bits());
        sorted
    };
    let far = sorted_from(&mean(&rows))[rows.len() * 4 / 5];
    let mut clusters: Vec<_> =
        sorted_from(far).chunks(rows.len().div_ceil(count)).map(Vec::from).collect();
    let least = LEAST_SHARE.min(0.5 / count as f32) * rows.len() as f32;
    for _ in 0..ROUNDS {
        let large = clusters.iter().filter(|cluster| cluster.len() as f32 >= least);
        let centres: Vec<_> = large.map(|cluster| mean(cluster)).collect();
        clusters = vec![Vec::new(); centres.len()];
        for &row in &rows {
            let distance = |&at: &usize| squared_distance(row, &centres[at], priors).to_bits();
            clusters[(0..centres.len()).min_by_key(distance).unwrap_or(0)].push(row);
        }
    }
    clusters.retain(|cluster| cluster.len() as f32 >= least);
    clusters
}

/// Defects that are alike would otherwise earn a direction, and hide each other.
pub(super) fn without_strays<'r>(rows: Vec<&'r [f32]>, priors: &[Prior]) -> Vec<&'r [f32]> {
    let centre = mean(&rows);
    let distances: Vec<_> =
        rows.iter().map(|row| squared_distance(row, &centre, priors).sqrt()).collect();
    let limit = fence(&distances);
    rows.into_iter().zip(distances).filter(|(_, at)| *at <= limit).map(|(row, _)| row).collect()
}
