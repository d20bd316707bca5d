//! A table that gives labels or groups by file name or by id, in any order.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;
use stmg_base::error::{Error, InFile, Result};

use super::clock::unit_named;
use super::columns;
use super::evidence::{is_distinct, may_be_times};
use super::roles::{self, Role, Setting, is_label_name};
use super::words::{DURATIONS, ENDS, ROWS, STARTS, Words, is_key_name, words};
use crate::options::OpenOptions;
use crate::read::file::File;
use crate::read::name::{composed, of_name};
use crate::read::number::is_number;
use crate::read::table::{Row, Table};
use crate::read::time;
use crate::read::track::Span;

/// With fewer rows, labels may all differ too.
const FEWEST_DISTINCT: usize = 5;

pub struct Keyed {
    table: Table,
    roles: Vec<Role>,
    /// The header is the first, if there is one.
    rows: Vec<Row>,
    /// The columns of a start and of an end or a length, if it labels parts of recordings.
    bounds: Option<[usize; 2]>,
}

/// A column of the data's own table that names its rows.
pub struct Keys {
    pub name: String,
    pub cells: Vec<String>,
}

/// What the table says of one file.
#[derive(Clone, Default)]
pub struct Entry {
    pub value: String,
    pub spans: Vec<Span>,
    /// How many of the folders above the file the table names too.
    pub folders: usize,
}

/// `7`, `007` and `7.0` are one id.
fn id(cell: &str) -> String {
    cell.trim_end_matches(".0").parse::<i128>().map_or(composed(cell), |number| number.to_string())
}

/// A path's parts from its last, whichever system wrote it.
fn parts(path: &str) -> Vec<String> {
    path.rsplit(['/', '\\']).map(composed).collect()
}

impl Keyed {
    /// `None` for a file that is no table of several columns.
    pub fn open(file: &File) -> Result<Option<Self>> {
        let table = file.is_text().then(|| columns::open(file, None)).transpose()?;
        let Some(table) = table.filter(|table| table.width > 1) else { return Ok(None) };
        let rows = table.rows_with_header()?.collect()?;
        let setting =
            Setting { options: &OpenOptions::default(), is_log: false, has_other_labels: false };
        let mut roles = roles::of(&table, setting)?;
        // Labels may be in even steps, or all differ.
        let is_named = |at: usize| {
            is_key_name(table.name(at)) || table.name(at).is_empty() && table.has_header()
        };
        for (at, role) in roles.iter_mut().enumerate() {
            match role {
                Role::Key if !is_named(at) => *role = Role::Text,
                Role::Counter | Role::Codes if table.name(at) != "y" => *role = Role::Channel,
                _ => {}
            }
        }
        let named = |list: Words| {
            (0..table.width)
                .find(|&at| list.any_of(&words(table.name(at))) && may_be_times(&table, at))
        };
        let bounds = named(STARTS).zip(named(ENDS).or(named(DURATIONS))).map(<[_; 2]>::from);
        bounds.into_iter().flatten().for_each(|at| roles[at] = Role::Blank);
        Ok(Some(Self { table, roles, rows, bounds }))
    }

    fn data(&self) -> &[Row] {
        &self.rows[usize::from(self.table.has_header())..]
    }

    /// Whether `predict` wrote it, so that its classes are guesses.
    pub fn holds_predictions(&self) -> bool {
        self.table.names.iter().any(|name| name == "confidence")
    }

    /// Whether a column may name the rows: by its name, as the first of two, or by its cells. Those
    /// with fractions are readings, in a file of labels that repeats the data.
    fn may_be_key(&self, at: usize, asked: Option<&str>) -> bool {
        let (name, cells) = (self.table.name(at), self.table.cells(at));
        let is_reading = self.roles[at] == Role::Channel
            && cells.clone().any(|cell| is_number(cell) && cell.contains(['.', ',']));
        let is_labels =
            self.roles[at] == Role::Label || asked.is_some_and(|it| it.to_lowercase() == name);
        let is_first = at == 0 && self.roles.len() == 2;
        let is_telling = self.table.head.len() >= FEWEST_DISTINCT && !is_reading;
        self.roles[at] == Role::Key || !is_labels && (is_first || is_telling && is_distinct(cells))
    }

    /// The names of such columns, those that are called an id first.
    pub fn key_names(&self, asked: Option<&str>) -> impl Iterator<Item = &str> {
        let keys = (0..self.roles.len()).filter(|&at| self.may_be_key(at, asked));
        let keys = keys.sorted_by_key(|&at| self.roles[at] != Role::Key);
        keys.map(|at| self.table.name(at)).filter(|name| !name.is_empty())
    }

    /// Each row's label, the header's too. `key` is the column that names the rows.
    fn values(&self, key: Option<usize>, asked: Option<&str>) -> Result<Vec<String>> {
        if let Some(names) = self.one_hot().filter(|_| asked.is_none()) {
            return Ok(names);
        }
        let mut roles = self.roles.clone();
        key.into_iter().for_each(|key| roles[key] = Role::Key);
        let others = (0..roles.len()).filter(|&at| Some(at) != key && roles[at] != Role::Blank);
        let is_open = |&at: &usize| {
            matches!(roles[at], Role::Channel | Role::Codes | Role::Label | Role::Text)
        };
        let options = &OpenOptions { label_column: asked.map(String::from), ..<_>::default() };
        let setting = Setting { options, is_log: false, has_other_labels: false };
        let only = others.clone().exactly_one().ok().or(others.filter(is_open).exactly_one().ok());
        let column = match only.filter(|_| asked.is_none()) {
            Some(only) => only,
            None => columns::label(&self.table, &roles, setting)?
                .ok_or("has several columns; choose the labels with `label_column`")
                .in_file(&self.table.path)?,
        };
        Ok(self.rows.iter().map(|row| row.text(column).into()).collect())
    }

    /// The same, if the table has a column for each class and marks one in each row.
    fn one_hot(&self) -> Option<Vec<String>> {
        let flag = |cell: &str| match cell.trim_end_matches(".0").to_lowercase().as_str() {
            "1" | "true" => Some(true),
            "0" | "false" => Some(false),
            _ => None,
        };
        let (table, all) = (&self.table, 0..self.roles.len());
        let is_flags = |&at: &usize| {
            self.roles[at] != Role::Key && table.cells(at).all(|it| flag(it).is_some())
        };
        let columns: Vec<_> = all.clone().filter(is_flags).collect();
        // Beside a column of words that repeat, flags such as `is_train` and `is_test` are no classes.
        let has_words = |at: usize| {
            self.roles[at] == Role::Text && !columns.contains(&at) && !is_distinct(table.cells(at))
        };
        let has_labels =
            all.into_iter().any(|at| is_label_name(table.name(at), false) || has_words(at));
        let name = |row: &Row| {
            let marked = columns.iter().filter(|&&at| flag(row.cell(at)) != Some(false));
            Some(self.rows[0].text(*marked.exactly_one().ok()?).into_owned())
        };
        let names = [Some(String::new())].into_iter().chain(self.data().iter().map(name));
        (table.has_header() && columns.len() > 1 && !has_labels).then(|| names.collect())?
    }

    /// The labels in the order of the rows.
    pub fn in_order(&self, asked: Option<&str>) -> Result<Vec<String>> {
        // A series that pandas saved with its index and no header.
        let is_index = |(at, cell): (usize, &str)| cell == at.to_string();
        let has_index = !self.table.has_header() && self.table.cells(0).enumerate().all(is_index);
        let mut values = self.values(has_index.then_some(0), asked)?;
        Ok(values.split_off(self.rows.len() - self.data().len()))
    }

    /// All of its spans, if it labels the parts of a recording.
    pub fn spans(&self, asked: Option<&str>) -> Result<Option<Vec<Span>>> {
        let Some(bounds) = self.bounds else { return Ok(None) };
        let each = self.data().iter().zip(self.in_order(asked)?);
        let spans = each.filter_map(|(row, label)| self.span(row, bounds, label).transpose());
        spans.collect::<Result<_>>().map(Some)
    }

    /// `None` for a row with neither a start nor an end, which labels all of its file.
    fn span(&self, row: &Row, columns: [usize; 2], label: String) -> Result<Option<Span>> {
        if columns.iter().all(|&at| row.lacks(at)) {
            return Ok(None);
        }
        let names = columns.map(|at| format!("{} {}", self.table.name(at), self.table.unit(at)));
        let read = |side: usize| {
            let (cell, unit) = (row.cell(columns[side]), unit_named(&names[side]));
            let number = row.loose_number(columns[side]).map(|it| it * unit.map_or(1.0, |it| it.1));
            number.or_else(|| time::seconds(cell)).ok_or_else(|| {
                let column = self.table.describe(columns[side]);
                self.table.error(row, format!("{column} holds {cell:?}, which is not a time"))
            })
        };
        let (start, mut end) = (read(0)?, read(1)?);
        if !ENDS.any_of(&words(&names[1])) {
            end += start;
        }
        let origin = (self.table.path.clone(), format!("line {}", row.line));
        let is_in_rows = ROWS.any_of(&words(&names[0]));
        Ok(Some(Span { bounds: [start, end], is_in_rows, label, origin }))
    }

    fn conflict(&self, key: &str, [one, other]: [&str; 2]) -> Error {
        self.table.refusal(format!("gives {key:?} both {one:?} and {other:?}"))
    }

    /// The value for each row of a table with these keys, or `None` if the two share no id.
    pub fn of_rows(&self, keys: &[Keys], asked: Option<&str>) -> Result<Option<Vec<String>>> {
        let columns = (0..self.roles.len()).filter(|&at| self.may_be_key(at, asked));
        let pairs = columns.map(|at| (at, self.table.name(at))).cartesian_product(keys);
        let pairs = pairs.sorted_by_key(|((_, name), keys)| (keys.name != *name, name.is_empty()));
        for ((column, name), keys) in pairs {
            let ours: Vec<_> = keys.cells.iter().map(|cell| id(cell)).collect();
            let theirs: Vec<_> = self.data().iter().map(|row| id(&row.text(column))).collect();
            let values =
                self.values(Some(column), asked)?.split_off(self.rows.len() - theirs.len());
            if ours == theirs {
                return Ok(Some(values));
            }
            // pandas numbers the rows of whatever has no index of its own.
            let only_counts = |name: &str, ids: &[String]| {
                name.is_empty() && ids.iter().zip(0..).all(|(id, at)| *id == at.to_string())
            };
            let is_counted = only_counts(&keys.name, &ours) || only_counts(name, &theirs);
            if is_counted && keys.name != name && self.table.has_header() {
                continue;
            }
            let mut table = HashMap::new();
            for (key, own) in theirs.iter().zip(&values) {
                if let Some(other) = table.insert(key, own).filter(|other| *other != own) {
                    return Err(self.conflict(key, [other, own]));
                }
            }
            let known = ours.iter().filter(|key| table.contains_key(key)).count();
            let is_same_id = keys.name == name || 2 * known > ours.len();
            match ours.iter().find(|key| !table.contains_key(key)) {
                None => return Ok(Some(ours.iter().map(|key| table[key].clone()).collect())),
                Some(key) if is_same_id && !is_counted => {
                    return Err(self.table.refusal(format!("has nothing for the id {key:?}")));
                }
                Some(_) => {}
            }
        }
        Ok(None)
    }

    /// What the table says of each file. It may name them by path, by name or by stem.
    pub fn of_files(&self, files: &[PathBuf], asked: Option<&str>) -> Result<Vec<Option<Entry>>> {
        let paths = files.iter().map(|it| it.iter().rev().map(of_name).collect_vec()).collect_vec();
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
        let is_name = |cell: &str| cell.contains('.') && named.contains_key(&id(&parts(cell)[0]));
        let is_converted = !self.rows.iter().flat_map(Row::cells).any(is_name);
        let files_of = |key: &[String]| {
            let found =
                named.get(&id(&key[0])).or_else(|| by_stem(&key[0]).filter(|_| is_converted));
            found.map_or(&[][..], Vec::as_slice)
        };
        let reach = |column: usize| {
            let keys = self.rows.iter().map(|row| parts(&row.text(column)));
            let found = keys.filter(|key| !files_of(key).is_empty()).unique().count();
            // Of an index and a name that both fit, the name is meant.
            let (name, is_text) =
                (self.table.name(column), !self.table.cells(column).all(is_number));
            let is_of_files = ["file", "im", "photo", "pic"].iter().any(|word| name.contains(word));
            (found, is_text, is_of_files, !name.is_empty())
        };
        let columns = (0..self.roles.len()).rev().filter(|&at| self.roles[at] != Role::Blank);
        let Some(key) = columns.max_by_key(|&at| reach(at)).filter(|&key| reach(key).0 > 0) else {
            return Ok(vec![None; files.len()]);
        };
        let (mut entries, values) =
            (vec![None::<Entry>; files.len()], self.values(Some(key), asked)?);
        for (row, value) in self.rows.iter().zip(values).filter(|(_, value)| !value.is_empty()) {
            let path = parts(&row.text(key));
            let agreement = |at: usize| {
                path[1..].iter().zip(&paths[at][1..]).take_while(|(a, b)| a == b).count()
            };
            for &at in files_of(&path).iter().max_set_by_key(|&&at| agreement(at)) {
                let folders = agreement(at);
                let span =
                    self.bounds.map_or(Ok(None), |bounds| self.span(row, bounds, value.clone()))?;
                match &mut entries[at] {
                    Some(best) if best.folders > folders => {}
                    Some(same) if same.folders == folders => {
                        if span.is_none() && same.value != value {
                            return Err(self.conflict(&paths[at][0], [&same.value, &value]));
                        }
                        same.spans.extend(span);
                    }
                    entry => {
                        *entry = Some(Entry {
                            value: value.clone(),
                            spans: Vec::from_iter(span),
                            folders,
                        })
                    }
                }
            }
        }
        Ok(entries)
    }
}
