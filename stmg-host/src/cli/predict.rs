//! `stmg predict`.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::Reply;
use super::Setup;
use super::data_args::ModelAndData;
use super::listing::{Cell, Column, Format, Listing};
use super::reply::spelled;
use crate::{Answer, Model, Per, Runner};
use stmg_base::error::Result;
use stmg_base::output::cannot_write;
use stmg_base::text::printable_path;
use stmg_data::Dataset;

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
    /// What a row stands for, in recordings [default: a file for clips, or else an event]
    #[arg(long)]
    per: Option<Per>,
    /// List the K likeliest classes of each sample, clip, or window of a log
    #[arg(long, value_name = "K", conflicts_with = "per")]
    top: Option<usize>,
}

/// On a terminal the rows are their own progress, and a bar would break them up.
fn runner<'a>(model: &'a Model, setup: &Setup, is_terminal: bool) -> Result<Runner<'a>> {
    if is_terminal { model.runner(&setup.run) } else { setup.runner(model) }
}

impl Predict {
    pub fn run(self, setup: &Setup, as_json: bool) -> Result<Reply> {
        let format = Format::chosen(self.format, self.out.as_deref(), as_json)?;
        let (model, data) = self.input.open_without_labels(setup)?;
        let file = self.out.as_ref().map(|out| self.input.output(out, &data)).transpose()?;
        let Some(mut file) = file else {
            return self.print(&model, &data, format, setup);
        };
        let runner = runner(&model, setup, file.is_terminal())?;
        let count = self.list(&runner, &data, format, file.is_terminal(), |text| {
            file.write_all(text).map_err(|cause| cannot_write(file.path(), cause))
        })?;
        let text = format!("Wrote {count} predictions to {}", printable_path(file.path()));
        file.commit()?;
        let json = json!({"images": count, "backend": setup.run.backend.name()});
        Ok(Reply { text, json, warnings: runner.warnings() })
    }

    fn print(&self, model: &Model, data: &Dataset, format: Format, setup: &Setup) -> Result<Reply> {
        let (mut out, mut is_closed) = (io::stdout(), false);
        let is_terminal = out.is_terminal();
        let runner = runner(model, setup, is_terminal)?;
        let listed = self.list(&runner, data, format, is_terminal, |text| {
            out.write_all(text).map_err(|cause| {
                is_closed = cause.kind() == ErrorKind::BrokenPipe;
                cannot_write(Path::new("standard output"), cause)
            })
        });
        // A reader such as `head` has seen enough.
        if !is_closed {
            listed?;
        }
        Ok(Reply::default().with_warnings(runner.warnings()))
    }

    /// Writes each chunk's predictions before it reads the next chunk, and counts them.
    fn list(
        &self,
        runner: &Runner,
        data: &Dataset,
        format: Format,
        is_terminal: bool,
        mut write: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<usize> {
        if let Some(top) = self.top {
            return super::top::list(runner, data, top, format, is_terminal, write);
        }
        let (classes, is_timed) =
            (runner.model().class_names(), data.signal().is_some() || self.per.is_some());
        // Only a table needs the widths, and a long recording has a name for each window.
        let named = if format == Format::Table { data.len() } else { 0 };
        let mut columns = match data.windowed() {
            Some(windowed) => {
                let files = windowed.recordings.names.iter().map(|file| file.display().to_string());
                vec![
                    Column::of_names("file", files),
                    Column::of_numbers("start"),
                    Column::of_numbers("end"),
                ]
            }
            None => vec![Column::of_names("file", (0..named).map(|index| data.sample_name(index)))],
        };
        if !classes.is_empty() {
            let class = Column::of_names("class", classes.iter().cloned());
            columns.extend([class, Column::of_numbers("confidence")]);
        }
        if runner.model().novelty_grid().is_some() {
            columns.extend(["novelty", "unknown"].map(Column::of_numbers));
        }
        let row = |mut cells: Vec<Cell>, answer: &Answer| {
            if let Some(class) = classes.get(answer.class) {
                cells.extend([Cell::Name(class.clone()), Cell::Share(answer.confidence)]);
            }
            cells.extend(super::novelty::cells(answer));
            cells
        };
        let mut listing = Listing::new(format, is_terminal, columns);
        if is_timed {
            runner.timeline(data, self.per.unwrap_or_default(), |segment| {
                let file = Cell::Name(segment.file.display().to_string());
                let place = vec![file, Cell::Number(segment.start), Cell::Number(segment.end)];
                write(&listing.chunk([row(place, &segment.answer)]))
            })?;
        } else {
            runner.predict_in_chunks(data, |answers| {
                let rows =
                    answers.iter().map(|it| row(vec![Cell::Name(data.sample_name(it.sample))], it));
                write(&listing.chunk(rows))
            })?;
        }
        write(&listing.end(&spelled(&data.remarks()), &spelled(&runner.warnings())))?;
        Ok(listing.rows())
    }
}
