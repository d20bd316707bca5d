//! `stmg extract`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::Reply;
use super::data_args::ModelAndData;
use crate::error::Result;
use crate::model::image_at;
use crate::options::RunOptions;
use crate::output::{OutputFile, npy_f32_writer};

#[derive(Args)]
pub(super) struct Extract {
    #[command(flatten)]
    input: ModelAndData,
    /// The NPY file to write: one row for each image
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Extract {
    pub fn run(self, run: &RunOptions) -> Result<Reply> {
        let file = OutputFile::sparing(&self.out, self.input.paths())?;
        let (model, data) = self.input.open()?;
        let (rows, columns) = (data.len(), model.architecture().features());
        let (runner, mut writer) = (model.runner(run)?, npy_f32_writer(file, rows, columns)?);
        // Each chunk is written while the next is computed.
        let (mut ready, mut next) = (Vec::new(), Vec::new());
        runner.stream("Extracting", &data, |range, images| {
            next.resize(range.len() * columns, 0.0);
            let (written, computed) = rayon::join(
                || writer.write_rows(&ready),
                || runner.write_features(|index| image_at(images, index), &mut next),
            );
            std::mem::swap(&mut ready, &mut next);
            written.and(computed)
        })?;
        writer.write_rows(&ready)?;
        writer.commit()?;
        Ok(Reply {
            text: format!("Wrote {rows} × {columns} features to {}", self.out.display()),
            json: json!({"images": rows, "features": columns, "backend": run.backend.name()}),
        })
    }
}
