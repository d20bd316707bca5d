//! One normal: a Gaussian with a few directions of its own, and one variance for all others.

use crate::base::matrix::{Matrix, dot};
use crate::base::random::{normal, stream};
use stmg_base::error::Result;

/// The rows that it takes to trust one more direction.
const ROWS_PER_DIRECTION: usize = 6;
/// The variance that is added in every direction, as a share of a feature's own.
const SHRINKAGE: f32 = 0.02;
/// The share of the features' floors that counts in every direction too.
const FLOOR_SHARE: f32 = 0.2;
const ITERATIONS: usize = 3;
const SPARE_DIRECTIONS: usize = 4;

/// What holds for a feature over all the data.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prior {
    /// It counts as one more row, which keeps a normal of a few rows wide.
    pub variance: f32,
    /// Any normal's variance is at least this.
    pub floor: f32,
    /// What its deviations are multiplied by.
    pub weight: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Normal {
    /// As a file holds them. Its own rows are at a distance of about 1.
    pub values: Vec<f32>,
    /// The logarithm of its volume, for each feature.
    pub log_size: f32,
    /// The gain of a feature whose standard deviation is 1.
    scale: f32,
}

impl Normal {
    /// There is at least one row.
    pub fn fit(rows: Vec<&[f32]>, priors: &[Prior], directions: usize) -> Result<Self> {
        let (count, width) = (rows.len() as f32, priors.len());
        let mut rows = Matrix::of_rows(width, rows);
        let means = rows.centre();
        let gain = |(squares, prior): (f32, &Prior)| {
            prior.weight / ((squares + prior.variance) / count + prior.floor).sqrt()
        };
        let gains: Vec<f32> = rows.column_squares().into_iter().zip(priors).map(gain).collect();
        for row in rows.each_row_mut() {
            row.iter_mut().zip(&gains).for_each(|(value, gain)| *value *= gain);
        }
        let used = directions.min(rows.rows() / ROWS_PER_DIRECTION).min(width - 1);
        let (variances, axes) = strongest(&rows, used)?;
        let total = rows.sum_of_squares() as f32 / count;
        let added = SHRINKAGE + FLOOR_SHARE * (1.0 - total / width as f32).max(0.0);
        let rest = (total - variances.iter().sum::<f32>()).max(0.0) / (width - used) as f32 + added;

        let scale = (rest * width as f32).sqrt().recip();
        let mut log_size: f32 = gains.iter().map(|gain| -(gain * scale).ln()).sum();
        let mut values = means;
        values.extend(gains.iter().map(|gain| gain * scale));
        for (variance, axis) in variances.iter().zip(axes.each_row()) {
            let kept = (rest / (variance + added)).sqrt().min(1.0);
            log_size -= kept.ln();
            values.push(1.0 - kept);
            values.extend(axis);
        }
        values.resize(2 * width + directions * (1 + width), 0.0);
        Ok(Self { values, log_size: log_size / width as f32, scale })
    }

    /// Makes a standard deviation in one of the last `levels` features a distance of `gain`,
    /// which no direction explains away.
    pub fn stress(&mut self, [width, levels]: [usize; 2], gain: f32) {
        let (gains, directions) = self.values[width..].split_at_mut(width);
        gains[width - levels..].iter_mut().for_each(|own| *own *= gain / self.scale);
        directions.chunks_exact_mut(1 + width).for_each(|it| it[1 + width - levels..].fill(0.0));
    }
}

/// The largest variances of centred rows and their axes, by subspace iteration.
fn strongest(rows: &Matrix, count: usize) -> Result<(Vec<f32>, Matrix)> {
    let size = (count + SPARE_DIRECTIONS).min(rows.columns());
    let mut basis = normal(size, rows.columns(), 1.0, &mut stream(0, "directions"));
    if count == 0 {
        return Ok((Vec::new(), basis));
    }
    for _ in 0..ITERATIONS {
        basis = rows.times_transposed(&basis).transposed_times(rows);
        orthonormalise(&mut basis);
    }
    let along = rows.times_transposed(&basis);
    let (sums, turn) = along.transposed_times(&along).eigen()?;
    let variances = sums[..count].iter().map(|sum| sum / rows.rows() as f32).collect();
    Ok((variances, turn.transposed_times(&basis)))
}

/// A row that the earlier ones explain becomes zeros.
fn orthonormalise(basis: &mut Matrix) {
    let mut done: Vec<&[f32]> = Vec::new();
    for row in basis.each_row_mut() {
        let before = dot(row, row);
        // A second round takes out what rounding left of the first.
        for earlier in done.iter().chain(&done) {
            let along = dot(row, earlier);
            row.iter_mut().zip(*earlier).for_each(|(value, other)| *value -= along * other);
        }
        let left = dot(row, row);
        let is_new = left.is_normal() && left > 1e-10 * before;
        let factor = if is_new { left.sqrt().recip() } else { 0.0 };
        row.iter_mut().for_each(|value| *value *= factor);
        done.push(row);
    }
}
