//! A few rows whose labels would tell most about the rest.

use rayon::prelude::*;

use crate::base::matrix::Matrix;
use stmg_base::error::Result;
use stmg_base::monitor::Bar;

/// The share of a label that is its sample's own, and tells nothing of others.
const NOISE: f32 = 0.1;

/// Takes the likeness of rows of unit length for the covariance of their labels. Each pick is the
/// row that takes most from the weighted variance that the earlier picks have left.
pub(super) fn inform(
    rows: &Matrix,
    weights: &[f32],
    count: usize,
    bar: &Bar,
) -> Result<Vec<usize>> {
    let (mut left, size) = (rows.times_transposed(rows), rows.rows());
    let (stride, mut picks, mut told) = (left.stride(), Vec::new(), vec![0.0; size]);
    while picks.len() < count.min(size) {
        let renew = |(at, row): (usize, &mut [f32])| {
            row.iter_mut().zip(&told).for_each(|(value, other)| *value -= told[at] * other);
            let shared: f32 = row.iter().zip(weights).map(|(value, it)| value * value * it).sum();
            shared / (row[at] + NOISE)
        };
        let each = left.values_mut().par_chunks_mut(stride).take(size).enumerate();
        let mut gains: Vec<f32> = each.map(renew).collect();
        picks.iter().for_each(|&pick: &usize| gains[pick] = -1.0);
        let pick = (0..size).rev().max_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
        let spread = (left[pick][pick] + NOISE).sqrt();
        told = left[pick].iter().map(|value| value / spread).collect();
        picks.push(pick);
        bar.advance(1)?;
    }
    Ok(picks)
}

#[cfg(test)]
#[test]
fn each_cluster_gets_a_pick_before_any_gets_two() {
    let clusters = [0, 0, 0, 0, 1, 2, 2];
    let rows = Matrix::from_fn(7, 3, |row, column| f32::from(clusters[row] == column));
    let bar = stmg_base::monitor::Monitor::default().bar("", 9);
    let picks = inform(&rows, &[1.0; 7], 9, &bar).unwrap();
    assert_eq!((&picks[..3], picks.len()), (&[0, 5, 4][..], 7));
}
