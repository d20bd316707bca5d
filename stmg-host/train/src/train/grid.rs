//! The weights that mix a stage's cells into its grid.

use crate::base::matrix::Matrix;
use crate::model::{StageWeights, Weights};
use stmg_base::error::Result;
use stmg_core::internal::Part;

/// A weight below this share of the largest is dropped, which saves its work.
const NEGLIGIBLE: f32 = 0.02;

/// Cells × grid, along one axis. Each place in the grid takes a weighted mean of the cells:
/// Gaussian with σ = `blur` grid cells, or a box where that is 0.
pub(super) fn mix(cells: usize, grid: usize, blur: f32) -> Matrix {
    let mut weights = Matrix::from_fn(grid, cells, |place, cell| {
        let distance = (cell as f32 + 0.5) * grid as f32 / cells as f32 - (place as f32 + 0.5);
        let gaussian = (-0.5 * (distance / blur).powi(2)).exp();
        match (grid, blur > 0.0, cell * grid / cells == place) {
            // A single cell is for textures, where the centre is no better than the edge.
            (1, ..) | (_, false, true) => 1.0,
            (_, true, true) => gaussian.max(NEGLIGIBLE),
            (_, true, false) if gaussian >= NEGLIGIBLE => gaussian,
            _ => 0.0,
        }
    });
    for row in weights.each_row_mut() {
        let sum: f32 = row.iter().sum();
        row.iter_mut().for_each(|weight| *weight /= sum);
    }
    weights.transposed()
}

/// The same stages with another last grid, of at most this side.
pub(super) fn regridded(weights: &Weights, side: usize) -> Result<Weights> {
    let (mut weights, last) = (weights.clone(), weights.stages.len() - 1);
    weights.stages[last].stage.grid = [1; 2];
    let cells = weights.tree()?.geometry(last).cells;
    let StageWeights { stage, parts } = &mut weights.stages[last];
    stage.grid = cells.map(|cells| cells.min(side));
    for (axis, part) in [Part::RowMix, Part::ColumnMix].into_iter().enumerate() {
        parts.insert(part, mix(cells[axis], stage.grid[axis], 0.5));
    }
    Ok(weights)
}
