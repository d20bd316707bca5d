//! Data that is opened for another program, or for a use other than training and testing.

use std::collections::HashSet;
use std::io::{Read, Seek};
use std::path::Path;

use super::{Dataset, Found, Labels, OpenOptions, formats, resize, signal};
use stmg_base::error::{Error, Result};

/// What is known of an array's samples beside their values.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Annotations {
    /// The class of each.
    pub labels: Option<Labels>,
    /// The person, machine or day of each.
    pub groups: Option<Labels>,
    /// The name of each value of a vector, or none.
    pub columns: Vec<String>,
}

/// Opens the bytes of an NPY file as that file would be opened. They are read on demand, so an
/// array in memory needs no second copy. Messages call it `name`.
pub fn open_npy(
    name: &str,
    bytes: impl Read + Seek + Send + 'static,
    Annotations { labels, groups, columns }: Annotations,
    options: &OpenOptions,
) -> Result<Dataset> {
    let path = Path::new(name);
    super::check_options(options)?;
    let mut dataset = formats::npy_samples(path, bytes, options)?;
    if !columns.is_empty() && columns.len() != dataset.shape().channels {
        let cause = format!("has {} names for samples of {}", columns.len(), dataset.shape());
        return Err(Error::file(path, cause));
    }
    let doubtful: Vec<_> = columns.iter().filter(|name| formats::is_id_or_time(name)).collect();
    if !doubtful.is_empty() && options.fit.is_none() {
        dataset.warn(format_args!(
            "{name} has a time or an id among its features, which says nothing of new rows: {}. Drop \
             such columns first",
            super::some_of(doubtful)
        ));
    }
    // As a table's header is read, so that a model finds its columns in either.
    let folded: Vec<_> = columns.iter().map(|name| name.trim().to_lowercase()).collect();
    let is_distinct = HashSet::<_>::from_iter(&folded).len() == folded.len();
    dataset.columns = if is_distinct { folded } else { columns };
    if let Some(labels) = labels {
        labels.near_twins().into_iter().for_each(|warning| dataset.warn(warning));
        dataset = dataset.labelled(labels, path)?;
    }
    if let Some(groups) = groups {
        dataset = dataset.with_groups(groups)?;
    }
    resize::fit(signal::of_array(dataset, options)?, options)
}

/// Opens the samples that could be labelled: the unlabelled split where the data has one, and
/// otherwise all but the test split. Of a log with some labels, it is the rows that have none.
pub fn open_unlabelled(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    let mut found = Found::at(path, options)?;
    match found.parts.unlabelled.take() {
        Some(part) => found.open(part, "Unlabelled data", options),
        None => {
            found.open_training_part(options).map(|all| all.unlabelled_windows().unwrap_or(all))
        }
    }
}

/// Opens the training split, if the data has one beside a test split and it can be read.
pub fn open_beside_test(path: &Path, options: &OpenOptions) -> Option<Dataset> {
    let mut found = Found::at(path, options).ok()?;
    let has_both = found.parts.train.is_some() && found.parts.test.is_some();
    has_both.then(|| found.open_training_part(options).ok())?
}
