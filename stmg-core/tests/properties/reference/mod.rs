//! What the core computes, written to be read: `f64`, nested vectors, full sorts and no fusion.
//! It shares no arithmetic with the core.

pub mod hidden;
pub mod inference;
pub mod int8;
pub mod learning;
pub mod novelty;
pub mod ops;
pub mod signal;

use stmg_core::Activation;

/// A list of rows.
pub type Matrix = Vec<Vec<f64>>;

pub fn matrix<T>([rows, columns]: [usize; 2], mut f: impl FnMut(usize, usize) -> T) -> Vec<Vec<T>> {
    (0..rows).map(|row| (0..columns).map(|column| f(row, column)).collect()).collect()
}

pub fn column(matrix: &Matrix, index: usize) -> Vec<f64> {
    matrix.iter().map(|row| row[index]).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn length(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// A row vector times a matrix.
pub fn times(vector: &[f64], matrix: &Matrix) -> Vec<f64> {
    let entry = |index: usize| vector.iter().zip(matrix).map(|(x, row)| x * row[index]).sum();
    (0..matrix[0].len()).map(entry).collect()
}

/// Normalises the patch, and returns `√(variance + ε)`.
pub fn normalise(patch: &mut [f64], epsilon: f64) -> f64 {
    let count = patch.len() as f64;
    let mean = patch.iter().sum::<f64>() / count;
    let variance = patch.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
    let deviation = (variance + epsilon).sqrt();
    patch.iter_mut().for_each(|x| *x = (*x - mean) / deviation);
    deviation
}

/// The activation's value and slope at `z`.
pub fn activate(activation: Activation, z: f64) -> (f64, f64) {
    let (sigmoid, soft_abs) = (1.0 / (1.0 + (-z).exp()), (z * z + 1e-8).sqrt());
    match activation {
        Activation::Relu => (z.max(0.0), f64::from(z > 0.0)),
        Activation::Sigmoid => (sigmoid, sigmoid * (1.0 - sigmoid)),
        Activation::Tanh => (z.tanh(), 1.0 - z.tanh().powi(2)),
        Activation::SoftAbs => (soft_abs, z / soft_abs),
        Activation::SquaredRelu => (z.max(0.0).powi(2), 2.0 * z.max(0.0)),
        Activation::HardSigmoid => {
            ((z / 4.0 + 0.5).clamp(0.0, 1.0), f64::from(z.abs() < 2.0) / 4.0)
        }
        other => panic!("the reference lacks {other:?}"),
    }
}
