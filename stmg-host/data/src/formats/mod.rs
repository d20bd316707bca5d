//! The readers. A new format is a file with a `find` function, and a line in `FORMATS`.

mod cifar;
mod folders;
mod idx;
mod logs;
mod npy;
mod pairs;
mod photos;
mod sound;
mod stl;
mod table;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

pub use folders::names::is_normal_name;
pub(super) use npy::samples as npy_samples;
pub(super) use table::{Keyed, is_id_or_time};

use super::facts::some_of;
use super::{Dataset, Labels, OpenOptions};
use stmg_base::error::{Error, InFile, Result};

/// A format's test of a path: `None` if the path is not of that format.
type Find = fn(&Candidate) -> Result<Option<Parts>>;

/// Asked in this order; the first to recognise a path reads it.
const FORMATS: &[Find] = &[
    npy::find,
    idx::find,
    stl::find,
    cifar::find,
    logs::find_asked,
    table::find,
    sound::find,
    photos::find,
    npy::find_any,
    table::find_splits,
    find_wrapped,
    logs::find,
];
/// The formats that do not look into a folder's own folders.
const SHALLOW: &[Find] =
    &[npy::find, idx::find, stl::find, cifar::find, npy::find_any, table::find_splits];
/// torchvision's `data/MNIST/raw` is two down, and an archive may add one.
const MOST_WRAPPERS: usize = 3;
const KNOWN: &str = "images, WAV, FLAC, NPY, NPZ, CSV, IDX, the binary version of CIFAR-10, \
    CIFAR-100 or STL-10, or a ZIP or tar.gz of these";
/// How many files that cannot be read one message names.
const NAMED: usize = 20;

type Opener = dyn FnOnce(&OpenOptions) -> Result<Dataset>;

/// A split that has been found, and is opened only if it is needed.
pub(super) struct Part {
    /// Its file or folder.
    pub place: PathBuf,
    pub open: Box<Opener>,
    /// Whether it finds its labels by name, so that the training split's file may hold them too.
    pub shares_labels: bool,
}

impl Part {
    fn new(place: PathBuf, open: impl FnOnce(&OpenOptions) -> Result<Dataset> + 'static) -> Self {
        Self { place, open: Box::new(open), shares_labels: false }
    }
}

/// The splits at a path. Data without splits is all `train`.
#[derive(Default)]
pub(super) struct Parts {
    pub train: Option<Part>,
    pub test: Option<Part>,
    pub unlabelled: Option<Part>,
    /// Files and folders that no split takes.
    pub unused: Vec<PathBuf>,
    /// Files that belong to a split without being its place, such as its labels.
    pub beside: Vec<PathBuf>,
}

impl Parts {
    /// Tells the split that was opened of those that were not.
    pub fn tell(&self, dataset: &mut Dataset) {
        if !self.unused.is_empty() {
            let unused = some_of(self.unused.iter().map(|path| path.display()));
            dataset.remark(format_args!("Not used: {unused}"));
        }
        let others = [&self.train, &self.test, &self.unlabelled].into_iter().flatten();
        let others = others.map(|part| &part.place).chain(&self.unused).chain(&self.beside);
        dataset.facts.neighbours.extend(others.cloned());
    }

    /// The splits in the files given, or `None` if there is neither.
    fn of(
        train: Option<PathBuf>,
        test: Option<PathBuf>,
        open: fn(&Path, &OpenOptions) -> Result<Dataset>,
    ) -> Option<Self> {
        let part = |file: PathBuf| Part::new(file.clone(), move |options| open(&file, options));
        Self { train: train.map(part), test: test.map(part), ..Self::default() }.if_any()
    }

    fn if_any(self) -> Option<Self> {
        (self.train.is_some() || self.test.is_some()).then_some(self)
    }
}

/// A path, with what the formats need to recognise it.
struct Candidate<'a> {
    path: &'a Path,
    options: &'a OpenOptions,
    /// The first bytes of a file; none for a folder.
    head: Vec<u8>,
    /// What a folder holds, sorted; nothing for a file.
    entries: Vec<PathBuf>,
}

impl<'a> Candidate<'a> {
    fn at(path: &'a Path, options: &'a OpenOptions) -> Result<Self> {
        let metadata = fs::metadata(path).in_file(path)?;
        let mut candidate = Self { path, options, head: Vec::new(), entries: Vec::new() };
        if metadata.is_dir() {
            for entry in fs::read_dir(path).in_file(path)? {
                candidate.entries.push(entry.in_file(path)?.path());
            }
            candidate.entries.sort();
        } else if !metadata.is_file() {
            return Err(Error::file(path, "is a pipe or a device; save the data to a file first"));
        } else if metadata.len() == 0 {
            return Err(Error::file(path, "is empty"));
        } else {
            candidate.head = head(path)?;
        }
        Ok(candidate)
    }

    fn is_file(&self) -> bool {
        !self.head.is_empty()
    }

    /// The folder's first entry whose name, in lower case, is accepted.
    fn entry(&self, accept: impl Fn(&str) -> bool) -> Option<PathBuf> {
        self.entries.iter().find(|entry| accept(&lower_name(entry))).cloned()
    }
}

/// The first file beside `path` whose name, in lower case, is accepted.
fn sibling(path: &Path, accept: impl Fn(&str) -> bool) -> Option<PathBuf> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let options = OpenOptions::default();
    let entries = Candidate::at(folder.unwrap_or(Path::new(".")), &options).ok()?.entries;
    entries.into_iter().find(|entry| accept(&lower_name(entry)) && entry.is_file())
}

pub(super) fn head(path: &Path) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(64).read_to_end(&mut head)).in_file(path)?;
    Ok(head)
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Recognises the format of a file or a folder.
pub(super) fn find(path: &Path, options: &OpenOptions) -> Result<Parts> {
    let candidate = Candidate::at(path, options)?;
    let verb = if candidate.is_file() { "is" } else { "holds" };
    let found = FORMATS.iter().find_map(|find| find(&candidate).transpose());
    found.unwrap_or_else(|| {
        let is_archive =
            |name: &str| [".npz", ".zip", ".tar.gz"].iter().any(|it| name.ends_with(it));
        if let Some(archive) = candidate.entry(is_archive) {
            let cause =
                "is not opened as part of a folder; give it as the data, and any other as `test`";
            return Err(Error::file(archive, cause));
        }
        Err(Error::file(path, format!("{verb} no data of a known kind: {KNOWN}")))
    })
}

/// Arrays or tables within wrapper folders, if there is just one set of them.
fn find_wrapped(candidate: &Candidate) -> Result<Option<Parts>> {
    let mut level = candidate.entries.clone();
    for _ in 0..MOST_WRAPPERS {
        let (mut found, mut next) = (Vec::new(), Vec::new());
        for folder in level.iter().filter(|path| path.is_dir() && !folders::walk::is_litter(path)) {
            let inner = Candidate::at(folder, candidate.options)?;
            found.extend(
                SHALLOW.iter().find_map(|find| find(&inner).ok()?).map(|parts| (folder, parts)),
            );
            next.extend(inner.entries);
        }
        let holds_logs = |parts: &Parts| {
            parts.train.iter().chain(&parts.test).any(|it| table::is_sheet(&it.place))
        };
        match &found[..] {
            [] => {}
            // A table in each of several folders is a log of that class.
            [(_, parts), ..]
                if holds_logs(parts) && level.iter().filter(|it| it.is_dir()).count() > 1 =>
            {
                return Ok(None);
            }
            [_] => return Ok(found.pop().map(|(_, parts)| parts)),
            [..] => {
                let sets = some_of(found.iter().map(|(folder, _)| folder.display()));
                return Err(Error::file(
                    candidate.path,
                    format!("holds several data sets ({sets}); give one"),
                ));
            }
        }
        level = next;
    }
    Ok(None)
}

/// Every file's result, or one error that names the files that failed, so that one run finds them.
fn for_all<T>(files: &[PathBuf], results: Vec<Result<T, String>>) -> Result<Vec<T>> {
    let mut failures = files
        .iter()
        .zip(&results)
        .filter_map(|(file, result)| Some((file, result.as_ref().err()?)));
    let Some((first, cause)) = failures.next() else {
        return Ok(results.into_iter().flatten().collect());
    };
    let mut lines = vec![cause.clone()];
    let named = failures.by_ref().take(NAMED - 1);
    lines.extend(named.map(|(file, cause)| format!("{}: {cause}", file.display())));
    if let more @ 1.. = failures.count() {
        lines.push(format!("and {more} more files"));
    }
    Err(Error::file_in_lines(first, lines))
}

/// Attaches the labels that the user has given, or else those of the file `beside` the samples.
fn with_labels(
    dataset: Dataset,
    beside: Option<PathBuf>,
    options: &OpenOptions,
) -> Result<Dataset> {
    let Some(file) = options.labels.clone().or(beside) else { return Ok(dataset) };
    let labels = read_labels(&file, options.label_column.as_deref(), dataset.len())?;
    dataset.labelled(labels, &file)
}

/// Reads a file of labels that are in the order of this many samples.
pub(super) fn read_labels(path: &Path, column: Option<&str>, samples: usize) -> Result<Labels> {
    let options = OpenOptions::default();
    let candidate = Candidate::at(path, &options)?;
    if candidate.head.starts_with(npy::MAGIC) {
        npy::labels(path)
    } else if idx::is_idx(&candidate) {
        idx::labels(path)
    } else if lower_name(path).ends_with("_y.bin") {
        stl::labels(path)
    } else {
        table::labels(path, column, samples)
    }
}
