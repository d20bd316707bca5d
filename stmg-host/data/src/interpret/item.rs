//! One entry of a listing.

use std::path::PathBuf;

use crate::read::boxes::Annotation;
use crate::read::file::File;
use crate::read::track::Span;

/// A picture or a recording.
#[derive(Clone)]
pub struct Item {
    /// Its file. A recording with a file for each sensor is called as their folder, or as they all are.
    pub name: PathBuf,
    /// Each with its sensor, where there are several.
    pub files: Vec<(String, File)>,
    /// Empty if it has none.
    pub label: String,
    /// The labels of its parts, which take the place of `label`.
    pub spans: Option<Vec<Span>>,
    /// The objects in a picture, which do too.
    pub objects: Option<Annotation>,
}

impl Item {
    pub fn of(file: &File) -> Self {
        Self::named(file.path.clone(), vec![(String::new(), file.clone())])
    }

    pub fn named(name: PathBuf, files: Vec<(String, File)>) -> Self {
        Self { name, files, label: String::new(), spans: None, objects: None }
    }

    pub fn file(&self) -> &File {
        &self.files[0].1
    }
}
