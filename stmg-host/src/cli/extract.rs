//! `stmg extract`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::data_args::ModelAndData;
use super::listing::{Cell, Format, Listing};
use super::{Reply, Setup};
use crate::{Error, Result};
use stmg_base::output::{OutputFile, are_one_file, cannot_write};
use stmg_base::text::printable_path;
use stmg_data::Dataset;

#[derive(Args)]
pub(super) struct Extract {
    #[command(flatten)]
    input: ModelAndData,
    /// The NPY file to write: one row for each image
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The CSV file that says where each row is from [default: OUT with .index.csv for .npy]
    #[arg(long, value_name = "FILE")]
    index: Option<PathBuf>,
}

impl Extract {
    pub fn run(self, setup: &Setup) -> Result<Reply> {
        let (model, data) = self.input.open_without_labels(setup)?;
        let file = self.input.output(&self.out, &data)?;
        let is_named = self.out.extension().is_some_and(|it| it.eq_ignore_ascii_case("npy"));
        let index = self.index.or(is_named.then(|| self.out.with_extension("index.csv")));
        if index.as_ref().is_some_and(|it| are_one_file(it, &self.out)) {
            return Err(Error::setting("index", "must be another file than `out`"));
        }
        let listed = index.as_ref().map(|path| list_rows(&data, self.input.output(path, &data)?));
        let (listed, runner) = (listed.transpose()?, setup.runner(&model)?);
        runner.extract_to(&data, file)?;
        listed.map(OutputFile::commit).transpose()?;

        let (rows, columns) = (data.len(), model.architecture().features());
        let mut text =
            format!("Wrote {rows} × {columns} features to {}", printable_path(&self.out));
        text.extend(
            index
                .iter()
                .map(|it| format!(", and where each row is from to {}", printable_path(it))),
        );
        let (backend, index) = (setup.run.backend.name(), index.map(|it| it.display().to_string()));
        let json = json!({"images": rows, "features": columns, "backend": backend, "index": index});
        Ok(Reply::new(text, json).with_warnings(runner.warnings()))
    }
}

/// Writes each sample's file, and for a signal its window.
fn list_rows(data: &Dataset, mut file: OutputFile) -> Result<OutputFile> {
    let mut listing = Listing::new("rows", Format::Csv, file.is_terminal());
    listing.add_names("file", std::iter::empty());
    if data.windowed().is_some() {
        ["start", "end"].into_iter().for_each(|key| listing.add_numbers(key));
    }
    for sample in 0..data.len() {
        let row = data.windowed().map_or_else(
            || vec![Cell::Name(data.sample_name(sample))],
            |windows| {
                let name = Cell::Name(windows.recording_name(sample).display().to_string());
                [name].into_iter().chain(windows.times(sample).map(Cell::Number)).collect()
            },
        );
        file.write_all(&listing.chunk([row])).map_err(|cause| cannot_write(file.path(), cause))?;
    }
    Ok(file)
}
