//! `stmg extract`.

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use clap::Args;
use serde_json::json;

use super::Reply;
use super::data_args::ModelAndData;
use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::model::{Runner, image_at};
use crate::options::RunOptions;
use crate::output::{NpyF32Writer, OutputFile, npy_f32_writer};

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
        write_features(&model.runner(run)?, &data, npy_f32_writer(file, rows, columns)?)?;
        Ok(Reply {
            text: format!("Wrote {rows} × {columns} features to {}", self.out.display()),
            json: json!({"images": rows, "features": columns, "backend": run.backend.name()}),
        })
    }
}

/// The writer has a thread of its own, so that waiting for the disk idles no core.
fn write_features(runner: &Runner, data: &Dataset, mut writer: NpyF32Writer) -> Result<()> {
    let columns = runner.model().architecture().features();
    let (queue, chunks) = mpsc::sync_channel::<Vec<f32>>(1);
    let mut written = Ok(());
    let computed = thread::scope(|scope| {
        scope.spawn(|| written = chunks.into_iter().try_for_each(|rows| writer.write_rows(&rows)));
        runner.stream("Extracting", data, move |range, images| {
            let mut rows = vec![0.0; range.len() * columns];
            runner.write_features(|index| image_at(images, index), &mut rows)?;
            // Only a failed writer stops listening, and its own error comes first.
            queue.send(rows).map_err(|_| Error::setting("--out", "cannot be written"))
        })
    });
    written.and(computed)?;
    writer.commit()
}
