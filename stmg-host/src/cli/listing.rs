//! Predictions as a table, CSV or JSON, written a chunk at a time. Names stay text in each.

use std::path::Path;

use clap::ValueEnum;
use csv::{QuoteStyle, WriterBuilder};
use serde_json::{Value, json};
use stmg_base::text::{percent, printable, printable_json};
use unicode_width::UnicodeWidthStr;

use super::reply::spelled;
use crate::{Answer, Error, Model, Result};

/// One very long name should not push every other row off the screen.
const WIDEST_COLUMN: usize = 80;
/// Room for a number in a table.
const NUMBER_WIDTH: usize = 8;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    Table,
    Csv,
    Json,
    /// JSON Lines: an object on each line
    Jsonl,
}

impl Format {
    /// The one that was asked for, or else the one that the output's name or `--json` implies.
    pub fn chosen(asked: Option<Self>, out: Option<&Path>, as_json: bool) -> Result<Self> {
        let extension = out.and_then(Path::extension).unwrap_or_default();
        match asked {
            Some(Self::Table | Self::Csv) if as_json && out.is_none() => {
                Err(Error::setting("format", "must be json with `json`, unless there is `out`"))
            }
            Some(format) => Ok(format),
            None if extension.eq_ignore_ascii_case("csv") => Ok(Self::Csv),
            None if extension.eq_ignore_ascii_case("jsonl") => Ok(Self::Jsonl),
            None if extension.eq_ignore_ascii_case("json") || as_json => Ok(Self::Json),
            None => Ok(Self::Table),
        }
    }
}

pub(super) enum Cell {
    Name(String),
    /// From 0 to 1.
    Share(f32),
    Number(f64),
    /// On any scale, with all of its digits.
    Exact(f32),
    Flag(bool),
    /// Only for JSON.
    Json(Value),
}

impl Cell {
    /// An answer's class and its confidence, if the model has classes.
    pub fn of_class(model: &Model, answer: &Answer) -> impl Iterator<Item = Self> + use<> {
        let name = model.class_names().get(answer.class).cloned();
        name.map(|name| [Self::Name(name), Self::Share(answer.confidence)]).into_iter().flatten()
    }
}

struct Column {
    key: String,
    /// In a table.
    width: usize,
    is_name: bool,
}

pub(super) struct Listing {
    pub format: Format,
    escapes_controls: bool,
    columns: Vec<Column>,
    rows: usize,
    /// The key of the rows in JSON.
    noun: &'static str,
}

impl Listing {
    pub fn new(noun: &'static str, format: Format, is_terminal: bool) -> Self {
        let escapes_controls = format == Format::Table || format == Format::Csv && is_terminal;
        Self { format, escapes_controls, columns: Vec::new(), rows: 0, noun }
    }

    /// Adds a column that holds these names. Only a table reads them, for its width.
    pub fn add_names(&mut self, key: &str, names: impl Iterator<Item = String>) {
        let names = names.take_while(|_| self.format == Format::Table);
        let width = names.map(|name| printable(&name).width()).fold(key.len(), usize::max);
        self.columns.push(Column {
            key: key.into(),
            width: width.min(WIDEST_COLUMN),
            is_name: true,
        });
    }

    pub fn add_numbers(&mut self, key: &str) {
        let width = key.len().max(NUMBER_WIDTH);
        self.columns.push(Column { key: key.into(), width, is_name: false });
    }

    /// Adds a class and a confidence for each of up to `ranks` answers.
    pub fn add_classes(&mut self, model: &Model, ranks: usize) {
        for rank in 1..=ranks.min(model.class_names().len()) {
            let end = if rank == 1 { String::new() } else { format!("_{rank}") };
            self.add_names(&format!("class{end}"), model.class_names().iter().cloned());
            self.add_numbers(&format!("confidence{end}"));
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    fn header(&self) -> String {
        let keys = self.columns.iter().map(|column| column.key.as_str());
        let title = |key: &str| key[..1].to_uppercase() + &key[1..].replace('_', " ");
        match self.format {
            Format::Table => self.table_line(keys.map(title)),
            Format::Csv => Vec::from_iter(keys).join(",") + "\n",
            Format::Json => format!(r#"{{"{}":["#, self.noun),
            Format::Jsonl => String::new(),
        }
    }

    /// Some more rows, with a cell for each column. The first comes after the header.
    pub fn chunk(&mut self, rows: impl IntoIterator<Item = Vec<Cell>>) -> Vec<u8> {
        let mut text = Vec::new();
        for row in rows {
            if self.rows == 0 {
                text.extend(self.header().into_bytes());
            } else if self.format == Format::Json {
                text.push(b',');
            }
            self.write(row, &mut text);
            self.rows += 1;
        }
        text
    }

    fn write(&self, row: Vec<Cell>, text: &mut Vec<u8>) {
        let rounded = |number: f64| (number * 1e4).round() / 1e4;
        let values = row.into_iter().map(|cell| match cell {
            Cell::Name(name) if self.escapes_controls => printable(&name).into(),
            Cell::Name(name) => Value::from(name),
            Cell::Share(share) if self.format == Format::Table => {
                percent(rounded(share.into())).into()
            }
            Cell::Share(share) => rounded(share.into()).into(),
            Cell::Number(number) if self.format == Format::Table => format!("{number:.3}").into(),
            Cell::Exact(number) if self.format == Format::Table => {
                format!("{number:.4e}").parse::<f64>().ok().into()
            }
            Cell::Exact(number) => number.to_string().parse::<f64>().ok().into(),
            Cell::Flag(flag) => flag.into(),
            Cell::Json(value) => value,
            Cell::Number(number) => rounded(number).into(),
        });
        let plain = |value: Value| match value {
            Value::String(name) => name,
            other => other.as_f64().map_or(other.to_string(), |number| number.to_string()),
        };
        match self.format {
            Format::Table => text.extend(self.table_line(values.map(plain)).into_bytes()),
            Format::Csv => {
                // Quotes keep a name in one cell where spreadsheets split at semicolons too.
                let mut csv = WriterBuilder::new();
                let mut csv =
                    csv.quote_style(QuoteStyle::NonNumeric).buffer_capacity(256).from_writer(text);
                csv.write_record(values.map(plain).map(inert)).expect("a row fits in memory");
            }
            Format::Json | Format::Jsonl => {
                let keys = self.columns.iter().map(|column| column.key.clone());
                let row = Value::Object(keys.zip(values).collect());
                text.extend(printable_json(&row).into_bytes());
                text.extend((self.format == Format::Jsonl).then_some(b'\n'));
            }
        }
    }

    /// What follows the last chunk.
    pub fn end(&self, remarks: &[String], warnings: &[String]) -> Vec<u8> {
        let mut text = if self.rows == 0 { self.header() } else { String::new() };
        if self.format == Format::Json {
            let [remarks, warnings] = [remarks, warnings].map(spelled);
            let remarks = (!remarks.is_empty()).then(|| format!("\"remarks\":{},", json!(remarks)));
            let end =
                format!("],{}\"warnings\":{}}}", remarks.unwrap_or_default(), json!(warnings));
            text += &(printable_json(&end) + "\n");
        }
        text.into_bytes()
    }

    fn table_line(&self, cells: impl Iterator<Item = String>) -> String {
        let padded = cells.zip(&self.columns).map(|(cell, column)| {
            let gap = " ".repeat(column.width.saturating_sub(cell.width()));
            if column.is_name { cell + &gap } else { gap + &cell }
        });
        Vec::from_iter(padded).join("  ").trim_end().to_owned() + "\n"
    }
}

/// An apostrophe stops a spreadsheet from running a name as a formula. A number such as -1 is safe.
fn inert(name: String) -> String {
    let is_number = name.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']) && !is_number;
    if is_formula || name.starts_with(['\t', '\r']) { format!("'{name}") } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(format: Format, is_terminal: bool, files: &[&str]) -> String {
        let names = || files.iter().map(|&file| file.to_owned());
        let mut listing = Listing::new("predictions", format, is_terminal);
        listing.add_names("file", names());
        listing.add_names("class", std::iter::empty());
        listing.add_numbers("confidence");
        let rows =
            names().map(|file| vec![Cell::Name(file), Cell::Name("-1".into()), Cell::Share(0.5)]);
        String::from_utf8(listing.chunk(rows)).unwrap()
    }

    #[test]
    fn formulas_become_text_and_numbers_stay() {
        let csv = listed(Format::Csv, false, &["=1+1", " @a", "-2+3", "\tx", "a;=b"]);
        let rows =
            ["'=1+1", "' @a", "'-2+3", "'\tx", "a;=b"].map(|file| format!("\"{file}\",-1,0.5"));
        assert_eq!(csv.lines().skip(1).collect::<Vec<_>>(), rows);
    }

    #[test]
    fn no_format_sends_a_control_character_to_a_terminal() {
        for format in [Format::Table, Format::Csv, Format::Json] {
            let text = listed(format, true, &["\u{1b}[2J\u{9b}\r\u{202e}"]);
            assert!(text.chars().all(|c| c == '\n' || (' '..='~').contains(&c)), "{text:?}");
        }
    }

    #[test]
    fn wide_letters_line_up() {
        let table = listed(Format::Table, false, &["猫猫猫.png", "a.png"]);
        assert!(table.lines().all(|line| line.width() == 29), "{table}");
    }
}
