//! One log, read once from top to bottom.

use std::path::{Path, PathBuf};

use stmg_base::error::Result;

use super::readings::{Pass, Reading, each_reading, time_in};
use crate::interpret::clock::{
    Calendar, Timer, Timing, Unit, two_readings, unit_named, unit_of_numbers,
};
use crate::interpret::columns::{self, Columns};
use crate::read::number::is_number;
use crate::read::table::Table;
use crate::signal::{Run, Spool, Stretch};
use crate::{Clock, OpenOptions};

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

impl Log {
    pub fn read(
        name: &Path,
        table: &Table,
        columns: &Columns,
        spool: &Spool,
        options: &OpenOptions,
    ) -> Result<Self> {
        let (mut timer, mut runs, mut writer) = (Timer::default(), Vec::new(), spool.writer());
        let Pass { names: [classes, groups], messages, flawed } =
            each_reading(table, table.rows()?, columns, options, |reading| {
                let (row, &Reading { time, class, group, .. }) = (timer.rows(), reading);
                Run { rows: row..row + 1, class, group }.append_to(&mut runs);
                timer.add(time);
                writer.write(&reading.values)
            })?;
        let whole = Stretch { recording: 0, start: 0.0, runs, track: writer.finish()? };
        let timing = timer.finish();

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
