//! The whole rows of a log, as they come.

use indexmap::IndexSet;
use stmg_base::error::{Error, Result};

use super::rows;
use crate::OpenOptions;
use crate::interpret::clock::Calendar;
use crate::interpret::columns::Columns;
use crate::interpret::roles::Role;
use crate::read::number::{is_number, with_any_grouping};
use crate::read::table::{Numbers, Row, Rows, Table};
use crate::read::time;

/// Without a clock, a blank line, a repeated header or a restart is a gap of this many rows.
const BREAK_ROWS: f64 = 100.0;
/// So many messages in a row show a restart.
const RESTART_LINES: usize = 3;
/// A time this many steps from both its neighbours has lost a digit.
const STRAY_STEPS: f64 = 10.0;

/// A row that has been read.
#[derive(Default)]
pub struct Reading {
    pub values: Vec<f32>,
    pub time: f64,
    pub class: Option<u32>,
    pub group: Option<u32>,
}

enum Line {
    Whole,
    /// The header again, which a logger writes when it starts again.
    Header,
    Message,
    Flawed(Error),
}

/// What a log had beside its readings.
pub struct Pass {
    /// Of the classes and of the groups.
    pub names: [Vec<String>; 2],
    pub messages: usize,
    pub flawed: usize,
}

/// Gives `take` each whole row of `rows`, which are those of `table` or go on from them.
pub fn each_reading(
    table: &Table,
    mut rows: Rows,
    columns: &Columns,
    options: &OpenOptions,
    take: impl FnMut(&Reading) -> Result<()>,
) -> Result<Pass> {
    let numbers = table.numbers(&columns.channels);
    let mut parser =
        Parser { table, columns, numbers, names: <_>::default(), calendar: <_>::default() };
    let mut recorder =
        Recorder { take, rows: 0, pending: None, last: None, class: None, steps: (0.0, 0.0) };
    let (mut messages, mut in_a_row, mut flawed, mut first_flaw) = (table.titles(), 0, 0, None);
    let (mut reading, mut place) = (Reading::default(), 0.0);
    if starts_within_a_line(table, columns) {
        flawed += usize::from(rows.next()?.is_some());
    }
    while let Some(row) = rows.next()? {
        options.monitor.check()?;
        let line = parser.parse(row, &mut reading)?;
        let is_break =
            row.follows_blank || matches!(line, Line::Header) || in_a_row == RESTART_LINES;
        in_a_row = if matches!(line, Line::Message) { in_a_row + 1 } else { 0 };
        place += if is_break { BREAK_ROWS } else { f64::from(in_a_row == 0) };
        match line {
            Line::Whole => {
                if columns.clock.is_none() {
                    reading.time = place;
                }
                flawed += usize::from(!recorder.push(&mut reading)?);
            }
            Line::Header => {}
            Line::Message => messages += 1,
            Line::Flawed(flaw) => {
                flawed += 1;
                first_flaw.get_or_insert(flaw);
            }
        }
    }
    let names = parser.names.map(Vec::from_iter);
    let whole = recorder.finish(&names[0])?;
    let are_many = flawed > 1 + whole / 10 || whole == 0;
    if are_many && let Some(Error::File { path, cause, .. }) = first_flaw {
        let cause = format!("{cause}. {flawed} of the {} rows have such a flaw", flawed + whole);
        return Err(Error::file(path, cause));
    } else if whole == 0 {
        return Err(table.refusal("is empty: it holds no rows of data"));
    }
    Ok(Pass { names, messages, flawed })
}

pub fn time_in(row: &Row, column: usize, calendar: &mut Calendar) -> Option<f64> {
    let cell = row.cell(column);
    let time = row.loose_number(column).or_else(|| Some(calendar.elapsed(time::seconds(cell)?)));
    time.or_else(|| with_any_grouping(cell)).filter(|it| it.is_finite())
}

/// A monitor that is opened while the chip is sending misses the start of a number.
fn starts_within_a_line(table: &Table, columns: &Columns) -> bool {
    let (first, mut others) = (table.head[0].cell(0), table.cells(0).skip(1));
    let is_short = columns.clock == Some(0)
        && others.clone().next().is_some_and(|it| it.len() > first.len() + 1);
    let lacks_point = !first.contains('.') && others.all(|cell| cell.contains('.'));
    !table.has_header() && table.head.len() > 10 && first != "0" && (is_short || lacks_point)
}

struct Parser<'a> {
    table: &'a Table,
    columns: &'a Columns,
    numbers: Numbers<'a>,
    /// Of the classes and of the groups, in the order in which they came.
    names: [IndexSet<String>; 2],
    calendar: Calendar,
}

impl Parser<'_> {
    fn parse(&mut self, row: &Row, reading: &mut Reading) -> Result<Line> {
        let Self { table, columns, .. } = *self;
        let flaw = |column, cause| {
            Ok(Line::Flawed(table.error(row, format!("{} {cause}", table.describe(column)))))
        };
        let is_name = |at| table.has_header() && table.name(at) == row.cell(at).to_lowercase();
        reading.values.clear();
        for &column in &columns.channels {
            let value = self.numbers.get(row, column)?.map(|value| value as f32);
            match value.filter(|value| value.is_finite()) {
                Some(value) => reading.values.push(value),
                None if is_name(column) => return Ok(Line::Header),
                None if self.is_message(row) => return Ok(Line::Message),
                None if row.lacks(column) => {
                    let cause = "has no value; fill it in, or leave the column out with `exclude`";
                    return flaw(column, cause);
                }
                None => {
                    let number = rows::number(table, &mut self.numbers, row, column);
                    return Ok(number.map_or_else(Line::Flawed, |_| Line::Whole));
                }
            }
        }
        let is_stray = |&at: &usize| {
            columns.roles.get(at).is_none_or(|&it| it == Role::Blank) && !row.cell(at).is_empty()
        };
        if let Some(column) = (0..row.len()).find(is_stray) {
            let cause = "has a value, but the first rows have none there; name it in a header, or \
                         look for a stray delimiter";
            return flaw(column, cause);
        }
        if let Some(column) = columns.clock {
            let Some(time) = time_in(row, column, &mut self.calendar) else {
                return flaw(column, "holds no time; give another `time_column`, or none");
            };
            reading.time = time;
        }
        let mut named = |of: usize, column: Option<usize>| {
            let (names, name) =
                (&mut self.names[of], row.text(column.filter(|&at| !row.lacks(at))?));
            Some(names.get_index_of(&*name).unwrap_or_else(|| names.insert_full(name.into()).0)
                as u32)
        };
        (reading.class, reading.group) = (named(0, columns.label), named(1, columns.group));
        Ok(Line::Whole)
    }

    /// Whether a line has words, and few numbers, where the readings should be.
    fn is_message(&self, row: &Row) -> bool {
        let is_word = |at: usize| {
            !row.lacks(at)
                && row.cell(at).contains(|c: char| c.is_alphabetic() || c == '\u{fffd}')
                && !is_number(row.cell(at))
        };
        let is_short = row.len() < self.table.width && (0..row.len()).any(is_word);
        let numbers = self.columns.channels.iter().filter(|&&at| row.loose_number(at).is_some());
        (is_short || self.columns.channels.iter().any(|&at| is_word(at)))
            && 2 * numbers.count() < self.columns.channels.len()
    }
}

/// Passes on the whole rows, each once the next has shown that its time is in line.
struct Recorder<F> {
    take: F,
    rows: usize,
    pending: Option<Reading>,
    /// The last time and class, and the sum and the number of the steps forward.
    last: Option<f64>,
    class: Option<u32>,
    steps: (f64, f64),
}

impl<F: FnMut(&Reading) -> Result<()>> Recorder<F> {
    /// Says whether the row before was kept. `reading` is left with any contents.
    fn push(&mut self, reading: &mut Reading) -> Result<bool> {
        let next = reading.time;
        let Some(before) = self.pending.replace(std::mem::take(reading)) else { return Ok(true) };
        let is_stray =
            self.last.filter(|&last| last <= next && self.steps.1 > 0.0).is_some_and(|last| {
                let margin = STRAY_STEPS * (next - last).max(self.steps.0 / self.steps.1);
                !(last - margin..=next + margin).contains(&before.time)
            });
        if !is_stray {
            self.keep(&before)?;
        }
        *reading = before;
        Ok(!is_stray)
    }

    fn keep(&mut self, reading: &Reading) -> Result<()> {
        if let Some(last) = self.last.replace(reading.time).filter(|&last| reading.time > last) {
            self.steps = (self.steps.0 + reading.time - last, self.steps.1 + 1.0);
        }
        (self.rows, self.class) = (self.rows + 1, reading.class);
        (self.take)(reading)
    }

    /// Gives the number of rows.
    fn finish(mut self, classes: &[String]) -> Result<usize> {
        if let Some(mut last) = self.pending.take() {
            // The power may have gone within the last row's label.
            let name = |class: Option<u32>| class.map_or("", |class| &classes[class as usize]);
            if name(self.class).starts_with(name(last.class)) {
                last.class = self.class;
            }
            self.keep(&last)?;
        }
        Ok(self.rows)
    }
}
