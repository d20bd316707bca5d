//! A delimited text file as a header and rows of cells.

use std::fmt::Display;
use std::io::{BufReader, Read};
use std::path::Path;

use csv::{ErrorKind, ReaderBuilder, StringRecord, Trim};

use super::columns::is_label_name;
use super::numbers::is_number;
use crate::text::{self, Text};
use stmg_base::error::{Error, Result};

/// In order of preference: a comma or a space may be part of a number.
const DELIMITERS: [u8; 5] = *b"\t;|, ";
/// How much of the top of a file decides its layout.
const SAMPLE_ROWS: usize = 100;
const SAMPLE_CELLS: usize = 1 << 18;
/// From this many columns on, a first row of 0, 1, 2… is taken for their names.
const SURELY_NUMBERED: usize = 32;
/// Fewer numbers in a row could rise evenly by chance.
const FEWEST_STEPS: usize = 11;

pub(in crate::formats) struct Sheet<'a> {
    pub path: &'a Path,
    pub delimiter: u8,
    /// The names of the columns, in lower case.
    pub header: Option<Vec<String>>,
    /// The first rows of data.
    pub sample: Vec<StringRecord>,
    text: Text<'a>,
    /// The titles and the header.
    skipped: usize,
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// The most common number of filled cells.
fn usual_width(rows: &[StringRecord]) -> usize {
    let widths: Vec<_> = rows.iter().map(filled).collect();
    let votes = |width: &usize| (widths.iter().filter(|&other| other == width).count(), *width);
    widths.iter().copied().max_by_key(votes).unwrap_or(0)
}

/// Whether a first row is the wavelengths of spectra, or the like: its numbers go one way in like
/// steps, and those of the rows below do not.
fn is_axis(first: &StringRecord, rest: &[StringRecord]) -> bool {
    let is_even = |row: &StringRecord| {
        let numbers = row.iter().filter_map(super::numbers::with_either_mark);
        let steps = Vec::from_iter(numbers.clone().zip(numbers.skip(1)).map(|(a, b)| b - a));
        let mean = steps.iter().sum::<f64>() / steps.len() as f64;
        steps.len() >= FEWEST_STEPS && steps.iter().all(|step| (0.5..2.0).contains(&(step / mean)))
    };
    is_even(first) && rest.len() > 1 && !rest.iter().any(is_even)
}

impl<'a> Sheet<'a> {
    /// `label_column` helps to recognise a header whose other names are numbers.
    pub fn open(path: &'a Path, label_column: Option<&str>) -> Result<Self> {
        let text = Text::open(path)?;
        let mut sheet =
            Self { path, delimiter: b',', header: None, sample: Vec::new(), text, skipped: 0 };
        for delimiter in DELIMITERS {
            sheet.delimiter = delimiter;
            sheet.sample = sheet.top()?;
            let lists_files =
                || sheet.sample.iter().all(|row| Path::new(&row[0]).extension().is_some());
            let splits_names = delimiter == b' '
                && !sheet.sample.iter().flatten().any(is_number)
                && !lists_files();
            if usual_width(&sheet.sample) > 1 && !splits_names {
                break;
            }
            sheet.sample.clear();
        }
        if sheet.sample.is_empty() {
            sheet.delimiter = b',';
            sheet.sample = sheet.top()?;
        }
        sheet.skip_titles();
        sheet.take_header(label_column)?;
        if sheet.sample.is_empty() {
            return Err(Error::file(path, "is empty: it holds no rows of data"));
        }
        Ok(sheet)
    }

    fn top(&self) -> Result<Vec<StringRecord>> {
        let (mut rows, mut cells) = (Vec::new(), 0);
        for row in self.rows()?.take(SAMPLE_ROWS) {
            let row = row?;
            cells += row.len();
            rows.push(row);
            if cells > SAMPLE_CELLS && rows.len() > 2 {
                break;
            }
        }
        Ok(rows)
    }

    fn skip_titles(&mut self) {
        let width = usual_width(&self.sample);
        let is_title = |pair: &[StringRecord]| {
            let first = pair[0].iter().find(|cell| !cell.is_empty()).unwrap_or_default();
            let is_short = filled(&pair[0]) < width.saturating_sub(1).max(2).min(width);
            let is_above_header = width > 1 && !pair.iter().flatten().any(is_number);
            let is_over_index = pair[0].len() == width && pair[0][0].is_empty() && width == 2;
            !is_number(first) && is_short && !is_over_index
                || first.starts_with('#') && is_above_header
        };
        self.skipped = self.sample.windows(2).take_while(|pair| is_title(pair)).count();
        self.sample.drain(..self.skipped);
    }

    fn take_header(&mut self, label_column: Option<&str>) -> Result<()> {
        let Some((first, rest)) = self.sample.split_first() else { return Ok(()) };
        let mut names: Vec<_> = first.iter().map(str::to_lowercase).collect();
        // NumPy writes its header as a comment.
        if self.delimiter == b' ' && names[0] == "#" {
            names.remove(0);
        } else if let Some(name) = names[0].strip_prefix("# ") {
            names[0] = name.into();
        }
        let numbers: Vec<_> = names.iter().filter(|name| is_number(name)).collect();
        let is_label = |name: &String| {
            is_label_name(name)
                || !is_number(name)
                    && label_column.is_some_and(|asked| asked.to_lowercase() == *name)
        };
        if !numbers.is_empty() && !names.iter().any(is_label) && !is_axis(first, rest) {
            // pandas numbers the columns that have no name.
            let is_numbered = numbers.iter().zip(0..).all(|(name, at)| **name == at.to_string());
            let has_index = names[0].is_empty() && rest.iter().all(|row| !row[0].is_empty());
            if !is_numbered || numbers.len() < 2 && !has_index {
                return Ok(());
            }
            let has_fractions =
                rest.iter().flatten().any(|cell| is_number(cell) && cell.contains(['.', ',']));
            if !has_index && numbers.len() == 2 {
                return Ok(());
            }
            if !has_index && !has_fractions && numbers.len() < SURELY_NUMBERED {
                let cause =
                    "0, 1, 2… could be a header or a sample; name the columns in the first line";
                return Err(self.error(first, cause));
            }
        }
        // R leaves out the name of its column of row names.
        if rest.first().is_some_and(|row| {
            row.len() == names.len() + 1 && &row[0] == "1" && filled(row) == row.len()
        }) {
            names.insert(0, String::new());
        }
        self.header = Some(names);
        self.sample.remove(0);
        self.skipped += 1;
        Ok(())
    }

    /// The rows of data, without blank ones.
    pub fn rows(&self) -> Result<impl Iterator<Item = Result<StringRecord>>> {
        self.rows_after(self.skipped)
    }

    /// The same with the header, as it was written. A row of names may be data after all.
    pub fn rows_with_header(&self) -> Result<impl Iterator<Item = Result<StringRecord>>> {
        self.rows_after(self.skipped - usize::from(self.header.is_some()))
    }

    /// A column's name, or nothing.
    pub fn name(&self, column: usize) -> &str {
        self.header.as_ref().and_then(|names| names.get(column)).map_or("", String::as_str)
    }

    /// A column's first cells.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.sample.iter().map(move |row| row.get(column).unwrap_or_default())
    }

    pub fn warning(&self) -> Option<String> {
        self.text.warning()
    }

    /// Whether a quoted cell runs on over lines that are rows of their own.
    fn swallows_rows(&self, row: &StringRecord) -> bool {
        let delimiter = char::from(self.delimiter);
        row.as_slice().contains(['\n', '\r'])
            && row.iter().any(|cell| {
                let lines = cell.split(['\n', '\r']).skip(1);
                let mut rows =
                    lines.filter(|line| line.split(delimiter).count() >= row.len().max(2));
                rows.clone().nth(2).is_some()
                    || rows.any(|line| line.split(delimiter).any(is_number))
            })
    }

    fn rows_after(&self, skipped: usize) -> Result<impl Iterator<Item = Result<StringRecord>>> {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.delimiter).has_headers(false).flexible(true).trim(Trim::All);
        let rows = builder.from_reader(self.text.read()?).into_records().map(|row| match row {
            Ok(row) if self.swallows_rows(&row) => Err(self.error(
                &row,
                "a quote is not closed, and would take in the rows below; close or remove it",
            )),
            Ok(row) if self.delimiter == b' ' => {
                let mut cells: StringRecord = row.iter().filter(|cell| !cell.is_empty()).collect();
                cells.set_position(row.position().cloned());
                Ok(cells)
            }
            Ok(row) => Ok(row),
            Err(error) if matches!(error.kind(), ErrorKind::Utf8 { .. }) => {
                Err(Error::file(self.path, text::NOT_UNICODE))
            }
            Err(error) => Err(Error::file(self.path, error)),
        });
        Ok(rows.filter(|row| !row.as_ref().is_ok_and(|row| filled(row) == 0)).skip(skipped))
    }

    /// An error that names the line of `row`.
    pub fn error(&self, row: &StringRecord, cause: impl Display) -> Error {
        // The reader's own count is off after blank lines and with CR or CRLF endings.
        let start = row.position().map_or(0, csv::Position::byte);
        let bytes = self.text.read().into_iter().flat_map(|text| BufReader::new(text).bytes());
        let (mut line, mut previous) = (1, 0);
        for (at, byte) in (0..).zip(bytes.map_while(Result::ok)) {
            match byte {
                b'\n' if previous == b'\r' => {}
                b'\r' | b'\n' => line += 1,
                _ if at >= start => break,
                _ => {}
            }
            previous = byte;
        }
        Error::file(self.path, format!("line {line}: {cause}"))
    }
}
