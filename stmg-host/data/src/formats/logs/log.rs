//! One log, read once from top to bottom.

use std::path::Path;

use csv::StringRecord;

use super::columns::{Columns, Layout};
use super::times::{self, Timing, clock_seconds};
use crate::OpenOptions;
use crate::formats::table::columns::{Role, describe};
use crate::formats::table::numbers::Decimal;
use crate::formats::table::{self, Sheet};
use crate::signal::spool::{Spool, Track};
use stmg_base::error::{Error, Result};

/// What loggers and spreadsheets write where they have no value or no label.
const MISSING: [&str; 6] = ["", "nan", "na", "n/a", "null", "ovf"];
/// Without a clock, a blank line or a repeated header is a gap of this many rows.
const BREAK_ROWS: f64 = 100.0;
const ROWS_BETWEEN_CHECKS: usize = 1 << 14;

pub(super) struct Log {
    /// The channels of every whole row.
    pub track: Track,
    pub rate: Option<f64>,
    pub guessed_unit: Option<&'static str>,
    /// The least and the greatest rate of its parts, if they differ.
    pub uneven_rates: Option<[f64; 2]>,
    pub runs_backwards: bool,
    /// Each row that follows a gap, with the rows' worth of time before it.
    pub restarts: Vec<(usize, f64)>,
    /// Each row where the label changes, with the new one. Empty without such a column.
    pub labels: Vec<(usize, String)>,
    pub groups: Vec<(usize, String)>,
    /// The rows that lack a value, if any does.
    pub incomplete: Option<usize>,
    pub warning: Option<String>,
}

fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing))
}

impl Log {
    pub fn read(
        path: &Path,
        columns: &Columns,
        spool: &Spool,
        options: &OpenOptions,
    ) -> Result<Self> {
        let sheet = Sheet::open(path, options.label_column.as_deref())?;
        let layout = columns.within(&sheet, options)?;
        let decimal = table::decimal_mark(&sheet, &layout.roles)?;
        let reader = RowReader { sheet: &sheet, layout: &layout, decimal };
        let (mut writer, mut values) = (spool.writer(), Vec::new());
        let (mut times, mut place) = (Vec::new(), 0.0);
        let (mut labels, mut groups) = (Vec::new(), Vec::new());
        let (mut incomplete, mut first_fault) = (0, None);

        let mut rows = sheet.rows()?.peekable();
        while let Some(row) = rows.next().transpose()? {
            // A row's position lies before the blank lines above it, so the next row shows them.
            let line = |row: &StringRecord| row.position().map_or(0, csv::Position::line);
            let next = rows.peek().and_then(|next| next.as_ref().ok());
            place +=
                if next.is_some_and(|next| line(next) > line(&row) + 1) { BREAK_ROWS } else { 1.0 };
            if reader.is_header(&row) {
                place += BREAK_ROWS;
                continue;
            }
            let time = match reader.read(&row, &mut values) {
                Ok(Ok(time)) => time,
                Ok(Err(column)) => {
                    incomplete += 1;
                    first_fault.get_or_insert((row, column));
                    continue;
                }
                // The power went while the last row was being written.
                Err(_) if next.is_none() && !times.is_empty() => {
                    incomplete += 1;
                    break;
                }
                Err(error) => return Err(error),
            };
            for (changes, column) in [(&mut labels, layout.label), (&mut groups, layout.group)] {
                if let Some(column) = column {
                    let is_cut_off =
                        next.is_none() && row.len() < layout.roles.len() && !times.is_empty();
                    note(
                        changes,
                        times.len(),
                        row.get(column).filter(|_| !is_cut_off).unwrap_or_default(),
                    );
                }
            }
            writer.write(&values)?;
            times.push(time.unwrap_or(place));
            if times.len().is_multiple_of(ROWS_BETWEEN_CHECKS) {
                options.monitor.check()?;
            }
        }
        if let Some((row, column)) =
            first_fault.filter(|_| incomplete > 1 + times.len() / 10 || times.is_empty())
        {
            let cause = format!(
                "{} has no value, and {incomplete} of the {} rows lack one; fill them in, or leave \
                 the column out with `exclude`",
                describe(&sheet, column),
                incomplete + times.len(),
            );
            return Err(sheet.error(&row, cause));
        }
        if times.is_empty() {
            return Err(Error::file(path, "is empty: it holds no rows of data"));
        }

        let Timing { step, mut restarts } = Timing::of(&times);
        let unit = layout.time.filter(|_| step > 0.0).and_then(|column| {
            let name = sheet.header.as_ref().map_or("", |names| &names[column]);
            let is_clock = sheet.sample[0].get(column).is_some_and(|cell| cell.contains(':'));
            if is_clock { Some((1.0, None)) } else { times::unit(name, times[0], step) }
        });
        if layout.time.is_none() {
            restarts.iter_mut().for_each(|(row, start)| *start = *row as f64);
        }
        let rates = |(seconds, _): (f64, _)| {
            let [least, most] = times::uneven_steps(&times)?;
            Some([most, least].map(|step| 1.0 / (step * seconds)))
        };
        Ok(Self {
            uneven_rates: unit.and_then(rates),
            runs_backwards: times::run_backwards(&times),
            track: writer.finish()?,
            rate: unit.map(|(seconds, _)| 1.0 / (step * seconds)),
            guessed_unit: unit.and_then(|(_, guess)| guess),
            restarts,
            labels,
            groups,
            incomplete: Some(incomplete).filter(|&count| count > 0),
            warning: sheet.warning(),
        })
    }
}

/// Adds a name to `changes`, unless it is the last one again.
fn note(changes: &mut Vec<(usize, String)>, row: usize, cell: &str) {
    let name = if is_missing(cell) { String::new() } else { table::label(cell) };
    if changes.last().is_none_or(|(_, last)| *last != name) {
        changes.push((row, name));
    }
}

struct RowReader<'a> {
    sheet: &'a Sheet<'a>,
    layout: &'a Layout,
    decimal: Decimal,
}

impl RowReader<'_> {
    /// A logger that starts again writes its header again.
    fn is_header(&self, row: &StringRecord) -> bool {
        let column = self.layout.channels[0];
        let names = self.sheet.header.as_ref().zip(row.get(column));
        names.is_some_and(|(names, cell)| {
            cell.starts_with(char::is_alphabetic) && names[column] == cell.to_lowercase()
        })
    }

    /// Fills `values`, and gives the row's time. The inner error is a column that has no value.
    fn read(
        &self,
        row: &StringRecord,
        values: &mut Vec<f32>,
    ) -> Result<Result<Option<f64>, usize>> {
        let fault = |column, cause: &str| {
            self.sheet.error(row, format!("{} {cause}", describe(self.sheet, column)))
        };
        let cell = |column| row.get(column).unwrap_or_default();
        let is_stray = |&column: &usize| {
            self.layout.roles.get(column).is_none_or(|&role| role == Role::Blank)
                && !cell(column).is_empty()
        };
        if let Some(column) = (0..row.len()).find(is_stray) {
            let cause = "has a value, but the first rows have none there; name it in a header, or \
                         look for a stray delimiter";
            return Err(fault(column, cause));
        }
        let mut needed = self.layout.channels.iter().chain(&self.layout.time);
        if let Some(&column) = needed.find(|&&column| is_missing(cell(column))) {
            return Ok(Err(column));
        }
        values.clear();
        for &column in &self.layout.channels {
            let value = table::number(cell(column), self.decimal);
            values.push(value.map_err(|cause| fault(column, &cause))?);
        }
        let Some(column) = self.layout.time else { return Ok(Ok(None)) };
        let time = match cell(column) {
            clock if clock.contains(':') => clock_seconds(clock),
            number => (self.decimal.parse(number).or_else(|| Decimal::Comma.parse(number)))
                .or_else(|| clock_seconds(number)),
        };
        match time.filter(|time| time.is_finite()) {
            Some(time) => Ok(Ok(Some(time))),
            None => Err(fault(column, &format!("holds {:?}, which is not a time", cell(column)))),
        }
    }
}
