//! A table: a header, and rows that can be read again and again. It may be delimited text, a
//! capture from a serial monitor, or a frame.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use stmg_base::error::{Error, InFile, Result};

use super::capture::{Added, Template, are_stamped, stamped};
use super::file::File;
use super::frame::Frame;
use super::number::{Decimal, is_number, proven_mark};
pub use super::row::Row;
use super::sheet::{self, DELIMITERS, Top};
use super::text::{GARBLED, Lines, Text};

/// How much of the top of a file decides its form. A chip's boot messages take up to a hundred lines.
const TOP_LINES: usize = 400;
const TOP_BYTES: usize = 1 << 20;
const HEAD_ROWS: usize = 100;

#[derive(Clone)]
enum Source {
    Delimited { text: Text, delimiter: u8, is_stamped: bool },
    Named { text: Text, template: Arc<Template>, is_stamped: bool },
    Frame(Arc<Frame>),
}

#[derive(Clone)]
pub struct Table {
    pub path: PathBuf,
    /// The names of the columns in lower case, or none.
    pub names: Vec<String>,
    units: Row,
    /// The first rows of data, with every cell as text.
    pub head: Vec<Row>,
    pub width: usize,
    /// The rows above the data: titles, messages and the header.
    top: Top,
    source: Source,
}

impl Table {
    /// `label` accepts the names that show a row of numbers to be the header.
    pub fn open(file: &File, label: &dyn Fn(&str) -> bool) -> Result<Self> {
        let text = Text::open(file)?;
        let top = top_lines(&text)?;
        if 2 * top.iter().filter(|line| *line == GARBLED).count() > top.len() {
            let cause = "has zero bytes or control codes throughout: it is not text, or it is \
                         UTF-16 without a byte order mark";
            return Err(file.error(cause));
        }
        let is_stamped = are_stamped(&top);
        let bare = top.iter().map(|line| unstamped(line, is_stamped).1);
        let template = Template::of(&Vec::from_iter(bare));
        let delimited = Self::delimited(&text, is_stamped, label);
        let is_plain = |table: &Self| {
            table.has_header() && table.head[0].cells().skip(is_stamped.into()).any(is_number)
        };
        let Some(template) = template.filter(|_| !delimited.as_ref().is_ok_and(is_plain)) else {
            return delimited;
        };
        let mut names = template.names.clone();
        if is_stamped && !names.is_empty() {
            names.insert(0, String::new());
        }
        let source = Source::Named { text, template: Arc::new(template), is_stamped };
        Self { names, ..Self::of(&file.path, source) }.with_head()
    }

    pub fn of_frame(path: &Path, frame: Arc<Frame>) -> Result<Self> {
        let folded: Vec<_> = frame.names.iter().map(|name| name.trim().to_lowercase()).collect();
        let names = if folded.iter().all_unique() { folded } else { frame.names.clone() };
        Self { names, ..Self::of(path, Source::Frame(frame)) }.with_head()
    }

    fn of(path: &Path, source: Source) -> Self {
        let (names, units, head, top) = Default::default();
        Self { path: path.into(), names, units, head, width: 0, top, source }
    }

    fn delimited(text: &Text, is_stamped: bool, label: &dyn Fn(&str) -> bool) -> Result<Self> {
        let split_at = |delimiter| {
            let source = Source::Delimited { text: text.clone(), delimiter, is_stamped };
            let table = Self::of(&text.file.path, source);
            table.first_rows(TOP_LINES).map(|rows| (table, rows))
        };
        let has_columns = |(table, rows): &(Self, Vec<Row>)| {
            let splits_names = table.delimiter() == Some(b' ') && sheet::are_names(rows);
            sheet::usual_width(rows) > 1 + usize::from(is_stamped) && !splits_names
        };
        let found = DELIMITERS.into_iter().map(split_at).filter_ok(has_columns).next();
        let (mut table, rows) = found.unwrap_or_else(|| split_at(b','))?;
        table.top = Top::of(&rows, label).map_err(|(at, cause)| table.error(&rows[at], cause))?;
        table.units = table.top.units.map(|at| rows[at].clone()).unwrap_or_default();
        if let Some(at) = table.top.header {
            let names = (0..rows[at].len()).map(|column| rows[at].text(column).to_lowercase());
            table.names = names.collect();
            table.mend_names(rows.get(table.top.data), is_stamped);
        }
        table.with_head()
    }

    fn mend_names(&mut self, first_row: Option<&Row>, is_stamped: bool) {
        let is_spaced = self.delimiter() == Some(b' ');
        let names = &mut self.names;
        // NumPy writes its header as a comment.
        if is_spaced && names[0] == "#" {
            names.remove(0);
        } else if let Some(name) = names[0].strip_prefix("# ") {
            names[0] = name.into();
        }
        // R leaves out the name of its column of row names.
        let has_row_name = |row: &Row| row.filled() == names.len() + 1 && row.cell(0) == "1";
        if is_stamped {
            names[0].clear();
        } else if first_row.is_some_and(has_row_name) {
            names.insert(0, String::new());
        }
    }

    fn with_head(mut self) -> Result<Self> {
        self.head = self.first_rows(HEAD_ROWS)?.iter().map(Row::written).collect();
        if self.head.is_empty() {
            return Err(self.refusal("is empty: it holds no rows of data"));
        }
        let lengths = self.head.iter().map(Row::len).sorted().dedup_with_count();
        let usual = lengths.max_by_key(|&(count, length)| (count, length == self.head[0].len()));
        self.width = if self.has_header() { self.names.len() } else { usual.map_or(0, |it| it.1) };
        Ok(self)
    }

    fn first_rows(&self, count: usize) -> Result<Vec<Row>> {
        let (mut rows, mut first, mut bytes) = (self.rows()?, Vec::new(), 0);
        while first.len() < count
            && (bytes < TOP_BYTES || first.len() < 4)
            && let Some(row) = rows.next()?
        {
            bytes += row.bytes();
            first.push(row.clone());
        }
        Ok(first)
    }

    /// Whether the head is all of its rows.
    pub fn is_all_head(&self) -> bool {
        self.head.len() < HEAD_ROWS && self.head.iter().map(Row::bytes).sum::<usize>() < TOP_BYTES
    }

    pub fn has_header(&self) -> bool {
        !self.names.is_empty()
    }

    /// A column's name, or nothing.
    pub fn name(&self, column: usize) -> &str {
        self.names.get(column).map_or("", String::as_str)
    }

    /// What the row under the header says of a column, or nothing.
    pub fn unit(&self, column: usize) -> &str {
        self.units.cell(column)
    }

    /// A column as messages name it.
    pub fn describe(&self, column: usize) -> String {
        match self.name(column) {
            "" => format!("column {}", column + 1),
            name => format!("column {} ({name})", column + 1),
        }
    }

    /// A column's first cells.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.head.iter().map(move |row| row.cell(column))
    }

    /// Whether it is what a serial monitor shows, and no spreadsheet would save.
    pub fn is_capture(&self) -> bool {
        matches!(self.source, Source::Named { .. } | Source::Delimited { is_stamped: true, .. })
    }

    /// The rows above the data, other than the header and its units.
    pub fn titles(&self) -> usize {
        self.top.data - self.top.header.iter().chain(&self.top.units).count()
    }

    pub fn ends_in_zeros(&self) -> bool {
        match &self.source {
            Source::Delimited { text, .. } | Source::Named { text, .. } => text.ends_in_zeros,
            Source::Frame(_) => false,
        }
    }

    fn delimiter(&self) -> Option<u8> {
        if let Source::Delimited { delimiter, .. } = self.source { Some(delimiter) } else { None }
    }

    /// The rows of data, without blank ones.
    pub fn rows(&self) -> Result<Rows<'_>> {
        Rows::after(self, self.top.data, Text::lines)
    }

    /// The same of a longer text that starts as the table's does.
    pub fn rows_of(&self, bytes: impl Read + 'static) -> Result<Rows<'_>> {
        Rows::after(self, self.top.data, |text| Ok(text.lines_of(bytes)))
    }

    /// The same from the header on, as it was written. A row of names may be data after all.
    pub fn rows_with_header(&self) -> Result<Rows<'_>> {
        Rows::after(self, self.top.header.unwrap_or(self.top.data), Text::lines)
    }

    /// An error of the whole table.
    pub fn refusal(&self, cause: impl Display) -> Error {
        Error::file(&self.path, cause)
    }

    /// An error that names the line of `row`.
    pub fn error(&self, row: &Row, cause: impl Display) -> Error {
        self.refusal(match self.source {
            Source::Frame(_) => format!("row {} (counted from 0): {cause}", row.line),
            _ => format!("line {}: {cause}", row.line),
        })
    }

    /// A reader of the numbers in these columns.
    pub fn numbers<'a>(&'a self, columns: &'a [usize]) -> Numbers<'a> {
        Numbers { table: self, columns, mark: None }
    }
}

fn top_lines(text: &Text) -> Result<Vec<String>> {
    let (mut lines, mut top, mut bytes) = (text.lines()?, Vec::new(), 0);
    while top.len() < TOP_LINES
        && bytes < TOP_BYTES
        && let Some(line) = lines.next().in_file(&text.file.path)?
    {
        bytes += line.len();
        top.extend(Some(line.trim()).filter(|line| !line.is_empty()).map(String::from));
    }
    Ok(top)
}

fn unstamped(line: &str, is_stamped: bool) -> (&str, &str) {
    is_stamped.then(|| stamped(line)).flatten().unwrap_or(("", line))
}

/// Lines as the CSV parser needs them: one for each of the file's, so that its count holds.
struct Tidied {
    lines: Lines,
    delimiter: u8,
    is_stamped: bool,
    line: io::Cursor<Vec<u8>>,
}

impl Read for Tidied {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            let Some(line) = self.lines.next()? else { return Ok(0) };
            self.line.set_position(0);
            let tidy = self.line.get_mut();
            tidy.clear();
            let (stamp, mut line) = unstamped(line, self.is_stamped);
            if self.is_stamped && !line.is_empty() {
                tidy.extend([b"\"", stamp.as_bytes(), b"\"", &[self.delimiter]].concat());
            }
            // Some loggers end each row as a statement.
            if self.delimiter != b';' {
                line = line.trim_end_matches(' ').trim_end_matches(';');
            }
            if self.delimiter == b' ' {
                tidy.extend(line.split_whitespace().join(" ").bytes());
            } else {
                tidy.extend(line.as_bytes());
            }
            // The parser would skip an empty line without counting it.
            tidy.extend(if tidy.is_empty() { &b" \n"[..] } else { b"\n" });
        }
        self.line.read(out)
    }
}

enum Reader {
    Delimited(Box<csv::Reader<Tidied>>),
    Named(Lines, Arc<Template>, bool),
    Frame(Arc<Frame>, std::ops::Range<usize>),
}

pub struct Rows<'a> {
    table: &'a Table,
    reader: Reader,
    row: Row,
}

impl<'a> Rows<'a> {
    fn after(
        table: &'a Table,
        skipped: usize,
        lines: impl FnOnce(&Text) -> Result<Lines>,
    ) -> Result<Self> {
        let reader = match table.source.clone() {
            Source::Delimited { text, delimiter, is_stamped } => {
                let tidied =
                    Tidied { lines: lines(&text)?, delimiter, is_stamped, line: <_>::default() };
                let mut builder = csv::ReaderBuilder::new();
                builder.delimiter(delimiter).has_headers(false).flexible(true);
                Reader::Delimited(Box::new(builder.from_reader(tidied)))
            }
            Source::Named { text, template, is_stamped } => {
                Reader::Named(lines(&text)?, template, is_stamped)
            }
            Source::Frame(frame) => Reader::Frame(frame.clone(), 0..frame.len()),
        };
        let mut rows = Self { table, reader, row: Row::default() };
        (0..skipped).try_for_each(|_| rows.next().map(drop)).map(|()| rows)
    }

    pub fn next(&mut self) -> Result<Option<&Row>> {
        self.row.follows_blank = false;
        while self.advance().in_file(&self.table.path)? {
            if self.swallows_rows() {
                let cause = "a quote is not closed, and would take in the rows below; close or \
                             remove it";
                return Err(self.table.error(&self.row, cause));
            } else if !self.row.numbers.is_empty() || self.row.cells().any(|it| !it.is_empty()) {
                return Ok(Some(&self.row));
            }
            self.row.follows_blank = true;
        }
        Ok(None)
    }

    /// All that are left, with every cell as text.
    pub fn collect(mut self) -> Result<Vec<Row>> {
        std::iter::from_fn(|| self.next().map(|row| row.map(Row::written)).transpose()).collect()
    }

    fn advance(&mut self) -> io::Result<bool> {
        let row = &mut self.row;
        match &mut self.reader {
            Reader::Delimited(reader) => {
                row.line = reader.position().line();
                Ok(reader.read_record(&mut row.cells)?)
            }
            Reader::Frame(frame, range) => Ok(range.next().map(|at| frame.fill(at, row)).is_some()),
            Reader::Named(lines, template, is_stamped) => {
                let (mut filled, mut values) = (0, csv::StringRecord::new());
                row.cells.clear();
                while let Some(line) = lines.next()? {
                    let (stamp, line) = unstamped(line.trim(), *is_stamped);
                    match template.add(line, &mut filled, &mut values) {
                        Added::Last => {
                            row.cells
                                .extend(is_stamped.then_some(stamp).into_iter().chain(&values));
                        }
                        Added::Other if filled == 0 => row.cells.push_field(line),
                        Added::Other | Added::Part => continue,
                    }
                    row.line = lines.number;
                    return Ok(true);
                }
                Ok(false)
            }
        }
    }

    /// Whether a quoted cell runs on over lines that are rows of their own.
    fn swallows_rows(&self) -> bool {
        let Some(delimiter) = self.table.delimiter().map(char::from) else { return false };
        let is_row = |line: &&str| line.split(delimiter).count() >= self.row.len().max(2);
        self.row.cells.as_slice().contains('\n')
            && self.row.cells().any(|cell| {
                let mut rows = cell.split('\n').skip(1).filter(is_row);
                rows.clone().nth(2).is_some() || rows.any(|it| it.split(delimiter).any(is_number))
            })
    }
}

/// Reads the numbers of some columns, with the one decimal mark that they have.
pub struct Numbers<'a> {
    table: &'a Table,
    columns: &'a [usize],
    /// It is looked for when the first cell needs it.
    mark: Option<Decimal>,
}

impl Numbers<'_> {
    /// `None` if the cell is no number.
    pub fn get(&mut self, row: &Row, column: usize) -> Result<Option<f64>> {
        if let Some(number) = row.stored_number(column) {
            return Ok(Some(number));
        }
        let cell = row.cell(column);
        if self.mark.is_none() && cell.contains(['.', ',']) {
            self.mark = Some(self.decimal_mark()?);
        }
        Ok(self.mark.unwrap_or(Decimal::Point).parse(cell))
    }

    /// The first number that can be read in only one way decides for the whole file.
    fn decimal_mark(&self) -> Result<Decimal> {
        // Semicolons come from the places where 1.234 can be a thousand and more.
        let doubtful: &[char] =
            if self.table.delimiter() == Some(b';') { &[',', '.'] } else { &[','] };
        let (mut rows, mut doubt) = (self.table.rows()?, None);
        while let Some(row) = rows.next()? {
            let cells = self.columns.iter().map(|&column| row.cell(column));
            for cell in cells.filter(|cell| cell.contains([',', '.'])) {
                if let Some(mark) = proven_mark(cell) {
                    return Ok(mark);
                } else if doubt.is_none() && cell.contains(doubtful) && is_number(cell) {
                    let cause = format!(
                        "{cell:?} could have decimals or thousands; save the file without \
                         thousands separators, or with another number of decimals than three"
                    );
                    doubt = Some(self.table.error(row, cause));
                }
            }
        }
        doubt.map_or(Ok(Decimal::Point), Err)
    }
}
