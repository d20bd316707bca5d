//! `stmg suggest`.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::data_args::DataArgs;
use super::listing::{Cell, Column, Format, Listing};
use super::reply::spelled;
use super::{Reply, Setup};
use crate::{Model, Result, Suggestion, data};
use stmg_base::output::OutputFile;
use stmg_base::text::printable_path;

#[derive(Args)]
pub(super) struct Suggest {
    /// A model file, with or without a classifier
    model: PathBuf,
    #[command(flatten)]
    data: DataArgs,
    /// How many samples to list
    #[arg(long, default_value_t = 20, value_name = "N")]
    count: usize,
    /// How to list them [default: as --out is named, or else table]
    #[arg(long)]
    format: Option<Format>,
    /// The file to write, in place of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Suggest {
    pub fn run(self, setup: &Setup, as_json: bool) -> Result<Reply> {
        let format = Format::chosen(self.format, self.out.as_deref(), as_json)?;
        let model = Model::open(&self.model)?;
        let options = self.data.options(setup).for_model(&model);
        let data = data::open_unlabelled(&self.data.data, &options)?;
        setup.tell_of(&data);
        let create = |out: &PathBuf| {
            data.spare(out)?;
            OutputFile::sparing(out, self.data.paths().chain([&self.model]))
        };
        let file = self.out.as_ref().map(create).transpose()?;
        let runner = setup.runner(&model)?;
        let suggestions = runner.suggest(&data, self.count)?;

        let is_terminal = file.as_ref().map_or(stdout().is_terminal(), OutputFile::is_terminal);
        let mut listing = listing(&model, &suggestions, format, is_terminal);
        let mut text = listing.chunk(suggestions.iter().map(|it| row(&model, it)));
        text.extend(listing.end(&spelled(&data.remarks()), &spelled(&runner.warnings())));
        let reply = match file {
            None => Reply::new(String::from_utf8_lossy(&text).into(), json!(null)),
            Some(file) => {
                let (count, out) = (suggestions.len(), printable_path(file.path()));
                file.write_all_and_commit(&text)?;
                Reply::new(format!("Wrote {count} suggestions to {out}"), json!({"count": count}))
            }
        };
        Ok(reply.with_warnings(runner.warnings()))
    }
}

fn listing(
    model: &Model,
    suggestions: &[Suggestion],
    format: Format,
    is_terminal: bool,
) -> Listing {
    let mut columns = vec![Column::of_names("file", suggestions.iter().map(|it| it.name.clone()))];
    if !model.class_names().is_empty() {
        columns.push(Column::of_names("class", model.class_names().iter().cloned()));
        columns.push(Column::of_numbers("confidence"));
    }
    Listing::new(format, is_terminal, columns).of("suggestions")
}

fn row(model: &Model, suggestion: &Suggestion) -> Vec<Cell> {
    let mut cells = vec![Cell::Name(suggestion.name.clone())];
    if let Some(answer) = &suggestion.answer {
        cells.push(Cell::Name(model.class_names()[answer.class].clone()));
        cells.push(Cell::Share(answer.confidence));
    }
    cells
}
