//! CSV and TSV: one plain vector a row, as people and spreadsheets save them.

mod clocks;
pub(super) mod columns;
mod counters;
mod keyed;
mod labels;
pub(super) mod numbers;
mod sheet;
#[cfg(test)]
mod tests;

use std::io::{BufWriter, Write};
use std::path::Path;

use csv::StringRecord;

use super::{Candidate, Parts, lower_name, pairs};
use crate::array::{Array, Kind, Layout, Number, Order};
use crate::{Dataset, Labels, OpenOptions, some_of};
pub(crate) use columns::is_id_or_time;
use columns::{Role, describe};
pub(crate) use keyed::Keyed;
use keyed::Keys;
pub(crate) use labels::labels_from;
pub(super) use labels::{label, labels};
use numbers::{Decimal, proven_mark};
pub(super) use sheet::Sheet;
use stmg_base::error::{Error, InFile, Result};

pub(super) fn find(candidate: &Candidate) -> Result<Option<Parts>> {
    let is_table = candidate.is_file() && is_text(candidate.path);
    Ok(Parts::of(is_table.then(|| candidate.path.to_owned()), None, open))
}

/// A folder with tables that are named after their splits.
pub(super) fn find_splits(candidate: &Candidate) -> Result<Option<Parts>> {
    pairs::find(candidate, is_sheet, |name| name.split.is_some() || name.is_marked, open)
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    extensions.iter().any(|extension| lower_name(path).ends_with(extension))
}

pub(super) fn is_sheet(path: &Path) -> bool {
    has_extension(path, &[".csv", ".tsv", ".tab"])
}

fn is_text(path: &Path) -> bool {
    is_sheet(path) || has_extension(path, &[".txt"])
}

fn open(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    let labels_file = options.labels.clone().or_else(|| pairs::labels_beside(path, is_sheet));
    let group_file = options.group_by.as_deref().map(Path::new).filter(|file| file.is_file());
    // With a file of labels, the column that was asked for is one of that file's.
    let asked = options.label_column.as_deref();
    let sheet = Sheet::open(path, asked.filter(|_| labels_file.is_none()))?;
    let keyed_labels = labels_file.as_deref().map(Keyed::open).transpose()?.flatten();
    let keyed_groups = group_file.map(Keyed::open).transpose()?.flatten();

    let mut roles = columns::kinds(&sheet, options);
    counters::mark(&sheet, &mut roles, &options.columns)?;
    for keyed in keyed_labels.iter().chain(&keyed_groups) {
        let is_open = |at: &usize| !matches!(roles[*at], Role::Group | Role::Blank);
        let place = |name| (0..roles.len()).filter(is_open).find(|&at| sheet.name(at) == name);
        if let Some(shared) = keyed.key_names(asked).find_map(place) {
            roles[shared] = Role::Key;
        }
    }
    if let Some(column) = columns::label(&sheet, &roles, asked.filter(|_| labels_file.is_none()))? {
        roles[column] = Role::Label;
    }
    columns::check_first(&sheet, &roles)?;
    keep_times_that_the_model_needs(&mut roles, options);
    let values = columns::values(&sheet, &mut roles, &options.columns)?;
    if values.is_empty() {
        return Err(Error::file(path, "has no column of numbers"));
    }

    let is_joined = keyed_labels.is_some() || keyed_groups.is_some();
    let is_kept = |role| match role {
        Role::Key | Role::Counter => is_joined,
        _ => matches!(role, Role::Label | Role::Group),
    };
    let mut texts = Vec::from_iter(
        (0..roles.len()).filter(|&at| is_kept(roles[at])).map(|at| (at, Vec::new())),
    );
    let mut dataset = read(&sheet, (&roles, &values), &mut texts, options)?;
    let mut keys = Vec::new();
    for (column, cells) in texts {
        match roles[column] {
            Role::Label => dataset = dataset.labelled(labels_from(cells), path)?,
            Role::Group => dataset = dataset.with_groups(Labels::from_names(cells))?,
            _ => keys.push(Keys { name: sheet.name(column).into(), cells }),
        }
    }
    if let Some(keyed) = &keyed_groups
        && let Some(groups) =
            keyed.of_rows(&keys, None).or_else(|error| options.unless_following(error))?
    {
        dataset = dataset.with_groups(Labels::from_names(groups))?;
    }
    let joined = keyed_labels.map(|keyed| keyed.of_rows(&keys, asked)).transpose()?.flatten();
    match joined.zip(labels_file.clone()) {
        Some((names, file)) => dataset.labelled(labels_from(names), &file),
        None => super::with_labels(dataset, labels_file, options),
    }
}

/// A model with no names for its columns may have been trained on a time too.
fn keep_times_that_the_model_needs(roles: &mut [Role], options: &OpenOptions) {
    for kept in [&[Role::Counter][..], &[Role::Counter, Role::Time]] {
        let count =
            roles.iter().filter(|&role| *role == Role::Value || kept.contains(role)).count();
        if options.columns.is_empty() && options.fit.is_some_and(|fit| fit.0.values() == count) {
            roles.iter_mut().filter(|role| kept.contains(role)).for_each(|it| *it = Role::Value);
            return;
        }
    }
}

/// Parses the text once, into a nameless file of floats, so that memory stays flat. `texts` gets
/// the cells of the columns that it names.
fn read(
    sheet: &Sheet,
    (roles, values): (&[Role], &[usize]),
    texts: &mut [(usize, Vec<String>)],
    options: &OpenOptions,
) -> Result<Dataset> {
    let (path, decimal) = (sheet.path, decimal_mark(sheet, roles)?);
    let mut floats = BufWriter::new(tempfile::tempfile().in_file(std::env::temp_dir())?);
    let mut count = 0;
    for row in sheet.rows()? {
        let row = row?;
        check_row(sheet, roles, &row)?;
        for (column, cells) in &mut *texts {
            cells.push(label(row.get(*column).unwrap_or_default()));
        }
        for &column in values {
            let value = number(&row[column], decimal).map_err(|cause| {
                sheet.error(&row, format!("{} {cause}", describe(sheet, column)))
            })?;
            floats.write_all(&value.to_le_bytes()).in_file(std::env::temp_dir())?;
        }
        count += 1;
    }
    let names = columns::names(sheet, values);
    let wants_vectors = options.fit.is_some_and(|(shape, _)| shape.height == 1);
    let side = columns::picture_side(&names).filter(|_| !wants_vectors).map(|side| side as u64);
    let dimensions = side.map_or(vec![count, values.len() as u64], |side| vec![count, side, side]);
    let number = Number { kind: Kind::Float, bytes: 4, big_endian: false };
    let layout = Layout::of(&dimensions, number, 0, Order::Records { prefix: 0 });
    let file = floats.into_inner().in_file(std::env::temp_dir())?;
    let mut dataset = Dataset::new(path, Array::new(path, file, layout.in_file(path)?)?);
    let is_named = names.iter().any(|name| !numbers::is_number(name));
    if !options.columns.is_empty() && is_named && names != options.columns {
        dataset.warn(format_args!(
            "{} has none of the columns that the model knows ({}), so its own are taken for them in \
             their order ({}). Give them the same names to be sure",
            path.display(),
            some_of(&options.columns),
            some_of(&names),
        ));
    }
    match side {
        Some(side) => {
            dataset.remark(format_args!("The columns are pixels of {side} × {side} pictures"))
        }
        None => dataset.columns = names,
    }
    let left_out =
        (0..roles.len()).filter(|&at| matches!(roles[at], Role::Time | Role::Counter | Role::Key));
    if left_out.clone().next().is_some() && options.fit.is_none() {
        let left_out = some_of(left_out.map(|at| describe(sheet, at)));
        dataset.remark(format_args!("A time or an id, and so no feature: {left_out}"));
    }
    sheet.warning().into_iter().for_each(|warning| dataset.warn(warning));
    Ok(dataset)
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
            (Role::Value | Role::Label | Role::Group, "") => {
                "is empty; fill it in, or delete the row".into()
            }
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

pub(super) fn number(cell: &str, decimal: Decimal) -> Result<f32, String> {
    match decimal.parse(cell).map(|value| value as f32) {
        Some(value) if value.is_finite() => Ok(value),
        Some(_) => Err(format!(
            "holds {cell:?}, which is not a finite float32; correct it, or delete the row"
        )),
        None if numbers::is_number(cell) => Err(format!(
            "holds {cell:?}, but other numbers have another decimal mark; use one throughout"
        )),
        None => Err(format!(
            "holds {cell:?}, which is not a number; correct it, or give `label_column` if these are labels, or leave the column out with `exclude`"
        )),
    }
}

/// The first number that can be read in only one way decides for the whole file.
pub(super) fn decimal_mark(sheet: &Sheet, roles: &[Role]) -> Result<Decimal> {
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
