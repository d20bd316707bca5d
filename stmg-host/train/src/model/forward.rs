//! Running stages straight from their matrices, and looking at what they make on the way.

use rayon::prelude::*;
use stmg_core::{Backend, Image, Stage};

use super::{ScaleBytes, Weights};
use crate::base::aligned::Aligned;
use crate::base::matrix::Matrix;
use crate::base::options::Context;
use stmg_base::error::Result;
use stmg_core::internal::{Geometry, Point, Row, Stages, Tree, stage_bytes, write_stage_weights};

/// The stages learned so far, ready to run. The last one need not have its projection yet.
#[derive(Debug)]
pub(crate) struct Forward {
    tree: Tree,
    scales: ScaleBytes,
    weights: Aligned<u8>,
    narrow_filters: Option<Aligned<u8>>,
    backend: Backend,
}

impl Weights {
    /// There must be at least one stage.
    pub fn forward(&self, context: &Context) -> Result<Forward> {
        let (tree, mut bytes) = (self.tree()?, Vec::new());
        for (geometry, weights) in tree.geometries().zip(&self.stages) {
            let start = bytes.len();
            bytes.resize(start + stage_bytes(&geometry), 0);
            write_stage_weights(&geometry, &mut bytes[start..], |part, row, column| {
                weights.parts.get(&part).map_or(0.0, |matrix| matrix[row][column])
            });
        }
        let mut forward = Forward {
            tree,
            scales: self.input.scale_bytes(),
            weights: Aligned::copy_of(&bytes),
            narrow_filters: None,
            backend: context.backend,
        };
        if may_narrow(&tree, context) {
            let stages = forward.stages()?;
            let mut filters = Aligned::zeroed(stages.narrow_bytes());
            stages.write_narrow(&mut filters)?;
            forward.narrow_filters = Some(filters);
        }
        Ok(forward)
    }
}

/// Without contrast normalisation, an offset in the input would use up the narrow path's 16 bits.
pub(super) fn may_narrow(tree: &Tree, context: &Context) -> bool {
    let is_safe = |(index, stage): (usize, &Stage)| {
        !tree.reads_pixels(index) || stage.contrast_epsilon.is_some()
    };
    tree.stages().iter().enumerate().all(is_safe) && !context.exact
}

impl Forward {
    fn stages(&self) -> Result<Stages<'_>> {
        let scales = self.scales.view(self.tree.input().channels)?;
        let stages = Stages::new(&self.tree, scales, &self.weights, self.backend)?;
        Ok(self
            .narrow_filters
            .as_ref()
            .map_or(Ok(stages), |filters| stages.with_narrow(filters))?)
    }

    /// Runs `count` images on all threads, and gives one result for each. It begins as `start()`,
    /// `see` is shown each row of each stage, and `finish` gets the stages' features.
    pub fn each<'i, T: Send>(
        &self,
        count: usize,
        image: impl Fn(usize) -> Image<'i> + Sync,
        start: impl Fn() -> T + Sync,
        see: impl Fn(&mut T, Row) + Sync,
        finish: impl Fn(&mut T, &[f32]) + Sync,
    ) -> Result<Vec<T>> {
        let stages = self.stages()?;
        let buffers = || (vec![0; stages.scratch_bytes()], vec![0.0; stages.features()]);
        let results = (0..count).into_par_iter().map_init(buffers, |(scratch, features), index| {
            let mut result = start();
            stages.run(image(index), scratch, features, &mut |row| see(&mut result, row))?;
            finish(&mut result, features);
            Ok(result)
        });
        results.collect()
    }

    /// The last stage's outputs at `point`, its cells or its smoothed cells: a row for every
    /// `step`-th place of each image.
    pub fn outputs<'i>(
        &self,
        point: Point,
        step: usize,
        count: usize,
        image: impl Fn(usize) -> Image<'i> + Sync,
    ) -> Result<Matrix> {
        let index = self.tree.stages().len() - 1;
        let last @ Geometry { stage, cells, .. } = self.tree.geometry(index);
        let width = if point == Point::Cells { cells[1] } else { last.output().width };
        let signs = stage.outputs() / stage.filters;
        let keep = |values: &mut Vec<f32>, row: Row| {
            if (row.stage, row.point) == (index, point) {
                let pieces = row.pieces().enumerate();
                let kept =
                    pieces.filter(|(at, _)| (row.y * width + at / signs).is_multiple_of(step));
                kept.for_each(|(_, piece)| values.extend_from_slice(piece));
            }
        };
        let images = self.each(count, image, Vec::new, keep, |_, _| {})?;
        let places = images.iter().flat_map(|values| values.chunks_exact(stage.outputs()));
        let mut matrix = Matrix::zeros(places.clone().count(), stage.outputs());
        matrix.each_row_mut().zip(places).for_each(|(to, from)| to.copy_from_slice(from));
        Ok(matrix)
    }
}
