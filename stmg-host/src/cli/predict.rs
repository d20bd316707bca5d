//! `stmg predict`.

use std::io::{ErrorKind, IsTerminal, Write, stdout};
use std::path::{Path, PathBuf};
use std::slice::from_ref;

use clap::Args;
use serde_json::json;
use stmg_base::output::{OutputFile, cannot_write};
use stmg_base::text::printable_path;
use stmg_data::{Dataset, Live};

use super::data_args::ModelAndData;
use super::listing::{Cell, Format, Listing};
use super::{Reply, Setup, objects};
use crate::{Answer, Error, Model, Per, Result, Runner, Segment};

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

impl Predict {
    pub fn run(self, setup: &Setup, as_json: bool) -> Result<Reply> {
        let format = Format::chosen(self.format, self.out.as_deref(), as_json)?;
        if let Some((model, live)) = self.input.open_pipe(setup)? {
            return self.follow(&setup.runner(&model)?, live, format);
        }
        let (model, data) = self.input.open_without_labels(setup)?;
        let mut file = self.out.as_ref().map(|out| self.input.output(out, &data)).transpose()?;
        let is_terminal = file.as_ref().map_or(stdout().is_terminal(), OutputFile::is_terminal);
        // On a terminal the rows are their own progress, and a bar would break them up.
        let runner = if is_terminal { model.runner(&setup.run)? } else { setup.runner(&model)? };
        let mut listing = Listing::new("predictions", format, is_terminal);
        self.add_columns(&mut listing, &model, &data);
        let mut is_closed = false;
        let listed = self.list(&runner, &data, &mut listing, |text| match &mut file {
            Some(file) => file.write_all(text).map_err(|cause| cannot_write(file.path(), cause)),
            None => stdout().write_all(text).map_err(|cause| unwritten(cause, &mut is_closed)),
        });
        if !is_closed {
            listed?;
        }
        let (count, warnings) = (listing.rows(), runner.warnings());
        let Some(file) = file else { return Ok(Reply::default().with_warnings(warnings)) };
        let text = format!("Wrote {count} predictions to {}", printable_path(file.path()));
        file.commit()?;
        let json = json!({"images": count, "backend": setup.run.backend.name()});
        Ok(Reply { text, json, warnings })
    }

    /// Prints each row as soon as its data has come.
    fn follow(&self, runner: &Runner, live: Live, format: Format) -> Result<Reply> {
        if let Some(flag) = self.out.as_ref().map(|_| "out").or(self.top.map(|_| "top")) {
            return Err(Error::setting(flag, "cannot go with standard input"));
        }
        let format = if format == Format::Json { Format::Jsonl } else { format };
        let (mut listing, mut is_closed) =
            (Listing::new("predictions", format, stdout().is_terminal()), false);
        add_places(&mut listing, std::iter::once("-".into()));
        add_answers(&mut listing, runner.model(), 1);
        let mut write = |text: Vec<u8>| {
            let written = stdout().write_all(&text).and_then(|()| stdout().flush());
            written.map_err(|cause| unwritten(cause, &mut is_closed))
        };
        let followed = runner.follow(live, self.per.unwrap_or_default(), |segment| {
            write(listing.chunk([segment_row(runner.model(), "-".into(), &segment)]))
        });
        let followed = followed.and_then(|()| write(listing.end(&[], &[])));
        followed.or_else(|error| if is_closed { Ok(()) } else { Err(error) })?;
        Ok(Reply::default().with_warnings(runner.warnings()))
    }

    fn add_columns(&self, listing: &mut Listing, model: &Model, data: &Dataset) {
        if self.top.is_some() {
            listing.add_names("file", data.cases().iter().map(|case| data.case_name(case.start)));
        } else if let Some(windowed) = data.windowed().filter(|_| model.value_names().is_empty()) {
            let files = windowed.recordings.names.iter().map(|file| file.display().to_string());
            add_places(listing, files);
        } else {
            listing.add_names("file", (0..data.len()).map(|index| data.sample_name(index)));
        }
        if !model.object_names().is_empty() {
            objects::add_columns(listing, listing.format);
        }
        add_answers(listing, model, self.top.unwrap_or(1));
    }

    /// Writes each chunk's predictions before it reads the next chunk.
    fn list(
        &self,
        runner: &Runner,
        data: &Dataset,
        listing: &mut Listing,
        mut write: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let row = |cells, answers: &[Answer]| row(runner.model(), cells, answers);
        if let Some(top) = self.top {
            runner.case_rankings(data, top, |name, answers| {
                write(&listing.chunk([row(vec![Cell::Name(name.into())], answers)]))
            })?;
        } else if let names @ [_, ..] = &runner.model().object_names()[..] {
            runner.find(data, |it| {
                let rows = objects::rows(&data.sample_name(it.sample), &it, names, listing.format);
                write(&listing.chunk(rows))
            })?;
        } else if !runner.model().value_names().is_empty() {
            runner.measure(data, |it| {
                let numbers = it
                    .values
                    .iter()
                    .zip(&it.intervals)
                    .flat_map(|(&value, &[low, high])| [value, low, high]);
                let mut cells = vec![Cell::Name(data.sample_name(it.sample))];
                cells.extend(numbers.map(Cell::Exact));
                cells.extend(
                    it.novelty
                        .into_iter()
                        .flat_map(|novelty| [Cell::Number(novelty.into()), Cell::Flag(it.unknown)]),
                );
                write(&listing.chunk([cells]))
            })?;
        } else if data.signal().is_some() || self.per.is_some() {
            runner.timeline(data, self.per.unwrap_or_default(), |segment| {
                write(&listing.chunk([segment_row(
                    runner.model(),
                    segment.file.display().to_string(),
                    &segment,
                )]))
            })?;
        } else {
            let named =
                |it: &Answer| row(vec![Cell::Name(data.sample_name(it.sample))], from_ref(it));
            runner.predict_in_chunks(data, |all| write(&listing.chunk(all.iter().map(named))))?;
        }
        write(&listing.end(&data.remarks(), &runner.warnings()))
    }
}

fn add_places(listing: &mut Listing, files: impl Iterator<Item = String>) {
    listing.add_names("file", files);
    listing.add_numbers("start");
    listing.add_numbers("end");
}

fn add_answers(listing: &mut Listing, model: &Model, ranks: usize) {
    listing.add_classes(model, ranks);
    for at in 1..=model.value_names().len() {
        let end = if at == 1 { String::new() } else { format!("_{at}") };
        ["value", "low", "high"].iter().for_each(|key| listing.add_numbers(&format!("{key}{end}")));
    }
    if model.novelty_grid().is_some() {
        listing.add_numbers("novelty");
        listing.add_numbers("unknown");
    }
}

fn row(model: &Model, mut cells: Vec<Cell>, answers: &[Answer]) -> Vec<Cell> {
    cells.extend(answers.iter().flat_map(|it| Cell::of_class(model, it)));
    if let Some(novelty) = answers[0].novelty {
        cells.extend([Cell::Number(novelty.into()), Cell::Flag(answers[0].unknown)]);
    }
    cells
}

fn segment_row(model: &Model, file: String, segment: &Segment) -> Vec<Cell> {
    let place = vec![Cell::Name(file), Cell::Number(segment.start), Cell::Number(segment.end)];
    row(model, place, from_ref(&segment.answer))
}

/// Notes whether a reader such as `head` has seen enough.
fn unwritten(cause: std::io::Error, is_closed: &mut bool) -> Error {
    *is_closed = cause.kind() == ErrorKind::BrokenPipe;
    cannot_write(Path::new("standard output"), cause)
}
