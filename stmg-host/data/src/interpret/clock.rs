//! What a log's column of times says: its unit, its rate and its gaps.

use super::words::{TIME_UNITS, words};
use stmg_base::statistics::quantile;

/// A step is a gap from this many times the longest usual one. One lost row is not.
const GAP: f64 = 2.5;
/// The parts of a log that are compared, the fewest rows of one, and the ratio of their rates that
/// no jitter explains.
const PARTS: usize = 8;
const PART_ROWS: usize = 200;
const UNEVEN: f64 = 1.25;
/// So many steps that are all alike show a rate too, however short the log.
const STEADY_STEPS: usize = 32;
const DAY: f64 = 86_400.0;
const HOUR: f64 = 3600.0;
/// The times that are judged together. A longer log takes no more memory.
const BLOCK: usize = 1 << 15;

/// A name, and the seconds in it.
pub type Unit = (&'static str, f64);

/// The unit that one of the words of a name is.
pub fn unit_named(name: &str) -> Option<Unit> {
    // `timeMs` has lost its capital.
    let words = words(
        &name.to_lowercase().replace("timestamp", " ").replace("times", " ").replace("time", " "),
    );
    TIME_UNITS.iter().find(|unit| unit.2.any_of(&words)).map(|unit| (unit.0, unit.1))
}

/// A time since 1970 shows its unit by its size.
pub fn unit_since_1970(time: f64) -> Option<Unit> {
    let units = TIME_UNITS[..4].iter().map(|unit| (unit.0, unit.1));
    units.into_iter().find(|(_, seconds)| (1e9..4e9).contains(&(time * seconds)))
}

/// The unit that a column's numbers suggest, and whether that is only a guess. `None` if it counts rows.
pub fn unit_of_numbers(first: f64, step: f64) -> Option<(Unit, bool)> {
    if let Some(unit) = unit_since_1970(first).filter(|_| first >= 1e12 || step <= 1000.0) {
        return Some((unit, false));
    }
    let name = match step {
        _ if step.round() == 1.0 && first.fract() == 0.0 => return None,
        // A spreadsheet counts days from 1900.
        ..1e-4 if (3e4..6e4).contains(&first) => "days",
        ..1.0 => "s",
        ..=1000.0 => "ms",
        ..1e6 => "us",
        _ => "ns",
    };
    unit_named(name).map(|unit| (unit, true))
}

/// The two readings of a clock with no unit, if its steps suit both.
pub fn two_readings(step: f64) -> Option<&'static str> {
    match step {
        60.0 => Some("17 Hz in ms and a row a minute in s"),
        900.0..1100.0 => Some("1 Hz in ms and 1 kHz in µs"),
        _ => None,
    }
}

/// Makes times of day run on past midnight.
#[derive(Default)]
pub struct Calendar {
    last: f64,
    days: f64,
}

impl Calendar {
    pub fn elapsed(&mut self, seconds: f64) -> f64 {
        let last = std::mem::replace(&mut self.last, seconds);
        self.days += f64::from((DAY - HOUR..DAY).contains(&last) && seconds < HOUR);
        seconds + DAY * self.days
    }
}

/// What a column of times says of its rows. They may jitter, be coarser than the rows, or come in batches.
#[derive(Debug, Default, PartialEq)]
pub struct Timing {
    pub first: f64,
    /// The time from one row to the next, in the column's unit. 0 where time stands still.
    pub step: f64,
    /// Each row that follows a gap, with the steps from the first row to it.
    pub restarts: Vec<(usize, f64)>,
    /// The least and the greatest step among the parts of the log, if its rate changes.
    pub uneven_steps: Option<[f64; 2]>,
    /// Whether the newest row comes first.
    pub runs_backwards: bool,
}

/// Is shown a log's times in order.
#[derive(Default)]
pub struct Timer {
    first: Option<f64>,
    pending: Vec<f64>,
    /// The row of the first of those.
    row: usize,
    /// The time and the steps between gaps.
    total: (f64, usize),
    /// Since the first row: the time, and how often the clock started again.
    elapsed: (f64, usize),
    restarts: Vec<(usize, (f64, usize))>,
    part_steps: Option<[f64; 2]>,
    rises: usize,
    falls: usize,
}

impl Timer {
    pub fn add(&mut self, time: f64) {
        self.first.get_or_insert(time);
        self.pending.push(time);
        if self.pending.len() == 2 * BLOCK {
            self.judge(BLOCK);
        }
    }

    pub fn rows(&self) -> usize {
        self.row + self.pending.len()
    }

    /// Takes in the steps up to the pending time at `last`.
    fn judge(&mut self, last: usize) {
        let times = &self.pending[..=last];
        let is_gap = gap_test(times);
        let (time, steps) = between_gaps(times);
        self.total = (self.total.0 + time, self.total.1 + steps);
        for (row, pair) in (self.row + 1..).zip(times.windows(2)) {
            let step = pair[1] - pair[0];
            self.rises += usize::from(step > 0.0);
            self.falls += usize::from(step < 0.0);
            // A clock that starts again has not gone back in time.
            if step < 0.0 && is_gap(step) {
                self.elapsed.1 += 1
            } else {
                self.elapsed.0 += step
            }
            if is_gap(step) {
                self.restarts.push((row, self.elapsed));
            }
        }
        let parts = times.chunks_exact((times.len() / PARTS).max(PART_ROWS));
        // A part with few ticks of a coarse clock says nothing.
        let parts = parts.filter(|part| part.chunk_by(|a, b| a == b).count() > PARTS);
        // Rows that come in a batch are steady too, but far closer than their rate.
        let steady = times.chunks_exact(STEADY_STEPS + 1).filter_map(steady_step);
        let steady = steady.filter(|step| step * PARTS as f64 > mean((time, steps)));
        let of_parts = parts.map(|part| mean(between_gaps(part)));
        for step in of_parts.chain(steady).filter(|&step| step > 0.0) {
            let [least, most] = self.part_steps.unwrap_or([step; 2]);
            self.part_steps = Some([least.min(step), most.max(step)]);
        }
        self.pending.drain(..last);
        self.row += last;
    }

    pub fn finish(mut self) -> Timing {
        let Some(first) = self.first else { return Timing::default() };
        self.judge(self.pending.len() - 1);
        let step = mean(self.total).max(0.0);
        let restarts = self.restarts.into_iter().filter(|_| step > 0.0);
        let restarts = restarts.map(|(row, (time, resets))| (row, time / step + resets as f64));
        Timing {
            first,
            step,
            restarts: restarts.collect(),
            uneven_steps: self.part_steps.filter(|[least, most]| *most > UNEVEN * least),
            runs_backwards: self.falls > PARTS.max(4 * self.rises),
        }
    }
}

fn mean((time, steps): (f64, usize)) -> f64 {
    time / steps.max(1) as f64
}

/// The mean step, if each is near it.
fn steady_step(times: &[f64]) -> Option<f64> {
    let step = mean((times[times.len() - 1] - times[0], times.len() - 1));
    let is_near = |pair: &[f64]| (1.0 / UNEVEN..UNEVEN).contains(&((pair[1] - pair[0]) / step));
    times.windows(2).all(is_near).then_some(step)
}

/// Tells of a step whether it is a gap, among times like these.
pub fn gap_test(times: &[f64]) -> impl Fn(f64) -> bool + use<> {
    let steps = times.windows(2).map(|pair| pair[1] - pair[0]);
    let usual = quantile(steps.filter(|&step| step > 0.0), 0.97).unwrap_or(0.0);
    move |step| !(-usual / 2.0..=GAP * usual).contains(&step)
}

/// The time and the steps. A coarse clock's first and last tick are each only partly there, so they
/// do not count.
fn between_gaps(times: &[f64]) -> (f64, usize) {
    let (is_gap, mut time, mut steps) = (gap_test(times), 0.0, 0);
    for stretch in times.chunk_by(|a, b| !is_gap(b - a)) {
        let mut ticks = (1..stretch.len()).filter(|&at| stretch[at] != stretch[at - 1]);
        let is_coarse = 2 * ticks.clone().count() < stretch.len();
        let between = ticks.next().zip(ticks.next_back()).filter(|_| is_coarse);
        let (first, last) = between.unwrap_or((0, stretch.len() - 1));
        (time, steps) = (time + stretch[last] - stretch[first], steps + last - first);
    }
    (time, steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timing(rows: std::ops::Range<u32>, time: impl Fn(u32) -> u32) -> Timing {
        let mut timer = Timer::default();
        rows.for_each(|row| timer.add(time(row).into()));
        assert!(timer.pending.len() < 2 * BLOCK);
        timer.finish()
    }

    #[test]
    fn a_gap_and_a_reset_clock_restart_the_rows_however_long_the_log() {
        for part in [100, 70_000] {
            let found = timing(0..4 * part, |row| match row / part {
                0 => 20 * row,
                1 | 2 => 20 * row + 1000,
                _ => 20 * (row - 3 * part),
            });
            let restarts = [part, 3 * part].map(|row| (row as usize, f64::from(row + 50)));
            assert_eq!(
                found,
                Timing { step: 20.0, restarts: restarts.into(), ..Timing::default() }
            );
        }
    }

    #[test]
    fn jitter_coarse_clocks_and_batches_are_no_gaps() {
        let clocks: [fn(u32) -> u32; 3] =
            [|row| 20 * row + row * 7 % 10, |row| row / 50 * 1000, |row| row / 10 * 200 + row % 10];
        for clock in clocks {
            assert_eq!(timing(0..401, clock), Timing { step: 20.0, ..Timing::default() });
        }
    }

    #[test]
    fn a_coarse_clock_gives_the_rate_wherever_the_log_starts() {
        for first in [0, 1, 49] {
            assert_eq!(timing(first..first + 130, |row| row / 50).step, 0.02);
        }
    }

    #[test]
    fn a_change_of_rate_and_a_reversed_log_are_noticed() {
        assert_eq!(
            timing(0..800, |row| 10 * (row + row.min(400))).uneven_steps,
            Some([10.0, 20.0])
        );
        for (rows, change) in [(150, 75), (3000, 2920)] {
            let found = timing(0..rows, |row| 10 * (row + row.saturating_sub(change)));
            assert_eq!(found.uneven_steps, Some([10.0, 20.0]));
        }
        let steady = timing(0..800, |row| 20 * (row % 300) + row * 7 % 10);
        assert!(steady.uneven_steps.is_none() && !steady.runs_backwards);
        assert!(timing(0..800, |row| 20 * (800 - row)).runs_backwards);
    }

    #[test]
    fn units_come_from_the_name_or_the_size() {
        let named = ["time (s)", "t_us", "timeus", "times"].map(|it| unit_named(it).map(|it| it.0));
        assert_eq!(named, [Some("s"), Some("µs"), Some("µs"), None]);
        let of =
            |first, step| unit_of_numbers(first, step).map(|(unit, is_guess)| (unit.0, is_guess));
        assert_eq!([of(1.7e12, 20.0), of(0.0, 16.0)], [Some(("ms", false)), Some(("ms", true))]);
        assert_eq!([of(0.0, 1.0), of(45_413.5, 2e-7)], [None, Some(("days", true))]);
    }
}
