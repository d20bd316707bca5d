//! The samples of a split that has a file for each: its files, less those that are something else.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use stmg_base::error::{Error, Result};

use super::file_list::FileList;
pub use super::item::Item;
use super::words::{self, PROSE, stem_words};
use super::{classes, sensors};
use crate::interpretation::{Interpretation, Kind};
use crate::labels::Labels;
use crate::options::OpenOptions;
use crate::read::file::{File, Format};
use crate::read::tree::{Folder, Patterns};

/// A split with a file for each sample or recording.
#[derive(Clone)]
pub struct Loose<'t> {
    pub folder: &'t Folder,
    pub kind: Kind,
    pub formats: &'static [Format],
    /// The folder of the training split, if this is another.
    pub training: Option<&'t Folder>,
    pub share: Option<Share>,
}

/// What tells a split's files from the other split's, where one folder holds both.
#[derive(Clone)]
pub enum Share {
    Table {
        own: File,
        other: File,
    },
    Manifest {
        is_for_testing: bool,
    },
    List(Box<FileList>),
    /// Those with objects that a list names.
    Pictures {
        list: File,
        paths: HashSet<PathBuf>,
    },
}

impl<'t> Loose<'t> {
    pub fn new(folder: &'t Folder, kind: Kind, formats: &'static [Format]) -> Self {
        Self { folder, kind, formats, training: None, share: None }
    }

    pub fn files(&self) -> Vec<&'t File> {
        let is_prose = |file: &File| {
            file.format == Format::Text
                && stem_words(&file.path).first().is_some_and(|it| PROSE.has(it))
        };
        self.folder.all(|file| self.formats.contains(&file.format) && !is_prose(file))
    }
}

pub struct Listing {
    /// The folder, or the one file.
    pub root: PathBuf,
    /// In the order of their names.
    pub items: Vec<Item>,
    /// Where their labels are from, if any has one.
    pub labelled_by: Option<String>,
}

impl Listing {
    pub fn of(part: &Loose, meaning: &mut Interpretation, options: &OpenOptions) -> Result<Self> {
        let root = &part.folder.path;
        let included = Patterns::new(root, &options.include, "include")?;
        let mut files = part.files();
        let marks_up = |folder: &Path| words::is_annotation(folder) && !included.cover(folder);
        let annotations = without_folders(&mut files, root, marks_up);
        meaning.leave_out("annotations", annotations.iter().map(|it| it.display()));
        without_folders(&mut files, root, words::is_unlabelled);
        if let Some(Ok(table)) = options.labels.as_ref().map(|table| table.canonicalize()) {
            let is_table = |file: &File| file.place().canonicalize().is_ok_and(|it| it == table);
            files.retain(|file| !file.is_text() || !is_table(file));
        }
        let items = match part.kind {
            Kind::Logs => sensors::recordings(files, root, &included, meaning),
            _ => files.into_iter().map(Item::of).collect(),
        };
        let listing = Self { root: root.clone(), items, labelled_by: None };
        listing.check_any().map(|()| listing)
    }

    pub fn check_any(&self) -> Result<()> {
        if self.items.is_empty() { Err(Error::file(&self.root, "holds no data")) } else { Ok(()) }
    }

    /// The folder that holds an item, this many levels below the root's own folders.
    pub fn folder_of<'a>(&self, item: &'a Item, level: usize) -> Option<&'a Path> {
        folder_of(&self.root, &item.name, level)
    }

    pub fn has_spans(&self) -> bool {
        self.items.iter().any(|item| item.spans.is_some())
    }

    pub fn has_objects(&self) -> bool {
        self.items.iter().any(|item| item.objects.is_some())
    }

    /// The label of each whole item, unless some have labelled parts.
    pub fn labels(
        &self,
        meaning: &mut Interpretation,
        options: &OpenOptions,
    ) -> Result<Option<Labels>> {
        let origin = self.labelled_by.as_ref().filter(|_| !self.has_spans() && !self.has_objects());
        let labels = || classes::of_text(self.items.iter().map(|item| &item.label));
        origin.map(|origin| classes::unified(labels(), origin, meaning, options)).transpose()
    }

    pub fn names(&self) -> Vec<PathBuf> {
        self.items.iter().map(|item| item.name.clone()).collect()
    }
}

fn folder_of<'a>(root: &Path, file: &'a Path, level: usize) -> Option<&'a Path> {
    let depth = file.strip_prefix(root).ok()?.components().count();
    file.ancestors().nth(depth.checked_sub(level + 1).filter(|&up| up > 0)?)
}

/// Drops the files of some of the root's folders, unless nothing else is there, and gives those.
fn without_folders(
    files: &mut Vec<&File>,
    root: &Path,
    is_unused: impl Fn(&Path) -> bool,
) -> Vec<PathBuf> {
    let folders = files.iter().filter_map(|it| folder_of(root, &it.path, 0)).dedup();
    let unused = folders.filter(|it| is_unused(it)).map(Path::to_owned).collect_vec();
    let is_kept = |file: &&File| !unused.iter().any(|folder| file.path.starts_with(folder));
    if !files.iter().any(is_kept) {
        return Vec::new();
    }
    files.retain(is_kept);
    unused
}
