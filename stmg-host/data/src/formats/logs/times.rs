//! A log's time column: its unit, its rate and its gaps.

use toml::value::Datetime;

use crate::signal::quantile;

/// A step is a gap from this many times the longest usual one. One lost row is not.
const GAP: f64 = 2.5;
/// The parts of a log that are compared, the fewest rows of one, and the ratio of their rates that
/// no jitter explains.
const PARTS: usize = 8;
const PART_ROWS: usize = 200;
const UNEVEN: f64 = 1.25;
const DAY: f64 = 86_400.0;
const UNITS: [(&[&str], f64); 7] = [
    (&["ns", "nanos", "nanoseconds", "nsec"], 1e-9),
    (&["us", "µs", "μs", "micros", "microseconds", "usec"], 1e-6),
    (&["ms", "millis", "milliseconds", "msec"], 1e-3),
    (&["s", "sec", "secs", "seconds"], 1.0),
    (&["min", "minutes"], 60.0),
    (&["h", "hours"], 3600.0),
    (&["days"], DAY),
];

/// A date and a time as ISO 8601 writes them, or else the time of day that ends a cell, in seconds.
pub(super) fn clock_seconds(cell: &str) -> Option<f64> {
    since_1970(cell).or_else(|| {
        let time = cell.split(' ').rfind(|word| word.contains(':'))?.replace(',', ".");
        // Android's loggers put a colon before the milliseconds.
        let time = match time.rsplit_once(':') {
            Some((whole, part)) if whole.matches(':').count() == 2 => format!("{whole}.{part:0>3}"),
            _ => time,
        };
        let mut parts = time.split(':').map(|part| part.parse::<f64>().ok());
        parts.try_fold(0.0, |seconds, part| Some(60.0 * seconds + part?))
    })
}

fn since_1970(cell: &str) -> Option<f64> {
    let Datetime { date, time, offset } = cell.parse().ok()?;
    let days = date.map_or(0, |date| {
        // Years that start in March have their leap day last.
        let (year, month) = match (i64::from(date.year), i64::from(date.month)) {
            (year, month @ ..=2) => (year - 1, month + 9),
            (year, month) => (year, month - 3),
        };
        let leap_days = year / 4 - year / 100 + year / 400;
        365 * year + leap_days + (153 * month + 2) / 5 + i64::from(date.day) - 719_469
    });
    let ahead = match offset {
        Some(toml::value::Offset::Custom { minutes }) => i64::from(minutes),
        _ => 0,
    };
    let (minutes, seconds) = time.map_or((0, 0.0), |time| {
        let minutes = 60 * i64::from(time.hour) + i64::from(time.minute);
        (minutes, f64::from(time.second) + f64::from(time.nanosecond) / 1e9)
    });
    Some((60 * (1440 * days + minutes - ahead)) as f64 + seconds)
}

/// What a column of times says of its rows.
#[derive(Debug, PartialEq)]
pub(super) struct Timing {
    /// The time from one row to the next, in the column's unit. 0 where time stands still.
    pub step: f64,
    /// Each row that follows a gap, with the steps from the first row to it.
    pub restarts: Vec<(usize, f64)>,
}

impl Timing {
    /// Times may jitter, be coarser than the rows, or come in batches.
    pub fn of(times: &[f64]) -> Self {
        let steps = times.windows(2).map(|pair| pair[1] - pair[0]);
        let usual = quantile(steps.clone().filter(|&step| step > 0.0), 0.97).unwrap_or(0.0);
        let is_gap = |step: f64| !(-usual / 2.0..=GAP * usual).contains(&step);
        let step = mean_step(times, is_gap);
        let (mut restarts, mut elapsed) = (Vec::new(), 0.0);
        for (row, own) in (1..).zip(steps) {
            // A clock that starts again has not gone back in time.
            elapsed += if own < 0.0 && is_gap(own) { step } else { own };
            if is_gap(own) && step > 0.0 {
                restarts.push((row, elapsed / step));
            }
        }
        Self { step: step.max(0.0), restarts }
    }
}

/// A coarse clock's first and last tick are each only partly there, so they do not count.
fn mean_step(times: &[f64], is_gap: impl Fn(f64) -> bool) -> f64 {
    let (mut time, mut steps) = (0.0, 0);
    for stretch in times.chunk_by(|a, b| !is_gap(b - a)) {
        let mut ticks = (1..stretch.len()).filter(|&at| stretch[at] != stretch[at - 1]);
        let is_coarse = 2 * ticks.clone().count() < stretch.len();
        let between = ticks.next().zip(ticks.next_back()).filter(|_| is_coarse);
        let (first, last) = between.unwrap_or((0, stretch.len() - 1));
        (time, steps) = (time + stretch[last] - stretch[first], steps + last - first);
    }
    time / steps.max(1) as f64
}

/// The least and the greatest step among the parts of a log, if its rate changes.
pub(super) fn uneven_steps(times: &[f64]) -> Option<[f64; 2]> {
    let parts = times.chunks_exact((times.len() / PARTS).max(PART_ROWS));
    // A part with few ticks of a coarse clock says nothing.
    let parts = parts.filter(|part| part.chunk_by(|a, b| a == b).count() > PARTS);
    let steps = parts.map(|part| Timing::of(part).step).filter(|&step| step > 0.0);
    let [least, most] = [steps.clone().reduce(f64::min)?, steps.reduce(f64::max)?];
    (most > UNEVEN * least).then_some([least, most])
}

/// Whether the newest row comes first.
pub(super) fn run_backwards(times: &[f64]) -> bool {
    let count = |sign: f64| times.windows(2).filter(|it| sign * (it[1] - it[0]) > 0.0).count();
    count(-1.0) > PARTS.max(4 * count(1.0))
}

/// The seconds in a column's unit, and its name if it is only a guess. `None` if it counts rows.
pub(super) fn unit(name: &str, first: f64, step: f64) -> Option<(f64, Option<&'static str>)> {
    // `timeMs` has lost its capital.
    let name = name.replace("timestamp", " ").replace("times", " ").replace("time", " ");
    let has =
        |words: &[&str]| name.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word));
    if let Some(&(_, seconds)) = UNITS.iter().find(|(words, _)| has(words)) {
        return Some((seconds, None));
    }
    // A time since 1970 shows its unit by its size.
    let since_1970 =
        [1.0, 1e-3, 1e-6, 1e-9].into_iter().find(|unit| (1e9..4e9).contains(&(first * unit)));
    match step {
        _ if since_1970.is_some() && (first >= 1e12 || step <= 1000.0) => {
            since_1970.map(|unit| (unit, None))
        }
        _ if step.round() == 1.0 && first.fract() == 0.0 => None,
        // A spreadsheet counts days from 1900.
        ..1e-4 if (3e4..6e4).contains(&first) => Some((DAY, Some("days"))),
        ..1.0 => Some((1.0, None)),
        ..=1000.0 => Some((1e-3, Some("ms"))),
        ..1e6 => Some((1e-6, Some("µs"))),
        _ => Some((1e-9, Some("ns"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timing(time: impl Fn(u32) -> u32) -> Timing {
        Timing::of(&Vec::from_iter((0..=400).map(|row| f64::from(time(row)))))
    }

    #[test]
    fn a_gap_and_a_reset_clock_restart_the_rows() {
        let found = timing(|row| match row {
            ..100 => 20 * row,
            100..300 => 20 * row + 1000,
            _ => 20 * (row - 300),
        });
        assert_eq!(found, Timing { step: 20.0, restarts: vec![(100, 150.0), (300, 350.0)] });
    }

    #[test]
    fn jitter_coarse_clocks_and_batches_are_no_gaps() {
        let clocks: [fn(u32) -> u32; 3] =
            [|row| 20 * row + row * 7 % 10, |row| row / 50 * 1000, |row| row / 10 * 200 + row % 10];
        for clock in clocks {
            assert_eq!(timing(clock), Timing { step: 20.0, restarts: Vec::new() });
        }
    }

    #[test]
    fn a_coarse_clock_gives_the_rate_wherever_the_log_starts() {
        for first in [0, 1, 49] {
            let times = Vec::from_iter((first..first + 130).map(|row| f64::from(row / 50)));
            assert_eq!(Timing::of(&times).step, 0.02);
        }
    }

    #[test]
    fn a_change_of_rate_and_a_reversed_log_are_noticed() {
        let times = |time: fn(u32) -> u32| Vec::from_iter((0..800).map(|row| f64::from(time(row))));
        assert_eq!(uneven_steps(&times(|row| 10 * (row + row.min(400)))), Some([10.0, 20.0]));
        let steady = times(|row| 20 * (row % 300) + row * 7 % 10);
        assert!(uneven_steps(&steady).is_none() && !run_backwards(&steady));
        assert!(run_backwards(&times(|row| 20 * (800 - row))));
    }

    #[test]
    fn units_come_from_the_name_or_the_size() {
        assert_eq!(unit("time (s)", 0.0, 2.0), Some((1.0, None)));
        assert_eq!(unit("t_us", 0.0, 20.0), Some((1e-6, None)));
        assert_eq!(unit("timestamp", 1.7e12, 20.0), Some((1e-3, None)));
        assert_eq!(unit("timestamp", 0.0, 16.0), Some((1e-3, Some("ms"))));
        assert_eq!(unit("time", 0.0, 1.0), None);
        assert_eq!(unit("timeus", 0.0, 500.0), Some((1e-6, None)));
        assert_eq!(unit("times", 0.0, 20.0), Some((1e-3, Some("ms"))));
        assert_eq!(unit("time", 45_413.5, 0.02 / DAY), Some((DAY, Some("days"))));
    }

    #[test]
    fn dates_count_from_1970() {
        assert_eq!(clock_seconds("2024-02-29 12:00:00.25"), Some(1_709_208_000.25));
        assert_eq!(clock_seconds("2024-03-01T01:00:00+01:00"), Some(1_709_251_200.0));
        assert_eq!(clock_seconds("2024-05-01 00:01:02:500"), Some(62.5));
        assert_eq!(clock_seconds("00:01:02.5"), Some(62.5));
        assert_eq!(clock_seconds("1/3/2024 1:00:02,5"), Some(3602.5));
    }
}
