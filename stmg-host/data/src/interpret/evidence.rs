//! What a column's cells show, whatever it is called.

use itertools::Itertools;
use stmg_base::error::Result;

use super::clock::unit_since_1970;
use crate::read::number::is_number;
use crate::read::table::{Row, Table};
use crate::read::time;
use stmg_base::statistics::quantile;

/// Fewer rows than this could step evenly, or all differ, by chance.
pub const FEWEST_ROWS: usize = 20;
/// The fewest ticks of a clock that nothing but its values show.
const FEWEST_TICKS: usize = 4;
/// More values than this are no list of codes.
const MOST_CODES: usize = 12;
/// Only so many columns are followed through a table on the strength of their first cells.
const MOST_FOLLOWED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    Nothing,
    Text,
    Times,
    Numbers,
}

#[derive(Default)]
pub struct Evidence {
    values: Vec<f64>,
    numbers: usize,
    times: usize,
    texts: usize,
}

/// Each column's evidence. Those that are `doubted`, and those whose first cells could be a
/// counter's, are followed for up to `rows` rows. The head of the table settles the others.
pub fn survey(
    table: &Table,
    doubted: impl Fn(usize) -> bool,
    rows: usize,
) -> Result<Vec<Evidence>> {
    let mut all = Vec::from_iter((0..table.width).map(|_| Evidence::default()));
    let is_data = |row: &Row| 2 * row.len() >= table.width.min(table.head[0].len() + 1);
    for row in table.head.iter().filter(|row| is_data(row)) {
        all.iter_mut().zip(0..).for_each(|(evidence, column)| evidence.add(row, column));
    }
    let may_count =
        |it: &Evidence| it.is_one_way() && it.changes() > 0 || it.is_whole() && it.is_distinct();
    let is_open = |&at: &usize| matches!(all[at].holds(), Holds::Numbers | Holds::Nothing);
    let (mut followed, others): (Vec<_>, Vec<_>) =
        (0..table.width).filter(is_open).partition(|&at| doubted(at));
    let is_undecided = |&at: &usize| all[at].values.is_empty() || may_count(&all[at]);
    followed.extend(others.into_iter().filter(is_undecided).take(MOST_FOLLOWED));
    if !followed.is_empty() && !table.is_all_head() {
        let (mut reader, mut count) = (table.rows()?, 0);
        while count < rows
            && let Some(row) = reader.next()?
        {
            if count >= table.head.len() && is_data(row) {
                followed.iter().for_each(|&column| all[column].add(row, column));
            }
            count += 1;
        }
    }
    Ok(all)
}

impl Evidence {
    fn add(&mut self, row: &Row, column: usize) {
        let cell = row.cell(column);
        // `12.5 kg` is a reading that cannot be read, and no name.
        let is_reading = || {
            let number = cell.trim_end_matches(|c: char| !c.is_ascii_digit());
            number.contains('.') && is_number(number) && !cell[number.len()..].starts_with('.')
        };
        match row.loose_number(column) {
            _ if row.lacks(column) => {}
            Some(number) => {
                self.values.push(number);
                self.numbers += 1;
            }
            None if time::is_time_or_date(cell) => self.times += 1,
            None if cell.contains(char::is_alphabetic) && !is_number(cell) && !is_reading() => {
                self.texts += 1
            }
            None => self.numbers += 1,
        }
    }

    pub fn holds(&self) -> Holds {
        match self.numbers.max(self.times).max(self.texts) {
            0 => Holds::Nothing,
            most if most == self.numbers => Holds::Numbers,
            most if most == self.times => Holds::Times,
            _ => Holds::Text,
        }
    }

    fn steps(&self) -> impl Iterator<Item = f64> + Clone {
        self.values.windows(2).map(|pair| pair[1] - pair[0])
    }

    pub fn changes(&self) -> usize {
        self.steps().filter(|&step| step != 0.0).count()
    }

    pub fn is_whole(&self) -> bool {
        self.values.iter().all(|value| value.fract() == 0.0)
    }

    pub fn distinct(&self) -> usize {
        self.values.iter().map(|value| value.to_bits()).unique().count()
    }

    fn is_distinct(&self) -> bool {
        self.distinct() == self.values.len()
    }

    /// Whether it rises or falls, but for a rare restart or slip.
    pub fn is_one_way(&self) -> bool {
        let rises = self.steps().filter(|&step| step > 0.0).count();
        10 * rises.min(self.changes() - rises) <= self.changes()
    }

    pub fn crosses_zero(&self) -> bool {
        self.values.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count() > FEWEST_TICKS
    }

    pub fn is_since_1970(&self) -> bool {
        let fits = self.values.iter().filter(|&&value| unit_since_1970(value).is_some()).count();
        fits > FEWEST_TICKS && 10 * fits >= 9 * self.values.len()
    }

    /// Whether it rises as a clock does: its ticks are of one size and as many rows apart, or it
    /// keeps to a straight line. A temperature that climbs does neither.
    pub fn is_steady(&self) -> bool {
        let ticks = self.steps().enumerate().filter(|&(_, step)| step != 0.0);
        let (rows, sizes): (Vec<_>, Vec<_>) = ticks.map(|(row, step)| (row as f64, step)).unzip();
        let apart = Vec::from_iter(rows.windows(2).map(|pair| pair[1] - pair[0]));
        let is_even = |values: &[f64]| {
            let [low, high] = [0.1, 0.9].map(|share| quantile(values.iter().copied(), share));
            low > Some(0.0) && high <= low.map(|low| 2.0 * low)
        };
        let (Some(first), Some(last)) = (self.values.first(), self.values.last()) else {
            return false;
        };
        let on_line =
            |at: usize| first + (last - first) * at as f64 / (self.values.len() - 1) as f64;
        let is_near =
            |(at, value): (usize, &f64)| (value - on_line(at)).abs() < 0.03 * (last - first);
        let is_straight =
            || self.values.len() >= FEWEST_ROWS && self.values.iter().enumerate().all(is_near);
        sizes.len() >= FEWEST_TICKS
            && self.is_one_way()
            && (is_even(&sizes) && is_even(&apart) || is_straight())
    }

    /// Whether it moves in every row.
    pub fn is_restless(&self) -> bool {
        self.values.len() > 2 * FEWEST_TICKS && 10 * self.changes() >= 9 * (self.values.len() - 1)
    }

    /// Whether it numbers the rows: it goes one way in even steps, or would if they were sorted by
    /// it. A sweep that starts again is a reading.
    pub fn counts_rows(&self) -> bool {
        // Each step is within a tenth of the mean one, which allows for rounding.
        let is_even = |values: &[f64]| {
            let step = (values[values.len() - 1] - values[0]) / (values.len() - 1) as f64;
            values.windows(2).all(|two| (two[1] - two[0] - step).abs() < 0.1 * step.abs())
        };
        let never_turns = self.values.is_sorted() || self.values.iter().rev().is_sorted();
        let sorted = || self.values.iter().copied().sorted_by(f64::total_cmp).collect_vec();
        let is_shuffled = || self.is_whole() && is_even(&sorted());
        let head = &self.values[..self.values.len().min(5 * FEWEST_ROWS)];
        head.len() >= FEWEST_ROWS && (never_turns && is_even(head) || is_shuffled())
    }

    /// Whether it rises in nearly all of many rows and never falls, as no sensor's noise allows.
    pub fn is_running_total(&self) -> bool {
        self.values.is_sorted() && self.is_restless() && self.changes() >= 5 * FEWEST_ROWS
    }

    /// Whether it rises in whole numbers, and falls back now and then.
    pub fn wraps_around(&self) -> bool {
        let falls = self.steps().filter(|&step| step < 0.0).count();
        self.is_whole() && falls > 0 && 4 * falls < self.changes()
    }

    /// Whether it rises by one in nearly every row, as a counter does that overflows.
    pub fn counts_packets(&self) -> bool {
        let ones = self.steps().filter(|&step| step == 1.0).count();
        self.is_whole() && ones >= FEWEST_ROWS && 10 * ones >= 9 * self.values.len()
    }

    /// Whether it runs 0, 1, 2… or 1, 2, 3…, however short it is.
    pub fn is_index(&self) -> bool {
        self.values.len() > FEWEST_TICKS
            && (0.0..=1.0).contains(&self.values[0])
            && self.is_whole()
            && self.steps().all(|it| it == 1.0)
    }

    /// Whether it goes up and down as a measurement does, and as no id or code would. With
    /// `is_ordered`, an id would stay the same from one row to the next.
    pub fn is_signal(&self, is_ordered: bool) -> bool {
        let count = self.values.len() as f64;
        let mean = self.values.iter().sum::<f64>() / count;
        let spread: f64 = self.values.iter().map(|value| (value - mean).powi(2)).sum();
        let is_smooth = self.steps().map(|step| step * step).sum::<f64>() < spread / 2.0;
        let wanders = self.distinct() > MOST_CODES && 5 * self.changes() > self.values.len();
        let is_counter = self.is_one_way() && (self.is_whole() || self.is_steady());
        !is_counter
            && (!self.is_whole() || wanders && (is_smooth || is_ordered && !self.is_distinct()))
    }

    /// Whether it stays the same for many rows at a time.
    pub fn is_in_runs(&self) -> bool {
        self.distinct() <= MOST_CODES && FEWEST_ROWS * self.changes() < self.values.len()
    }

    /// Whether it has a few whole values that each come often, as classes do.
    pub fn is_codes(&self) -> bool {
        self.is_whole()
            && self.values.len() >= 10
            && (2..=self.values.len() / 2).contains(&self.distinct())
    }
}

/// Whether any of a column's first cells is a number or a time.
pub fn may_be_times(table: &Table, column: usize) -> bool {
    table.cells(column).any(|cell| is_number(cell) || time::seconds(cell).is_some())
}

/// Whether a few words take turns, from one row to the next.
pub fn take_turns<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let changes = cells.clone().tuple_windows().filter(|(a, b)| a != b).count();
    changes >= FEWEST_ROWS.max(cells.clone().count() / 2) && cells.unique().count() <= MOST_CODES
}

/// Whether a column's first cells all differ.
pub fn is_distinct<'a>(mut cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    !cells.clone().any(str::is_empty) && cells.all_unique()
}
