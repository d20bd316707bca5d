//! Bringing a log to another rate, and the logs of several sensors to one clock.

use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use stmg_base::error::{Error, InFile, Result};

use super::log::Log;
use crate::signal::rates::{self, Converter};
use crate::signal::{Spool, Stretch};

/// A logger's clock may be off by this share before its rate counts as another.
const RATE_TOLERANCE: f64 = 0.04;
const BLOCK_ROWS: usize = 1 << 12;

pub fn differs(own: f64, rate: f64) -> bool {
    rate > 0.0 && (own / rate - 1.0).abs() > RATE_TOLERANCE
}

/// To three digits, which is what a sensor's settings have and a measured rate can tell.
pub fn rounded(rate: f64) -> f64 {
    format!("{rate:.2e}").parse().unwrap_or(rate)
}

/// The same signal at `to` rows a second. A stretch too short to give a row is `None`.
pub fn converted(
    stretch: &Stretch,
    channels: usize,
    [from, to]: [f64; 2],
    name: &Path,
    spool: &Spool,
) -> Result<Option<Stretch>> {
    let advice = "if that is wrong, give `time_unit`";
    rates::check(rounded(from), to).map_err(|cause| format!("{cause}; {advice}")).in_file(name)?;
    let mut converter = Converter::new(from, to, channels, spool.writer());
    stretch.blocks(channels).try_for_each(|block| converter.write(&block?))?;
    let (track, ratio) = (converter.finish()?.finish()?, to / from);
    let moved = |row: usize| ((row as f64 * ratio).ceil() as usize).min(track.len() / channels);
    let runs = stretch.runs.iter().map(|run| run.moved(moved));
    let runs: Vec<_> = runs.filter(|run| !run.rows.is_empty()).collect();
    let start = stretch.start * ratio;
    Ok((!runs.is_empty()).then(|| Stretch { start, runs, track, ..*stretch }))
}

/// One log with the channels of all, at the times of the one with the most rows, for as long as all
/// were recording. Each other sensor gives its nearest row.
pub fn joined(mut logs: Vec<Log>, name: &Path, spool: &Spool) -> Result<Log> {
    if logs.len() == 1 {
        return Ok(logs.remove(0));
    }
    let lead = (0..logs.len()).rev().max_by_key(|&at| logs[at].rows()).unwrap_or(0);
    let clock = logs[lead].rate.zip(logs[lead].origin);
    // The ratio and the offset that take a row of the leader to each sensor's own.
    let mut alignments = Vec::new();
    for log in &mut logs {
        let mut alignment = (1.0, 0.0);
        if let Some(((rate, origin), (mut own, start))) = clock.zip(log.rate.zip(log.origin)) {
            if differs(own, rate) {
                let convert = |stretch| converted(stretch, log.channels, [own, rate], name, spool);
                log.stretches = log.stretches.iter().map(convert).flatten_ok().try_collect()?;
                own = rate;
            }
            alignment = (own / rate, (origin - start) * own);
        }
        alignments.push(alignment);
    }

    // The stretch of each sensor that the next part lies in, and its span in the leader's rows.
    let (mut next, mut stretches) = (vec![0; logs.len()], Vec::new());
    while let Some(current) =
        logs.iter().zip(&next).map(|(log, &at)| log.stretches.get(at)).collect::<Option<Vec<_>>>()
    {
        let span = |at: usize| {
            let (start, (ratio, offset)) = (current[at].start, alignments[at]);
            [start, start + current[at].rows() as f64]
                .map(|row| (row - offset) / ratio - current[lead].start)
        };
        let spans: Vec<_> = (0..logs.len()).map(span).collect();
        let first = spans.iter().fold(0.0, |first, span| span[0].max(first)).round() as usize;
        let ending = spans.iter().position_min_by(|a, b| a[1].total_cmp(&b[1])).unwrap_or(0);
        let rows = first..(spans[ending][1].round() as usize).min(current[lead].rows());
        if !rows.is_empty() {
            let sensors = (0..logs.len())
                .map(|at| (current[at], logs[at].channels, spans[at][0], alignments[at].0));
            let track = interleaved(&Vec::from_iter(sensors), rows.clone(), spool)?;
            stretches.push(Stretch { track, ..current[lead].part(rows, logs[lead].channels) });
        }
        next[ending] += 1;
    }
    if stretches.is_empty() {
        let cause = "has sensors whose times do not overlap; leave one out with `exclude`, or give `time_column` none";
        return Err(Error::file(name, cause));
    }
    let sum = |of: fn(&Log) -> usize| logs.iter().map(of).sum();
    let (channels, messages, flawed) =
        (sum(|it| it.channels), sum(|it| it.messages), sum(|it| it.flawed));
    let uneven_rates = logs.iter().find_map(|log| log.uneven_rates);
    Ok(Log { stretches, channels, messages, flawed, uneven_rates, ..logs.swap_remove(lead) })
}

/// Each sensor comes with its channels, the leader's row at its first, and its rows for each of those.
fn interleaved(
    sensors: &[(&Stretch, usize, f64, f64)],
    rows: Range<usize>,
    spool: &Spool,
) -> Result<crate::signal::Track> {
    let (mut writer, width) = (spool.writer(), sensors.iter().map(|it| it.1).sum::<usize>());
    for first in rows.clone().step_by(BLOCK_ROWS) {
        let block = first..rows.end.min(first + BLOCK_ROWS);
        let (mut values, mut column) = (vec![0.0; block.len() * width], 0);
        for &(stretch, channels, start, ratio) in sensors {
            let nearest = |row: usize| {
                (((row as f64 - start) * ratio).round() as usize).min(stretch.rows() - 1)
            };
            let low = nearest(block.start);
            let own =
                stretch.track.read(low * channels..(nearest(block.end - 1) + 1) * channels)?;
            for (row, out) in block.clone().zip(values.chunks_exact_mut(width)) {
                out[column..][..channels]
                    .copy_from_slice(&own[(nearest(row) - low) * channels..][..channels]);
            }
            column += channels;
        }
        writer.write(&values)?;
    }
    writer.finish()
}
