//! Labels as text, and files that list them in the samples' order.

use std::path::Path;

use csv::StringRecord;

use super::columns::{self, Role, is_label_name};
use super::counters::is_distinct;
use super::numbers::{is_number, with_either_mark};
use super::{Sheet, check_row, is_sheet};
use crate::{Labels, OpenOptions, text};
use stmg_base::error::{InFile, Result};

/// A space after the delimiter hides a cell's quotes from the reader.
pub(in crate::formats) fn label(cell: &str) -> String {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell).into()
}

/// Whole numbers that were saved as floats, such as `3.0e+00`, get the names of integers.
pub(crate) fn labels_from(names: Vec<String>) -> Labels {
    let whole = |name: &String| {
        let number = with_either_mark(name).filter(|number| number.fract() == 0.0)?;
        Some(if name.contains(['.', ',']) { (number + 0.0).to_string() } else { name.clone() })
    };
    Labels::from_names(names.iter().map(whole).collect::<Option<Vec<_>>>().unwrap_or(names))
}

/// A file of labels for this many samples: one a line, or one column of a table.
pub(in crate::formats) fn labels(
    path: &Path,
    column: Option<&str>,
    samples: usize,
) -> Result<Labels> {
    let mut lines = text::lines(path)?;
    if is_sheet(path) && lines.iter().all(|line| line.contains([',', ';', '\t'])) {
        return label_cells(path, column).map(labels_from);
    }
    if is_sheet(path) {
        lines = lines.iter().map(|line| label(line)).collect();
    }
    if let Some((first, rest)) = lines.split_first() {
        // pandas calls a series that has no name 0.
        let is_name = !rest.contains(first) || first == "0";
        let is_one_too_many = is_sheet(path) && rest.len() == samples && is_name;
        if is_one_too_many || is_label_name(first) && !rest.contains(first) {
            lines.remove(0);
        }
    }
    Ok(labels_from(lines))
}

/// Each row's label, if the table has a column for each class and marks one in each row.
pub(super) fn one_hot(sheet: &Sheet, roles: &[Role]) -> Result<Option<Vec<String>>> {
    let flag = |cell: &str| match cell.trim_end_matches(".0").to_lowercase().as_str() {
        "1" | "true" => Some(true),
        "0" | "false" => Some(false),
        _ => None,
    };
    let is_flags =
        |&at: &usize| roles[at] == Role::Value && sheet.cells(at).all(|it| flag(it).is_some());
    let columns: Vec<_> = (0..roles.len()).filter(is_flags).collect();
    // Beside a column of words that repeat, flags such as `is_train` and `is_test` are no classes.
    let has_words = |at: usize| {
        let is_word = |cell: &str| !cell.is_empty() && !is_number(cell) && flag(cell).is_none();
        roles[at] == Role::Value && sheet.cells(at).any(is_word) && !is_distinct(sheet.cells(at))
    };
    let has_labels = |at| is_label_name(sheet.name(at)) || has_words(at);
    if sheet.header.is_none() || columns.len() < 2 || (0..roles.len()).any(has_labels) {
        return Ok(None);
    }
    let mut rows = sheet.rows_with_header()?;
    let header = rows.next().transpose()?.unwrap_or_default();
    let name = |row: StringRecord| {
        let mut marked = columns.iter().filter(|&&at| row.get(at).and_then(flag) != Some(false));
        let only =
            marked.next().filter(|_| marked.next().is_none() && header.len() == row.len())?;
        header.get(*only).map(label)
    };
    rows.map(|row| row.map(name)).collect()
}

fn label_cells(path: &Path, asked: Option<&str>) -> Result<Vec<String>> {
    let sheet = Sheet::open(path, asked)?;
    let mut roles = columns::kinds(&sheet, &OpenOptions::default());
    if let Some(names) = one_hot(&sheet, &roles)?.filter(|_| asked.is_none()) {
        return Ok(names);
    }
    // A series that pandas saved with its index and no header.
    let is_index = |(at, cell): (usize, &str)| cell == at.to_string();
    if roles.len() == 2 && sheet.header.is_none() && sheet.cells(0).enumerate().all(is_index) {
        roles[0] = Role::Key;
    }
    let mut values = (0..roles.len()).filter(|&column| roles[column] == Role::Value);
    let only = values.next().filter(|_| values.next().is_none());
    let column = columns::label(&sheet, &roles, asked)?.or(only);
    let column =
        column.ok_or("has several columns; choose the labels with `label_column`").in_file(path)?;
    roles[column] = Role::Label;
    columns::check_first(&sheet, &roles)?;
    let cell = |row: Result<StringRecord>| {
        let row = row?;
        check_row(&sheet, &roles, &row).map(|()| label(&row[column]))
    };
    sheet.rows()?.map(cell).collect()
}
