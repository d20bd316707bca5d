//! Which columns of a log are its channels, its clock, its labels and its groups.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::times::clock_seconds;
use crate::OpenOptions;
use crate::formats::table::Sheet;
use crate::formats::table::columns::{self, Role, is_label_name};
use crate::formats::table::numbers::is_number;
use crate::signal::quantile;
use stmg_base::error::{Error, Result};

const ACTIVITY_NAMES: [&str; 4] = ["activity", "gesture", "action", "annotation"];
/// These say who was recorded, which is no channel and which validation must keep together.
const PERSON_NAMES: [&str; 7] =
    ["subject", "user", "person", "participant", "subject_id", "user_id", "userid"];
/// A first column that climbs evenly for this many rows is a clock, whatever it is called.
const CLIMBING_ROWS: usize = 8;

/// The channels that every log must have.
pub(super) struct Columns {
    /// Empty if the logs have no header.
    pub names: Vec<String>,
    pub count: usize,
    /// Whether they are those of a model or of the training data, so that a log may have more.
    are_known: bool,
    has_class_folders: bool,
}

/// The places of one log's columns.
pub(super) struct Layout {
    pub roles: Vec<Role>,
    pub channels: Vec<usize>,
    pub time: Option<usize>,
    pub label: Option<usize>,
    pub group: Option<usize>,
}

impl Columns {
    /// Those of the model, or else those that most of the logs have.
    pub fn common_to(
        files: &[PathBuf],
        has_class_folders: bool,
        options: &OpenOptions,
    ) -> Result<Self> {
        if let Some((shape, _)) = options.fit {
            let count = options.cut.map_or(shape.channels, |cut| cut.signal.channels);
            return Ok(Self {
                names: options.columns.clone(),
                count,
                are_known: true,
                has_class_folders,
            });
        }
        let own = files.par_iter().map(|file| {
            let sheet = Sheet::open(file, options.label_column.as_deref())?;
            let channels = Layout::of(&sheet, &[], has_class_folders, options)?.channels;
            Ok((channels.len(), columns::names(&sheet, &channels)))
        });
        let own = own.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
        let mut votes = HashMap::new();
        own.iter().for_each(|columns| *votes.entry(columns).or_insert(0) += 1);
        let commonest = own.iter().rev().max_by_key(|columns| (votes[columns], columns.0));
        let (count, names) = commonest.cloned().unwrap_or_default();
        Ok(Self { names, count, are_known: false, has_class_folders })
    }

    pub fn within(&self, sheet: &Sheet, options: &OpenOptions) -> Result<Layout> {
        let mut layout = Layout::of(sheet, &self.names, self.has_class_folders, options)?;
        let own = layout.channels.len();
        layout.channels = columns::values(sheet, &mut layout.roles, &self.names)?;
        if layout.channels.len() == self.count && (own == self.count || self.are_known) {
            return Ok(layout);
        }
        let whose = if self.are_known { "the model takes" } else { "most of the logs have" };
        let names = if self.names.is_empty() {
            String::new()
        } else {
            format!(" ({})", self.names.join(", "))
        };
        let cause = format!("has {own} columns of values, but {whose} {}{names}", self.count);
        Err(Error::file(sheet.path, cause))
    }
}

impl Layout {
    fn of(
        sheet: &Sheet,
        known: &[String],
        has_class_folders: bool,
        options: &OpenOptions,
    ) -> Result<Self> {
        let mut roles = columns::kinds(sheet, options);
        let (name, cells) = (|column| sheet.name(column), |column| sheet.cells(column));
        let all = 0..roles.len();

        let person = all.clone().find(|&at| PERSON_NAMES.contains(&name(at)));
        let asked = options.label_column.as_deref();
        let is_named = |at: &usize| is_label_name(name(*at)) || ACTIVITY_NAMES.contains(&name(*at));
        if let Some(at) = person.filter(|&at| roles[at] == Role::Value) {
            roles[at] = Role::Ignored;
        }
        let label = match all.clone().filter(is_named).collect::<Vec<_>>()[..] {
            [only] if asked.is_none() => Some(only),
            [] if asked.is_none() && has_class_folders => None,
            _ => columns::label(sheet, &roles, asked)?,
        };
        // Beside `z`, `y` is an axis.
        let label = label.filter(|&at| {
            asked.is_some() || name(at) != "y" || !all.clone().any(|at| name(at) == "z")
        });
        label.into_iter().for_each(|at| roles[at] = Role::Label);
        let group = all.clone().find(|&at| roles[at] == Role::Group);
        let group = group.or(person.filter(|_| options.group_by.is_none() && person != label));
        for at in all.clone() {
            let is_text = |cell: &str| cell.contains(char::is_alphabetic) && !is_number(cell);
            if roles[at] == Role::Value && cells(at).all(is_text) {
                roles[at] = Role::Ignored;
            }
        }

        let values =
            |roles: &[Role]| Vec::from_iter(all.clone().filter(|&at| roles[at] == Role::Value));
        if let [first, _, ..] = values(&roles)[..]
            && !known.iter().any(|known| known == name(first))
            && (first == 0 || !roles.contains(&Role::Time))
            && climbs(cells(first))
        {
            roles[first] = Role::Time;
        }
        // Of a date and a time, or of two clocks, the finer one.
        let is_clock = |&at: &usize| {
            roles[at] == Role::Time
                && cells(at).any(|cell| is_number(cell) || clock_seconds(cell).is_some())
        };
        let fineness = |&at: &usize| (cells(at).collect::<HashSet<_>>().len(), at);
        let time = all.clone().filter(is_clock).max_by_key(fineness);
        let channels = values(&roles);
        if channels.is_empty() {
            return Err(Error::file(
                sheet.path,
                "has no column of numbers; if it is no log, leave it out with `exclude`",
            ));
        }
        Ok(Self { roles, channels, time, label, group })
    }
}

/// Whether the cells always rise, and mostly by about the same step.
fn climbs<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let numbers: Vec<f64> = cells.map_while(|cell| cell.replace(',', ".").parse().ok()).collect();
    let steps: Vec<_> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let [least, low, high] = [0.0, 0.1, 0.9].map(|share| quantile(steps.iter().copied(), share));
    numbers.len() >= CLIMBING_ROWS && least > Some(0.0) && high <= low.map(|low| 2.0 * low)
}
