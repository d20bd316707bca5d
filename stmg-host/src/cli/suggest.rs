//! `stmg suggest`.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::data_args::DataArgs;
use super::listing::{Cell, Format, Listing};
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
        let file =
            self.out.as_ref().map(|out| self.data.output(out, &self.model, &data)).transpose()?;
        let runner = setup.runner(&model)?;
        let suggestions = runner.suggest(&data, self.count)?;

        let is_terminal = file.as_ref().map_or(stdout().is_terminal(), OutputFile::is_terminal);
        let mut listing = Listing::new("suggestions", format, is_terminal);
        listing.add_names("file", suggestions.iter().map(|it| it.name.clone()));
        listing.add_classes(&model, 1);
        let row = |Suggestion { name, answer, .. }: &Suggestion| {
            let class = answer.iter().flat_map(|answer| Cell::of_class(&model, answer));
            [Cell::Name(name.clone())].into_iter().chain(class).collect()
        };
        let mut text = listing.chunk(suggestions.iter().map(row));
        text.extend(listing.end(&data.remarks(), &runner.warnings()));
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
