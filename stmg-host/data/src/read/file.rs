//! One file of a data set: where it is, what it is called, and its format.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use stmg_base::error::{Error, InFile, Result};

use super::name::{head, lower_name};
use super::{picture, sound};

/// One of these is among the first keys of a recording in JSON.
const JSON_MARKS: [&str; 4] = ["\"protected\"", "\"payload\"", "\"signature\"", "\"sensor\""];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Picture,
    Sound,
    /// CSV or TSV.
    Sheet,
    /// Plain text: a log, a table, a label track or prose.
    Text,
    /// A recording as JSON or CBOR.
    Json,
    /// The `.ts` files of aeon and sktime.
    Series,
    Npy,
    Idx,
    /// Records with no header, such as CIFAR's.
    Binary,
    Archive,
    Other,
}

impl Format {
    pub const COUNT: usize = Self::Other as usize + 1;

    fn of_name(path: &Path) -> Option<Self> {
        let name = lower_name(path);
        Some(match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "csv" | "tsv" | "tab" => Self::Sheet,
            "txt" | "log" => Self::Text,
            "cbor" => Self::Json,
            "npy" => Self::Npy,
            "zip" | "npz" | "tar" | "tgz" => Self::Archive,
            "xml" | "labels" | "md" => Self::Other,
            _ if name.ends_with(".tar.gz") => Self::Archive,
            _ if name.trim_end_matches(".gz").ends_with("-ubyte") => Self::Idx,
            _ if sound::is_sound(path) => Self::Sound,
            _ => return None,
        })
    }

    /// Only a file whose name leaves its format open is looked into.
    pub(super) fn of(path: &Path) -> Self {
        let starts = |marks: &[&str]| {
            let head = head(path).unwrap_or_default();
            marks.iter().any(|mark| String::from_utf8_lossy(&head).contains(mark))
        };
        Self::of_name(path).unwrap_or_else(|| match path.extension() {
            _ if picture::is_image(path) => Self::Picture,
            Some(it) if it.eq_ignore_ascii_case("bin") => Self::Binary,
            Some(it) if it.eq_ignore_ascii_case("ts") && starts(&["@", "#", "%"]) => Self::Series,
            Some(it) if it.eq_ignore_ascii_case("json") && starts(&JSON_MARKS) => Self::Json,
            _ => Self::Other,
        })
    }
}

#[derive(Clone, Debug)]
pub struct File {
    /// As the user knows it. The name of an archive stands for the folder that it was unpacked to.
    pub path: PathBuf,
    pub format: Format,
    pub(super) unpacked: Option<PathBuf>,
    /// Whether a symbolic link leads to it.
    pub(super) is_linked: bool,
}

impl File {
    /// A file that the user has named.
    pub fn at(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).in_file(path)?;
        if metadata.is_dir() {
            return Err(Error::file(path, "is a folder, not a file"));
        } else if !metadata.is_file() {
            return Err(Error::file(path, "is a pipe or a device; save the data to a file first"));
        }
        Ok(Self { path: path.into(), format: Format::of(path), unpacked: None, is_linked: false })
    }

    /// Text that messages call `name`, and that lies at `place`.
    pub fn copy_of(name: &Path, place: &Path) -> Self {
        Self {
            path: name.into(),
            format: Format::Text,
            unpacked: Some(place.into()),
            is_linked: false,
        }
    }

    /// Where its bytes are.
    pub fn place(&self) -> &Path {
        self.unpacked.as_ref().unwrap_or(&self.path)
    }

    pub fn open(&self) -> Result<fs::File> {
        fs::File::open(self.place()).in_file(&self.path)
    }

    pub fn size(&self) -> Result<u64> {
        Ok(fs::metadata(self.place()).in_file(&self.path)?.len())
    }

    pub fn head(&self) -> Result<Vec<u8>> {
        head(self.place()).in_file(&self.path)
    }

    pub fn lower_name(&self) -> String {
        lower_name(&self.path)
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::file(&self.path, cause)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.format, Format::Sheet | Format::Text)
    }

    /// The files in its folder whose names, in lower case, are accepted.
    pub fn siblings(&self, accept: impl Fn(&str) -> bool) -> Vec<Self> {
        let folder = self.place().parent().filter(|folder| !folder.as_os_str().is_empty());
        let entries = fs::read_dir(folder.unwrap_or(Path::new("."))).into_iter().flatten();
        let mut names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
        names.retain(|name| accept(&lower_name(Path::new(name))));
        names.sort();
        let sibling = |name| {
            let place = self.place().with_file_name(&name);
            place.is_file().then(|| Self {
                path: self.path.with_file_name(&name),
                format: Format::of(&place),
                unpacked: self.unpacked.is_some().then_some(place),
                is_linked: false,
            })
        };
        names.into_iter().filter_map(sibling).collect()
    }
}
