//! Inverting a positive definite matrix by halves, so that nearly all the work is fast products.

use std::ops::Range;

use super::Matrix;

/// A matrix up to this size is factored directly, in f64.
const SMALL: usize = 48;

impl Matrix {
    /// The upper triangular `U` with `U Uᵀ = self⁻¹`: the inverse of the Cholesky factor.
    pub fn inverse_root(&self) -> Self {
        let (size, half) = (self.rows, self.rows / 2);
        if size <= SMALL {
            return self.small_inverse_root();
        }
        let first = self.block(0..half, 0..half).inverse_root();
        let below = self.block(half..size, 0..half).times(&first);
        let mut rest = self.block(half..size, half..size);
        rest.add_scaled(-1.0, &below.times_transposed(&below));
        let second = rest.inverse_root();
        let mut corner = first.times_transposed(&below).times(&second);
        corner.scale(-1.0);

        let mut root = Self::zeros(size, size);
        for (part, top, left) in [(first, 0, 0), (corner, 0, half), (second, half, half)] {
            for (row, values) in part.each_row().enumerate() {
                root[top + row][left..][..values.len()].copy_from_slice(values);
            }
        }
        root
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        Self::of_rows(columns.len(), rows.map(|row| &self[row][columns.clone()]).collect())
    }

    /// Makes the unit vectors orthonormal under `self`, one after the other.
    fn small_inverse_root(&self) -> Self {
        let mut columns: Vec<Vec<f64>> = Vec::new();
        for (at, row) in self.each_row().enumerate() {
            let (mut column, mut pivot) = (vec![0.0; at + 1], f64::from(row[at]));
            column[at] = 1.0;
            for earlier in &columns {
                let overlap: f64 = earlier.iter().zip(row).map(|(u, &a)| u * f64::from(a)).sum();
                column.iter_mut().zip(earlier).for_each(|(to, u)| *to -= overlap * u);
                pivot -= overlap * overlap;
            }
            // Rounding can take a pivot of an all but singular matrix below 0.
            let length = pivot.max(1e-7 * f64::from(row[at].abs())).max(1e-30).sqrt();
            columns.push(column.into_iter().map(|value| value / length).collect());
        }
        Self::from_fn(self.rows, self.rows, |row, at| {
            columns[at].get(row).map_or(0.0, |&u| u as f32)
        })
    }
}
