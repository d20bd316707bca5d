//! What the user says of the data, and what a model expects of it.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};
use stmg_base::error::{Error, Result};
use stmg_base::monitor::Monitor;
use stmg_core::{Resize, Shape};

use crate::signal::{Cut, Length, Placing};
use crate::{Depth, Kind};

/// How to open data. The default needs no choice from the user.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// What the data is, where it holds files of several kinds, or its tables can be read two ways.
    pub kind: Option<Kind>,
    /// A file with one label for each sample, a table of file names or ids and labels, or a track.
    pub labels: Option<PathBuf>,
    /// The column of a table that holds the labels: its name, or its number from 1.
    pub label_column: Option<String>,
    /// The columns that hold numbers to learn, in place of classes.
    pub values: Vec<String>,
    /// A regular expression on a file's name, whose first capture or else whole match is its label.
    pub label_pattern: Option<String>,
    /// Where else the labels are, or that there are none.
    pub labels_from: Option<LabelsFrom>,
    /// Whether labels that differ only in case or punctuation are different classes.
    pub exact_labels: bool,
    /// The columns to read, and no others: names, patterns, or numbers from 1.
    pub channels: Vec<String>,
    /// The column that times a log's rows: its name, its number from 1, or `none`.
    pub time_column: Option<String>,
    /// Its unit, such as `ms`.
    pub time_unit: Option<String>,
    /// The height and width to bring every image to.
    pub size: Option<(usize, usize)>,
    /// The longest side that photos get when there is no `size`: 64 by default.
    pub largest_side: Option<usize>,
    /// How to reach that size: [`Resize::Stretch`] by default.
    pub resize: Option<Resize>,
    /// The input of a model, or of a training set, that the data must match. It overrides `size`.
    pub fit: Option<(Shape, Resize)>,
    /// The person, machine or day of each sample: a file with one for each, a table's column, or a
    /// regular expression on a file's path, whose first capture or else whole match is the group.
    pub group_by: Option<String>,
    /// Patterns such as `*_mask.png` for files, folders and columns to leave out.
    pub exclude: Vec<String>,
    /// Patterns for files that are samples, although they look like masks or side files.
    pub include: Vec<String>,
    /// What each dimension of an array is, in letters such as `nhwc`, `nchw`, `ntc` or `nct`.
    pub layout: Option<String>,
    /// Whether to drop colour.
    pub grey: bool,
    /// The length of a signal's windows.
    pub span: Option<Length>,
    /// The distance between them.
    pub hop: Option<Length>,
    /// Whether the classes are brief events amid background. By default the data decides.
    pub events: Option<bool>,
    /// The rows a second of a log or an array that has no times, or the rate to bring sound to.
    pub rate_hz: Option<f64>,
    /// Who hears of a download or of unpacking, and may cancel it.
    pub monitor: Monitor,
    pub(crate) expected: Expected,
    pub(crate) purpose: Purpose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Purpose {
    #[default]
    Own,
    /// It goes with training data, which the options were given for.
    FollowsTraining,
    /// It is to be trained on, although it must fit a model.
    Retraining,
}

/// A source of labels that is no column and no file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LabelsFrom {
    /// The names of the outermost folders.
    Folders,
    /// The names of the folders within those.
    Subfolders,
    /// The files' own names, without a take's number or date.
    Names,
    /// The label track beside each recording.
    Tracks,
    /// The boxes or points that lie with the pictures.
    Objects,
    /// Nowhere: every sample is read, and none has a label.
    None,
}

impl FromStr for LabelsFrom {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Self::deserialize(StrDeserializer::<value::Error>::new(word))
            .map_err(|_| "must be folders, subfolders, names, tracks, objects or none".into())
    }
}

/// The part of an Interpretation that a model keeps, and that new data must match.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Expected {
    pub fit: Option<(Shape, Resize)>,
    /// What image files are brought to.
    pub depth: Depth,
    pub cut: Option<Cut>,
    pub columns: Vec<String>,
    pub classes: Vec<String>,
    pub has_objects: bool,
    pub reading: Reading,
}

/// How the training data was read. It holds for new data that it fits.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// Only where they have no names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_column: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_unit: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label_pattern: Option<String>,
    /// The rate of the sound files, where the user had them brought to a higher one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_hz: Option<u32>,
    /// Whether the pictures kept their own size, which an array must then have too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub own_size: bool,
}

/// A model, or the data that one is trained on.
pub trait Expects {
    /// What other data must be like.
    #[doc(hidden)]
    fn expected(&self) -> Expected;
}

impl OpenOptions {
    /// Makes data match what a model was trained on.
    #[must_use]
    pub fn for_model(self, model: &impl Expects) -> Self {
        let expected = model.expected();
        Self { fit: expected.fit, expected, ..self }
    }

    /// Makes other data match a training set: its shape, its resizing and a table's columns.
    #[must_use]
    pub fn like(self, train: &impl Expects) -> Self {
        Self { purpose: Purpose::FollowsTraining, ..self.for_model(train) }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn for_retraining(self, model: &impl Expects) -> Self {
        Self { purpose: Purpose::Retraining, ..self.for_model(model) }
    }

    /// Reads every sample and no label, for a job that needs none, unless labels have been named.
    #[must_use]
    pub fn without_labels(mut self) -> Self {
        if self.labels.is_none() {
            self.labels_from.get_or_insert(LabelsFrom::None);
        }
        self
    }

    /// What the user has said of the labels, or else what the training data had, if they have said nothing.
    pub(crate) fn told_or_kept<'a, T: Default + PartialEq>(
        &'a self,
        told: &'a T,
        kept: &'a T,
    ) -> &'a T {
        let is_open = self.labels_from.is_none() && self.label_column.is_none();
        if *told == T::default() && is_open { kept } else { told }
    }

    pub(crate) fn ignores_labels(&self) -> bool {
        self.labels_from == Some(LabelsFrom::None)
    }

    /// The file that `group_by` names, if it names one.
    pub(crate) fn groups_file(&self) -> Option<&Path> {
        self.group_by.as_deref().map(Path::new).filter(|file| file.is_file())
    }

    pub(crate) fn follows_training(&self) -> bool {
        self.purpose == Purpose::FollowsTraining
    }

    pub(crate) fn is_for_training(&self) -> bool {
        self.fit.is_none() || self.purpose == Purpose::Retraining
    }

    /// Whether the user, the model or the training data wants windows.
    pub(crate) fn wants_windows(&self) -> bool {
        let is_stated = self.span.is_some() || self.hop.is_some() || self.rate_hz.is_some();
        match self.expected.cut {
            Some(cut) => cut.placing != Placing::Rows,
            None => is_stated && self.fit.is_none() && self.span != Some(Length::Rows(1)),
        }
    }

    /// Whether a model or the training data has a class for the time between events, or needs none.
    pub(crate) fn expects_events(&self) -> bool {
        self.expected.cut.is_some_and(|cut| cut.placing == Placing::Bursts)
            || self.expected.classes.iter().any(|it| crate::is_background_name(it))
    }

    /// The rate that recordings must be brought to, if the model or the user has fixed one.
    pub(crate) fn wanted_rate(&self) -> Option<f64> {
        // The shortest decimal that a model's rate stands for is the rate that it was given.
        let own = |cut: Cut| cut.signal.rate.to_string().parse().ok().filter(|&it: &f64| it > 0.0);
        self.expected.cut.and_then(own).or(self.rate_hz)
    }

    /// What the user said of the training data need not hold for other data.
    pub(crate) fn unless_following<T>(&self, error: Error) -> Result<Option<T>> {
        if self.follows_training() { Ok(None) } else { Err(error) }
    }
}
