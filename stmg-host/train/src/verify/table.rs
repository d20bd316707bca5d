//! The matrices of a golden file.

use serde::Deserialize;

use crate::base::matrix::Matrix;
use stmg_base::error::{Error, Result};

const MOST_SIDE: usize = 2048;

/// A list of rows, known to be of one length and not empty.
#[derive(Deserialize)]
#[serde(try_from = "Vec<Vec<f64>>")]
pub(super) struct Table {
    pub rows: usize,
    pub columns: usize,
    pub values: Vec<f64>,
}

impl TryFrom<Vec<Vec<f64>>> for Table {
    type Error = String;

    fn try_from(list: Vec<Vec<f64>>) -> Result<Self, String> {
        let (rows, columns) = (list.len(), list.first().map_or(0, Vec::len));
        if columns == 0 || rows.max(columns) > MOST_SIDE {
            return Err(format!("a matrix must have 1 to {MOST_SIDE} rows and columns"));
        }
        if list.iter().any(|row| row.len() != columns) {
            return Err("a matrix has rows of different lengths".into());
        }
        Ok(Self { rows, columns, values: list.concat() })
    }
}

impl Table {
    pub fn get(&self, row: usize, column: usize) -> f32 {
        self.values[row * self.columns + column] as f32
    }

    pub fn to_matrix(&self) -> Matrix {
        Matrix::from_fn(self.rows, self.columns, |row, column| self.get(row, column))
    }

    /// The values, if the table has the size that the rest of its case calls for.
    pub fn sized(&self, key: &str, [rows, columns]: [usize; 2]) -> Result<&[f64]> {
        if [self.rows, self.columns] == [rows, columns] {
            return Ok(&self.values);
        }
        let cause = format!("is {} × {}, but must be {rows} × {columns}", self.rows, self.columns);
        Err(Error::setting(key, cause))
    }
}

pub(super) fn expect_length(key: &str, given: usize, expected: usize) -> Result<()> {
    if given == expected {
        return Ok(());
    }
    Err(Error::setting(key, format!("has {given} entries, but must have {expected}")))
}

/// Each row and column of a matrix of this size, row by row.
pub(super) fn entries([rows, columns]: [usize; 2]) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
}
