//! The one type that every format yields.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use stmg_core::{Resize, Shape};

use super::facts::Facts;
use super::read::archive::Unpacked;
use super::signal::Windowed;
use super::{Depth, Images, Labels, Pixels};
use stmg_base::error::{Error, Result};

/// Where the samples of a data set come from.
pub(super) trait Source: Send + Sync {
    fn shape(&self) -> Shape;

    fn len(&self) -> usize;

    /// The samples in `range`, which lies within `0..len`.
    fn read(&self, range: Range<usize>) -> Result<Pixels>;

    /// A sample's name, where there is a better one than the data set's path and an index.
    fn name(&self, _index: usize) -> Option<String> {
        None
    }

    /// The file of a sample, in a format that has many.
    fn file(&self, _index: usize) -> Option<&Path> {
        None
    }
}

/// Samples of one shape that are read on demand, and their labels if they have any.
#[derive(Clone)]
pub struct Dataset {
    path: PathBuf,
    pub(super) source: Arc<dyn Source>,
    pub(super) columns: Vec<String>,
    labels: Option<Labels>,
    pub(super) resize: Resize,
    pub(super) is_cifar: bool,
    pub(super) is_resizable: bool,
    /// Only image files have one.
    pub(super) depth: Option<Depth>,
    /// The source again, where it is recordings.
    pub(super) windowed: Option<Arc<Windowed>>,
    unpacked: Option<Arc<Unpacked>>,
    pub(super) facts: Facts,
}

impl Dataset {
    pub(super) fn new(path: &Path, source: impl Source + 'static) -> Self {
        let source = Arc::new(source);
        Self {
            path: path.into(),
            source,
            columns: Vec::new(),
            labels: None,
            resize: Resize::None,
            is_cifar: false,
            is_resizable: false,
            depth: None,
            windowed: None,
            unpacked: None,
            facts: Facts::default(),
        }
    }

    /// Attaches the labels that were read from `origin`.
    pub(super) fn labelled(mut self, labels: Labels, origin: &Path) -> Result<Self> {
        self.labels = Some(self.one_for_each_sample(labels, origin, "labels")?);
        if origin != self.path {
            self.add_files([origin]);
        }
        Ok(self)
    }

    /// For a source that has been replaced by one with other samples.
    pub(super) fn relabel(&mut self, labels: Option<Labels>, groups: Option<Labels>) {
        (self.labels, self.facts.groups) = (labels, groups);
    }

    #[doc(hidden)]
    pub fn has_samples_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
    }

    /// With the labels and groups of `other`, which has the same samples at another size.
    pub fn annotated_as(mut self, other: &Self) -> Self {
        self.relabel(other.labels.clone(), other.facts.groups.clone());
        self
    }

    #[doc(hidden)]
    pub fn without_labels(&self) -> Self {
        Self { labels: None, ..self.clone() }
    }

    /// Keeps an archive's files, and names them as its parts.
    pub(super) fn keep(&mut self, unpacked: &Arc<Unpacked>) {
        self.path = unpacked.shown_path(&self.path);
        self.facts.reword(|text| unpacked.shown(text));
        self.add_files([&unpacked.archive]);
        self.unpacked = Some(unpacked.clone());
    }

    pub(super) fn one_for_each_sample(
        &self,
        labels: Labels,
        origin: &Path,
        noun: &str,
    ) -> Result<Labels> {
        let (found, needed) = (labels.indices().len(), self.len());
        if found != needed {
            let cause =
                format!("has {found} {noun}, but {} has {needed} samples", self.path.display());
            return Err(Error::file(origin, cause));
        }
        Ok(labels)
    }

    /// Wraps images that are in memory already. Messages call them `name`.
    pub fn in_memory(name: &str, images: Images, labels: Option<Labels>) -> Result<Self> {
        let dataset = Self::new(Path::new(name), images);
        match labels {
            Some(labels) => dataset.labelled(labels, Path::new(name)),
            None => Ok(dataset),
        }
    }

    /// The file or folder that holds the samples.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The shape of each sample, after any resizing.
    pub fn shape(&self) -> Shape {
        self.source.shape()
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.source.len()
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The labels, one for each sample.
    pub fn labels(&self) -> Option<&Labels> {
        self.labels.as_ref()
    }

    /// The name of each value of a table's vectors. Other data has none.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Decodes the samples in `range`, in parallel. Memory follows the range, not the data set.
    pub fn read(&self, range: Range<usize>) -> Result<Images> {
        if range.start > range.end || range.end > self.len() {
            let cause = format!("has {} samples, so {range:?} is out of range", self.len());
            return Err(Error::file(&self.path, cause));
        }
        let shown = |error| self.unpacked.iter().fold(error, |error, it| it.shown_error(error));
        let (shape, pixels) = (self.shape(), self.source.read(range.clone()).map_err(shown)?);
        if let Some(offset) = pixels.first_not_finite(shape) {
            let index = range.start + offset;
            let cause = format!(
                "sample {index} (counted from 0) holds a NaN, an infinity or a number too large for float32"
            );
            return Err(Error::file(&self.path, cause));
        }
        Ok(Images { shape, pixels })
    }

    /// Decodes the samples at `indices`, in that order.
    pub fn gather(&self, indices: &[usize]) -> Result<Images> {
        let samples = indices.par_iter().map(|&index| self.read(index..index + 1));
        let mut gathered = self.read(0..0)?;
        for sample in samples.collect::<Vec<_>>() {
            match (&mut gathered.pixels, sample?.pixels) {
                (Pixels::U8(all), Pixels::U8(sample)) => all.extend(sample),
                (Pixels::F32(all), Pixels::F32(sample)) => all.extend(sample),
                _ => unreachable!("a source yields one type of value"),
            }
        }
        Ok(gathered)
    }

    /// An image file's path, or `file#index` with the index counted from 0.
    pub fn sample_name(&self, index: usize) -> String {
        let name =
            self.source.name(index).unwrap_or_else(|| format!("{}#{index}", self.path.display()));
        self.unpacked.iter().fold(name, |name, unpacked| unpacked.shown(&name))
    }

    /// How samples of another size are brought to [`shape`](Self::shape).
    pub fn resize(&self) -> Resize {
        self.resize
    }

    /// Whether a search may try other sizes: photos, unless a size was given. Never an array.
    pub fn is_resizable(&self) -> bool {
        self.is_resizable
    }

    /// The depth that image files are read at. Other data has none.
    pub fn depth(&self) -> Option<Depth> {
        self.depth
    }

    #[doc(hidden)]
    pub fn holds_bytes(&self) -> bool {
        matches!(self.source.read(0..0), Ok(Pixels::U8(_)))
    }

    #[doc(hidden)]
    pub fn is_photos(&self) -> bool {
        self.depth.is_some()
    }

    /// Whether the samples are CIFAR records, which the presets were tuned on.
    pub fn is_cifar(&self) -> bool {
        self.is_cifar
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dataset")
            .field("path", &self.path)
            .field("len", &self.len())
            .field("shape", &self.shape())
            .finish_non_exhaustive()
    }
}
