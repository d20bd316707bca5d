//! The trainer's matrices. Work is cut by size alone, so results do not depend on the threads.

mod cholesky;
mod eigen;
mod product;
#[cfg(test)]
mod tests;

use std::ops::{Index, IndexMut};

use rayon::prelude::*;
use wide::f32x8;

use crate::base::aligned::Aligned;
use eigen::Eigen;
use product::{Panels, View, add_product, add_upper_product};
use stmg_base::error::{Error, Result};
use stmg_core::internal::padded;

/// The rows that one task of a product takes.
const TASK_ROWS: usize = 512;
/// The most partial sums of a product over the rows.
const PARTIAL_SUMS: usize = 8;

/// Row-major floats. Rows are padded with zeros to whole vectors, as the core's kernels want them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Matrix {
    rows: usize,
    columns: usize,
    values: Aligned<f32>,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: Aligned::zeroed(rows * padded(columns.max(1))) }
    }

    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut value: impl FnMut(usize, usize) -> f32,
    ) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for row in 0..rows {
            matrix[row].iter_mut().enumerate().for_each(|(column, to)| *to = value(row, column));
        }
        matrix
    }

    /// Makes it a buffer of this size, for a kernel that writes all of it.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        (self.rows, self.columns) = (rows, columns);
        self.values.set_len(rows * self.stride());
    }

    /// A copy of these rows, which each have `columns` values.
    pub fn of_rows(columns: usize, rows: Vec<&[f32]>) -> Self {
        let mut matrix = Self::zeros(rows.len(), columns);
        matrix.each_row_mut().zip(rows).for_each(|(to, from)| to.copy_from_slice(from));
        matrix
    }

    /// The rows of each in turn. They have the same columns.
    pub fn stacked<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut columns = 0;
        let rows = parts
            .into_iter()
            .inspect(|part| columns = part.columns)
            .flat_map(Self::each_row)
            .collect();
        Self::of_rows(columns, rows)
    }

    /// A copy of the rows at `indices`, in that order.
    pub fn select_rows(&self, indices: &[usize]) -> Self {
        Self::of_rows(self.columns, indices.iter().map(|&row| &self[row]).collect())
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The distance between rows.
    pub fn stride(&self) -> usize {
        padded(self.columns.max(1))
    }

    /// Every row, with its padding.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    pub fn each_row(&self) -> impl ExactSizeIterator<Item = &[f32]> + Clone {
        self.values.chunks_exact(self.stride()).map(|row| &row[..self.columns])
    }

    pub fn each_row_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [f32]> {
        let (stride, columns) = (self.stride(), self.columns);
        self.values.chunks_exact_mut(stride).map(move |row| &mut row[..columns])
    }

    /// Each `width` columns in turn, as their pieces of every row: tasks that share no value.
    pub fn column_blocks_mut(&mut self, width: usize) -> Vec<Vec<&mut [f32]>> {
        let mut blocks: Vec<_> = (0..self.columns.div_ceil(width)).map(|_| Vec::new()).collect();
        for row in self.each_row_mut() {
            blocks.iter_mut().zip(row.chunks_mut(width)).for_each(|(all, piece)| all.push(piece));
        }
        blocks
    }

    pub fn transposed(&self) -> Self {
        let mut transpose = Self::zeros(self.columns, self.rows);
        let stride = transpose.stride();
        for (at, row) in self.each_row().enumerate() {
            let column = transpose.values.chunks_exact_mut(stride);
            column.zip(row).for_each(|(to, from)| to[at] = *from);
        }
        transpose
    }

    /// At most `count` rows, evenly spread.
    pub fn spread_rows(&self, count: usize) -> Self {
        let count = count.min(self.rows);
        Self::from_fn(count, self.columns, |row, column| self[row * self.rows / count][column])
    }

    pub fn scale(&mut self, factor: f32) {
        self.values.iter_mut().for_each(|value| *value *= factor);
    }

    /// `self += factor · other`.
    pub fn add_scaled(&mut self, factor: f32, other: &Self) {
        self.values.iter_mut().zip(&*other.values).for_each(|(to, from)| *to += factor * from);
    }

    pub fn sum_of_squares(&self) -> f64 {
        self.each_row().map(|row| f64::from(dot(row, row))).sum()
    }

    /// The sum of each column's squares.
    pub fn column_squares(&self) -> Vec<f32> {
        let mut sums = vec![0.0; self.columns];
        for row in self.each_row() {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * value);
        }
        sums
    }

    /// Subtracts each column's mean, and returns the means.
    pub fn centre(&mut self) -> Vec<f32> {
        let mut sums = vec![0.0; self.columns];
        for row in self.each_row() {
            sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        let means: Vec<_> = sums.iter().map(|sum| (sum / self.rows as f64) as f32).collect();
        for row in self.each_row_mut() {
            row.iter_mut().zip(&means).for_each(|(value, mean)| *value -= mean);
        }
        means
    }

    /// Scales each row to length 1. A row with no length becomes zeros.
    pub fn normalise_rows(&mut self) {
        for row in self.each_row_mut() {
            let squares = dot(row, row);
            let factor = if squares.is_normal() { squares.sqrt().recip() } else { 0.0 };
            row.iter_mut().for_each(|value| *value *= factor);
        }
    }

    /// `self · right`.
    pub fn times(&self, right: &Self) -> Self {
        self.times_panels(&Panels::of(right.view()), right.columns, false)
    }

    /// `self · rightᵀ`.
    pub fn times_transposed(&self, right: &Self) -> Self {
        let is_symmetric = std::ptr::eq(self, right);
        self.times_panels(&Panels::of(right.view().transposed()), right.rows, is_symmetric)
    }

    fn times_panels(&self, right: &Panels, columns: usize, is_symmetric: bool) -> Self {
        let mut product = Self::zeros(self.rows, columns);
        let task = TASK_ROWS * product.stride();
        let rows = self.values.par_chunks(TASK_ROWS * self.stride());
        rows.zip(product.values.par_chunks_mut(task)).enumerate().for_each(|(at, (rows, out))| {
            let top = is_symmetric.then_some(at * TASK_ROWS);
            add_upper_product(View::new(rows, self.columns), right, top, out);
        });
        if is_symmetric { product.mirrored() } else { product }
    }

    /// With the values above its diagonal copied to below it.
    fn mirrored(mut self) -> Self {
        let stride = self.stride();
        for row in 1..self.rows {
            let (above, own) = self.values.split_at_mut(row * stride);
            own.iter_mut().zip(above.chunks_exact(stride)).for_each(|(to, from)| *to = from[row]);
        }
        self
    }

    /// `self ← self · right` for a square `right`, with no second copy of `self`.
    pub fn transform(&mut self, right: &Self) {
        let (task, panels) = (TASK_ROWS * self.stride(), Panels::of(right.view()));
        self.values.par_chunks_mut(task).for_each(|rows| {
            let before = Aligned::copy_of(rows);
            rows.fill(0.0);
            add_product(View::new(&before, right.rows), &panels, rows);
        });
    }

    /// `selfᵀ · right`.
    pub fn transposed_times(&self, right: &Self) -> Self {
        let top = std::ptr::eq(self, right).then_some(0);
        let rows = self.rows.div_ceil(PARTIAL_SUMS).max(TASK_ROWS);
        let pairs = self.values.par_chunks(rows * self.stride());
        let parts = pairs.zip(right.values.par_chunks(rows * right.stride())).map(|(a, b)| {
            let mut part = Self::zeros(self.columns, right.columns);
            let (a, b) =
                (a.chunks(TASK_ROWS * self.stride()), b.chunks(TASK_ROWS * right.stride()));
            for (a, b) in a.zip(b) {
                let panels = Panels::of(View::new(b, right.columns));
                add_upper_product(
                    View::new(a, self.columns).transposed(),
                    &panels,
                    top,
                    &mut part.values,
                );
            }
            part
        });
        let sum = Self::sum(self.columns, right.columns, parts.collect());
        if top.is_some() { sum.mirrored() } else { sum }
    }

    /// Adds matrices of the given size, in order.
    pub fn sum(rows: usize, columns: usize, parts: Vec<Self>) -> Self {
        let mut sum = Self::zeros(rows, columns);
        parts.iter().for_each(|part| sum.add_scaled(1.0, part));
        sum
    }

    /// The eigenvalues of a symmetric matrix, largest first and none below 0, and its
    /// eigenvectors as columns.
    pub fn eigen(&self) -> Result<(Vec<f32>, Self)> {
        let size = self.rows;
        let failed = || Error::setting("data", "its values are too large for float32 arithmetic");
        if !self.values.iter().all(|value| value.is_finite()) {
            return Err(failed());
        }
        let upper = (0..size).map(|row| self[row][row..].iter().map(|&x| x.into()).collect());
        let eigen = Eigen::of(upper.collect()).ok_or_else(failed)?;
        let mut order: Vec<_> = (0..size).collect();
        order.sort_by(|&a, &b| eigen.values[b].total_cmp(&eigen.values[a]));
        let values = order.iter().map(|&index| eigen.values[index].max(0.0) as f32).collect();
        Ok((values, Self::from_fn(size, size, |row, at| eigen.vector(order[at], row) as f32)))
    }

    fn view(&self) -> View<'_> {
        View::new(&self.values, self.columns)
    }
}

pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let length = a.len().min(b.len());
    let ((a, rest_of_a), (b, rest_of_b)) = (a[..length].as_chunks(), b[..length].as_chunks());
    let sums = a
        .iter()
        .zip(b)
        .fold(f32x8::ZERO, |sums, (&a, &b)| sums + f32x8::from_array(a) * f32x8::from_array(b));
    sums.to_array().into_iter().chain(rest_of_a.iter().zip(rest_of_b).map(|(a, b)| a * b)).sum()
}

impl Index<usize> for Matrix {
    type Output = [f32];

    #[inline]
    fn index(&self, row: usize) -> &[f32] {
        &self.values[row * self.stride()..][..self.columns]
    }
}

impl IndexMut<usize> for Matrix {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut [f32] {
        let start = row * self.stride();
        &mut self.values[start..][..self.columns]
    }
}
