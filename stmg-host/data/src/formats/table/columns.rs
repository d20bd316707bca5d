//! What each column of a table holds.

use std::collections::{HashMap, HashSet};

use glob::Pattern;

use super::clocks::{is_time, is_time_name};
use super::numbers::is_number;
use super::sheet::Sheet;
use crate::OpenOptions;
use stmg_base::error::{Error, InFile, Result};

const LABEL_NAMES: [&str; 5] = ["label", "labels", "class", "target", "category"];
const KEY_NAMES: [&str; 12] = [
    "#",
    "id",
    "uid",
    "uuid",
    "idx",
    "index",
    "row",
    "unnamed: 0",
    "file",
    "filename",
    "file_name",
    "path",
];
const REMARK_NAMES: [&str; 6] = ["comment", "comments", "note", "notes", "remark", "remarks"];
/// A nameless first column that counts up for this many rows may be an index.
const COUNTING_ROWS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::formats) enum Role {
    Value,
    Label,
    /// The one that `group_by` names.
    Group,
    /// A time or a date.
    Time,
    /// Its values show that it counts the rows or their time.
    Counter,
    /// It names the rows.
    Key,
    /// Left out: it remarks on the rows, is excluded, or is unknown to the model.
    Ignored,
    /// A margin, or what a trailing delimiter leaves.
    Blank,
}

pub(in crate::formats) fn is_label_name(name: &str) -> bool {
    LABEL_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn is_key_name(name: &str) -> bool {
    KEY_NAMES.contains(&name) || name.ends_with("_id") || name.ends_with(" id")
}

/// Whether a column would be left out of a table for its name alone.
pub(crate) fn is_id_or_time(name: &str) -> bool {
    is_key_name(&name.to_lowercase()) || is_time_name(name)
}

/// Every column's role, but for the labels'. A column that a model knows is a value in any case.
pub(in crate::formats) fn kinds(sheet: &Sheet, options: &OpenOptions) -> Vec<Role> {
    let width = sheet.header.as_ref().map_or(sheet.sample[0].len(), Vec::len);
    let is_blank = |column| sheet.name(column).is_empty() && sheet.cells(column).all(str::is_empty);
    let first = (0..width).find(|&column| !is_blank(column)).unwrap_or(0);
    let known: HashSet<_> = options.columns.iter().map(String::as_str).collect();
    let group = options.group_by.as_deref().map(str::to_lowercase);
    let excluded =
        options.exclude.iter().filter_map(|glob| Pattern::new(&glob.to_lowercase()).ok());
    let excluded: Vec<_> = excluded.collect();
    let role = |column| match sheet.name(column) {
        _ if is_blank(column) => Role::Blank,
        "" if column == first && sheet.header.is_some() => Role::Key,
        name if known.contains(name) => Role::Value,
        name if group.as_deref() == Some(name) => Role::Group,
        name if !name.is_empty() && excluded.iter().any(|glob| glob.matches(name)) => Role::Ignored,
        name if is_key_name(name) => Role::Key,
        name if REMARK_NAMES.contains(&name) => Role::Ignored,
        name if is_time(name, sheet.cells(column)) => Role::Time,
        _ => Role::Value,
    };
    (0..width).map(role).collect()
}

/// The column of labels: the one that is asked for, named so, or the only one of text.
pub(in crate::formats) fn label(
    sheet: &Sheet,
    roles: &[Role],
    asked: Option<&str>,
) -> Result<Option<usize>> {
    let matching = |accept: &dyn Fn(usize) -> bool| {
        (0..roles.len()).filter(|&column| accept(column)).collect::<Vec<_>>()
    };
    let labels = if let Some(asked) = asked {
        let named = matching(&|column| sheet.name(column) == asked.to_lowercase());
        let numbered = matching(&|column| asked.parse() == Ok(column + 1));
        [named, numbered].into_iter().find(|found| !found.is_empty()).ok_or_else(|| {
            let cause = format!(
                "has no column {asked:?}; give `label_column` a name from the header, or 1 to {}",
                roles.len()
            );
            Error::file(sheet.path, cause)
        })?
    } else {
        let is_open = |column: usize| roles[column] == Role::Value;
        let named = matching(&|column| is_open(column) && is_label_name(sheet.name(column)));
        let is_text = |cell: &str| cell.contains(char::is_alphabetic) && !is_number(cell);
        let text = matching(&|column| is_open(column) && sheet.cells(column).all(is_text));
        // Beside `x`, `y` is an axis.
        let has_x = (0..roles.len()).any(|column| sheet.name(column) == "x");
        let y = matching(&|column| sheet.name(column) == "y" && !has_x);
        [named, text, y].into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    };
    if let [one, other, ..] = labels[..] {
        let [one, other] = [one, other].map(|column| describe(sheet, column));
        let cause =
            format!("{one} and {other} could both hold the labels; choose with `label_column`");
        return Err(Error::file(sheet.path, cause));
    }
    Ok(labels.first().copied())
}

/// Refuses a table without a header whose first column may be an index or a value.
pub(super) fn check_first(sheet: &Sheet, roles: &[Role]) -> Result<()> {
    let first = roles.iter().position(|&role| role != Role::Blank).unwrap_or(0);
    let counts_from =
        |start: usize| sheet.cells(first).zip(start..).all(|(cell, at)| cell == at.to_string());
    let could_be_index = sheet.header.is_none() && roles.len() > 1 && roles[first] == Role::Value;
    if could_be_index && sheet.sample.len() >= COUNTING_ROWS && (counts_from(0) || counts_from(1)) {
        let cause = "the first column counts the rows; add a header that names it \"id\" to leave it out, or anything else to keep it";
        return Err(sheet.error(&sheet.sample[0], cause));
    }
    Ok(())
}

/// The side of the square pictures whose pixels these columns are, as Kaggle names MNIST's.
pub(super) fn picture_side(names: &[String]) -> Option<usize> {
    let side = names.len().isqrt();
    let are_named =
        |name: &dyn Fn(usize) -> String| names.iter().zip(0..).all(|(own, at)| *own == name(at));
    let are_pixels = side > 1
        && side * side == names.len()
        && (are_named(&|at| format!("pixel{at}"))
            || are_named(&|at| format!("pixel{}", at + 1))
            || are_named(&|at| format!("{}x{}", at / side + 1, at % side + 1)));
    are_pixels.then_some(side)
}

/// The names of the columns at these places, if each has its own.
pub(in crate::formats) fn names(sheet: &Sheet, columns: &[usize]) -> Vec<String> {
    let header = sheet.header.as_deref().unwrap_or_default();
    let names: Vec<_> = columns.iter().filter_map(|&column| header.get(column).cloned()).collect();
    let distinct: HashSet<_> = names.iter().filter(|name| !name.is_empty()).collect();
    if distinct.len() == columns.len() { names } else { Vec::new() }
}

/// The columns that make a vector, in its order. Those that a model knows are found by name, and
/// the others are then ignored. A table that has none of its names is taken in its own order.
pub(in crate::formats) fn values(
    sheet: &Sheet,
    roles: &mut [Role],
    known: &[String],
) -> Result<Vec<usize>> {
    let own: Vec<_> = (0..roles.len()).filter(|&column| roles[column] == Role::Value).collect();
    let places: HashMap<_, _> = names(sheet, &own).into_iter().zip(own.clone()).collect();
    if !known.iter().any(|name| places.contains_key(name)) {
        return Ok(own);
    }
    own.iter().for_each(|&column| roles[column] = Role::Ignored);
    let find = |name: &String| {
        let missing = || format!("has no column {name:?}, which the training data has");
        let column = *places.get(name).ok_or_else(missing).in_file(sheet.path)?;
        roles[column] = Role::Value;
        Ok(column)
    };
    known.iter().map(find).collect()
}

/// A column as messages name it.
pub(in crate::formats) fn describe(sheet: &Sheet, column: usize) -> String {
    match sheet.header.as_ref().and_then(|names| names.get(column)).filter(|name| !name.is_empty())
    {
        Some(name) => format!("column {} ({name})", column + 1),
        None => format!("column {}", column + 1),
    }
}
