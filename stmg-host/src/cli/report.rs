//! `stmg report`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::data_args::ModelAndData;
use super::{Reply, percent};
use crate::error::Result;
use crate::options::RunOptions;
use crate::output::OutputFile;
use crate::report::report;

#[derive(Args)]
pub(super) struct Report {
    #[command(flatten)]
    input: ModelAndData,
    /// The HTML file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Report {
    pub fn run(self, run: &RunOptions) -> Result<Reply> {
        let file = OutputFile::sparing(&self.out, self.input.paths())?;
        let (model, data) = self.input.open()?;
        let page = report(&model, &data, run)?;
        file.write_all_and_commit(page.html.as_bytes())?;
        let mut text = format!("Wrote {}\n", self.out.display());
        let mut json = json!({"images": data.len(), "backend": run.backend.name()});
        if let Some(accuracy) = page.accuracy {
            text += &format!("Test accuracy: {}\n", percent(accuracy));
            json["test_accuracy"] = accuracy.into();
        }
        Ok(Reply { text, json })
    }
}
