//! Columns that name or count a table's rows under any heading. In a table that is sorted by its
//! labels they give the labels away, and say nothing of new rows.

use std::collections::HashSet;

use super::columns::{Role, is_label_name};
use super::numbers::{is_number, with_either_mark};
use super::sheet::Sheet;
use crate::formats::folders::names::is_among;
use stmg_base::error::Result;

/// Fewer rows than this could look so by chance.
const FEWEST_ROWS: usize = 20;
/// Only the first few columns of whole numbers are followed through the file.
const MOST_FOLLOWED: usize = 4;
/// Two or more of these are a date or a time of day, in parts.
const CALENDAR: &str = "year month day hour minute second";

/// Finds them among the values of a table with a header, unless a model knows them.
pub(super) fn mark(sheet: &Sheet, roles: &mut [Role], known: &[String]) -> Result<()> {
    if sheet.header.is_none() || !known.is_empty() {
        return Ok(());
    }
    let is_open = |at: &usize| roles[*at] == Role::Value && !is_label_name(sheet.name(*at));
    let open: Vec<_> = (0..roles.len()).filter(is_open).collect();
    let mut times: Vec<_> =
        open.iter().copied().filter(|&at| is_among(sheet.name(at), CALENDAR)).collect();
    if times.len() < 2 {
        times.clear();
    }
    if sheet.sample.len() >= FEWEST_ROWS {
        let (mut stepped, mut followed) = (Vec::new(), Vec::new());
        for &column in open.iter().filter(|&&at| is_distinct(sheet.cells(at))) {
            match sheet.cells(column).map(with_either_mark).collect::<Option<Vec<_>>>() {
                Some(numbers) if is_evenly_stepped(&numbers) => stepped.push(column),
                Some(numbers) if numbers.iter().all(|it| it.fract() == 0.0) => {
                    followed.push(column);
                }
                None if !sheet.cells(column).any(is_number) => roles[column] = Role::Key,
                _ => {}
            }
        }
        times.extend(never_turning(sheet, stepped)?);
        followed.truncate(MOST_FOLLOWED);
        times.extend(shuffled_counters(sheet, followed)?);
    }
    // A sweep of one setting may be all that a table has.
    if times.len() < open.len() {
        times.into_iter().for_each(|at| roles[at] = Role::Counter);
    }
    Ok(())
}

pub(super) fn is_distinct<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    cells.all(|cell| !cell.is_empty() && seen.insert(cell))
}

/// Those of `columns` that go one way through the whole file. A sweep that starts again is a reading.
fn never_turning(sheet: &Sheet, columns: Vec<usize>) -> Result<Vec<usize>> {
    let mut runs: Vec<_> = columns.into_iter().map(|at| (at, None::<f64>, None)).collect();
    let mut rows = sheet.rows()?;
    while !runs.is_empty()
        && let Some(row) = rows.next().transpose()?
    {
        runs.retain_mut(|(at, last, rises)| {
            let Some(value) = row.get(*at).and_then(with_either_mark) else { return true };
            let Some(before) = last.replace(value).filter(|&it| it != value) else { return true };
            *rises.get_or_insert(value > before) == (value > before)
        });
    }
    Ok(runs.into_iter().map(|run| run.0).collect())
}

/// Each step is within a tenth of the mean one, which allows for rounding.
fn is_evenly_stepped(numbers: &[f64]) -> bool {
    let step = (numbers[numbers.len() - 1] - numbers[0]) / (numbers.len() - 1) as f64;
    numbers.windows(2).all(|two| (two[1] - two[0] - step).abs() < 0.1 * step.abs())
}

/// Those of `columns` whose whole numbers would step evenly if the rows were sorted by them.
fn shuffled_counters(sheet: &Sheet, columns: Vec<usize>) -> Result<Vec<usize>> {
    let mut seen: Vec<_> = columns.into_iter().map(|at| (at, HashSet::<i64>::new())).collect();
    let mut rows = sheet.rows()?;
    while !seen.is_empty()
        && let Some(row) = rows.next().transpose()?
    {
        let number = |at: usize| row.get(at)?.parse().ok();
        seen.retain_mut(|(at, seen)| number(*at).is_some_and(|it| seen.insert(it)));
    }
    let counts = |(at, seen): (usize, HashSet<i64>)| {
        let mut numbers: Vec<_> = seen.into_iter().map(|it| it as f64).collect();
        numbers.sort_by(f64::total_cmp);
        is_evenly_stepped(&numbers).then_some(at)
    };
    Ok(seen.into_iter().filter_map(counts).collect())
}
