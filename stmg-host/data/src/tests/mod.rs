//! Whole data sets, from their files to their samples, and what those tests share.

mod arrays;
mod boxes;
mod exports;
mod folders;
mod live;
mod logs;
mod pictures;
mod shipped;
mod tables;
mod tracks;

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Dataset, OpenOptions, Pixels, Splits};
use stmg_base::error::Result;

/// A temporary folder to lay files out in.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn splits(&self) -> Result<Splits> {
        super::open(self.path(), &OpenOptions::default())
    }

    pub fn with(&self, change: impl FnOnce(&mut OpenOptions)) -> Result<Splits> {
        let mut options = OpenOptions::default();
        change(&mut options);
        super::open(self.path(), &options)
    }

    /// Writes a file and opens it alone.
    pub fn open(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Dataset> {
        super::open_test(&self.write(name, bytes), &OpenOptions::default())
    }
}

pub fn pixels(dataset: &Dataset) -> Pixels {
    dataset.read(0..dataset.len()).unwrap().pixels
}

/// The class name of each sample.
pub fn names(dataset: &Dataset) -> Vec<&str> {
    let labels = dataset.labels().unwrap();
    labels.indices().iter().map(|&index| labels.classes()[index as usize].as_str()).collect()
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}
