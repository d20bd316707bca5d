//! The one type that every format yields.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use stmg_base::error::{Error, Result};
use stmg_base::monitor::Monitor;
use stmg_base::output;
use stmg_core::{Resize, Shape};

use crate::images::{Source, Subset};
use crate::read::archive::Archives;
use crate::read::file::File;
use crate::read::picture::Photo;
use crate::signal::{Placing, Windowed};
use crate::{
    Depth, Expected, Expects, Images, Interpretation, Labels, Objects, Pixels, Reading, resize,
};

/// Samples of one shape that are read on demand, and their labels if they have any.
#[derive(Clone)]
pub struct Dataset {
    pub(crate) source: Arc<dyn Source>,
    pub(crate) labels: Option<Labels>,
    pub(crate) objects: Option<Arc<Objects>>,
    /// For each sample, or for none.
    pub(crate) masks: Arc<[Option<File>]>,
    pub(crate) groups: Option<Labels>,
    pub(crate) meaning: Interpretation,
    pub(crate) columns: Vec<String>,
    pub(crate) reading: Reading,
    pub(crate) has_listed_channels: bool,
    pub(crate) resize: Resize,
    pub(crate) is_resizable: bool,
    /// Only image files have one.
    pub(crate) depth: Option<Depth>,
    /// The source again, where it is recordings.
    pub(crate) windowed: Option<Arc<Windowed>>,
    /// The samples that have no label, beside these that have one.
    pub(crate) spare: Option<Arc<dyn Source>>,
    /// The files and folders of the splits beside this one.
    pub(crate) neighbours: Vec<PathBuf>,
    /// The files stay unpacked for as long as a data set reads them.
    pub(crate) archives: Option<Arc<Archives>>,
}

impl Dataset {
    pub(crate) fn new(meaning: Interpretation, source: impl Source + 'static) -> Self {
        Self {
            source: Arc::new(source),
            labels: None,
            objects: None,
            masks: Arc::default(),
            groups: None,
            meaning,
            columns: Vec::new(),
            reading: Reading::default(),
            has_listed_channels: false,
            resize: Resize::None,
            is_resizable: false,
            depth: None,
            windowed: None,
            spare: None,
            neighbours: Vec::new(),
            archives: None,
        }
    }

    /// Wraps images that are in memory already. Messages call them `name`.
    pub fn in_memory(name: &str, images: Images, labels: Option<Labels>) -> Result<Self> {
        let meaning = Interpretation { path: name.into(), count: images.len(), ..<_>::default() };
        let labels = labels.map(|labels| meaning.one_for_each(labels, Path::new(name), "labels"));
        Ok(Self { labels: labels.transpose()?, ..Self::new(meaning, images) })
    }

    /// Sets aside the samples whose class has no name, unless that is all of them.
    pub(crate) fn without_blank_labels(mut self) -> Self {
        let Some(labels) = self.labels.take() else { return self };
        let Some(blank) = labels.classes().iter().position(String::is_empty) else {
            return Self { labels: Some(labels), ..self };
        };
        let (spare, kept): (Vec<_>, Vec<_>) =
            (0..self.len()).partition(|&at| labels.indices()[at] as usize == blank);
        if !kept.is_empty() {
            self.labels = Some(labels.select(&kept));
            self.set_aside(spare, kept);
        }
        self
    }

    pub(crate) fn set_aside(&mut self, spare: Vec<usize>, kept: Vec<usize>) {
        self.groups = self.groups.take().map(|groups| groups.select(&kept));
        let (whole, path) = (&self.source, self.path());
        let part =
            |indices| Arc::new(Subset { whole: whole.clone(), path: path.into(), indices }) as _;
        (self.source, self.spare) = (part(kept), (!spare.is_empty()).then(|| part(spare)));
    }

    /// The file or folder that holds the samples.
    pub fn path(&self) -> &Path {
        &self.meaning.path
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

    /// The objects in each picture, where those are its labels.
    pub fn objects(&self) -> Option<&Objects> {
        self.objects.as_deref()
    }

    /// A sample's height and width before any resizing.
    pub fn own_size(&self, index: usize) -> (usize, usize) {
        self.source.own_size(index)
    }

    /// The person, machine or day of each sample, where it is known. Its classes are the groups.
    pub fn groups(&self) -> Option<&Labels> {
        self.groups.as_ref()
    }

    /// The same data with a group for each sample. Validation never splits a group.
    pub fn with_groups(mut self, groups: Labels) -> Result<Self> {
        let (found, needed, path) = (groups.indices().len(), self.len(), self.path().display());
        if found != needed {
            let cause = format!("has {found} groups for the {needed} samples of {path}");
            return Err(Error::setting("group_by", cause));
        }
        self.groups = Some(groups);
        Ok(self)
    }

    /// Decodes the samples in `range`, in parallel. Memory follows the range, not the data set.
    pub fn read(&self, range: Range<usize>) -> Result<Images> {
        if range.start > range.end || range.end > self.len() {
            let cause = format!("has {} samples, so {range:?} is out of range", self.len());
            return Err(Error::file(self.path(), cause));
        }
        let (shape, pixels) = (self.shape(), self.source.read(range.clone())?);
        if let Some(offset) = pixels.first_not_finite(shape) {
            let index = range.start + offset;
            let cause = format!(
                "sample {index} (counted from 0) holds a NaN, an infinity or a number too large for float32"
            );
            return Err(Error::file(self.path(), cause));
        }
        Ok(Images { shape, pixels })
    }

    /// An image file's path, or `file#index` with the index counted from 0.
    pub fn sample_name(&self, index: usize) -> String {
        self.source.name(index).unwrap_or_else(|| format!("{}#{index}", self.path().display()))
    }

    /// How samples of another size are brought to [`shape`](Self::shape).
    pub fn resize(&self) -> Resize {
        self.resize
    }

    /// What the files were taken to mean.
    pub fn interpretation(&self) -> Interpretation {
        let mut meaning = self.meaning.clone();
        meaning.classes =
            self.objects().map_or(Labels::names_of(self.labels()), |it| it.classes.clone());
        let (count, shape) = (self.len(), self.shape());
        meaning.samples = match &self.windowed {
            Some(windowed) => format!("{count}; {}", windowed.cut),
            None if shape.values() == shape.channels => {
                format!("{count} of {} values", shape.channels)
            }
            None if self.is_resizable => format!("{count} of at most {shape}"),
            None => format!("{count} of {shape}"),
        };
        if let Some(spare) = &self.spare {
            meaning.samples += &format!("; and {} with no label", spare.len());
        }
        meaning
    }

    /// The lines of its [`interpretation`](Self::interpretation).
    pub fn remarks(&self) -> Vec<String> {
        self.interpretation().lines()
    }

    /// What looks wrong with the data, although it could be read.
    pub fn warnings(&self) -> &[String] {
        &self.meaning.warnings
    }

    /// The files that the samples, their labels and their groups come from.
    pub fn files(&self) -> &[PathBuf] {
        &self.meaning.files
    }
}

/// For the trainer.
#[doc(hidden)]
impl Dataset {
    pub fn has_samples_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
    }

    /// With the labels and groups of `other`, which has the same samples at another size.
    pub fn annotated_as(self, other: &Self) -> Self {
        Self { labels: other.labels.clone(), groups: other.groups.clone(), ..self }
    }

    pub fn without_labels(&self) -> Self {
        Self { labels: None, objects: None, ..self.clone() }
    }

    /// The same samples with these objects, of which there must be a list for each.
    pub fn with_objects(self, objects: Option<Objects>) -> Self {
        Self { objects: objects.map(Arc::new), ..self }
    }

    pub fn has_masks(&self) -> bool {
        !self.masks.is_empty()
    }

    /// For each pixel of a sample as it is read, the share that its mask marks, if it has one.
    pub fn mask(&self, index: usize) -> Result<Option<Vec<f32>>> {
        let Some(Some(file)) = self.masks.get(index) else { return Ok(None) };
        let photo = Photo::open(file.place()).map_err(|cause| file.error(cause))?;
        let (own, to) = (photo.shape, Shape::new(self.shape().height, self.shape().width, 1));
        // Some masks mark with 1 and some with 255, and a JPEG is never quite black.
        let levels = photo.floats(Depth::Byte);
        let half = levels.iter().copied().fold(0.0, f32::max) / 2.0;
        let marked = Vec::from_iter(
            levels.chunks(own.channels).map(|it| f32::from(it.iter().any(|&level| level > half))),
        );
        let (height, width) = self.own_size(index);
        if (own.height * width).abs_diff(own.width * height)
            > width + height + own.width + own.height
        {
            return Err(file.error(format!(
                "has other proportions than its picture, which is {width} wide and {height} high"
            )));
        }
        let corners = [0, own.width - 1, marked.len() - own.width, marked.len() - 1];
        if corners.iter().all(|&at| marked[at] > 0.0) {
            return Err(
                file.error("must be black where no defect is, and not white or transparent")
            );
        }
        let mut shares = vec![0.0; to.values()];
        resize::fit_one(
            &marked,
            Shape::new(own.height, own.width, 1),
            to,
            self.resize,
            &mut shares,
        );
        Ok(Some(shares))
    }

    /// The samples that have no label, where others have one.
    pub fn unlabelled_part(&self) -> Option<Self> {
        let windowed = self.windowed.as_ref().and_then(|all| all.spare.clone());
        let source = self.spare.clone()?;
        Some(Self {
            source,
            windowed,
            labels: None,
            objects: None,
            groups: None,
            spare: None,
            ..self.clone()
        })
    }

    /// The name of each value of a table's vectors, or of each channel of a log.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Whether the user has said which columns are channels.
    pub fn has_listed_channels(&self) -> bool {
        self.has_listed_channels
    }

    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    /// Decodes the samples at `indices`, in that order.
    pub fn gather(&self, indices: &[usize]) -> Result<Images> {
        let samples = indices.par_iter().map(|&index| self.read(index..index + 1));
        let mut gathered = self.read(0..0)?;
        for sample in samples.collect::<Vec<_>>() {
            gathered.pixels.append(sample?.pixels);
        }
        Ok(gathered)
    }

    /// Whether a search may try other sizes: photos, unless a size was given. Never an array.
    pub fn is_resizable(&self) -> bool {
        self.is_resizable
    }

    /// The depth that image files are read at. Other data has none.
    pub fn depth(&self) -> Option<Depth> {
        self.depth
    }

    pub fn holds_bytes(&self) -> bool {
        matches!(self.source.read(0..0), Ok(Pixels::U8(_)))
    }

    pub fn is_photos(&self) -> bool {
        self.depth.is_some()
    }

    /// The recordings and their cut, where the samples come from recordings.
    pub fn recorded(&self) -> Option<&Windowed> {
        self.windowed.as_deref()
    }

    /// The same, unless each row is a sample of its own.
    pub fn windowed(&self) -> Option<&Windowed> {
        self.recorded().filter(|windowed| windowed.cut.placing != Placing::Rows)
    }

    /// Refuses an output that would replace a file of this data, or of a split beside it.
    pub fn spare(&self, out: &Path) -> Result<()> {
        let Ok(file) = out.canonicalize() else { return Ok(()) };
        let is_like_a_sample = self.files().iter().any(|own| own.extension() == file.extension());
        let holds = |folder: &PathBuf| folder.canonicalize().is_ok_and(|it| file.starts_with(it));
        let sample = (is_like_a_sample && self.neighbours.iter().any(holds)).then_some(&file);
        output::spare(out, self.files().iter().chain(&self.neighbours).chain(sample))
    }

    /// Notes that a split beside this one is not used after all.
    pub fn pass_over(&mut self, unused: &Self) {
        let reason = if unused.labels().is_none() { "a split with no labels" } else { "not used" };
        self.meaning.leave_out(reason, [unused.path().display()]);
        self.meaning.add_files(unused.files());
    }

    /// Hands the warnings on to a job that uses the data.
    pub fn forward_warnings(&self, monitor: &Monitor) {
        self.warnings().iter().for_each(|warning| monitor.warn(warning));
    }
}

impl Expects for Dataset {
    fn expected(&self) -> Expected {
        Expected {
            fit: Some((self.shape(), self.resize)),
            depth: self.depth.unwrap_or(if self.holds_bytes() { Depth::Byte } else { Depth::Own }),
            cut: self.recorded().map(|windowed| windowed.cut),
            columns: self.columns.clone(),
            classes: Labels::names_of(self.labels()),
            has_objects: self.objects.is_some(),
            reading: self.reading.clone(),
        }
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dataset")
            .field("path", &self.path())
            .field("len", &self.len())
            .field("shape", &self.shape())
            .finish_non_exhaustive()
    }
}
