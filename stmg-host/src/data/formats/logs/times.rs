//! A log's time column: its unit, its rate and its gaps.

use toml::value::Datetime;

use crate::data::signal::quantile;

/// A step is a gap from this many times the longest usual one. One lost row is not.
const GAP: f64 = 2.5;
const UNITS: [(&[&str], f64); 5] = [
    (&["ns", "nanos", "nanoseconds", "nsec"], 1e-9),
    (&["us", "µs", "μs", "micros", "microseconds", "usec"], 1e-6),
    (&["ms", "millis", "milliseconds", "msec"], 1e-3),
    (&["s", "sec", "secs", "seconds"], 1.0),
    (&["min", "minutes"], 60.0),
];

/// A date and a time as ISO 8601 writes them, or else the time of day that ends a cell, in seconds.
pub(super) fn clock_seconds(cell: &str) -> Option<f64> {
    since_1970(cell).or_else(|| {
        let time = cell.split(' ').rfind(|word| word.contains(':'))?.replace(',', ".");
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
        let kept = steps.clone().filter(|&step| !is_gap(step));
        let step = kept.clone().sum::<f64>() / kept.count().max(1) as f64;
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

/// The seconds in a column's unit, and its name if it is only a guess. `None` if it counts rows.
pub(super) fn unit(name: &str, first: f64, step: f64) -> Option<(f64, Option<&'static str>)> {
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
    fn units_come_from_the_name_or_the_size() {
        assert_eq!(unit("time (s)", 0.0, 2.0), Some((1.0, None)));
        assert_eq!(unit("t_us", 0.0, 20.0), Some((1e-6, None)));
        assert_eq!(unit("timestamp", 1.7e12, 20.0), Some((1e-3, None)));
        assert_eq!(unit("timestamp", 0.0, 16.0), Some((1e-3, Some("ms"))));
        assert_eq!(unit("time", 0.0, 1.0), None);
    }

    #[test]
    fn dates_count_from_1970() {
        assert_eq!(clock_seconds("2024-02-29 12:00:00.25"), Some(1_709_208_000.25));
        assert_eq!(clock_seconds("2024-03-01T01:00:00+01:00"), Some(1_709_251_200.0));
        assert_eq!(clock_seconds("00:01:02.5"), Some(62.5));
        assert_eq!(clock_seconds("1/3/2024 1:00:02,5"), Some(3602.5));
    }
}
