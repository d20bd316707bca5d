//! The data of a training job: to train on, to test on, and for the filters alone.

use std::path::{Path, PathBuf};

use super::{LARGEST_SIDE, Trainer};
use crate::base::error::{Error, Result};
use crate::data::signal::Cut;
use crate::data::{self, Dataset, OpenOptions, Splits};
use crate::model::labels_among;

/// Data sets of one shape, from [`Trainer::open`] or from a [`Dataset`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainingData {
    /// What the model learns from.
    pub train: Dataset,
    /// Labelled data that takes no part in any choice.
    pub test: Option<Dataset>,
    /// More samples, for the filters alone.
    pub unlabelled: Option<Dataset>,
    /// Where it can be opened again at another size.
    origin: Option<PathBuf>,
}

impl From<Dataset> for TrainingData {
    fn from(train: Dataset) -> Self {
        Self { train, test: None, unlabelled: None, origin: None }
    }
}

impl TrainingData {
    /// The same recordings in other windows.
    pub(super) fn recut(self, cut: Cut) -> Result<Self> {
        let [test, unlabelled] =
            [self.test, self.unlabelled].map(|it| it.map(|it| it.recut(cut)).transpose());
        Ok(Self { train: self.train.recut(cut)?, test: test?, unlabelled: unlabelled?, ..self })
    }

    /// Refuses test data that the model could not be scored on. A novelty head takes any label.
    pub(super) fn check(&self, has_head: bool) -> Result<()> {
        let is_checked = |test: &&Dataset| !has_head || test.labels().is_none();
        let Some(test) = self.test.as_ref().filter(is_checked) else { return Ok(()) };
        let missing = || Error::setting("test", "needs training data with labels");
        labels_among(test, self.train.labels().ok_or_else(missing)?.classes()).map(drop)
    }
}

impl Trainer {
    /// Opens the data at `path`, with its test split and the other data that this trainer names.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<TrainingData> {
        self.open_with(path.as_ref(), self.open_options())
    }

    /// How to open training data that has no path.
    pub fn open_options(&self) -> OpenOptions {
        let mut options = self.data.clone();
        if let Some(model) = &self.options.from {
            options = OpenOptions { retrains: true, ..options.for_model(model) };
        } else if self.may_search() {
            // A search also tries photos smaller.
            options.largest_side.get_or_insert(LARGEST_SIDE);
        }
        options
    }

    /// Whether a search may try the data at other sizes.
    pub(super) fn may_resize(&self, data: &TrainingData) -> bool {
        data.origin.is_some() && data.train.is_resizable()
    }

    /// Opens the data anew if it has another size, so that each image is resized only once.
    pub(super) fn resized(&self, data: TrainingData, size: (usize, usize)) -> Result<TrainingData> {
        let shape = data.train.shape();
        match &data.origin {
            Some(path) if (shape.height, shape.width) != size => {
                self.open_with(path, OpenOptions { size: Some(size), ..self.data.clone() })
            }
            _ => Ok(data),
        }
    }

    fn open_with(&self, path: &Path, options: OpenOptions) -> Result<TrainingData> {
        let Splits { mut train, mut test, mut unlabelled } = data::open(path, &options)?;
        let options = OpenOptions { labels: None, ..options.like(&train) };
        let has_no_head = train.labels().is_none() && !self.asks_for_novelty();
        let is_unscored = |test: &Dataset| test.labels().is_none() || has_no_head;
        if let Some(unused) = test.take_if(|test| self.test.is_some() || is_unscored(test)) {
            train.pass_over(&unused);
        }
        let has_other_use = self.unlabelled.is_some() || self.options.from.is_some();
        if let Some(unused) = unlabelled.take_if(|_| has_other_use) {
            train.pass_over(&unused);
        }
        if let Some(path) = &self.test {
            let options = OpenOptions { labels: self.test_labels.clone(), ..options.clone() };
            test = Some(data::open_test(path, &options)?);
        }
        if let Some(path) = &self.unlabelled {
            let options = OpenOptions { label_column: None, ..options };
            unlabelled = Some(data::open_train(path, &options)?);
        }
        Ok(TrainingData { train, test, unlabelled, origin: Some(path.into()) })
    }
}
