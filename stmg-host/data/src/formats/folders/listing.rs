//! The files of one split, and the class of each.

use std::path::{Path, PathBuf};

use super::names;
use super::walk::Walker;
use crate::Labels;
use crate::facts::some_of;
use stmg_base::error::Result;

/// The files that a format is to read as one data set.
pub(crate) struct Listing {
    /// The folder, or the one file.
    pub root: PathBuf,
    /// At least one, in the order of their paths.
    pub files: Vec<PathBuf>,
    /// One for each file.
    pub labels: Option<Labels>,
    /// The file that the labels are from, if they are not from folders.
    pub(super) table: Option<PathBuf>,
    /// A file that lies beside the class folders, which only a table can give a class.
    pub(super) stray: Option<PathBuf>,
    pub(super) remarks: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl Listing {
    /// The names of the folders in `root` are the classes.
    pub(super) fn of(root: &Path, walker: &Walker) -> Result<Self> {
        let files = walker.samples(root, usize::MAX).collect::<Result<Vec<_>>>()?;
        let (remarks, warnings) = (Vec::new(), Vec::new());
        let mut listing = Self {
            root: root.into(),
            files,
            labels: None,
            table: None,
            stray: None,
            remarks,
            warnings,
        };
        let unused = listing.leave_out(names::is_annotation);
        listing.remarks.extend(unused.map(|unused| format!("Not used: {unused}")));
        listing.label_by_folder();
        Ok(listing)
    }

    /// The folder in the root that holds `file`.
    pub(super) fn folder_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        file.ancestors().skip(1).find(|folder| folder.parent() == Some(&self.root))
    }

    /// Drops some of the root's folders, unless nothing else is there, and names them.
    fn leave_out(&mut self, is_unused: fn(&Path) -> bool) -> Option<String> {
        let mut folders: Vec<_> =
            self.files.iter().filter_map(|file| self.folder_of(file)).collect();
        folders.dedup();
        let unused: Vec<_> =
            folders.into_iter().filter(|f| is_unused(f)).map(Path::to_owned).collect();
        let is_kept = |file: &PathBuf| !unused.iter().any(|folder| file.starts_with(folder));
        (!unused.is_empty() && self.files.iter().any(is_kept)).then(|| {
            self.files.retain(is_kept);
            some_of(unused.iter().map(|folder| folder.display()))
        })
    }

    fn label_by_folder(&mut self) {
        // `unlabelled` is never a class: alone it is the data, and beside classes it is left out.
        let mut folders: Vec<_> =
            self.files.iter().filter_map(|file| self.folder_of(file)).collect();
        folders.dedup();
        if folders.into_iter().all(names::is_unlabelled) {
            return;
        }
        self.leave_out(names::is_unlabelled);
        let class = |file: &PathBuf| {
            Some(self.folder_of(file)?.file_name()?.to_string_lossy().into_owned())
        };
        let labels = Labels::from_names(self.files.iter().filter_map(class));
        let Some(loose) = self.files.iter().find(|file| class(file).is_none()) else {
            self.labels = Some(labels);
            return;
        };
        if labels.classes().len() > 1 && 2 * labels.indices().len() > self.files.len() {
            self.stray = Some(loose.clone());
        }
    }
}
