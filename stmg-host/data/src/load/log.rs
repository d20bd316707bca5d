//! One log, read once from top to bottom.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use stmg_base::error::{Error, Result};

use super::rows;
use crate::interpret::clock::{
    Calendar, Timer, Timing, Unit, two_readings, unit_named, unit_of_numbers,
};
use crate::interpret::columns::{self, Columns};
use crate::interpret::roles::Role;
use crate::read::number::{is_number, with_any_grouping};
use crate::read::table::{Numbers, Row, Table};
use crate::read::time;
use crate::signal::{Run, Spool, Stretch, TrackWriter};
use crate::{Clock, OpenOptions};

/// Without a clock, a blank line, a repeated header or a restart is a gap of this many rows.
const BREAK_ROWS: f64 = 100.0;
/// So many messages in a row show a restart.
const RESTART_LINES: usize = 3;
/// A time this many steps from both its neighbours has lost a digit.
const STRAY_STEPS: f64 = 10.0;

pub struct Log {
    /// Its recording's.
    pub name: PathBuf,
    /// Their classes and groups count within this log's own.
    pub stretches: Vec<Stretch>,
    pub classes: Vec<String>,
    pub groups: Vec<String>,
    pub channels: usize,
    pub label_column: Option<String>,
    pub clock: Option<Clock>,
    pub rate: Option<f64>,
    /// Its clock's seconds at the first row.
    pub origin: Option<f64>,
    /// The least and the greatest rate of its parts, if they differ.
    pub uneven_rates: Option<[f64; 2]>,
    pub runs_backwards: bool,
    pub ends_in_zeros: bool,
    /// The lines that hold no readings, and those that lack some or have too many.
    pub messages: usize,
    pub flawed: usize,
}

/// A row that has been read.
#[derive(Default)]
struct Reading {
    values: Vec<f32>,
    time: f64,
    class: Option<u32>,
    group: Option<u32>,
}

enum Line {
    Whole,
    /// The header again, which a logger writes when it starts again.
    Header,
    Message,
    Flawed(Error),
}

impl Log {
    pub fn read(
        name: &Path,
        table: &Table,
        columns: &Columns,
        spool: &Spool,
        options: &OpenOptions,
    ) -> Result<Self> {
        let numbers = table.numbers(&columns.channels);
        let mut parser =
            Parser { table, columns, numbers, names: <_>::default(), calendar: <_>::default() };
        let (mut recorder, mut writer) = (Recorder::default(), spool.writer());
        let (mut messages, mut in_a_row, mut flawed, mut first_flaw) = (table.titles(), 0, 0, None);
        let (mut rows, mut reading, mut place) = (table.rows()?, Reading::default(), 0.0);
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
                    flawed += usize::from(!recorder.push(&mut reading, &mut writer)?);
                }
                Line::Header => {}
                Line::Message => messages += 1,
                Line::Flawed(flaw) => {
                    flawed += 1;
                    first_flaw.get_or_insert(flaw);
                }
            }
        }
        let [classes, groups] = parser.names.map(Vec::from_iter);
        let (whole, timing) = recorder.finish(&classes, writer)?;
        let are_many = flawed > 1 + whole.rows() / 10 || whole.rows() == 0;
        if are_many && let Some(Error::File { path, cause, .. }) = first_flaw {
            let rows = flawed + whole.rows();
            let cause = format!("{cause}. {flawed} of the {rows} rows have such a flaw");
            return Err(Error::file(path, cause));
        } else if whole.rows() == 0 {
            return Err(table.refusal("is empty: it holds no rows of data"));
        }

        let clock = columns.clock.map(|column| (column, unit(table, column, &timing, options)));
        let is_told = options.rate_hz.is_some() || options.expected.cut.is_some();
        if let Some((column, Some((_, true)))) = clock.filter(|_| !is_told)
            && let Some(readings) = two_readings(timing.step)
        {
            let (column, step) = (table.describe(column), timing.step);
            return Err(table.refusal(format!(
                "{column} steps by {step:.0}, which is {readings}; give `time_unit`"
            )));
        }
        let seconds = clock.and_then(|(_, unit)| Some(unit?.0.1));
        let start = |&(row, steps)| (row, if clock.is_some() { steps } else { row as f64 });
        let starts = timing.restarts.iter().map(start);
        let ends = starts.clone().map(|(row, _)| row).chain([whole.rows()]);
        let channels = columns.channels.len();
        let part = |((first, start), end)| Stretch { start, ..whole.part(first..end, channels) };
        Ok(Self {
            name: name.into(),
            stretches: [(0, 0.0)].into_iter().chain(starts).zip(ends).map(part).collect(),
            classes,
            groups,
            channels,
            label_column: columns.label.map(|column| table.describe(column)),
            clock: clock.map(|(column, unit)| Clock {
                column: columns::shown(table, column),
                unit: unit.map_or("rows", |(unit, _)| unit.0),
                is_unit_guessed: unit.is_some_and(|(_, is_guessed)| is_guessed),
            }),
            rate: seconds.map(|seconds| 1.0 / (timing.step * seconds)),
            origin: seconds.map(|seconds| timing.first * seconds),
            uneven_rates: seconds
                .zip(timing.uneven_steps)
                .map(|(unit, [least, most])| [most, least].map(|it| 1.0 / (it * unit))),
            runs_backwards: timing.runs_backwards,
            ends_in_zeros: table.ends_in_zeros(),
            messages,
            flawed,
        })
    }

    pub fn rows(&self) -> usize {
        self.stretches.iter().map(Stretch::rows).sum()
    }
}

/// The rate that a log's first rows show, whichever way they run.
pub fn rate_of_head(table: &Table, clock: usize, options: &OpenOptions) -> Option<f64> {
    let mut calendar = Calendar::default();
    let times = table.head.iter().filter_map(|row| time_in(row, clock, &mut calendar));
    let mut times: Vec<_> = times.collect();
    if times.first() > times.last() {
        times.reverse();
    }
    let mut timer = Timer::default();
    times.into_iter().for_each(|time| timer.add(time));
    let timing = timer.finish();
    let ((_, seconds), _) =
        unit(table, clock, &timing, options).filter(|_| !timing.runs_backwards)?;
    Some(1.0 / (timing.step * seconds))
}

/// The clock's unit, and whether it is a guess. `None` if it stands still or counts rows.
fn unit(
    table: &Table,
    column: usize,
    timing: &Timing,
    options: &OpenOptions,
) -> Option<(Unit, bool)> {
    let is_written =
        2 * table.cells(column).filter(|cell| is_number(cell)).count() < table.head.len();
    let (given, kept) =
        (options.time_unit.as_deref(), options.expected.reading.time_unit.as_deref());
    let named = [given, Some(table.name(column)), Some(table.unit(column)), kept];
    match named.into_iter().flatten().find_map(unit_named) {
        _ if timing.step <= 0.0 => None,
        _ if is_written => Some((("dates and times", 1.0), false)),
        Some(unit) => Some((unit, false)),
        None => unit_of_numbers(timing.first, timing.step),
    }
}

fn time_in(row: &Row, column: usize, calendar: &mut Calendar) -> Option<f64> {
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

/// Takes the whole rows, each once the next has shown that its time is in line.
#[derive(Default)]
struct Recorder {
    timer: Timer,
    runs: Vec<Run>,
    pending: Option<Reading>,
    /// The last time, and the sum and the number of the steps forward.
    last: Option<f64>,
    steps: (f64, f64),
}

impl Recorder {
    /// Says whether the row before was kept. `reading` is left with any contents.
    fn push(&mut self, reading: &mut Reading, writer: &mut TrackWriter) -> Result<bool> {
        let next = reading.time;
        let Some(before) = self.pending.replace(std::mem::take(reading)) else { return Ok(true) };
        let is_stray =
            self.last.filter(|&last| last <= next && self.steps.1 > 0.0).is_some_and(|last| {
                let margin = STRAY_STEPS * (next - last).max(self.steps.0 / self.steps.1);
                !(last - margin..=next + margin).contains(&before.time)
            });
        if !is_stray {
            self.keep(&before, writer)?;
        }
        *reading = before;
        Ok(!is_stray)
    }

    fn keep(&mut self, reading: &Reading, writer: &mut TrackWriter) -> Result<()> {
        let (row, &Reading { time, class, group, .. }) = (self.timer.rows(), reading);
        Run { rows: row..row + 1, class, group }.append_to(&mut self.runs);
        if let Some(last) = self.last.replace(time).filter(|&last| time > last) {
            self.steps = (self.steps.0 + time - last, self.steps.1 + 1.0);
        }
        self.timer.add(time);
        writer.write(&reading.values)
    }

    fn finish(mut self, classes: &[String], mut writer: TrackWriter) -> Result<(Stretch, Timing)> {
        if let Some(mut last) = self.pending.take() {
            // The power may have gone within the last row's label.
            let name = |class: Option<u32>| class.map_or("", |class| &classes[class as usize]);
            let before = self.runs.last().and_then(|run| run.class);
            if name(before).starts_with(name(last.class)) {
                last.class = before;
            }
            self.keep(&last, &mut writer)?;
        }
        let stretch =
            Stretch { recording: 0, start: 0.0, runs: self.runs, track: writer.finish()? };
        Ok((stretch, self.timer.finish()))
    }
}
