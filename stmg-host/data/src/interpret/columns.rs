//! Which columns of a table are its channels, its clock, its labels and its groups.

use std::collections::HashMap;

use itertools::Itertools;
use stmg_base::error::Result;
use stmg_base::text::some_of;

use super::roles::{self, Role, Setting, is_label_name, is_named, make_channels};
use super::{evidence, words};
use crate::read::file::File;
use crate::read::number::is_number;
use crate::read::table::Table;
use crate::{Interpretation, OpenOptions, Reading};

pub struct Columns {
    pub roles: Vec<Role>,
    /// In the order of a sample's values.
    pub channels: Vec<usize>,
    pub clock: Option<usize>,
    pub label: Option<usize>,
    pub group: Option<usize>,
}

/// Opens a table whose header may be all numbers but for the name of its labels.
pub fn open(file: &File, label_column: Option<&str>) -> Result<Table> {
    let is_asked =
        |name: &str| label_column.is_some_and(|it| it.to_lowercase() == name.to_lowercase());
    Table::open(file, &|name| is_label_name(name, false) || is_asked(name))
}

impl Columns {
    pub fn of(table: &Table, setting: Setting) -> Result<Self> {
        Self::with_roles(table, roles::of(table, setting)?, setting)
    }

    pub fn with_roles(table: &Table, mut roles: Vec<Role>, setting: Setting) -> Result<Self> {
        let options = setting.options;
        let asked = asked_channels(table, options)?;
        asked.iter().flatten().for_each(|&at| roles[at] = Role::Channel);
        if setting.is_log && asked.is_none() {
            check_one_kind_of_row(table, &roles)?;
        }
        let label = label(table, &roles, setting)?;
        label.into_iter().for_each(|at| roles[at] = Role::Label);
        make_channels(&mut roles, &[Role::Codes]);
        let clock = clock(table, &roles, options)?;
        clock.into_iter().for_each(|at| roles[at] = Role::Time);
        keep_what_the_model_needs(&mut roles, options);

        let own = roles.iter().positions(|&role| role == Role::Channel).collect_vec();
        let (chosen, unused) = match (known_channels(table, &own, options)?, asked) {
            (Some(known), _) => (known, Role::Unknown),
            (_, Some(asked)) => {
                (asked.into_iter().filter(|at| own.contains(at)).collect(), Role::Excluded)
            }
            _ => (own.clone(), Role::Unknown),
        };
        own.iter().for_each(|&at| roles[at] = unused);
        chosen.iter().for_each(|&at| roles[at] = Role::Channel);
        if chosen.is_empty() {
            let advice =
                if setting.is_log { "; if it is no log, leave it out with `exclude`" } else { "" };
            return Err(table.refusal(format!("has no column of numbers{advice}")));
        }
        let group = roles.iter().position(|&role| role == Role::Group);
        let is_overridden = options.labels.is_some() || setting.has_other_labels && !setting.is_log;
        let is_used = !is_overridden && options.labels_from.is_none();
        let clock = clock.filter(|&at| roles[at] != Role::Channel);
        Ok(Self { roles, channels: chosen, clock, label: label.filter(|_| is_used), group })
    }

    /// The names of the channels, if each has its own.
    pub fn names(&self, table: &Table) -> Vec<String> {
        let names = self.channels.iter().map(|&column| table.name(column));
        let are_own = names.clone().all_unique() && !names.clone().any(str::is_empty);
        if are_own { names.map(String::from).collect() } else { Vec::new() }
    }

    /// Adds the channels, and the columns that are left out.
    pub fn tell(
        &self,
        table: &Table,
        titled: impl Fn(&str) -> String,
        meaning: &mut Interpretation,
    ) {
        let shown = |at: usize| titled(&shown(table, at));
        meaning.channels.extend(self.channels.iter().map(|&at| shown(at)));
        let is_used =
            |at| [self.label, self.clock.filter(|_| meaning.clock.is_some())].contains(&Some(at));
        for at in Vec::from_iter((0..self.roles.len()).filter(|&at| !is_used(at))) {
            self.roles[at].reason().into_iter().for_each(|it| meaning.leave_out(it, [shown(at)]));
        }
    }
}

/// Lines such as `ACC,…` and `GYR,…` have other channels in the same columns.
fn check_one_kind_of_row(table: &Table, roles: &[Role]) -> Result<()> {
    let is_tag = |&at: &usize| roles[at] == Role::Text && evidence::take_turns(table.cells(at));
    let Some(tag) = (0..roles.len()).find(is_tag) else { return Ok(()) };
    Err(table.refusal(format!(
        "has rows of several kinds, by {}. If they are of several sensors, name each value, as in \
         ax:0.1; if they are of one, list its columns with `channels`",
        table.describe(tag)
    )))
}

/// A column's name, or else its place.
pub fn shown(table: &Table, column: usize) -> String {
    if table.name(column).is_empty() { table.describe(column) } else { table.name(column).into() }
}

/// What the user had to say of the tables, for the model to keep.
pub fn reading(options: &OpenOptions, has_names: bool) -> Reading {
    let kept = &options.expected.reading;
    let channels = if options.channels.is_empty() { &kept.channels } else { &options.channels };
    Reading {
        channels: if has_names { Vec::new() } else { channels.clone() },
        time_column: options.time_column.clone().or(kept.time_column.clone()),
        time_unit: options.time_unit.clone().or(kept.time_unit.clone()),
        ..Reading::default()
    }
}

pub fn find(table: &Table, asked: &str, setting: &str) -> Result<Vec<usize>> {
    let found = Vec::from_iter((0..table.width).filter(|&at| is_named(table, at, asked)));
    if found.is_empty() {
        let width = table.width;
        return Err(table.refusal(format!(
            "has no column {asked:?}; give `{setting}` a name from the header, or 1 to {width}"
        )));
    }
    Ok(found)
}

fn asked_channels(table: &Table, options: &OpenOptions) -> Result<Option<Vec<usize>>> {
    let places = |asked: &[String]| {
        let found = asked.iter().map(|it| find(table, it, "channels")).flatten_ok();
        found.process_results(|found| found.unique().collect_vec())
    };
    let kept = &options.expected.reading.channels;
    match (&options.channels[..], &kept[..]) {
        ([], []) => Ok(None),
        ([], kept) => Ok(places(kept).ok()),
        (asked, _) => places(asked).map(Some),
    }
}

/// The columns that a model knows, found by name. `None` if they go by their order: the user has
/// listed them, or the table or the model has no names.
fn known_channels(
    table: &Table,
    own: &[usize],
    options: &OpenOptions,
) -> Result<Option<Vec<usize>>> {
    let known = &options.expected.columns;
    let places: HashMap<_, _> = own.iter().rev().map(|&at| (table.name(at), at)).collect();
    let is_mapped =
        !options.channels.is_empty() && !known.iter().all(|it| places.contains_key(&**it));
    // pandas numbers the columns that have no names.
    let is_name = |name: &str| !name.is_empty() && !is_number(name);
    let have_names = known.iter().any(|it| is_name(it)) && places.keys().any(|it| is_name(it));
    if is_mapped || !have_names && !known.iter().any(|name| places.contains_key(&**name)) {
        return Ok(None);
    }
    if let Some(name) = known.iter().find(|name| !places.contains_key(name.as_str())) {
        return Err(table.refusal(format!(
            "has no column {name:?}, which the training data has; if it has another name here, \
             list the columns for {} with `channels`",
            some_of(known)
        )));
    }
    Ok(Some(known.iter().map(|name| places[name.as_str()]).collect()))
}

/// A model with no names for its columns may have been trained on a counter or a time too.
fn keep_what_the_model_needs(roles: &mut [Role], options: &OpenOptions) {
    let Some((shape, _)) = options.fit.filter(|_| options.expected.columns.is_empty()) else {
        return;
    };
    let wanted = options.expected.cut.map_or(shape.values(), |cut| cut.signal.channels);
    for kept in [&[][..], &[Role::Counter], &[Role::Counter, Role::Time]] {
        if roles.iter().filter(|&it| *it == Role::Channel || kept.contains(it)).count() == wanted {
            return make_channels(roles, kept);
        }
    }
}

/// The column of labels: the one that is asked for, the one named so, the one of text, or `y`.
pub fn label(table: &Table, roles: &[Role], setting: Setting) -> Result<Option<usize>> {
    let Setting { options, has_other_labels, .. } = setting;
    let with = |role| roles.iter().positions(|&own| own == role).collect_vec();
    let asked = options.label_column.as_deref().filter(|_| options.labels.is_none());
    let needs_none = has_other_labels || options.labels_from.is_some();
    let mut found = match asked {
        // Data that is only predicted, or that only the filters see, may lack it.
        Some(asked) if options.ignores_labels() || options.follows_training() => {
            find(table, asked, "label_column").unwrap_or_default()
        }
        Some(asked) => find(table, asked, "label_column")?,
        None if needs_none || roles.contains(&Role::Label) => with(Role::Label),
        None => with(Role::Text),
    };
    if asked.is_none() && !needs_none && found.iter().any(|&at| roles[at] == Role::Text) {
        let is_code = |cell: &str| cell.parse::<u8>().is_ok();
        let is_outcome =
            |&at: &usize| words::OUTCOMES.has(table.name(at)) && table.cells(at).all(is_code);
        found.extend(with(Role::Channel).into_iter().filter(is_outcome));
    }
    // A model's classes show which is meant.
    let classes = &options.expected.classes;
    let has_classes = |&at: &usize| table.cells(at).any(|cell| classes.iter().any(|it| it == cell));
    if found.len() > 1 && asked.is_none() && options.fit.is_some() {
        found.retain(has_classes);
    }
    match found[..] {
        [] => of_codes(table, &with(Role::Codes), with(Role::Channel).len(), setting),
        [only] => Ok(Some(only)),
        _ if needs_none && asked.is_none() => Ok(None),
        [one, other, ..] => {
            let [one, other] = [one, other].map(|column| table.describe(column));
            let cause =
                format!("{one} and {other} could both hold the labels; choose with `label_column`");
            Err(table.refusal(cause))
        }
    }
}

/// Without a header, only a model or the user can say whether whole numbers are labels or readings.
fn of_codes(
    table: &Table,
    codes: &[usize],
    channels: usize,
    setting: Setting,
) -> Result<Option<usize>> {
    let Setting { options, has_other_labels, .. } = setting;
    let Some(&first) = codes.first() else { return Ok(None) };
    match options.fit {
        None if has_other_labels || options.labels_from.is_some() => Ok(None),
        _ if table.has_header() => Ok(Some(first)),
        Some((shape, _)) => {
            Ok(Some(first).filter(|_| codes.len() == 1 && channels == shape.values()))
        }
        None => Err(table.refusal(format!(
            "has no header, and its column {0} has a few whole numbers, as labels do. Give \
             `label_column` {0} if they are, or else `labels_from` none",
            first + 1
        ))),
    }
}

/// Of several columns of times, the finest one that tells a rate.
fn clock(table: &Table, roles: &[Role], options: &OpenOptions) -> Result<Option<usize>> {
    let kept = options.expected.reading.time_column.as_deref();
    match options.time_column.as_deref().or(kept) {
        Some("none") => return Ok(None),
        Some(asked) => match find(table, asked, "time_column") {
            // Other data may lack the column that a model has kept.
            Err(_) if options.time_column.is_none() => {}
            found => return Ok(found?.pop()),
        },
        None => {}
    }
    let is_clock = |&at: &usize| roles[at] == Role::Time && evidence::may_be_times(table, at);
    let rank = |&at: &usize| {
        let values: Vec<_> = table.head.iter().filter_map(|row| row.loose_number(at)).collect();
        let counts_rows =
            values.len() > 1 && values.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
        (!counts_rows, table.cells(at).unique().count(), at)
    };
    Ok((0..roles.len()).filter(is_clock).max_by_key(rank))
}
