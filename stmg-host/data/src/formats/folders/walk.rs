//! The samples in a folder: its files without the litter, and without what is excluded.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

use crate::formats::lower_name;
use stmg_base::error::{Error, Result};

/// What operating systems and tools leave behind, besides names that start with a dot.
const LITTER: [&str; 8] = [
    "#recycle",
    "$recycle.bin",
    "@eadir",
    "__macosx",
    "__pycache__",
    "lost+found",
    "system volume information",
    "thumbs.db",
];

pub(crate) fn is_litter(path: &Path) -> bool {
    let name = lower_name(path);
    name.starts_with('.') || LITTER.contains(&name.as_str())
}

/// Patterns of files and folders to leave out.
#[derive(Clone)]
pub(crate) struct Exclusions {
    root: PathBuf,
    patterns: Vec<Pattern>,
}

impl Exclusions {
    pub fn new(root: &Path, globs: &[String]) -> Result<Self> {
        let pattern = |glob: &String| {
            let trimmed = glob.trim_start_matches("./").trim_end_matches('/');
            Pattern::new(trimmed).map_err(|cause| {
                Error::setting("exclude", format!("{glob:?} is not a pattern: {}", cause.msg))
            })
        };
        Ok(Self { root: root.into(), patterns: globs.iter().map(pattern).collect::<Result<_>>()? })
    }

    /// A pattern may match the whole path, or any end of it that lies within the data.
    pub fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        self.patterns.iter().any(|pattern| {
            let mut end = path.strip_prefix(&self.root).unwrap_or(path).components();
            while !end.as_path().as_os_str().is_empty() {
                let text = end.as_path().to_string_lossy();
                if pattern.matches_with(&text, options)
                    || pattern.matches_with(&format!("./{text}"), options)
                {
                    return true;
                }
                end.next();
            }
            pattern.as_str().starts_with(&*self.root.to_string_lossy())
                && pattern.matches_path_with(path, options)
        })
    }
}

/// Finds the files of one format.
#[derive(Clone)]
pub(super) struct Walker {
    pub is_sample: fn(&Path) -> bool,
    pub exclusions: Exclusions,
}

impl Walker {
    /// The paths under `root`, in the order of their names.
    fn walk(&self, root: &Path, depth: usize) -> impl Iterator<Item = Result<PathBuf>> {
        let is_kept = |path: &Path| !is_litter(path) && !self.exclusions.matches(path);
        let entries = WalkDir::new(root).max_depth(depth).follow_links(true).sort_by_file_name();
        let entries = entries.into_iter();
        let entries =
            entries.filter_entry(move |entry| entry.depth() == 0 || is_kept(entry.path()));
        entries.filter_map(move |entry| match entry {
            Ok(entry) => Some(Ok(entry.into_path())),
            Err(error) => {
                let path = error.path().unwrap_or(root);
                match error.io_error() {
                    // A link back up the tree leads to samples that are listed already.
                    None => None,
                    Some(_) if path != root && !is_kept(path) => None,
                    // A broken link counts if it is named like a sample.
                    Some(_) if !path.exists() => Some(Ok(path.into())),
                    Some(cause) => Some(Err(Error::file(path, cause))),
                }
            }
        })
    }

    pub fn samples(&self, root: &Path, depth: usize) -> impl Iterator<Item = Result<PathBuf>> {
        let is_other = |path: &PathBuf| path.is_dir() || !(self.is_sample)(path);
        self.walk(root, depth).filter(move |path| !path.as_ref().is_ok_and(is_other))
    }

    /// What lies directly in `folder`.
    pub fn level(&self, folder: &Path) -> Result<Level> {
        let mut level = Level { folders: Vec::new(), loose: 0 };
        for path in self.walk(folder, 1).skip(1) {
            let path = path?;
            if !path.is_dir() {
                level.loose += usize::from((self.is_sample)(&path));
            } else if self.samples(&path, usize::MAX).next().transpose()?.is_some() {
                level.folders.push(path);
            }
        }
        Ok(level)
    }
}

/// One level of a tree.
pub(super) struct Level {
    /// The folders that hold samples at any depth.
    pub folders: Vec<PathBuf>,
    /// How many samples lie beside them.
    pub loose: usize,
}
