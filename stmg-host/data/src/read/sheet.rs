//! Where the header and the data are among the first rows of delimited text.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;

use super::number::{is_missing, is_number, with_either_mark};
use super::picture::is_image;
use super::row::Row;
use super::time;

/// In order of preference: a comma or a space may be part of a number.
pub(super) const DELIMITERS: [u8; 5] = *b"\t;|, ";
/// From this many columns on, a first row of 0, 1, 2… is taken for their names.
const SURELY_NUMBERED: usize = 32;
/// Fewer numbers in a row could rise evenly by chance.
const FEWEST_STEPS: usize = 11;
/// Those that a row of units has without brackets, and with no `/`, `%` or `°` to show them.
const UNITS: &str = "- s sec secs seconds ms msec us µs μs ns min h hz khz g mg dps mdps rad deg \
    degc degf c f k v mv a ma w kw pa hpa kpa bar mbar psi m cm mm um kg n nm ut µt μt gauss lux lx \
    ppm ppb rpm db dbm bpm ohm counts lsb raw";

fn has_number(row: &Row) -> bool {
    row.cells().any(is_number)
}

/// The commonest number of filled cells. Messages among a log's readings have no say.
pub(super) fn usual_width(rows: &[Row]) -> usize {
    let readings = rows.iter().filter(|row| has_number(row));
    let mut widths = readings.map(Row::filled).collect_vec();
    if 4 * widths.len() < rows.len() {
        widths = rows.iter().map(Row::filled).collect();
    }
    widths.into_iter().sorted().dedup_with_count().max().map_or(0, |(_, width)| width)
}

/// Whether these rows, split at spaces, are names that have spaces in them.
pub(super) fn are_names(rows: &[Row]) -> bool {
    let is_file = |row: &Row| std::path::Path::new(row.cell(0)).extension().is_some();
    !rows.iter().any(has_number) && !rows.iter().all(is_file)
}

/// The rows above the data.
#[derive(Clone, Default)]
pub(super) struct Top {
    /// The place of the first row of data.
    pub data: usize,
    pub header: Option<usize>,
    pub units: Option<usize>,
}

impl Top {
    /// `label` helps to recognise a header whose other names are numbers. An error is of a row.
    pub fn of(rows: &[Row], label: &dyn Fn(&str) -> bool) -> Result<Self, (usize, &'static str)> {
        let width = usual_width(rows);
        let first = first_of_data(rows, width);
        // R names no column of row names, and writes nothing between its header and its data.
        let may_be_short = |at: usize| at + 1 == first;
        let is_candidate = |&at: &usize| {
            may_be_header(&rows[at], width) && (may_be_short(at) || rows[at].len() >= width)
        };
        // Of several in a row, the others are data with a slip in it.
        let last = (0..first).rev().find(is_candidate);
        let header = last.and_then(|last| (0..=last).rev().take_while(is_candidate).last());
        let units = (1..first).rev().find(|&at| is_units(&rows[at]) && is_candidate(&(at - 1)));
        Ok(match (header, units) {
            (_, Some(at)) => Self { data: first, header: Some(at - 1), units },
            (Some(at), _) if last > header => Self { data: at + 1, header, units },
            (Some(at), _) => {
                // A picture with nothing to say of it has a row as empty as a title's.
                let lists = |&row: &usize| rows[row].cells().any(|it| is_image(Path::new(it)));
                Self { data: (at + 1..first).find(lists).unwrap_or(first), header, units }
            }
            _ if is_header(&rows[first..], label).map_err(|cause| (first, cause))? => {
                Self { data: first + 1, header: Some(first), units }
            }
            _ => Self { data: first, header, units },
        })
    }
}

/// The first row that has numbers where most rows do. In a table of text, the first full one.
fn first_of_data(rows: &[Row], width: usize) -> usize {
    let full: Vec<_> = rows.iter().filter(|row| row.filled() >= width && has_number(row)).collect();
    let is_numeric = |&column: &usize| {
        2 * full.iter().filter(|row| is_number(row.cell(column))).count() > full.len()
    };
    let columns = 0..full.iter().map(|row| row.len()).max().unwrap_or(0);
    let numeric: Vec<_> =
        columns.filter(|_| 4 * full.len() >= rows.len()).filter(is_numeric).collect();
    let is_data = |row: &Row| {
        let cells = numeric.iter().map(|&column| row.cell(column));
        let numbers = cells.filter(|cell| is_number(cell) || !cell.is_empty() && is_missing(cell));
        let is_short = row.filled() < width.saturating_sub(1).max(2).min(width);
        let first = row.cells().find(|cell| !cell.is_empty()).unwrap_or_default();
        let is_over_index = row.len() == width && row.cell(0).is_empty() && width == 2;
        let is_title = is_short && !is_number(first) && !is_over_index;
        let is_comment =
            first.starts_with('#') && first.len() > 1 && width > 1 && row.len() != width;
        2 * numbers.count() >= numeric.len() && !is_title && !is_comment
    };
    rows.iter().position(is_data).unwrap_or(0)
}

/// Whether a row above the data has a name for nearly every column, and is no message.
fn may_be_header(row: &Row, width: usize) -> bool {
    let is_message = |cell: &str| {
        let sets =
            |(_, value): (&str, &str)| value.trim().starts_with(|c: char| c.is_ascii_digit());
        cell.ends_with("...")
            || row.len() != width && cell.contains(": ")
            || cell.ends_with(['!', '\u{fffd}'])
            || cell.split_once([':', '=']).is_some_and(sets) && !time::is_time_or_date(cell)
    };
    let names: HashSet<_> = row.cells().filter(|cell| !cell.is_empty()).collect();
    let is_over_index = row.len() == width && row.cell(0).is_empty();
    let least = if is_over_index { width - 1 } else { width.saturating_sub(1).max(2).min(width) };
    row.filled() >= least.max(1) && 2 * names.len() > row.filled() && !row.cells().any(is_message)
}

fn is_units(row: &Row) -> bool {
    let is_unit = |cell: &&str| {
        cell.starts_with(['[', '('])
            || cell.contains(['/', '%', '°', '²', '^']) && cell.chars().count() <= 8
            || UNITS.split(' ').any(|unit| cell.to_lowercase() == unit)
    };
    2 * row.cells().filter(is_unit).count() > row.filled()
}

/// Whether the first of these rows is a header, although it is as much of numbers as the others.
fn is_header(rows: &[Row], label: &dyn Fn(&str) -> bool) -> Result<bool, &'static str> {
    let Some((first, rest)) = rows.split_first() else { return Ok(false) };
    let numbers: Vec<_> = first.cells().filter(|name| is_number(name)).collect();
    if numbers.is_empty() {
        return Ok(!first.cells().any(time::is_time_or_date));
    } else if first.cells().any(|name| !is_number(name) && label(name)) || is_axis(first, rest) {
        return Ok(true);
    }
    // pandas numbers the columns that have no name.
    let is_numbered = numbers.iter().zip(0..).all(|(name, at)| **name == at.to_string());
    let has_index = first.cell(0).is_empty() && rest.iter().all(|row| !row.cell(0).is_empty());
    if !is_numbered || has_index || numbers.len() <= 2 {
        return Ok(is_numbered && has_index);
    }
    let is_fraction = |cell: &str| is_number(cell) && cell.contains(['.', ',']);
    if numbers.len() < SURELY_NUMBERED && !rest.iter().flat_map(Row::cells).any(is_fraction) {
        return Err("0, 1, 2… could be a header or a sample; name the columns in the first line");
    }
    Ok(true)
}

/// Whether a first row is the wavelengths of spectra, or the like: its numbers go one way in like
/// steps, and those of the rows below do not.
fn is_axis(first: &Row, rest: &[Row]) -> bool {
    let is_even = |row: &Row| {
        let numbers = row.cells().filter_map(with_either_mark);
        let steps = Vec::from_iter(numbers.clone().zip(numbers.skip(1)).map(|(a, b)| b - a));
        let mean = steps.iter().sum::<f64>() / steps.len() as f64;
        steps.len() >= FEWEST_STEPS && steps.iter().all(|step| (0.5..2.0).contains(&(step / mean)))
    };
    is_even(first) && rest.len() > 1 && !rest.iter().any(is_even)
}
