//! Predictions as a table, CSV or JSON, written a chunk at a time. Names stay text in each.

use clap::ValueEnum;
use csv::{QuoteStyle, WriterBuilder};
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::percent;
use super::reply::printable;

/// One very long name should not push every other row off the screen.
const WIDEST_COLUMN: usize = 80;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    Table,
    Csv,
    Json,
}

pub(super) struct Row<'a> {
    pub file: String,
    pub class: &'a str,
    pub confidence: f32,
}

pub(super) struct Listing {
    format: Format,
    escapes_controls: bool,
    /// The widths of a table's files and classes.
    widths: [usize; 2],
}

impl Listing {
    pub fn new(
        format: Format,
        is_terminal: bool,
        files: impl Iterator<Item = String>,
        classes: &[String],
    ) -> Self {
        let is_table = format == Format::Table;
        let widths =
            if is_table { [widest(files), widest(classes.iter().cloned())] } else { [0; 2] };
        Self { format, escapes_controls: is_table || is_terminal, widths }
    }

    /// Some rows. The first chunk starts with the header.
    pub fn chunk<'a>(&self, is_first: bool, rows: impl Iterator<Item = Row<'a>>) -> Vec<u8> {
        let header = match self.format {
            _ if !is_first => String::new(),
            Format::Table => self.table_line("File", "Class", "Confidence"),
            Format::Csv => "file,class,confidence\n".into(),
            Format::Json => r#"{"predictions":["#.into(),
        };
        let name = |name: &str| if self.escapes_controls { printable(name) } else { name.into() };
        let rows = rows.map(|row| {
            (name(&row.file), name(row.class), (f64::from(row.confidence) * 1e4).round() / 1e4)
        });
        let mut text = header.into_bytes();
        match self.format {
            Format::Table => text.extend(rows.flat_map(|(file, class, confidence)| {
                self.table_line(&file, &class, &percent(confidence)).into_bytes()
            })),
            Format::Csv => {
                // Quotes keep a name in one cell where spreadsheets split at semicolons too.
                let mut csv =
                    WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(&mut text);
                for (file, class, confidence) in rows {
                    let cells = [inert(file), inert(class), confidence.to_string()];
                    csv.write_record(cells).expect("rows of one length fit in memory");
                }
            }
            Format::Json => {
                for (index, (file, class, confidence)) in rows.enumerate() {
                    let comma = if is_first && index == 0 { "" } else { "," };
                    let row = json!({"file": file, "class": class, "confidence": confidence});
                    text.extend(format!("{comma}{row}").into_bytes());
                }
            }
        }
        text
    }

    /// What follows the last chunk.
    pub fn end(&self) -> &[u8] {
        if self.format == Format::Json { b"]}\n" } else { b"" }
    }

    fn table_line(&self, file: &str, class: &str, confidence: &str) -> String {
        let gap = |name: &str, width: usize| " ".repeat(width.saturating_sub(name.width()) + 2);
        let (after_file, after_class) = (gap(file, self.widths[0]), gap(class, self.widths[1]));
        format!("{file}{after_file}{class}{after_class}{confidence:>10}\n")
    }
}

fn widest(names: impl Iterator<Item = String>) -> usize {
    names.map(|name| printable(&name).width()).fold("Class".len(), usize::max).min(WIDEST_COLUMN)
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
        let listing = Listing::new(format, is_terminal, names(), &[]);
        let rows = names().map(|file| Row { file, class: "-1", confidence: 0.5 });
        String::from_utf8(listing.chunk(true, rows)).unwrap()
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
