//! The sensors and the channels that all the logs of a data set are read with. They are decided once,
//! from a spread of the logs, so that a quirk of one changes nothing.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use itertools::Itertools;
use stmg_base::error::{Error, Result};
use stmg_base::text::some_of;

use super::columns::Columns;
use super::roles::{self, Role, Setting};
use crate::read::table::Table;
use crate::{Interpretation, OpenOptions};

/// A sensor with under this share of the fastest one's rows, such as a phone's GPS, is left out.
const SLOW_SHARE: usize = 8;

/// The tables of one recording, each with its sensor.
pub type Tables = Vec<(String, Table)>;

pub struct Sensor {
    /// It goes before its channels' names. The only sensor of a data set has none.
    pub name: String,
    /// Those of the user and the model, less what is about other sensors.
    options: OpenOptions,
    has_other_labels: bool,
    /// For each header, or width of a log with none, the roles that most logs show.
    roles: HashMap<(Vec<String>, usize), Vec<Role>>,
    /// Empty if the logs have no header.
    channels: Vec<String>,
    pub count: usize,
}

/// The sensors of these recordings, or of the model.
pub fn sensors(
    recordings: &[Tables],
    has_other_labels: bool,
    meaning: &mut Interpretation,
    options: &OpenOptions,
) -> Result<Vec<Sensor>> {
    let mut by_name = BTreeMap::<&str, Vec<&Table>>::new();
    let is_known = |name: &str| of_sensor(&options.expected.columns, name).next().is_some();
    let has_several = recordings.iter().any(|tables| tables.len() > 1 || is_known(&tables[0].0));
    for (name, table) in recordings.iter().flatten() {
        by_name.entry(if has_several { name } else { "" }).or_default().push(table);
    }
    if has_several {
        let kept = usable(&by_name, recordings.len(), options)?;
        let others = by_name.keys().filter(|it| !kept.contains(it));
        meaning.leave_out("slow, rare or unused sensors (`channels`)", others);
        by_name.retain(|name, _| kept.contains(name));
    }
    let sensors = by_name.iter().map(|(name, it)| Sensor::of(name, it, has_other_labels, options));
    let sensors: Vec<_> = sensors.try_collect()?;
    let found: Vec<_> = sensors.iter().flat_map(Sensor::names).collect();
    let lacking = options.expected.columns.iter().filter(|name| !found.contains(name));
    if has_several && lacking.clone().next().is_some() {
        let cause = format!(
            "has no sensor with {}, which the training data has; it has {}",
            some_of(lacking),
            some_of(recordings[0].iter().map(|it| &it.0))
        );
        return Err(Error::file(&meaning.path, cause));
    }
    Ok(sensors)
}

/// The names that start with a sensor's, without it.
fn of_sensor<'a>(names: &'a [String], sensor: &'a str) -> impl Iterator<Item = String> + 'a {
    let own = move |name: &String| {
        let name = name.to_lowercase();
        match name.strip_prefix(sensor).filter(|_| !sensor.is_empty())? {
            "" | "*" => Some("*".into()),
            rest => rest.strip_prefix(": ").map(String::from),
        }
    };
    names.iter().filter_map(own)
}

fn usable<'a>(
    by_name: &BTreeMap<&'a str, Vec<&Table>>,
    recordings: usize,
    options: &OpenOptions,
) -> Result<Vec<&'a str>> {
    let names = by_name.keys().copied();
    let known = &options.expected.columns;
    let asked = if known.is_empty() { &options.channels } else { known };
    let listed = some_of(names.clone());
    if !asked.is_empty() {
        let kept = names.filter(|name| of_sensor(asked, name).next().is_some()).collect_vec();
        if kept.is_empty() && options.fit.is_none() {
            let cause = format!("must name one of the sensors, {listed}, or a channel of one");
            return Err(Error::setting("channels", cause));
        }
        return Ok(kept);
    }
    let mut rows = BTreeMap::new();
    for (&name, tables) in by_name.iter().filter(|(_, tables)| 2 * tables.len() > recordings) {
        let setting = Setting { options, is_log: true, has_other_labels: true };
        let is_readable = Columns::of(tables[0], setting).is_ok();
        let (mut reader, mut count) = (tables[0].rows()?, 0);
        while is_readable && reader.next()?.is_some() {
            count += 1;
        }
        rows.insert(name, count);
    }
    let most = rows.values().copied().max().unwrap_or(0);
    rows.retain(|_, rows| *rows * SLOW_SHARE >= most);
    let kept = rows.into_keys().collect_vec();
    let cause = format!("is needed, as no sensor is in most of the recordings: {listed}");
    if kept.is_empty() { Err(Error::setting("channels", cause)) } else { Ok(kept) }
}

impl Sensor {
    fn of(
        name: &str,
        tables: &[&Table],
        has_other_labels: bool,
        options: &OpenOptions,
    ) -> Result<Self> {
        let mut options = options.clone();
        if !name.is_empty() {
            options.expected.columns = of_sensor(&options.expected.columns, name).collect();
            options.channels = of_sensor(&options.channels, name).filter(|it| it != "*").collect();
            options.exclude.extend(Vec::from_iter(of_sensor(&options.exclude, name)));
        }
        let setting = Setting { options: &options, is_log: true, has_other_labels };
        let mut votes = HashMap::<_, Vec<_>>::new();
        for table in tables {
            let header = (table.names.clone(), table.width);
            votes.entry(header).or_default().push(roles::of(table, setting)?);
        }
        let roles =
            votes.into_iter().map(|(header, votes)| (header, commonest_roles(&votes))).collect();
        let (channels, count) = (options.expected.columns.clone(), 0);
        let mut sensor =
            Self { name: name.into(), options, has_other_labels, roles, channels, count };
        let named =
            |table| sensor.own_columns(table).map(|it| (it.channels.len(), it.names(table)));
        let own: Vec<_> = tables.iter().copied().map(named).try_collect()?;
        if let Some((shape, _)) = sensor.options.fit {
            let all = sensor.options.expected.cut.map_or(shape.channels, |cut| cut.signal.channels);
            sensor.count = if name.is_empty() { all } else { sensor.channels.len() };
        } else {
            let votes =
                |it: &&(usize, Vec<String>)| (own.iter().filter(|other| other == it).count(), it.0);
            (sensor.count, sensor.channels) =
                own.iter().rev().max_by_key(votes).cloned().unwrap_or_default();
            sensor.options.expected.columns.clone_from(&sensor.channels);
        }
        Ok(sensor)
    }

    /// Its channels as a model knows them.
    pub fn names(&self) -> Vec<String> {
        if self.channels.is_empty() && !self.name.is_empty() {
            return (1..=self.count).map(|at| self.titled(&at.to_string())).collect();
        }
        self.channels.iter().map(|channel| self.titled(channel)).collect()
    }

    pub fn titled(&self, channel: &str) -> String {
        if self.name.is_empty() { channel.into() } else { format!("{}: {channel}", self.name) }
    }

    /// Its table among those of a recording.
    pub fn table<'a>(&self, tables: &'a Tables, recording: &Path) -> Result<&'a Table> {
        let is_only = self.name.is_empty() && tables.len() == 1;
        let own = tables.iter().find(|(name, _)| is_only || *name == self.name);
        own.map(|(_, table)| table).ok_or_else(|| {
            let cause = format!("has other sensors than the rest ({}); leave it out with `exclude`, or name the sensors with `channels`", some_of(tables.iter().map(|it| &it.0)));
            Error::file(recording, cause)
        })
    }

    fn own_columns(&self, table: &Table) -> Result<Columns> {
        let Self { ref options, has_other_labels, .. } = *self;
        let setting = Setting { options, is_log: true, has_other_labels };
        match self.roles.get(&(table.names.clone(), table.width)) {
            Some(roles) => Columns::with_roles(table, roles.clone(), setting),
            None => Columns::of(table, setting),
        }
    }

    /// Where a log has its channels. With a model it may have more.
    pub fn columns(&self, table: &Table) -> Result<Columns> {
        let (columns, is_known) = (self.own_columns(table)?, self.options.fit.is_some());
        let others =
            columns.roles.iter().filter(|&&role| role == Role::Unknown && !is_known).count();
        let own = columns.channels.len() + others;
        if own == self.count {
            return Ok(columns);
        }
        let whose = if is_known { "the model takes" } else { "most of the logs have" };
        let usual = match self.channels.join(", ") {
            names if names.is_empty() => self.count.to_string(),
            names => format!("{} ({names})", self.count),
        };
        let cause = format!(
            "has {own} columns of values, but {whose} {usual}; choose them with `channels`"
        );
        Err(table.refusal(cause))
    }
}

/// For each column, the role that most logs give it. A tie, or an empty column, loses no channel.
fn commonest_roles(votes: &[Vec<Role>]) -> Vec<Role> {
    let of_column = |at: usize| {
        let count = |role: Role| votes.iter().filter(|roles| roles[at] == role).count();
        let is_blank = |role| matches!(role, Role::Empty | Role::Blank);
        // A reading may lie as still as an id in some logs, but an id moves in none.
        let is_doubted = |role| role == Role::Key && count(Role::Channel) > 0;
        let roles = votes.iter().map(|roles| roles[at]).filter(|&role| !is_doubted(role));
        let rank = |&role: &Role| (!is_blank(role), count(role), std::cmp::Reverse(role));
        roles.max_by_key(rank).unwrap_or(Role::Channel)
    };
    (0..votes[0].len()).map(of_column).collect()
}
