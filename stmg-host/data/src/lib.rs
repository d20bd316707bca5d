//! Data sets: every format is opened by [`open`] or [`open_test`] and read as a [`Dataset`].

mod array;
mod axes;
mod colour;
mod dataset;
mod depth;
#[cfg(feature = "download")]
mod download;
mod facts;
mod formats;
mod generated;
mod groups;
mod images;
mod labels;
mod lent;
mod limits;
mod read;
mod resize;
#[cfg(test)]
mod shipped_tests;
#[doc(hidden)]
pub mod signal;
#[cfg(test)]
mod testing;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stmg_core::{Resize, Shape};

pub use dataset::Dataset;
pub use depth::Depth;
pub use facts::some_of;
pub use formats::is_normal_name;
pub use generated::generated;
pub use images::{Images, Pixels};
pub use labels::Labels;
pub use lent::{Annotations, open_beside_test, open_npy, open_unlabelled};
pub use signal::Length;
#[doc(hidden)]
pub use text::read_text;

use formats::{Part, Parts};
use read::archive::Unpacked;
use signal::Cut;
use stmg_base::error::{Error, Result};
use stmg_base::monitor::Monitor;

/// The data to train on, and the data to test on where there is some.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Splits {
    /// The training split, or everything where there are no splits.
    pub train: Dataset,
    /// The test split, in the shape of `train`.
    pub test: Option<Dataset>,
    /// Samples for the filters alone, such as those of STL-10 or of a folder `unlabelled`.
    pub unlabelled: Option<Dataset>,
}

impl Splits {
    /// Data that has been split already.
    pub fn new(train: Dataset, test: Option<Dataset>) -> Self {
        Self { train, test, unlabelled: None }
    }
}

/// How to open data. The default needs no choice from the user.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// A file with one label for each sample, or a table of file names or ids and labels.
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
    /// The person, machine or day of each sample: a file with one for each, a table's column, or a
    /// regular expression on a file's path, whose first capture or else whole match is the group.
    pub group_by: Option<String>,
    /// Patterns such as `*_mask.png` for files and folders to leave out.
    pub exclude: Vec<String>,
    /// What each dimension of an array is, in letters such as `nhwc`, `nchw`, `ntc` or `nct`.
    pub layout: Option<String>,
    /// Whether to drop colour.
    pub grey: bool,
    /// The length of a signal's windows.
    pub span: Option<Length>,
    /// The distance between them.
    pub hop: Option<Length>,
    /// The rows a second of a log or an array that has no times, or the rate to bring sound to.
    pub rate_hz: Option<f64>,
    /// Who hears of a download or of unpacking, and may cancel it.
    pub monitor: Monitor,
    /// The columns of the training data, for a table to be matched to by name.
    pub columns: Vec<String>,
    /// The classes of the training data.
    pub classes: Vec<String>,
    /// Whether the options were given for the training data, so that this data needs no groups.
    pub(crate) follows_training: bool,
    /// With `fit`: the depth that image files are brought to, and how recordings are cut.
    pub depth: Depth,
    pub(crate) cut: Option<Cut>,
    /// Whether the data is to be trained on, although it must fit a model.
    pub(crate) retrains: bool,
    /// The archive that the data is being read from.
    pub(crate) unpacked: Option<Arc<Unpacked>>,
}

/// The part of an Interpretation that a model keeps, and new data must match.
#[doc(hidden)]
pub struct Expected {
    pub shape: Shape,
    pub resize: Resize,
    pub depth: Depth,
    pub cut: Option<Cut>,
    pub columns: Vec<String>,
    pub classes: Vec<String>,
}

/// A model.
pub trait Expects {
    /// What data must be like for it.
    fn expected(&self) -> Expected;
}

impl OpenOptions {
    /// Makes other data match a training set: its shape, its resizing and a table's columns.
    #[must_use]
    pub fn like(self, train: &Dataset) -> Self {
        Self {
            fit: Some((train.shape(), train.resize())),
            columns: train.columns().into(),
            classes: train.labels().map_or(Vec::new(), |labels| labels.classes().into()),
            follows_training: true,
            depth: train.depth().unwrap_or(if train.holds_bytes() {
                Depth::Byte
            } else {
                Depth::Own
            }),
            cut: train.recorded().map(|windowed| windowed.cut),
            retrains: false,
            ..self
        }
    }

    /// Makes data match what a model was trained on.
    #[must_use]
    pub fn for_model(self, model: &impl Expects) -> Self {
        let Expected { shape, resize, depth, cut, columns, classes } = model.expected();
        Self { fit: Some((shape, resize)), depth, cut, columns, classes, ..self }
    }

    /// The same, for data that is to be trained on.
    #[must_use]
    pub fn for_retraining(self, model: &impl Expects) -> Self {
        Self { retrains: true, ..self.for_model(model) }
    }

    /// What the user said of the training data need not hold for other data.
    fn unless_following<T>(&self, error: Error) -> Result<Option<T>> {
        if self.follows_training { Ok(None) } else { Err(error) }
    }
}

/// Opens data for training.
pub fn open(path: &Path, options: &OpenOptions) -> Result<Splits> {
    let mut found = Found::at(path, options)?;
    let (test, unlabelled) = (found.parts.test.take(), found.parts.unlabelled.take());
    let train = found.open_training_part(options)?;
    let open = |part: Part, title| {
        let labels = options.labels.clone().filter(|_| part.shares_labels);
        found.open(part, title, &OpenOptions { labels, ..options.clone().like(&train) })
    };
    let test = test.map(|part| open(part, "Test data")).transpose()?;
    let unlabelled = unlabelled.map(|part| open(part, "Unlabelled data")).transpose()?;
    Ok(Splits { train, test, unlabelled })
}

/// Opens the training split alone.
pub fn open_train(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    Found::at(path, options)?.open_training_part(options)
}

/// Opens the test split where the data has one, and otherwise all of it.
pub fn open_test(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    let mut found = Found::at(path, options)?;
    let title = if found.parts.test.is_some() { "Test data" } else { "Data" };
    let part = found.parts.test.take().or_else(|| found.parts.train.take());
    found.open(part.ok_or_else(|| Error::file(path, "holds no data"))?, title, options)
}

/// Reads one label for each of this many samples from a file: NPY, IDX, STL-10, CSV or plain text.
pub fn read_labels(path: &Path, samples: usize) -> Result<Labels> {
    formats::read_labels(path, None, samples)
}

fn check_options(options: &OpenOptions) -> Result<()> {
    if let Some((height, width)) = options.size {
        let checked = limits::check_shape(Shape::new(height, width, 1));
        checked.map_err(|cause| Error::setting("size", cause))?;
    }
    if let Some(letters) = &options.layout {
        axes::Axes::parse(letters).map_err(|cause| Error::setting("layout", cause))?;
    }
    Ok(())
}

/// The splits at a path.
struct Found {
    root: PathBuf,
    parts: Parts,
    unpacked: Option<Arc<Unpacked>>,
}

impl Found {
    fn at(path: &Path, options: &OpenOptions) -> Result<Self> {
        check_options(options)?;
        let mut root = path.to_owned();
        if path == Path::new("cifar10") && !path.exists() {
            root = downloaded(&options.monitor)?;
        }
        let unpacked = Unpacked::of(&root, &options.monitor)?.map(Arc::new);
        let root = unpacked.as_ref().map_or(root, |unpacked| unpacked.root().into());
        let mut found = Self { root, parts: Parts::default(), unpacked };
        found.parts = formats::find(&found.root, options).map_err(|error| found.shown(error))?;
        Ok(found)
    }

    fn shown(&self, error: Error) -> Error {
        self.unpacked.iter().fold(error, |error, unpacked| unpacked.shown_error(error))
    }

    fn open_training_part(&mut self, options: &OpenOptions) -> Result<Dataset> {
        let Some(train) = self.parts.train.take() else {
            let cause = "holds a test split only; to train on that, give its own path";
            return Err(self.shown(Error::file(&self.root, cause)));
        };
        self.open(train, "Training data", options)
    }

    /// `title` says what the part is taken for, if it is not all that there is.
    fn open(&self, part: Part, title: &str, options: &OpenOptions) -> Result<Dataset> {
        let options = &OpenOptions { unpacked: self.unpacked.clone(), ..options.clone() };
        let dataset = (part.open)(options).and_then(|dataset| groups::attach(dataset, options));
        let mut dataset = dataset.map_err(|error| self.shown(error))?;
        if part.place != self.root {
            dataset.remark(format_args!("{title}: {}", part.place.display()));
        }
        if part.place.is_file() {
            dataset.add_files([&part.place]);
        }
        if let Some(warning) = dataset.labels().and_then(Labels::near_twins) {
            dataset.warn(warning);
        }
        self.parts.tell(&mut dataset);
        self.unpacked.iter().for_each(|unpacked| dataset.keep(unpacked));
        resize::fit(signal::of_array(dataset, options)?, options)
    }
}

#[cfg(feature = "download")]
use download::cifar10 as downloaded;

#[cfg(not(feature = "download"))]
fn downloaded(_: &Monitor) -> Result<PathBuf> {
    Err(Error::file("cifar10", "is no file, and this build lacks the feature that downloads it"))
}
