//! Looking into a forward pass, a row at a time.

use crate::Stage;
use crate::simd::padded;

/// What is shown each row that a stage makes, from the top down.
pub type Tap<'t> = &'t mut dyn FnMut(Row);

/// A place on a stage's way from its cells to the next stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// The cells, before any square root.
    Cells,
    /// What the projection reads: the cells after smoothing and any square root.
    Smoothed,
    /// The next stage's input.
    Projected,
}

/// One row of a stage's values.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The index of the stage.
    pub stage: usize,
    /// Which of its values these are.
    pub point: Point,
    /// The row's number.
    pub y: usize,
    /// Runs of `run` values, which start `stride` apart.
    values: &'a [f32],
    run: usize,
    stride: usize,
}

impl<'a> Row<'a> {
    /// A row of cells, each with every sign's filters padded.
    pub(crate) fn of_cells(
        index: usize,
        stage: &Stage,
        point: Point,
        y: usize,
        values: &'a [f32],
    ) -> Self {
        Self { stage: index, point, y, values, run: stage.filters, stride: padded(stage.filters) }
    }

    pub(crate) fn of_map(stage: usize, y: usize, values: &'a [f32]) -> Self {
        let (run, stride) = (values.len(), values.len());
        Self { stage, point: Point::Projected, y, values, run, stride }
    }

    /// Its values in order, in pieces: column by column, and in each the outputs or channels.
    pub fn pieces(self) -> impl Iterator<Item = &'a [f32]> {
        self.values.chunks_exact(self.stride).map(move |piece| &piece[..self.run])
    }
}
