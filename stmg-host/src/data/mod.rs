//! Data sets: every format is opened by [`open`] or [`open_test`] and read as a [`Dataset`].

mod array;
mod dataset;
mod download;
mod formats;
mod generated;
mod images;
mod labels;
mod limits;
mod resize;
#[cfg(test)]
mod testing;
mod text;

use std::path::{Path, PathBuf};

use stmg_core::{Resize, Shape};

pub use dataset::Dataset;
pub(crate) use generated::generated;
pub use images::{Images, Pixels};
pub use labels::Labels;

use crate::error::{Error, Result};
use crate::model::Model;
use formats::{Part, Parts};

/// The data to train on, and the data to test on where there is some.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Splits {
    /// The training split, or everything where there are no splits.
    pub train: Dataset,
    /// The test split, in the shape of `train`.
    pub test: Option<Dataset>,
}

/// How to open data. The default needs no choice from the user.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// A file with one label for each sample of a data file.
    pub labels: Option<PathBuf>,
    /// The column of a table that holds the labels: its name, or its number from 1.
    pub label_column: Option<String>,
    /// The height and width to bring every image to.
    pub size: Option<(usize, usize)>,
    /// The longest side that photos get when there is no `size`: 64 by default.
    pub largest_side: Option<usize>,
    /// How to reach that size: [`Resize::Crop`] by default.
    pub resize: Option<Resize>,
    /// The input of a model, or of a training set, that the data must match. It overrides `size`.
    pub fit: Option<(Shape, Resize)>,
    /// The columns of the training data, for a table to be matched to by name.
    pub(crate) columns: Vec<String>,
}

impl OpenOptions {
    /// Makes other data match a training set: its shape, its resizing and a table's columns.
    #[must_use]
    pub fn like(self, train: &Dataset) -> Self {
        Self { fit: Some((train.shape(), train.resize())), columns: train.columns().into(), ..self }
    }

    /// Makes data match what a model was trained on.
    #[must_use]
    pub fn for_model(self, model: &Model) -> Self {
        let fit = Some((model.architecture().input(), model.resize()));
        Self { fit, columns: model.notes().columns.clone(), ..self }
    }
}

/// Opens data for training.
pub fn open(path: &Path, options: &OpenOptions) -> Result<Splits> {
    let Parts { train, test } = find(path, options)?;
    let train = train.ok_or_else(|| {
        Error::file(path, "holds a test split only; to train on that, give its own path")
    })?;
    let train = open_part(train, options)?;
    let like_train = options.clone().like(&train);
    let test = test.map(|test| open_part(test, &like_train)).transpose()?;
    Ok(Splits { train, test })
}

/// Opens the test split where the data has one, and otherwise all of it.
pub fn open_test(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    let Parts { train, test } = find(path, options)?;
    open_part(test.or(train).ok_or_else(|| Error::file(path, "holds no data"))?, options)
}

/// Reads one label for each sample from a file: NPY, IDX, STL-10, CSV or plain text.
pub(crate) fn read_labels(path: &Path) -> Result<Labels> {
    formats::read_labels(path, None)
}

fn find(path: &Path, options: &OpenOptions) -> Result<Parts> {
    if let Some((height, width)) = options.size {
        let checked = limits::check_shape(Shape::new(height, width, 1));
        checked.map_err(|cause| Error::setting("--size", cause))?;
    }
    let is_download = path == Path::new("cifar10") && !path.exists();
    if options.labels.is_some() && (is_download || path.is_dir()) {
        let cause = format!("goes with one data file, but {} is a folder", path.display());
        return Err(Error::setting("--labels", cause));
    }
    if is_download { formats::find(&download::cifar10()?) } else { formats::find(path) }
}

fn open_part(part: Part, options: &OpenOptions) -> Result<Dataset> {
    let mut dataset = part(options)?;
    if let Some(file) = &options.labels {
        dataset =
            dataset.labelled(formats::read_labels(file, options.label_column.as_deref())?, file)?;
    }
    resize::fit(dataset, options)
}
