//! `stmg extract`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::data_args::ModelAndData;
use super::{Reply, Setup};
use crate::Result;
use stmg_base::text::printable_path;

#[derive(Args)]
pub(super) struct Extract {
    #[command(flatten)]
    input: ModelAndData,
    /// The NPY file to write: one row for each image
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Extract {
    pub fn run(self, setup: &Setup) -> Result<Reply> {
        let (model, data) = self.input.open_without_labels(setup)?;
        let file = self.input.output(&self.out, &data)?;
        let (rows, columns) = (data.len(), model.architecture().features());
        let runner = setup.runner(&model)?;
        runner.extract_to(&data, file)?;
        Ok(Reply {
            text: format!("Wrote {rows} × {columns} features to {}", printable_path(&self.out)),
            json: json!({"images": rows, "features": columns, "backend": setup.run.backend.name()}),
            warnings: runner.warnings(),
        })
    }
}
