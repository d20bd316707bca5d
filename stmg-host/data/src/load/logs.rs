//! Sensor logs: tables whose rows follow each other in time.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use stmg_base::error::{Error, Result};
use stmg_base::statistics::quantile;

use super::join::{self, rounded};
use super::log::Log;
use super::{clips, windows};
use crate::interpret::channels::{self, Sensor, Tables};
use crate::interpret::labelling::NAMES;
use crate::interpret::listing::{Item, Listing};
use crate::interpret::order::{self, Order};
use crate::interpret::words::SIDE_FILES;
use crate::interpret::{classes, columns};
use crate::read::file::Format;
use crate::read::table::Table;
use crate::read::{json, text};
use crate::signal::{Kind, Recordings, Run, Spool, Stretch};
use crate::{Dataset, Interpretation, Labels, OpenOptions};

/// So many recordings decide the columns of all.
const SURVEYED: usize = 32;
/// More flawed rows than one in this many are no mere slips of a serial line.
const RARE_FLAWS: usize = 100;
/// A log this many times slower than a model has lost most of what that learned.
const FAR_SLOWER: f64 = 4.0;

type Open<'a> = &'a (dyn Fn(&Item) -> Result<Tables> + Sync);

/// The tables in a recording's files.
pub fn tables(item: &Item, options: &OpenOptions) -> Result<Tables> {
    let mut tables = Vec::new();
    for (sensor, file) in &item.files {
        if file.format == Format::Json {
            for (own, frame) in json::read(file)? {
                let name = if own.is_empty() { sensor.clone() } else { own.to_lowercase() };
                if !SIDE_FILES.has(&name) {
                    tables.push((name, Table::of_frame(&file.path, Arc::new(frame))?));
                }
            }
            continue;
        }
        match columns::open(file, options.label_column.as_deref()) {
            Ok(table) => tables.push((sensor.clone(), table)),
            // A sensor that gave nothing may have just its header.
            Err(_) if item.files.len() > 1 && text::lines(file).is_ok_and(|it| it.len() < 2) => {}
            Err(error) => return Err(error),
        }
    }
    if tables.is_empty() {
        return Err(Error::file(&item.name, "is empty: it holds no rows of data"));
    }
    Ok(tables)
}

/// The results in order, or the error of the first that failed.
fn each<T: Send>(items: impl IndexedParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

pub fn load(
    listing: &Listing,
    open: Open,
    mut meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    let (items, spool) = (&listing.items, Spool::new()?);
    let surveyed = each(items.par_iter().step_by(items.len().div_ceil(SURVEYED)).map(open))?;
    let has_other_labels = listing.labelled_by.as_ref().is_some_and(|origin| origin != NAMES);
    let sensors = channels::sensors(&surveyed, has_other_labels, &mut meaning, options)?;
    let logs = each(items.par_iter().map(|item| {
        let tables = open(item)?;
        let logs = sensors.iter().map(|sensor| {
            let table = sensor.table(&tables, &item.name)?;
            Log::read(&item.name, table, &sensor.columns(table)?, &spool, options)
        });
        join::joined(logs.try_collect()?, &item.name, &spool)
    }))?;
    meaning.clock = logs.iter().find_map(|log| log.clock.clone());
    for sensor in &sensors {
        let table = surveyed.iter().find_map(|tables| sensor.table(tables, &listing.root).ok());
        if let Some(table) = table {
            sensor.columns(table)?.tell(table, |name| sensor.titled(name), &mut meaning);
        }
    }

    // A log with no times has the rate that the user gave, or else that of the others.
    let own_rate = |log: &Log| log.rate.or(options.rate_hz);
    let usual = quantile(logs.iter().filter_map(own_rate), 0.5).map(rounded);
    let is_timeless = options.expected.cut.is_some_and(|cut| cut.signal.rate == 0.0);
    let rate = options.wanted_rate().or(usual).filter(|_| !is_timeless).unwrap_or(0.0);
    let (mut recordings, is_by_column) = gather(listing, &logs, rate, &mut meaning, options)?;

    // Converted rows depend on each other, so whether they are a signal is settled first.
    let has_spans = listing.has_spans() && options.fit.is_none();
    let order = if has_spans { Order::Given(true) } else { order::order(&recordings, options)? };
    if order.matters() {
        logs.iter().try_for_each(|log| check_clock(log, own_rate(log), rate, options))?;
    }
    let other =
        |log: &Log| own_rate(log).filter(|&own| order.matters() && join::differs(own, rate));
    let stretches = std::mem::take(&mut recordings.stretches).into_par_iter().map(|stretch| {
        let log = &logs[stretch.recording];
        let Some(own) = other(log) else { return Ok(stretch) };
        let converted =
            join::converted(&stretch, recordings.channels, [own, rate], &log.name, &spool)?;
        converted.ok_or_else(|| Error::file(&log.name, "is too short to convert"))
    });
    recordings.stretches = each(stretches)?;

    tell_of_flaws(&logs, &mut meaning);
    if order.matters() {
        let converted = named(&logs, |log| other(log).map(|own| format!(" ({} Hz)", rounded(own))));
        meaning.note_of(format_args!("Converted to {rate} Hz"), converted);
        let timeless =
            named(&logs, |log| (rate > 0.0 && own_rate(log).is_none()).then(String::new));
        meaning.note_of(format_args!("No times, so taken to be at {rate} Hz"), timeless);
        if let gaps @ 1.. = logs.iter().map(|log| log.stretches.len() - 1).sum::<usize>() {
            meaning.note(format_args!("Gaps in time, which end a window: {gaps}"));
        }
    }
    // A log that was not converted keeps its own rate, within the tolerance.
    let clock = |at: usize| clips::Clock {
        own_rate: own_rate(&logs[at]),
        rate: own_rate(&logs[at]).filter(|_| other(&logs[at]).is_none()).unwrap_or(rate),
        origin: logs[at].origin,
    };
    let has_column = order.matters() && !recordings.classes.is_empty() && is_by_column;
    let recordings =
        clips::annotated(recordings, listing, (clock, has_column), &mut meaning, options)?;
    let mut dataset = windows::cut(recordings, order, meaning, options)?;
    dataset.columns = sensors.iter().flat_map(Sensor::names).collect();
    dataset.reading = columns::reading(options, !dataset.columns.is_empty());
    Ok(dataset)
}

/// Refuses a log whose rows cannot be brought to `rate`.
fn check_clock(log: &Log, own: Option<f64>, rate: f64, options: &OpenOptions) -> Result<()> {
    let is_rate_fixed = options.fit.is_some() && options.rate_hz.is_none();
    let cause = match (log.uneven_rates, own) {
        _ if log.runs_backwards => "runs backwards in time; sort it, the oldest row first".into(),
        (Some(rates), _) => {
            let [least, most] = rates.map(rounded);
            format!(
                "has a rate that changes, between {least} and {most} Hz; split it where it does. If \
                 only its clock is uneven, give `time_column` none and `rate_hz`"
            )
        }
        (_, Some(own)) if is_rate_fixed && FAR_SLOWER * own < rate => format!(
            "has a rate of {} Hz, too low for the model's {rate} Hz. If that is wrong, give \
             `time_unit`; to convert it all the same, `rate_hz` {rate}",
            rounded(own)
        ),
        _ => return Ok(()),
    };
    Err(Error::file(&log.name, cause))
}

/// The logs of which there is something to say, each with that after its name.
fn named(logs: &[Log], remark: impl Fn(&Log) -> Option<String>) -> Vec<String> {
    logs.iter().filter_map(|log| Some(format!("{}{}", log.name.display(), remark(log)?))).collect()
}

fn tell_of_flaws(logs: &[Log], meaning: &mut Interpretation) {
    let counted = |count: usize| (count > 0).then(|| format!(" ({count})"));
    let are_many = |log: &Log| log.flawed > 2 && log.flawed * RARE_FLAWS > log.rows();
    meaning.leave_out("lines with no readings", named(logs, |log| counted(log.messages)));
    meaning.leave_out("rows that are not whole", named(logs, |log| counted(log.flawed)));
    let flawed = named(logs, |log| counted(log.flawed).filter(|_| are_many(log)));
    meaning.warn_of("rows that lack a value are left out", flawed);
    let cut_off = named(logs, |log| log.ends_in_zeros.then(String::new));
    meaning.warn_of("ends in zero bytes, and is read up to its last whole line", cut_off);
    if logs.iter().any(|log| log.label_column.is_some()) {
        let without = named(logs, |log| log.label_column.is_none().then(String::new));
        meaning.warn_of("no column of labels, unlike the other logs", without);
    }
}

/// The logs as recordings. A column of labels overrides those of the files, unless it has just one.
/// Also says whether it does.
fn gather(
    listing: &Listing,
    logs: &[Log],
    rate: f64,
    meaning: &mut Interpretation,
    options: &OpenOptions,
) -> Result<(Recordings, bool)> {
    let all = |pick: fn(&Log) -> &Vec<String>| logs.iter().flat_map(pick);
    let (mut labels, groups) =
        (classes::of_text(all(|log| &log.classes)), Labels::from_names(all(|log| &log.groups)));
    let of_files = Labels::from_names(listing.items.iter().map(|item| &item.label));
    let is_by_column =
        !listing.has_spans() && labels.classes().len() > usize::from(of_files.classes().len() > 1);
    if is_by_column && let Some(column) = logs.iter().find_map(|log| log.label_column.as_ref()) {
        labels = classes::unified(labels, format!("{column} (`label_column`)"), meaning, options)?;
    }
    // Each log's own classes and groups follow those of the logs before it.
    let (mut stretches, mut to_class, mut to_group) =
        (Vec::new(), labels.indices(), groups.indices());
    for (recording, log) in logs.iter().enumerate() {
        for mut stretch in log.stretches.iter().cloned() {
            stretch.change_runs(|Run { rows, class, group }| Run {
                rows,
                class: class.filter(|_| is_by_column).map(|own| to_class[own as usize]),
                group: group.map(|own| to_group[own as usize]),
            });
            stretches.push(Stretch { recording, ..stretch });
        }
        (to_class, to_group) = (&to_class[log.classes.len()..], &to_group[log.groups.len()..]);
    }
    let mut recordings =
        Recordings::new(Kind::Log, rate, logs[0].channels, listing.names(), stretches);
    recordings.groups = groups.classes().into();
    if is_by_column {
        recordings.classes = labels.classes().into();
    } else if let Some(labels) = listing.labels(meaning, options)? {
        recordings.label(&labels);
    }
    Ok((recordings, is_by_column))
}
