//! What each column of a table holds.

use std::collections::{HashMap, HashSet};

use super::numbers::is_number;
use super::sheet::Sheet;
use crate::error::{Error, InFile, Result};

const LABEL_NAMES: [&str; 5] = ["label", "labels", "class", "target", "category"];
const INDEX_NAMES: [&str; 9] =
    ["#", "id", "idx", "index", "row", "unnamed: 0", "file", "filename", "path"];
const REMARK_NAMES: [&str; 6] = ["comment", "comments", "note", "notes", "remark", "remarks"];
/// A nameless first column that counts up for this many rows may be an index.
const COUNTING_ROWS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Value,
    Label,
    /// Left out: it names the rows, remarks on them, or is unknown to the model.
    Ignored,
    /// A margin, or what a trailing delimiter leaves.
    Blank,
}

pub(super) fn is_label_name(name: &str) -> bool {
    LABEL_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known))
}

pub(super) fn roles(sheet: &Sheet, label_column: Option<&str>) -> Result<Vec<Role>> {
    let width = sheet.header.as_ref().map_or(sheet.sample[0].len(), Vec::len);
    let name = |column: usize| sheet.header.as_ref().map(|names| names[column].as_str());
    let cells =
        |column: usize| sheet.sample.iter().map(move |row| row.get(column).unwrap_or_default());
    let is_blank =
        |column| name(column).is_none_or(str::is_empty) && cells(column).all(str::is_empty);
    let first = (0..width).find(|&column| !is_blank(column)).unwrap_or(0);
    let role = |column| match name(column) {
        _ if is_blank(column) => Role::Blank,
        Some("") if column == first => Role::Ignored,
        Some(name) if INDEX_NAMES.contains(&name) => Role::Ignored,
        Some(name) if REMARK_NAMES.contains(&name) => Role::Ignored,
        _ => Role::Value,
    };
    let mut roles: Vec<_> = (0..width).map(role).collect();

    let matching = |accept: &dyn Fn(usize) -> bool| {
        (0..width).filter(|&column| accept(column)).collect::<Vec<_>>()
    };
    let labels = if let Some(asked) = label_column {
        let named = matching(&|column| name(column) == Some(&asked.to_lowercase()));
        let numbered = matching(&|column| asked.parse() == Ok(column + 1));
        [named, numbered].into_iter().find(|found| !found.is_empty()).ok_or_else(|| {
            let cause = format!("has no column {asked:?}; give --label-column a name from the header, or 1 to {width}");
            Error::file(sheet.path, cause)
        })?
    } else {
        let named = matching(&|column| name(column).is_some_and(is_label_name));
        let is_text = |cell: &str| cell.contains(char::is_alphabetic) && !is_number(cell);
        let text = matching(&|column| roles[column] == Role::Value && cells(column).all(is_text));
        // Beside `x`, `y` is an axis.
        let has_x = (0..width).any(|column| name(column) == Some("x"));
        let y = matching(&|column| name(column) == Some("y") && !has_x);
        [named, text, y].into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    };
    match labels[..] {
        [] => {}
        [column] => roles[column] = Role::Label,
        [one, other, ..] => {
            let [one, other] = [one, other].map(|column| describe(sheet, column));
            let cause =
                format!("{one} and {other} could both hold the labels; choose with --label-column");
            return Err(Error::file(sheet.path, cause));
        }
    }

    let counts_from =
        |start: usize| cells(first).zip(start..).all(|(cell, at)| cell == at.to_string());
    let could_be_index = sheet.header.is_none() && width > 1 && roles[first] == Role::Value;
    if could_be_index && sheet.sample.len() >= COUNTING_ROWS && (counts_from(0) || counts_from(1)) {
        let cause = "the first column counts the rows; add a header that names it \"id\" to leave it out, or anything else to keep it";
        return Err(sheet.error(&sheet.sample[0], cause));
    }
    Ok(roles)
}

/// The names of the columns at these places, if each has its own.
pub(super) fn names(sheet: &Sheet, columns: &[usize]) -> Vec<String> {
    let header = sheet.header.as_deref().unwrap_or_default();
    let names: Vec<_> = columns.iter().filter_map(|&column| header.get(column).cloned()).collect();
    let distinct: HashSet<_> = names.iter().filter(|name| !name.is_empty()).collect();
    if distinct.len() == columns.len() { names } else { Vec::new() }
}

/// The columns that make a vector, in its order. Those that a model knows are found by name, and
/// the others are then ignored. A table that has none of its names is taken in its own order.
pub(super) fn values(sheet: &Sheet, roles: &mut [Role], known: &[String]) -> Result<Vec<usize>> {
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
pub(super) fn describe(sheet: &Sheet, column: usize) -> String {
    match sheet.header.as_ref().and_then(|names| names.get(column)).filter(|name| !name.is_empty())
    {
        Some(name) => format!("column {} ({name})", column + 1),
        None => format!("column {}", column + 1),
    }
}
