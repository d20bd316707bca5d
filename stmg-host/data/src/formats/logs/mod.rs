//! Sensor logs: CSV files whose rows follow each other in time.
//!
//! Their classes come from a label column, from class folders, or from the files' own names.

mod columns;
mod log;
mod stems;
mod times;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::folders::{self, FileFormat, Listing};
use super::table::{self, has_extension, is_sheet};
use super::{Candidate, Parts, lower_name};
use crate::facts::some_of;
use crate::signal::rates::{self, Converter};
use crate::signal::spool::Spool;
use crate::signal::{self, Kind, Recordings, Run, Stretch, quantile};
use crate::{Dataset, Labels, OpenOptions, is_normal_name};
use columns::Columns;
use log::Log;
use stmg_base::error::{Error, InFile, Result};

/// A logger's clock may be off by this share before its rate counts as another.
const RATE_TOLERANCE: f64 = 0.04;
const PROSE: [&str; 6] = ["readme", "license", "licence", "notes", "changelog", "citation"];

/// What a logger may write too, and so counts where there is no CSV file.
fn is_text(path: &Path) -> bool {
    has_extension(path, &[".txt", ".log"])
        && !PROSE.iter().any(|word| lower_name(path).starts_with(word))
}

/// One table is a log only on request, or for a model of a signal.
pub(super) fn find_asked(candidate: &Candidate) -> Result<Option<Parts>> {
    let is_asked = candidate.is_file()
        && signal::is_asked_for(candidate.options)
        && candidate.options.labels.is_none();
    if is_asked { find(candidate) } else { Ok(None) }
}

pub(super) fn find(candidate: &Candidate) -> Result<Option<Parts>> {
    if candidate.is_file() && !signal::is_asked_for(candidate.options) {
        return Ok(None);
    }
    match folders::find(candidate, FileFormat { is_sample: is_sheet, open })? {
        None => folders::find(candidate, FileFormat { is_sample: is_text, open }),
        found => Ok(found),
    }
}

fn open(listing: &Listing, options: &OpenOptions) -> Result<Dataset> {
    let files = &listing.files;
    let known = Some(&options.classes[..]).filter(|_| options.fit.is_some());
    let folder = listing.root.file_name().unwrap_or_default().to_string_lossy();
    let of_files = listing.labels.clone().or_else(|| match is_normal_name(&folder) {
        true => Some(Labels::from_names(files.iter().map(|_| &*folder))),
        false => stems::classes(files, known),
    });
    let columns = Columns::common_to(files, listing.labels.is_some(), options)?;
    let spool = Spool::new()?;
    let logs = files.par_iter().map(|file| Log::read(file, &columns, &spool, options));
    let logs = logs.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;

    // A log with no times has the rate that the user gave, or else that of the others.
    let rates: Vec<_> = logs.iter().map(|log| log.rate.or(options.rate_hz)).collect();
    let usual = quantile(rates.iter().flatten().copied(), 0.5).map(rounded);
    let is_timeless = options.cut.is_some_and(|cut| cut.signal.rate == 0.0);
    let rate = signal::wanted_rate(options)?.or(usual).filter(|_| !is_timeless).unwrap_or(0.0);
    let mut recordings = gather(files, &logs, of_files.as_ref(), columns.count, rate);

    // Converted rows depend on each other, so whether they are a signal is settled first.
    let order = signal::order(&recordings, options)?;
    if let Some(at) = logs.iter().position(|log| log.runs_backwards && order.matters()) {
        return Err(Error::file(
            &files[at],
            "runs backwards in time; sort it, the oldest row first",
        ));
    }
    let differs = |own: &f64| rate > 0.0 && (own / rate - 1.0).abs() > RATE_TOLERANCE;
    let others: Vec<_> =
        rates.iter().map(|own| own.filter(|own| order.matters() && differs(own))).collect();
    convert(&mut recordings, &others, &spool)?;

    let mut dataset = signal::open(&listing.root, recordings, order, options)?;
    dataset.columns = columns.names;
    let named = |describe: &dyn Fn(usize) -> Option<String>| {
        let each = (0..files.len()).filter_map(|at| Some((files[at].display(), describe(at)?)));
        Some(some_of(each.map(|(file, more)| format!("{file}{more}")))).filter(|it| !it.is_empty())
    };
    logs.iter().flat_map(|log| &log.warning).for_each(|warning| dataset.warn(warning));
    let flagged = |is_so: &dyn Fn(&Log) -> bool| named(&|at| is_so(&logs[at]).then(String::new));
    if let Some(files) = named(&|at| others[at].map(|own| format!(" ({} Hz)", rounded(own)))) {
        dataset.warn(format_args!("converted to {rate} Hz from another rate: {files}"));
    }
    if let Some(files) = named(&|at| Some(format!(" ({})", logs[at].incomplete?))) {
        dataset.warn(format_args!("rows that lack a value are left out: {files}"));
    }
    if logs.iter().any(|log| !log.labels.is_empty())
        && let Some(files) = flagged(&|log| log.labels.is_empty())
    {
        dataset.warn(format_args!("no column of labels, unlike the other logs, in {files}"));
    }
    if listing.labels.is_none()
        && known.is_none()
        && logs.iter().all(|log| log.labels.is_empty())
        && of_files.is_some_and(|labels| labels.classes().len() > 1)
    {
        dataset.remark(
            "The classes are the files' names. For others, move the files into a folder for each \
             class, or all into one called normal",
        );
    }
    if order.matters() {
        let rates_of = |at: usize| logs[at].uneven_rates.map(|rates| rates.map(rounded));
        if let Some(files) = named(&|at| rates_of(at).map(|[a, b]| format!(" ({a} to {b} Hz)"))) {
            dataset.warn(format_args!(
                "the rate changes within a log, and its mean is taken for all of it, so answers \
                 may be wrong; split it where it changes: {files}"
            ));
        }
        if let Some(files) = named(&|at| (rate > 0.0 && rates[at].is_none()).then(String::new)) {
            dataset.remark(format_args!("No times, so taken to be at {rate} Hz: {files}"));
        }
        if let Some(unit) = logs.iter().find_map(|log| log.guessed_unit) {
            dataset.remark(format_args!(
                "The time column names no unit, and is taken to be in {unit} (a header such as \
                 time_s names it)"
            ));
        }
        if let gaps @ 1.. = logs.iter().map(|log| log.restarts.len()).sum::<usize>() {
            dataset.remark(format_args!("Gaps in time, which end a window: {gaps}"));
        }
    }
    Ok(dataset)
}

/// To three digits, which is what a sensor's settings have and a measured rate can tell.
fn rounded(rate: f64) -> f64 {
    format!("{rate:.2e}").parse().unwrap_or(rate)
}

/// The logs as recordings. A column of labels, where any has one, overrides `of_files`.
fn gather(
    files: &[PathBuf],
    logs: &[Log],
    of_files: Option<&Labels>,
    channels: usize,
    rate: f64,
) -> Recordings {
    let named = |pick: fn(&Log) -> &[(usize, String)]| {
        let names = logs.iter().flat_map(pick).filter(|(_, name)| !name.is_empty());
        table::labels_from(names.map(|(_, name)| name.clone()).collect())
    };
    let (labels, groups) = (named(|log| &log.labels), named(|log| &log.groups));
    let of_files = of_files.filter(|_| logs.iter().all(|log| log.labels.is_empty()));
    let mut indices = [labels.indices().iter(), groups.indices().iter()];
    let mut stretches = Vec::new();
    for (recording, log) in logs.iter().enumerate() {
        let [own_labels, own_groups] = [(&log.labels, 0), (&log.groups, 1)].map(|(changes, of)| {
            let mut index = |name: &String| (!name.is_empty()).then(|| indices[of].next().copied());
            Vec::from_iter(changes.iter().map(|(row, name)| (*row, index(name).flatten())))
        });
        let at = |changes: &[(usize, Option<u32>)], row: usize| {
            changes[..changes.partition_point(|change| change.0 <= row)].last()?.1
        };
        let mut edges = Vec::from_iter(own_labels.iter().chain(&own_groups).map(|change| change.0));
        edges.sort_unstable();
        edges.dedup();

        let starts = [(0, 0.0)].into_iter().chain(log.restarts.iter().copied());
        let ends = log.restarts.iter().map(|restart| restart.0).chain([log.track.len() / channels]);
        for ((first, start), end) in starts.zip(ends) {
            let inner =
                edges.partition_point(|&row| row <= first)..edges.partition_point(|&row| row < end);
            let bounds = [&[first], &edges[inner], &[end]].concat();
            let runs = bounds.windows(2).map(|pair| Run {
                rows: pair[0] - first..pair[1] - first,
                class: of_files.map(|all| all.indices()[recording]).or(at(&own_labels, pair[0])),
                group: at(&own_groups, pair[0]),
            });
            let track = log.track.part(first * channels..end * channels);
            stretches.push(Stretch { recording, start, runs: runs.collect(), track });
        }
    }
    let (classes, groups) = (of_files.unwrap_or(&labels).classes().into(), groups.classes().into());
    Recordings { kind: Kind::Log, rate, channels, names: files.into(), stretches, classes, groups }
}

/// Brings each recording that has a rate in `rates` to that of the others.
fn convert(recordings: &mut Recordings, rates: &[Option<f64>], spool: &Spool) -> Result<()> {
    for at in 0..recordings.stretches.len() {
        let (stretch, channels) = (&recordings.stretches[at], recordings.channels);
        let Some(own) = rates[stretch.recording] else { continue };
        rates::check(rounded(own), recordings.rate)
            .map_err(|cause| {
                format!("{cause}; if that is wrong, name the time's unit, as in time_ms")
            })
            .in_file(&recordings.names[stretch.recording])?;
        let mut converter = Converter::new(own, recordings.rate, channels, spool.writer());
        recordings.blocks(stretch).try_for_each(|block| converter.write(&block?))?;
        let (track, ratio) = (converter.finish()?, recordings.rate / own);
        let moved = |row: usize| ((row as f64 * ratio).ceil() as usize).min(track.len() / channels);
        let runs = stretch
            .runs
            .iter()
            .map(|run| Run { rows: moved(run.rows.start)..moved(run.rows.end), ..*run });
        let runs: Vec<_> = runs.filter(|run| !run.rows.is_empty()).collect();
        if runs.is_empty() {
            return Err(Error::file(
                &recordings.names[stretch.recording],
                "is too short to convert",
            ));
        }
        recordings.stretches[at] =
            Stretch { start: stretch.start * ratio, runs, track, ..*stretch };
    }
    Ok(())
}
