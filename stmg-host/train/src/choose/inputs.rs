//! The data of a training job: to train on, to test on, and with no label.

use std::path::{Path, PathBuf};

use super::Trainer;
use super::plan::LARGEST_SIDE;
use crate::model::labels_among;
use crate::train::augment::are_pictures;
use crate::train::{Targets, TrainOptions};
use stmg_base::error::{Error, Result};
use stmg_core::Shape;
use stmg_data::signal::Cut;
use stmg_data::{Dataset, LabelsFrom, OpenOptions, Splits};

/// Data sets of one shape, from [`Trainer::open`] or from a [`Dataset`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainingData {
    /// What the model learns from.
    pub train: Dataset,
    /// Labelled data that takes no part in any choice.
    pub test: Option<Dataset>,
    /// More samples, with no label.
    pub unlabelled: Option<Dataset>,
    origin: Option<Origin>,
}

/// Where the data can be opened again at another size, and what was found there.
#[derive(Clone, Debug)]
struct Origin {
    path: PathBuf,
    parts: [Option<Dataset>; 3],
}

impl From<Dataset> for TrainingData {
    fn from(train: Dataset) -> Self {
        Self { train, test: None, unlabelled: None, origin: None }
    }
}

impl TrainingData {
    /// Nothing, if the caller has put other samples in place of those that were opened.
    fn path_to_reopen(&self) -> Option<&Path> {
        let Origin { path, parts } = self.origin.as_ref()?;
        let own = [Some(&self.train), self.test.as_ref(), self.unlabelled.as_ref()];
        let is_kept = |(own, opened): (Option<&Dataset>, &Option<Dataset>)| {
            own.is_none_or(|own| opened.as_ref().is_some_and(|it| it.has_samples_of(own)))
        };
        own.into_iter().zip(parts).all(is_kept).then_some(path)
    }

    /// The unlabelled samples that were given, or else, with `between_labels`, those that lie between
    /// the labelled parts of recordings.
    pub(super) fn without_labels(
        &self,
        options: &TrainOptions,
        between_labels: bool,
    ) -> Option<Dataset> {
        let given = self.unlabelled.as_ref().or(options.unlabelled.as_ref()).cloned();
        given.or_else(|| between_labels.then(|| self.train.unlabelled_part())?)
    }

    /// The same recordings in other windows.
    pub(super) fn recut(self, cut: Cut) -> Result<Self> {
        let [test, unlabelled] =
            [self.test, self.unlabelled].map(|it| it.map(|it| it.recut(cut)).transpose());
        Ok(Self { train: self.train.recut(cut)?, test: test?, unlabelled: unlabelled?, ..self })
    }

    /// Refuses test data that the model could not be scored on. A novelty head takes any label.
    pub(super) fn check(&self, has_novelty: bool) -> Result<()> {
        let Some(test) = &self.test else { return Ok(()) };
        match (test.labels(), Targets::of(&self.train)) {
            (Some(_), _) if has_novelty => Ok(()),
            _ if super::events::are_in(&self.train)
                && test.windowed().is_some_and(|it| !it.recordings.marked.is_empty()) =>
            {
                Ok(())
            }
            (Some(_), Targets::None) => {
                Err(Error::setting("test", "needs training data with labels"))
            }
            (_, targets) => labels_among(test, targets.names()).map(drop),
        }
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
            options = options.for_retraining(model);
        } else if self.may_search() {
            // A search also tries photos smaller.
            options.largest_side.get_or_insert(LARGEST_SIDE);
        }
        options
    }

    /// Whether a search may try the data at other sizes.
    pub(super) fn may_resize(&self, data: &TrainingData) -> bool {
        let (train, Shape { height, width, .. }) = (&data.train, data.train.shape());
        // An array of pictures is tried at the sizes that the same pictures in files would be.
        let is_unsized = self.data.size.is_none() && self.data.fit.is_none() && !train.is_photos();
        let is_like_files =
            are_pictures(train) && train.holds_bytes() && height.max(width) <= LARGEST_SIDE;
        data.path_to_reopen().is_some() && (train.is_resizable() || is_unsized && is_like_files)
    }

    /// Opens the data anew if it has another size, so that each image is resized only once.
    pub(super) fn resized(&self, data: TrainingData, size: (usize, usize)) -> Result<TrainingData> {
        let shape = data.train.shape();
        let path = data.path_to_reopen().filter(|_| (shape.height, shape.width) != size);
        let Some(path) = path else { return Ok(data) };
        let mut options = self.data.clone();
        options.size = Some(size);
        let anew = self.open_with(path, options)?;
        let kept = |(anew, own): (Dataset, Dataset)| anew.annotated_as(&own);
        Ok(TrainingData {
            train: anew.train.annotated_as(&data.train),
            test: anew.test.zip(data.test).map(kept),
            unlabelled: anew.unlabelled.zip(data.unlabelled).map(kept),
            origin: None,
        })
    }

    fn open_with(&self, path: &Path, options: OpenOptions) -> Result<TrainingData> {
        let Splits { mut train, mut test, mut unlabelled, .. } = stmg_data::open(path, &options)?;
        let mut options = options.like(&train);
        let has_no_head = train.labels().is_none() && !self.asks_for_novelty();
        let is_unscored = |test: &Dataset| match train.objects() {
            Some(_) => test.objects().is_none(),
            None => test.labels().is_none() || has_no_head,
        };
        if let Some(unused) = test.take_if(|test| self.test.is_some() || is_unscored(test)) {
            train.pass_over(&unused);
        }
        if let Some(unused) = unlabelled.take_if(|_| self.unlabelled.is_some()) {
            train.pass_over(&unused);
        }
        if let Some(path) = &self.test {
            options.labels.clone_from(&self.test_labels);
            test = Some(stmg_data::open_test(path, &options)?);
        }
        if let Some(path) = &self.unlabelled {
            (options.labels, options.labels_from) = (None, Some(LabelsFrom::None));
            unlabelled = Some(stmg_data::open_train(path, &options)?);
        }
        let parts = [Some(train.clone()), test.clone(), unlabelled.clone()];
        let origin = Some(Origin { path: path.into(), parts });
        Ok(TrainingData { train, test, unlabelled, origin })
    }
}
