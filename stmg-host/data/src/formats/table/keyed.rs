//! A table that gives labels or groups by file name or by id, in any order.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use csv::StringRecord;

use super::columns::{self, Role, is_label_name};
use super::counters::is_distinct;
use super::labels::one_hot;
use super::numbers::is_number;
use super::{Sheet, is_text, label};
use crate::OpenOptions;
use crate::labels::composed;
use stmg_base::error::{Error, Result};

/// With fewer rows, labels may all differ too.
const FEWEST_DISTINCT: usize = 5;

pub(crate) struct Keyed<'a> {
    sheet: Sheet<'a>,
    roles: Vec<Role>,
    /// The header is the first, if there is one.
    rows: Vec<StringRecord>,
    /// Where one-hot labels have been added to each row as a name.
    one_hot: Option<usize>,
}

/// A column of the data's own table that names its rows.
pub(super) struct Keys {
    pub name: String,
    pub cells: Vec<String>,
}

/// What the table says of one file.
#[derive(Clone)]
pub(crate) struct Entry {
    pub value: String,
    /// Whether the table names the file's folder too.
    pub has_folder: bool,
}

fn cell(row: &StringRecord, column: usize) -> &str {
    row.get(column).unwrap_or_default()
}

/// `7`, `007` and `7.0` are one id.
fn id(cell: &str) -> String {
    let cell = label(cell);
    cell.trim_end_matches(".0").parse::<i128>().map_or(composed(&cell), |number| number.to_string())
}

/// A path's parts from its last, whichever system wrote it.
fn parts(path: &str) -> Vec<String> {
    path.rsplit(['/', '\\']).map(composed).collect()
}

impl<'a> Keyed<'a> {
    /// `None` for a file that is no table of several columns.
    pub fn open(path: &'a Path) -> Result<Option<Self>> {
        let sheet = is_text(path).then(|| Sheet::open(path, None).ok()).flatten();
        let Some(sheet) = sheet.filter(|sheet| sheet.sample[0].len() > 1) else { return Ok(None) };
        let mut rows: Vec<_> = sheet.rows_with_header()?.collect::<Result<_>>()?;
        let roles = columns::kinds(&sheet, &OpenOptions::default());
        let one_hot = one_hot(&sheet, &roles)?.map(|names| {
            for (row, name) in rows.iter_mut().zip([String::new()].iter().chain(&names)) {
                row.truncate(roles.len());
                (row.len()..roles.len()).for_each(|_| row.push_field(""));
                row.push_field(name);
            }
            roles.len()
        });
        Ok(Some(Self { roles, sheet, rows, one_hot }))
    }

    pub fn path(&self) -> &Path {
        self.sheet.path
    }

    /// Whether `predict` wrote it, so that its classes are guesses.
    pub fn holds_predictions(&self) -> bool {
        (0..self.roles.len()).any(|column| self.sheet.name(column) == "confidence")
    }

    /// Whether a column may name the rows: by its name, as the first of two, or by its cells. Those
    /// with fractions are readings, in a file of labels that repeats the data.
    fn may_be_key(&self, at: usize, asked: Option<&str>) -> bool {
        let (name, cells) = (self.sheet.name(at), self.sheet.cells(at));
        let is_reading = self.roles[at] == Role::Value
            && cells.clone().any(|cell| is_number(cell) && cell.contains(['.', ',']));
        let is_labels = is_label_name(name) || asked.is_some_and(|it| it.to_lowercase() == name);
        let is_first = at == 0 && self.roles.len() == 2;
        let is_telling = self.sheet.sample.len() >= FEWEST_DISTINCT && !is_reading;
        self.roles[at] == Role::Key || !is_labels && (is_first || is_telling && is_distinct(cells))
    }

    /// The names of such columns, those that are called an id first.
    pub(super) fn key_names(&self, asked: Option<&str>) -> impl Iterator<Item = &str> {
        let mut keys: Vec<_> =
            (0..self.roles.len()).filter(|&at| self.may_be_key(at, asked)).collect();
        keys.sort_by_key(|&at| self.roles[at] != Role::Key);
        keys.into_iter().map(|at| self.sheet.name(at)).filter(|name| !name.is_empty())
    }

    fn value_column(&self, key: usize, asked: Option<&str>) -> Result<usize> {
        if let Some(column) = self.one_hot.filter(|_| asked.is_none()) {
            return Ok(column);
        }
        let mut roles = self.roles.clone();
        roles[key] = Role::Key;
        let others = || (0..roles.len()).filter(|&at| at != key && roles[at] != Role::Blank);
        let values = others().filter(|&at| roles[at] == Role::Value);
        match (&Vec::from_iter(others())[..], &Vec::from_iter(values)[..]) {
            (&[only], _) | (_, &[only]) if asked.is_none() => Ok(only),
            _ => columns::label(&self.sheet, &roles, asked)?.ok_or_else(|| {
                Error::file(
                    self.sheet.path,
                    "has several columns; choose the labels with `label_column`",
                )
            }),
        }
    }

    fn conflict(&self, key: &str, [one, other]: [&str; 2]) -> Error {
        Error::file(self.sheet.path, format!("gives {key:?} both {one:?} and {other:?}"))
    }

    /// The value for each row of a table with these keys, or `None` if the two share no id.
    pub(super) fn of_rows(
        &self,
        keys: &[Keys],
        asked: Option<&str>,
    ) -> Result<Option<Vec<String>>> {
        let rows = &self.rows[usize::from(self.sheet.header.is_some())..];
        let mut pairs = Vec::new();
        for column in (0..self.roles.len()).filter(|&at| self.may_be_key(at, asked)) {
            pairs.extend(keys.iter().map(|keys| (keys, column, self.sheet.name(column))));
        }
        pairs.sort_by_key(|(keys, _, name)| (keys.name != *name, name.is_empty()));
        for (keys, column, name) in pairs {
            let ours: Vec<_> = keys.cells.iter().map(|cell| id(cell)).collect();
            let theirs: Vec<_> = rows.iter().map(|row| id(cell(row, column))).collect();
            let value = self.value_column(column, asked)?;
            if ours == theirs {
                break;
            }
            // pandas numbers the rows of whatever has no index of its own.
            let only_counts = |name: &str, ids: &[String]| {
                name.is_empty() && ids.iter().zip(0..).all(|(id, at)| *id == at.to_string())
            };
            let is_counted = only_counts(&keys.name, &ours) || only_counts(name, &theirs);
            if is_counted && keys.name != name && self.sheet.header.is_some() {
                continue;
            }
            let mut table = HashMap::new();
            for (key, row) in theirs.iter().zip(rows) {
                let own = cell(row, value);
                if let Some(other) = table.insert(key, own).filter(|other| *other != own) {
                    return Err(self.conflict(key, [other, own]));
                }
            }
            let found = |key: &String| {
                table.get(key).filter(|cell| !cell.is_empty()).map(|cell| label(cell))
            };
            let known = ours.iter().filter(|key| table.contains_key(key)).count();
            let is_same_id = keys.name == name || 2 * known > ours.len();
            match ours.iter().find(|key| found(key).is_none()) {
                None => return Ok(Some(ours.iter().filter_map(found).collect())),
                Some(key) if is_same_id && !is_counted => {
                    return Err(Error::file(
                        self.sheet.path,
                        format!("has nothing for the id {key:?}"),
                    ));
                }
                Some(_) => {}
            }
        }
        Ok(None)
    }

    /// What the table says of each file. It may name them by path, by name or by stem.
    pub fn of_files(&self, files: &[PathBuf], asked: Option<&str>) -> Result<Vec<Option<Entry>>> {
        let paths: Vec<_> = files.iter().map(|file| parts(&file.to_string_lossy())).collect();
        let mut named = HashMap::<_, Vec<_>>::new();
        for (at, path) in paths.iter().enumerate() {
            let stem = path[0].rsplit_once('.').map(|(stem, _)| stem);
            let names = [&path[0][..]].into_iter().chain(stem);
            names.for_each(|name| named.entry(id(name)).or_default().push(at));
        }
        // Files that were converted since the table was written keep their stems.
        let by_stem = |name: &str| {
            let (stem, end) = name.rsplit_once('.')?;
            named.get(&id(stem)).filter(|_| end.starts_with(char::is_alphabetic))
        };
        let has_names = |rows: &[StringRecord]| {
            rows.iter()
                .flatten()
                .any(|it| it.contains('.') && named.contains_key(&id(&parts(it)[0])))
        };
        let is_converted = !has_names(&self.rows);
        let files_of = |key: &[String]| {
            let found =
                named.get(&id(&key[0])).or_else(|| by_stem(&key[0]).filter(|_| is_converted));
            found.map_or(&[][..], Vec::as_slice)
        };
        let reach = |column: usize| {
            let keys = self.rows.iter().map(|row| parts(&label(cell(row, column))));
            let mut found: Vec<_> =
                keys.filter_map(|key| Some((*files_of(&key).first()?, key))).collect();
            found.sort_unstable();
            found.dedup();
            // Of an index and a name that both fit, the name is meant.
            let (name, is_text) =
                (self.sheet.name(column), !self.sheet.cells(column).all(is_number));
            let is_of_files = ["file", "im", "photo", "pic"].iter().any(|word| name.contains(word));
            (found.len(), is_text, is_of_files, !name.is_empty())
        };
        let key = (0..self.roles.len()).rev().max_by_key(|&column| reach(column)).unwrap_or(0);
        let mut entries = vec![None::<(usize, Entry)>; files.len()];
        if reach(key).0 == 0 {
            return Ok(vec![None; files.len()]);
        }
        let value = self.value_column(key, asked)?;
        for row in self.rows.iter().filter(|row| !cell(row, value).is_empty()) {
            let (path, value) = (parts(&label(cell(row, key))), label(cell(row, value)));
            let agreement = |at: usize| {
                path[1..].iter().zip(&paths[at][1..]).take_while(|(a, b)| a == b).count()
            };
            let most = files_of(&path).iter().map(|&at| agreement(at)).max().unwrap_or(0);
            for &at in files_of(&path).iter().filter(|&&at| agreement(at) == most) {
                match &entries[at] {
                    Some((best, other)) if *best == most && other.value != value => {
                        return Err(self.conflict(&paths[at][0], [&other.value, &value]));
                    }
                    Some((best, _)) if *best >= most => {}
                    _ => {
                        entries[at] =
                            Some((most, Entry { value: value.clone(), has_folder: most > 0 }))
                    }
                }
            }
        }
        Ok(entries.into_iter().map(|entry| Some(entry?.1)).collect())
    }
}
