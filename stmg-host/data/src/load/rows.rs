//! A table with a plain vector in each row.

use std::io::{BufWriter, Write};

use stmg_base::error::{InFile, Result};

use super::arrays;
use crate::interpret::columns::{self, Columns};
use crate::interpret::keyed::{Keyed, Keys};
use crate::interpret::roles::{self, Role, Setting};
use crate::interpret::{classes, label_files};
use crate::read::array::{self, Array, ArrayHeader, Number};
use crate::read::file::File;
use crate::read::number::is_number;
use crate::read::table::{Numbers, Row, Table};
use crate::read::text::GARBLED;
use crate::{Dataset, Interpretation, Kind, Labels, OpenOptions};

pub fn load(
    table: &Table,
    labels: Option<&File>,
    mut meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    let asked = options.label_column.as_deref();
    // A plain list that is no table is read in its order.
    let keyed = |file: &File| Keyed::open(file).ok().flatten();
    let keyed_labels = labels.and_then(keyed);
    let keyed_groups = options.groups_file().map(File::at).transpose()?.as_ref().and_then(keyed);

    let setting = Setting { options, is_log: false, has_other_labels: labels.is_some() };
    let mut roles = roles::of(table, setting)?;
    for keyed in keyed_labels.iter().chain(&keyed_groups) {
        let is_open = |at: &usize| !matches!(roles[*at], Role::Group | Role::Blank);
        let place = |name| (0..roles.len()).filter(is_open).find(|&at| table.name(at) == name);
        if let Some(shared) = keyed.key_names(asked).find_map(place) {
            roles[shared] = Role::Key;
        }
    }
    let columns = Columns::with_roles(table, roles, setting)?;
    let is_joined = keyed_labels.is_some() || keyed_groups.is_some();
    let is_kept = |&at: &usize| {
        [columns.label, columns.group].contains(&Some(at))
            || is_joined && matches!(columns.roles[at], Role::Key | Role::Counter)
    };
    let mut texts = Vec::from_iter((0..table.width).filter(is_kept).map(|at| (at, Vec::new())));
    let names = columns.names(table);
    let wants_vectors = options.fit.is_some_and(|(shape, _)| shape.height == 1);
    let side = picture_side(&names).filter(|_| !wants_vectors);
    let array = read(table, &columns, side, &mut texts, options)?;

    columns.tell(table, str::to_owned, &mut meaning);
    tell_of_flaws(table, &mut meaning);
    let mut dataset = arrays::of(Interpretation { kind: Kind::Rows, ..meaning }, array);
    dataset.reading = columns::reading(options, !names.is_empty());
    match side {
        Some(side) => {
            dataset.meaning.note(format_args!("The columns are pixels of {side} × {side} pictures"))
        }
        None => dataset.columns = names,
    }
    let mut keys = Vec::new();
    for (column, cells) in texts {
        if Some(column) == columns.label {
            let origin = format!("{} (`label_column`)", table.describe(column));
            let labels = classes::of_text(cells);
            dataset.labels = Some(classes::unified(labels, origin, &mut dataset.meaning, options)?);
        } else if Some(column) == columns.group {
            dataset.groups = Some(Labels::from_names(cells));
        } else {
            keys.push(Keys { name: table.name(column).into(), cells });
        }
    }
    if let Some(keyed) = &keyed_groups {
        let groups = keyed.of_rows(&keys, None).or_else(|error| options.unless_following(error))?;
        dataset.groups = groups.map(Labels::from_names);
    }
    let joined = keyed_labels.map(|keyed| keyed.of_rows(&keys, asked)).transpose()?.flatten();
    if let Some(file) = labels {
        let meaning = &mut dataset.meaning;
        dataset.labels = Some(match joined {
            Some(names) => classes::of_file(classes::of_text(names), file, meaning, options)?,
            None => label_files::classes(file, meaning, options)?,
        });
    }
    arrays::with_listed_groups(dataset, options)
}

fn tell_of_flaws(table: &Table, meaning: &mut Interpretation) {
    let path = table.path.display();
    if table.ends_in_zeros() {
        meaning
            .warn(format_args!("{path} ends in zero bytes, and is read up to its last whole line"));
    }
    if let titles @ 1.. = table.titles() {
        meaning.leave_out("lines above the table", [titles]);
    }
}

/// The side of the square pictures whose pixels these columns are, as Kaggle names MNIST's.
fn picture_side(names: &[String]) -> Option<usize> {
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

/// Parses the text once, into a nameless file of floats, so that memory stays flat. `texts` gets
/// the cells of the columns that it names.
fn read(
    table: &Table,
    columns: &Columns,
    side: Option<usize>,
    texts: &mut [(usize, Vec<String>)],
    options: &OpenOptions,
) -> Result<Array> {
    let temporary = std::env::temp_dir();
    let mut floats = BufWriter::new(tempfile::tempfile().in_file(&temporary)?);
    let (mut rows, mut numbers, mut count) = (table.rows()?, table.numbers(&columns.channels), 0);
    while let Some(row) = rows.next()? {
        options.monitor.check()?;
        check_row(table, &columns.roles, row)?;
        texts.iter_mut().for_each(|(column, cells)| cells.push(row.text(*column).into()));
        for &column in &columns.channels {
            let value = number(table, &mut numbers, row, column)?;
            floats.write_all(&value.to_le_bytes()).in_file(&temporary)?;
        }
        count += 1;
    }
    let dimensions = match side {
        Some(side) => vec![count, side as u64, side as u64],
        None => vec![count, columns.channels.len() as u64],
    };
    let number = Number { kind: array::Kind::Float, bytes: 4, big_endian: false };
    let layout = ArrayHeader::of(&dimensions, number, 0);
    Array::new(&table.path, floats.into_inner().in_file(&temporary)?, layout.in_file(&table.path)?)
}

fn check_row(table: &Table, roles: &[Role], row: &Row) -> Result<()> {
    let first = row.cell(0);
    if ["total", "totals", "sum"].iter().any(|word| first.eq_ignore_ascii_case(word))
        && roles[0] != Role::Label
    {
        return Err(table.error(row, format!("{first:?} looks like a row of totals; delete it")));
    } else if first == GARBLED {
        return Err(table.error(row, "has zero bytes or control codes: the file is damaged"));
    }
    for column in 0..roles.len().max(row.len()) {
        let cause = match (roles.get(column).unwrap_or(&Role::Blank), row.cell(column)) {
            (Role::Group, _) if row.text(column).is_empty() => {
                "is empty; fill it in, or delete the row".into()
            }
            (Role::Blank, cell) if !cell.is_empty() => format!(
                "holds {cell:?}, but the first row has no such column; look for a stray delimiter"
            ),
            _ => continue,
        };
        return Err(table.error(row, format!("{} {cause}", table.describe(column))));
    }
    Ok(())
}

/// A cell that must be a number.
pub fn number(table: &Table, numbers: &mut Numbers, row: &Row, column: usize) -> Result<f32> {
    let value = numbers.get(row, column)?.map(|value| value as f32);
    if let Some(value) = value.filter(|value| value.is_finite()) {
        return Ok(value);
    }
    let cause = match (value, row.text(column)) {
        (Some(_), cell) => {
            format!("holds {cell:?}, which is not a finite float32; correct it, or delete the row")
        }
        (None, cell) if cell.is_empty() => "is empty or NaN; fill it in, or delete the row".into(),
        (None, cell) if is_number(&cell) => format!(
            "holds {cell:?}, but other numbers have another decimal mark; use one throughout"
        ),
        (None, cell) => format!(
            "holds {cell:?}, which is not a number; correct it, or give `label_column` if these are \
             labels, or leave the column out with `exclude`"
        ),
    };
    Err(table.error(row, format!("{} {cause}", table.describe(column))))
}
