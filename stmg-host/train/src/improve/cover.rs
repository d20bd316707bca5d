//! A few rows that stand for many.

use crate::base::matrix::Matrix;
use stmg_base::error::Result;
use stmg_base::monitor::Bar;

/// Greedy facility location over rows of unit length. Each pick is the row that adds most to the
/// weighted likeness of all rows to their nearest pick, so the first picks are the best short list.
pub(super) fn cover(rows: &Matrix, weights: &[f32], count: usize, bar: &Bar) -> Result<Vec<usize>> {
    let likeness = rows.times_transposed(rows);
    let mut covered = vec![0.0f32; rows.rows()];
    // A gain only falls as picks are added, so an old one is a bound, and few need renewing.
    let mut bounds = vec![f32::INFINITY; rows.rows()];
    let (mut left, mut picks) = (Vec::from_iter(0..rows.rows()), Vec::new());
    while picks.len() < count && !left.is_empty() {
        left.sort_by(|&a, &b| bounds[b].total_cmp(&bounds[a]));
        let (mut best, mut most) = (0, -1.0);
        for (place, &row) in left.iter().enumerate() {
            if bounds[row] <= most {
                break;
            }
            let each = likeness[row].iter().zip(&covered).zip(weights);
            bounds[row] = each.map(|((new, old), weight)| weight * (new - old).max(0.0)).sum();
            if bounds[row] > most {
                (best, most) = (place, bounds[row]);
            }
        }
        let pick = left.remove(best);
        covered.iter_mut().zip(&likeness[pick]).for_each(|(old, &new)| *old = old.max(new));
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
    let picked = |weights: &[f32], count| {
        let bar = stmg_base::monitor::Monitor::default().bar("", count);
        Vec::from_iter(cover(&rows, weights, count, &bar).unwrap().iter().map(|&at| clusters[at]))
    };
    assert_eq!(picked(&[1.0; 7], 3), [0, 2, 1]);
    assert_eq!(picked(&[1.0, 1.0, 1.0, 1.0, 9.0, 1.0, 1.0], 2), [1, 0]);
    assert_eq!(picked(&[1.0; 7], 9).len(), 7);
}
