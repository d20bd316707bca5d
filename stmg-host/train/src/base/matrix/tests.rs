//! Products against plain loops, and eigenvectors against their definition.

use super::{Matrix, dot};
use crate::base::random::{normal, stream};

fn assert_close(found: &Matrix, expected: &Matrix, tolerance: f32) {
    assert_eq!((found.rows(), found.columns()), (expected.rows(), expected.columns()));
    for (found, expected) in found.values().iter().zip(expected.values()) {
        assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
    }
}

#[test]
fn products_match_plain_loops_across_every_block_edge() {
    let random = &mut stream(0, "test");
    for [rows, depth, columns] in [[1, 1, 1], [3, 0, 2], [530, 9, 9], [99, 260, 67], [5, 1100, 17]]
    {
        let (left, right) = (normal(rows, depth, 1.0, random), normal(columns, depth, 1.0, random));
        let expected = Matrix::from_fn(rows, columns, |row, at| dot(&left[row], &right[at]));
        assert_close(&left.times_transposed(&right), &expected, 1e-3);
        assert_close(&left.times(&right.transposed()), &expected, 1e-3);
        assert_close(&left.transposed().transposed_times(&right.transposed()), &expected, 1e-3);
        if depth == columns {
            let mut transformed = left.clone();
            transformed.transform(&right.transposed());
            assert_close(&transformed, &expected, 1e-3);
        }
    }
}

#[test]
fn symmetric_and_triangular_products_skip_only_what_they_may() {
    let matrix = normal(600, 270, 1.0, &mut stream(0, "test"));
    let copy = matrix.clone();
    assert_close(&matrix.times_transposed(&matrix), &matrix.times_transposed(&copy), 0.0);
    assert_close(&matrix.transposed_times(&matrix), &matrix.transposed_times(&copy), 0.0);
    let lower = Matrix::from_fn(340, 270, |row, at| f32::from(at + 70 <= row) * matrix[row][at]);
    let expected = Matrix::from_fn(600, 340, |row, at| dot(&matrix[row], &lower[at]));
    assert_close(&matrix.times_transposed(&lower), &expected, 1e-3);
}

#[test]
fn eigenvectors_are_orthonormal_and_rebuild_the_matrix() {
    let random = &mut stream(0, "test");
    let identity = |size| Matrix::from_fn(size, size, |row, column| f32::from(row == column));
    let mut matrices = vec![Matrix::zeros(4, 4), identity(9), Matrix::from_fn(7, 7, |_, _| 1.0)];
    for [samples, size] in [[5, 1], [5, 2], [40, 3], [200, 45], [6, 45]] {
        let data = normal(samples, size, (samples as f32).sqrt().recip(), random);
        matrices.push(data.transposed_times(&data));
    }
    for matrix in matrices {
        let ((values, vectors), size) = (matrix.eigen().unwrap(), matrix.rows());
        assert!(values.is_sorted_by(|a, b| a >= b));
        assert_close(&vectors.transposed_times(&vectors), &identity(size), 1e-5);
        let scaled = Matrix::from_fn(size, size, |row, at| vectors[row][at] * values[at]);
        assert_close(&scaled.times_transposed(&vectors), &matrix, 1e-5);
    }
}

#[test]
fn the_inverse_root_is_triangular_and_inverts() {
    let random = &mut stream(0, "test");
    for size in [1, 7, 48, 49, 211] {
        let data = normal(3 * size, size, (size as f32).sqrt().recip(), random);
        let matrix = data.transposed_times(&data);
        let root = matrix.inverse_root();
        assert!((0..size).all(|row| root[row][..row].iter().all(|&value| value == 0.0)));
        let identity = Matrix::from_fn(size, size, |row, column| f32::from(row == column));
        assert_close(&root.times_transposed(&root).times(&matrix), &identity, 1e-3);
    }
}
