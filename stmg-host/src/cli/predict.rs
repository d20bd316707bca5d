//! `stmg predict`.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use stmg_core::Prediction;

use super::Reply;
use super::data_args::ModelAndData;
use super::listing::{Format, Listing, Row};
use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::model::{Model, Runner};
use crate::options::RunOptions;
use crate::output::{OutputFile, cannot_write};

#[derive(Args)]
pub(super) struct Predict {
    #[command(flatten)]
    input: ModelAndData,
    /// How to list the predictions [default: as --out is named, or else table]
    #[arg(long)]
    format: Option<Format>,
    /// The file to write, in place of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Predict {
    pub fn run(self, run: &RunOptions, as_json: bool) -> Result<Reply> {
        let format = self.format(as_json)?;
        let file = self
            .out
            .as_ref()
            .map(|out| OutputFile::sparing(out, self.input.paths()))
            .transpose()?;
        let (model, data) = self.input.open()?;
        let Some(mut file) = file else {
            return print(&model, &data, format, run).map(|()| Reply::already_printed());
        };
        list(&model.runner(run)?, &data, format, false, |text| {
            file.write_all(text).map_err(|cause| cannot_write(file.path(), cause))
        })?;
        let text = format!("Wrote {} predictions to {}", data.len(), file.path().display());
        file.commit()?;
        Ok(Reply { text, json: json!({"images": data.len(), "backend": run.backend.name()}) })
    }

    fn format(&self, as_json: bool) -> Result<Format> {
        let extension = self.out.as_deref().and_then(Path::extension).unwrap_or_default();
        match self.format {
            Some(Format::Table | Format::Csv) if as_json && self.out.is_none() => {
                Err(Error::setting("--format", "must be json with --json, unless there is --out"))
            }
            Some(format) => Ok(format),
            None if extension.eq_ignore_ascii_case("csv") => Ok(Format::Csv),
            None if extension.eq_ignore_ascii_case("json") || as_json => Ok(Format::Json),
            None => Ok(Format::Table),
        }
    }
}

fn print(model: &Model, data: &Dataset, format: Format, run: &RunOptions) -> Result<()> {
    let (mut out, mut is_closed) = (io::stdout(), false);
    // On a terminal the rows are their own progress, and a bar would break them up.
    let is_terminal = out.is_terminal();
    let runner = model.runner(&if is_terminal { run.quiet() } else { *run })?;
    let listed = list(&runner, data, format, is_terminal, |text| {
        out.write_all(text).map_err(|cause| {
            is_closed = cause.kind() == ErrorKind::BrokenPipe;
            cannot_write(Path::new("standard output"), cause)
        })
    });
    // A reader such as `head` has seen enough.
    if is_closed { Ok(()) } else { listed }
}

/// Writes each chunk's predictions before it reads the next chunk.
fn list(
    runner: &Runner,
    data: &Dataset,
    format: Format,
    is_terminal: bool,
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (width, classes) = (runner.classes()?, runner.model().class_names());
    let files = (0..data.len()).map(|index| data.sample_name(index));
    let listing = Listing::new(format, is_terminal, files, classes);
    runner.stream("Predicting", data, |range, images| {
        let scores = runner.scores(images)?;
        let rows = range.clone().zip(scores.chunks_exact(width)).map(|(index, scores)| {
            let Prediction { class, confidence, .. } = Prediction::from_scores(scores);
            Row { file: data.sample_name(index), class: &classes[class], confidence }
        });
        write(&listing.chunk(range.start == 0, rows))
    })?;
    write(listing.end())
}
