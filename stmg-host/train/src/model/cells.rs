//! What a pooled head reads of each sample.

use stmg_core::Image;
use stmg_core::internal::backpropagation::take_roots;
use stmg_core::internal::{Point, Row};

use super::Runner;
use super::engine::Engine;
use crate::base::matrix::Matrix;
use stmg_base::error::{Error, InFile, Result};

impl Runner<'_> {
    /// On this thread, writes a row for each cell of each image's last stage, as a projection would
    /// read it. Returns a row for each image's features.
    pub(crate) fn cells(&self, images: &[Image], cells: &mut Matrix) -> Result<Matrix> {
        let (model, path) = (self.model().architecture(), self.model().path());
        let Engine::Float(float) = self.ready()? else {
            return Err(Error::file(path, stmg_core::Error::WrongPrecision));
        };
        let (stages, last) = (float.stages(), model.stages().len() - 1);
        let (stage, [rows, columns]) = (model.stages()[last], model.geometry(last).cells);
        let signs = stage.outputs() / stage.filters;
        cells.reshape(images.len() * rows * columns, stage.outputs());
        let mut features = Matrix::zeros(images.len(), model.features());
        let mut scratch = vec![0; stages.scratch_bytes()];
        for (index, &image) in images.iter().enumerate() {
            let keep = &mut |row: Row| {
                if (row.stage, row.point) == (last, Point::Cells) {
                    for (at, piece) in row.pieces().enumerate() {
                        let cell = &mut cells[(index * rows + row.y) * columns + at / signs];
                        cell[at % signs * stage.filters..][..stage.filters].copy_from_slice(piece);
                    }
                }
            };
            stages.run(image, &mut scratch, &mut features[index], keep).in_file(path)?;
        }
        if stage.square_root {
            take_roots(self.context().backend, cells.values_mut());
        }
        Ok(features)
    }
}
