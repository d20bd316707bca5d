//! What the files were taken to mean.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};
use stmg_base::error::{Error, Result};
use stmg_base::text::{first_of, some_of};

use crate::labels::Labels;

/// So many channels and classes are named.
const NAMED: usize = 12;

/// What a data set's samples are made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Image files.
    Pictures,
    /// Sound files.
    Sound,
    /// Tables whose rows follow each other in time.
    Logs,
    /// A table with a sample in each row.
    Rows,
    /// A table with a whole series in each row.
    Series,
    /// An array of numbers.
    #[default]
    Array,
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Self::deserialize(StrDeserializer::<value::Error>::new(word))
            .map_err(|_| "must be pictures, sound, logs, rows, series or array".into())
    }
}

/// The column that times a log's rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Clock {
    /// Its name, or its place.
    pub column: String,
    /// What it counts: a unit such as `ms`, `dates and times`, or `rows`.
    pub unit: &'static str,
    /// Whether only the size of its steps tells the unit.
    pub is_unit_guessed: bool,
}

/// Files, columns or lines that are no part of the samples.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// What they were taken for.
    pub reason: &'static str,
    /// Which they are.
    pub names: Vec<String>,
}

/// What one split of the data was taken to mean. It prints as a few lines, each with the option
/// that overrides it in backticks.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Interpretation {
    /// `training`, `test` or `unlabelled`. Data that has no splits has none.
    pub split: Option<&'static str>,
    /// Its file or folder.
    #[serde(serialize_with = "as_text")]
    pub path: PathBuf,
    /// What it is made of.
    pub kind: Kind,
    /// Its pictures, recordings, rows or series.
    pub count: usize,
    /// The samples that those give.
    pub samples: String,
    /// The columns that are read, by name or by place.
    pub channels: Vec<String>,
    /// The letters of an array's dimensions.
    pub layout: Option<String>,
    /// What times a log's rows.
    pub clock: Option<Clock>,
    /// The rate that recordings are at, or were brought to.
    pub rate_hz: Option<f64>,
    /// Where the labels are from.
    pub labels: Option<String>,
    /// The classes that they name.
    pub classes: Vec<String>,
    /// The people, machines or days that validation keeps apart.
    pub groups: Vec<String>,
    /// What was found and is not used.
    pub left_out: Vec<LeftOut>,
    /// What else was decided, or done to the data.
    pub notes: Vec<String>,
    /// What looks wrong, although it could be read. Each ends without a full stop.
    #[serde(skip)]
    pub(crate) warnings: Vec<String>,
    /// The files that the samples, their labels and their groups come from.
    #[serde(skip)]
    pub(crate) files: std::sync::Arc<Vec<PathBuf>>,
}

fn as_text<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// Files, columns or anything else that a message lists.
pub(crate) trait Names: IntoIterator<Item: Display> {}

impl<T: IntoIterator<Item: Display>> Names for T {}

impl Interpretation {
    /// Checks the number of labels or groups that were read from `origin`.
    pub(crate) fn one_for_each(&self, labels: Labels, origin: &Path, noun: &str) -> Result<Labels> {
        let (found, needed, path) = (labels.indices().len(), self.count, self.path.display());
        if found != needed {
            let cause = format!("has {found} {noun}, but {path} has {needed} samples");
            return Err(Error::file(origin, cause));
        }
        Ok(labels)
    }

    pub(crate) fn leave_out(&mut self, reason: &'static str, names: impl Names) {
        let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
        match self.left_out.iter_mut().find(|earlier| earlier.reason == reason) {
            Some(earlier) => earlier.names.extend(names),
            None if names.is_empty() => {}
            None => self.left_out.push(LeftOut { reason, names }),
        }
    }

    pub(crate) fn note(&mut self, note: impl Display) {
        self.notes.push(note.to_string());
    }

    /// Notes something of these files, if there are any.
    pub(crate) fn note_of(&mut self, note: impl Display, names: impl Names) {
        self.notes.extend(listed(note, names));
    }

    pub(crate) fn warn(&mut self, warning: impl Display) {
        self.warnings.push(warning.to_string());
    }

    /// Warns of these files, if there are any.
    pub(crate) fn warn_of(&mut self, what: impl Display, names: impl Names) {
        self.warnings.extend(listed(what, names));
    }

    pub(crate) fn add_files(&mut self, files: impl IntoIterator<Item = impl AsRef<Path>>) {
        let files = files.into_iter().map(|file| file.as_ref().to_owned());
        std::sync::Arc::make_mut(&mut self.files).extend(files);
    }

    /// A heading, and then a line for each part that the data has.
    pub fn lines(&self) -> Vec<String> {
        let title = match self.split {
            Some(split) => format!("{}{} data", split[..1].to_uppercase(), &split[1..]),
            None => "Data".into(),
        };
        let s = if self.count == 1 { "" } else { "s" };
        let noun = match self.kind {
            Kind::Pictures => format!("picture{s}"),
            Kind::Sound => format!("recording{s}"),
            Kind::Logs => format!("log{s}"),
            Kind::Rows => format!("row{s}"),
            Kind::Series => "series".into(),
            Kind::Array => "in an array".into(),
        };
        let named = |names: &[String]| Some(first_of(names, NAMED)).filter(|it| !it.is_empty());
        let labels = self.labels.as_ref().zip(named(&self.classes));
        let parts = [
            named(&self.channels).map(|names| format!("Channels (`channels`): {names}")),
            self.layout.as_ref().map(|letters| format!("Axes (`layout`): {letters}")),
            self.clock.as_ref().map(|clock| format!("Clock (`time_column`, `time_unit`): {clock}")),
            self.rate_hz.map(|rate| format!("Rate (`rate_hz`): {rate} Hz")),
            labels.map(|(from, classes)| format!("Labels from {from}: {classes}")),
            named(&self.groups).map(|names| format!("Groups (`group_by`): {names}")),
            Some(format!("Samples: {}", self.samples)),
        ];
        let left_out = |it: &LeftOut| format!("Left out, as {}: {}", it.reason, some_of(&it.names));
        let rest = self.notes.iter().cloned().chain(self.left_out.iter().map(left_out));
        let parts = parts.into_iter().flatten().chain(rest).map(|line| format!("  {line}"));
        let heading = format!("{title}: {}, {} {noun}", self.path.display(), self.count);
        [heading].into_iter().chain(parts).collect()
    }
}

fn listed(what: impl Display, names: impl Names) -> Option<String> {
    Some(some_of(names)).filter(|names| !names.is_empty()).map(|names| format!("{what}: {names}"))
}

impl Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.is_unit_guessed { "by its steps in" } else { "in" };
        write!(f, "{}, {verb} {}", self.column, self.unit)
    }
}

impl Display for Interpretation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines().join("\n"))
    }
}
