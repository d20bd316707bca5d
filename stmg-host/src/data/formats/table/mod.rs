//! CSV and TSV: one plain vector a row, as people and spreadsheets save them.

mod columns;
mod numbers;
mod sheet;
#[cfg(test)]
mod tests;

use std::io::{BufWriter, Write};
use std::path::Path;

use csv::StringRecord;

use super::{Candidate, Parts, lower_name};
use crate::data::array::{Array, Kind, Layout, Number, Order};
use crate::data::{Dataset, Labels, OpenOptions, text};
use crate::error::{Error, InFile, Result};
use columns::{Role, describe, is_label_name};
use numbers::{Decimal, proven_mark};
use sheet::Sheet;

/// Only a file: in a folder, `train.csv` is more often a list of images than the data.
pub(super) fn find(candidate: &Candidate) -> Result<Option<Parts>> {
    let is_table =
        candidate.is_file() && has_extension(candidate.path, &[".csv", ".tsv", ".tab", ".txt"]);
    let file = is_table.then(|| candidate.path.to_owned());
    Ok(Parts::of(file, None, |path, options| open(path, options)))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    extensions.iter().any(|extension| lower_name(path).ends_with(extension))
}

/// Parses the text once, into a nameless file of floats, so that memory stays flat.
fn open(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    // With a file of labels, the column that was asked for is one of that file's.
    let label_column = options.label_column.as_deref().filter(|_| options.labels.is_none());
    let sheet = Sheet::open(path, label_column)?;
    let mut roles = columns::roles(&sheet, label_column)?;
    let values = columns::values(&sheet, &mut roles, &options.columns)?;
    if values.is_empty() {
        return Err(Error::file(path, "has no column of numbers"));
    }
    let labels = roles.iter().position(|&role| role == Role::Label);
    let decimal = decimal_mark(&sheet, &roles)?;
    let mut floats = BufWriter::new(tempfile::tempfile().in_file(std::env::temp_dir())?);
    let (mut count, mut names) = (0, Vec::new());
    for row in sheet.rows()? {
        let row = row?;
        check_row(&sheet, &roles, &row)?;
        names.extend(labels.map(|column| label(&row[column])));
        for &column in &values {
            let value = number(&row[column], decimal).map_err(|cause| {
                sheet.error(&row, format!("{} {cause}", describe(&sheet, column)))
            })?;
            floats.write_all(&value.to_le_bytes()).in_file(std::env::temp_dir())?;
        }
        count += 1;
    }
    let number = Number { kind: Kind::Float, bytes: 4, big_endian: false };
    let layout = Layout::of(&[count, values.len() as u64], number, 0, Order::Records { prefix: 0 });
    let file = floats.into_inner().in_file(std::env::temp_dir())?;
    let mut dataset = Dataset::new(path, Array::new(path, file, layout.in_file(path)?)?);
    dataset.columns = columns::names(&sheet, &values);
    if names.is_empty() { Ok(dataset) } else { dataset.labelled(labels_from(names), path) }
}

fn check_row(sheet: &Sheet, roles: &[Role], row: &StringRecord) -> Result<()> {
    if ["total", "totals", "sum"].iter().any(|word| row[0].eq_ignore_ascii_case(word)) {
        return Err(
            sheet.error(row, format!("{:?} looks like a row of totals; delete it", &row[0]))
        );
    }
    for column in 0..roles.len().max(row.len()) {
        let cause = match (
            roles.get(column).unwrap_or(&Role::Blank),
            row.get(column).unwrap_or_default(),
        ) {
            (Role::Value | Role::Label, "") => "is empty; fill it in, or delete the row".into(),
            (Role::Blank, cell) if !cell.is_empty() => {
                format!(
                    "holds {cell:?}, but the first row has no such column; look for a stray delimiter"
                )
            }
            _ => continue,
        };
        return Err(sheet.error(row, format!("{} {cause}", describe(sheet, column))));
    }
    Ok(())
}

fn number(cell: &str, decimal: Decimal) -> Result<f32, String> {
    match decimal.parse(cell).map(|value| value as f32) {
        Some(value) if value.is_finite() => Ok(value),
        Some(_) => Err(format!(
            "holds {cell:?}, which is not a finite float32; correct it, or delete the row"
        )),
        None if numbers::is_number(cell) => Err(format!(
            "holds {cell:?}, but other numbers have another decimal mark; use one throughout"
        )),
        None => Err(format!(
            "holds {cell:?}, which is not a number; correct it, or give --label-column if these are labels"
        )),
    }
}

/// The first number that can be read in only one way decides for the whole file.
fn decimal_mark(sheet: &Sheet, roles: &[Role]) -> Result<Decimal> {
    // Semicolons come from the places where 1.234 can be a thousand and more.
    let doubtful: &[char] = if sheet.delimiter == b';' { &[',', '.'] } else { &[','] };
    let mut doubt = None;
    for row in sheet.rows()? {
        let row = row?;
        let values = row.iter().zip(roles).filter(|&(_, &role)| role == Role::Value);
        for (cell, _) in values.filter(|(cell, _)| cell.contains([',', '.'])) {
            if let Some(mark) = proven_mark(cell) {
                return Ok(mark);
            }
            if doubt.is_none() && cell.contains(doubtful) && numbers::is_number(cell) {
                let cause = format!(
                    "{cell:?} could have decimals or thousands; save the file without thousands \
                     separators, or with another number of decimals than three"
                );
                doubt = Some(sheet.error(&row, cause));
            }
        }
    }
    doubt.map_or(Ok(Decimal::Point), Err)
}

/// A space after the delimiter hides a cell's quotes from the reader.
fn label(cell: &str) -> String {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell).into()
}

/// Whole numbers that were saved as floats, such as `3.0e+00`, get the names of integers.
fn labels_from(names: Vec<String>) -> Labels {
    let whole = |name: &String| {
        let number =
            name.replace(',', ".").parse::<f64>().ok().filter(|number| number.fract() == 0.0)?;
        Some(if name.contains(['.', ',']) { (number + 0.0).to_string() } else { name.clone() })
    };
    Labels::from_names(names.iter().map(whole).collect::<Option<Vec<_>>>().unwrap_or(names))
}

/// A file of labels: one a line, or one column of a table.
pub(super) fn labels(path: &Path, label_column: Option<&str>) -> Result<Labels> {
    let mut lines = text::lines(path)?;
    let is_sheet = has_extension(path, &[".csv", ".tsv"]);
    if is_sheet && lines.iter().all(|line| line.contains([',', ';', '\t'])) {
        return label_cells(path, label_column).map(labels_from);
    }
    if is_sheet {
        lines = lines.iter().map(|line| label(line)).collect();
    }
    if lines
        .split_first()
        .is_some_and(|(first, rest)| is_label_name(first) && !rest.contains(first))
    {
        lines.remove(0);
    }
    Ok(labels_from(lines))
}

fn label_cells(path: &Path, label_column: Option<&str>) -> Result<Vec<String>> {
    let sheet = Sheet::open(path, label_column)?;
    let roles = columns::roles(&sheet, label_column)?;
    let only = |wanted| {
        let mut columns = (0..roles.len()).filter(|&column| roles[column] == wanted);
        columns.next().filter(|_| columns.next().is_none())
    };
    let column = only(Role::Label).or_else(|| only(Role::Value));
    let column =
        column.ok_or("has several columns; choose the labels with --label-column").in_file(path)?;
    let cell = |row: Result<StringRecord>| {
        let row = row?;
        check_row(&sheet, &roles, &row).map(|()| label(&row[column]))
    };
    sheet.rows()?.map(cell).collect()
}
