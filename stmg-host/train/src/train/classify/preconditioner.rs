//! Scaling the features' strongest directions down to the rest.
//!
//! Pooled features are so correlated that a few directions hold most of their variance. Those
//! would limit SGD's step, and the many weak directions, which carry points of accuracy, would
//! never be learned. Only the gradient is scaled, so the optimum stays where it is.

use rayon::prelude::*;
use stmg_core::Backend;

use super::store::{BLOCK, Store};
use crate::base::matrix::Matrix;
use crate::base::random::{Random, normal};
use stmg_base::error::Result;
use stmg_core::internal::{Lhs, Output, PANEL, product};

const DIRECTIONS: usize = 192;
const POWER_ITERATIONS: usize = 2;

pub(super) struct Preconditioner {
    /// Directions × features, cut into panels: orthonormal rows, or zeros past the data's rank.
    panels: Vec<Matrix>,
    /// The mean square along each, largest first.
    variances: Vec<f32>,
}

impl Preconditioner {
    /// Finds the directions by randomised subspace iteration on a sample of the rows.
    pub fn new(store: &Store, sample: &[usize], random: &mut Random) -> Result<Self> {
        let count = DIRECTIONS.min(sample.len()).min(store.features());
        let mut span = normal(sample.len(), count, 1.0, random);
        let directions_of =
            |span: &Matrix| orthonormal(&store.weighted_sums(sample.into(), span).transposed());
        for _ in 0..POWER_ITERATIONS {
            let directions = directions_of(&span)?.0.transposed();
            (span, _) = orthonormal(&store.scores(sample.into(), &directions))?;
        }
        let (directions, squares) = directions_of(&span)?;
        let panel = |first: usize| {
            let width = PANEL.min(directions.rows() - first);
            Matrix::from_fn(count, width, |direction, at| directions[first + at][direction])
        };
        Ok(Self {
            panels: (0..directions.rows()).step_by(PANEL).map(panel).collect(),
            variances: squares.iter().map(|squares| squares / sample.len() as f32).collect(),
        })
    }

    /// Scales each row of `gradient` so that no direction curves more than the weakest one found.
    /// `floor` is the curvature that the penalty and dropout add to every direction.
    pub fn apply(&self, gradient: &mut Matrix, floor: f32) {
        let weakest = self.variances[self.variances.len() - 1] + floor;
        let mut along = self.along(gradient);
        for (row, variance) in along.each_row_mut().zip(&self.variances) {
            // The directions are only so exact in f32, so none is scaled down without limit.
            let kept = (weakest / (variance + floor)).max(1e-4);
            row.iter_mut().for_each(|value| *value *= 1.0 - kept);
        }
        self.subtract(&along, gradient);
    }

    /// Directions × the rows of `gradient`: how far each row goes in each direction.
    fn along(&self, gradient: &Matrix) -> Matrix {
        let (directions, classes) = (self.variances.len(), gradient.rows());
        let parts = self.panels.par_chunks(BLOCK / PANEL).enumerate().map(|(block, panels)| {
            let (mut part, mut turned) =
                (Matrix::zeros(directions, classes), Matrix::zeros(PANEL, classes));
            for (panel, first) in panels.iter().zip((block * BLOCK..).step_by(PANEL)) {
                for (class, row) in gradient.each_row().enumerate() {
                    turned.each_row_mut().zip(&row[first..]).for_each(|(to, &x)| to[class] = x);
                }
                let left = Lhs::new(panel.values(), directions, panel.columns(), panel.stride());
                let (right, width) = (turned.values(), turned.stride());
                product(Backend::default(), left, right, width, part.values_mut(), Output::Add);
            }
            part
        });
        Matrix::sum(directions, classes, parts.collect())
    }

    /// Takes that much of each direction off `gradient`.
    fn subtract(&self, along: &Matrix, gradient: &mut Matrix) {
        let left = Lhs::new(along.values(), along.rows(), along.columns(), along.stride());
        let blocks = gradient.column_blocks_mut(BLOCK).into_par_iter();
        blocks.zip(self.panels.par_chunks(BLOCK / PANEL)).for_each(|(mut pieces, panels)| {
            let mut sums = Matrix::zeros(pieces.len(), PANEL);
            for (panel, first) in panels.iter().zip((0..).step_by(PANEL)) {
                let (right, width, sums) = (panel.values(), panel.stride(), sums.values_mut());
                product(Backend::default(), left.transposed(), right, width, sums, Output::Replace);
                for (piece, sums) in pieces.iter_mut().zip(sums.chunks_exact(width)) {
                    piece[first..].iter_mut().zip(sums).for_each(|(to, sum)| *to -= sum);
                }
            }
        });
    }
}

/// The left singular vectors of a tall matrix, and the squares of its singular values.
fn orthonormal(tall: &Matrix) -> Result<(Matrix, Vec<f32>)> {
    let (squares, vectors) = tall.transposed_times(tall).eigen()?;
    let (size, noise) = (squares.len(), 1e-6 * squares[0]);
    let gain = |at: usize| if squares[at] > noise { squares[at].sqrt().recip() } else { 0.0 };
    let basis = tall.times(&Matrix::from_fn(size, size, |row, at| vectors[row][at] * gain(at)));
    // One Newton step removes the rounding that squaring the matrix left, and keeps the order.
    let overlap = basis.transposed_times(&basis);
    let step = Matrix::from_fn(size, size, |i, j| 1.5 * f32::from(i == j) - 0.5 * overlap[i][j]);
    Ok((basis.times(&step), squares))
}
