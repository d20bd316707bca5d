//! The readers. A new format is a file with a `find` function, and a line in `FORMATS`.

mod cifar;
mod idx;
mod npy;
mod photos;
mod stl;
mod table;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Dataset, Labels, OpenOptions};
use crate::error::{Error, InFile, Result};

/// A format's test of a path: `None` if the path is not of that format.
type Find = fn(&Candidate) -> Result<Option<Parts>>;

/// Asked in this order; the first to recognise a path reads it.
const FORMATS: &[Find] = &[npy::find, idx::find, stl::find, cifar::find, table::find, photos::find];

const KNOWN: &str = "images, NPY, CSV, IDX, or the binary version of CIFAR-10, CIFAR-100 or STL-10";

/// A split that has been found, and is opened only if it is needed.
pub(super) type Part = Box<dyn FnOnce(&OpenOptions) -> Result<Dataset>>;

/// The splits at a path. Data without splits is all `train`.
pub(super) struct Parts {
    pub train: Option<Part>,
    pub test: Option<Part>,
}

impl Parts {
    /// The splits at the places given, or `None` if there is neither.
    fn of<Place: 'static>(
        train: Option<Place>,
        test: Option<Place>,
        open: fn(&Place, &OpenOptions) -> Result<Dataset>,
    ) -> Option<Self> {
        let part = |place| Box::new(move |options: &OpenOptions| open(&place, options)) as Part;
        (train.is_some() || test.is_some())
            .then(|| Self { train: train.map(part), test: test.map(part) })
    }
}

/// A path, with what the formats need to recognise it.
struct Candidate<'a> {
    path: &'a Path,
    /// The first bytes of a file; none for a folder.
    head: Vec<u8>,
    /// What a folder holds, sorted; nothing for a file.
    entries: Vec<PathBuf>,
}

impl<'a> Candidate<'a> {
    fn at(path: &'a Path) -> Result<Self> {
        let metadata = fs::metadata(path).in_file(path)?;
        let mut candidate = Self { path, head: Vec::new(), entries: Vec::new() };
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
    Candidate::at(folder.unwrap_or(Path::new("."))).ok()?.entry(accept)
}

fn head(path: &Path) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(64).read_to_end(&mut head)).in_file(path)?;
    Ok(head)
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Recognises the format of a file or a folder.
pub(super) fn find(path: &Path) -> Result<Parts> {
    let candidate = Candidate::at(path)?;
    let verb = if candidate.is_file() { "is" } else { "holds" };
    let found = FORMATS.iter().find_map(|find| find(&candidate).transpose());
    found.unwrap_or_else(|| {
        Err(Error::file(path, format!("{verb} no data of a known kind: {KNOWN}")))
    })
}

/// Reads a file of labels.
pub(super) fn read_labels(path: &Path, column: Option<&str>) -> Result<Labels> {
    let candidate = Candidate::at(path)?;
    if candidate.head.starts_with(npy::MAGIC) {
        npy::labels(path)
    } else if idx::is_idx(&candidate) {
        idx::labels(path)
    } else if lower_name(path).ends_with("_y.bin") {
        stl::labels(path)
    } else {
        table::labels(path, column)
    }
}
