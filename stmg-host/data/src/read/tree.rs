//! The files under a path, from one walk.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use stmg_base::error::{Error, InFile, Result};
use stmg_base::monitor::Monitor;

use super::archive::Archives;
use super::file::{File, Format};
use super::name::lower_name;
use crate::limits::FOLDER_DEPTH;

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

/// Patterns of files and folders, as `exclude` and `include` give them.
pub struct Patterns {
    root: PathBuf,
    patterns: Vec<Pattern>,
}

impl Patterns {
    pub fn new(root: &Path, globs: &[String], setting: &str) -> Result<Self> {
        let pattern = |glob: &String| {
            Pattern::new(glob.trim_start_matches("./").trim_end_matches('/')).map_err(|cause| {
                Error::setting(setting, format!("{glob:?} is not a pattern: {}", cause.msg))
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

    /// Whether they match a file, or a folder of the data that it is in.
    pub fn cover(&self, path: &Path) -> bool {
        path.ancestors().take_while(|it| it.starts_with(&self.root)).any(|it| self.matches(it))
    }
}

#[derive(Default)]
pub struct Folder {
    pub path: PathBuf,
    /// Both are in the order of their names.
    pub files: Vec<File>,
    pub folders: Vec<Folder>,
    /// Whether `exclude` has left out a picture or a folder, at any depth.
    pub lacks_pictures: bool,
    counts: [usize; Format::COUNT],
}

impl Folder {
    /// A folder that holds just this file.
    pub fn of(file: File) -> Self {
        Self { path: file.path.clone(), files: vec![file], ..Self::default() }.counted()
    }

    fn counted(mut self) -> Self {
        self.counts = [0; Format::COUNT];
        self.files.iter().for_each(|file| self.counts[file.format as usize] += 1);
        for inner in &self.folders {
            self.lacks_pictures |= inner.lacks_pictures;
            self.counts.iter_mut().zip(inner.counts).for_each(|(count, more)| *count += more);
        }
        self
    }

    /// The files of these formats, at any depth.
    pub fn count(&self, formats: &[Format]) -> usize {
        formats.iter().map(|&format| self.counts[format as usize]).sum()
    }

    /// The accepted files at any depth, in the order of their paths. One that links lead to as
    /// well is there once, under its own name.
    pub fn all(&self, accept: impl Fn(&File) -> bool) -> Vec<&File> {
        let (mut folders, mut files) = (vec![self], Vec::new());
        while let Some(folder) = folders.pop() {
            folders.extend(&folder.folders);
            files.extend(folder.files.iter().filter(|file| accept(file)));
        }
        if files.iter().any(|file| file.is_linked) {
            let mut seen = HashSet::new();
            files.sort_by_key(|file| (file.is_linked, &file.path));
            files.retain(|file| file.place().canonicalize().map_or(true, |real| seen.insert(real)));
        }
        files.sort_by_key(|file| &file.path);
        files
    }
}

/// Reads folders, and the archives that it is asked to.
pub struct Walker<'a> {
    exclusions: Patterns,
    monitor: &'a Monitor,
    /// The folders that links have led into. Each is entered once, so no maze of links is slow.
    linked: HashSet<PathBuf>,
    pub archives: Archives,
    pub excluded: Vec<PathBuf>,
    /// Pipes, sockets and devices, which a read could wait on for ever.
    pub special: Vec<PathBuf>,
}

/// A folder on the walk.
struct Visit {
    path: PathBuf,
    /// Where its files are, with no link in the way.
    real: PathBuf,
    is_unpacked: bool,
    is_linked: bool,
    depth: usize,
}

impl<'a> Walker<'a> {
    pub fn new(exclusions: Patterns, monitor: &'a Monitor) -> Self {
        let (linked, archives) = Default::default();
        Self { exclusions, monitor, linked, archives, excluded: Vec::new(), special: Vec::new() }
    }

    pub fn folder(&mut self, path: &Path) -> Result<Folder> {
        let real = path.canonicalize().in_file(path)?;
        self.walk(Visit { path: path.into(), real, is_unpacked: false, is_linked: false, depth: 0 })
    }

    /// What an archive holds, under the archive's name. `None` for any other file.
    pub fn archive(&mut self, file: &File) -> Result<Option<Folder>> {
        let unpacked = self.archives.unpack(file.place(), &file.path, self.monitor)?;
        let path = file.path.clone();
        let visit = |real| Visit { path, real, is_unpacked: true, is_linked: false, depth: 0 };
        unpacked.map(|real| self.walk(visit(real))).transpose()
    }

    /// Puts a folder in place of each archive, unless it lies unpacked beside itself.
    pub fn unpack_within(&mut self, mut folder: Folder) -> Result<Folder> {
        let stem = |path: &Path| lower_name(path).split('.').next().map(String::from);
        let others = folder.files.iter().filter(|file| file.format != Format::Archive);
        let others = others.map(|file| &file.path).chain(folder.folders.iter().map(|it| &it.path));
        let others: HashSet<_> = others.map(|path| stem(path)).collect();
        let is_packed =
            |file: &mut File| file.format == Format::Archive && !others.contains(&stem(&file.path));
        let inner = std::mem::take(&mut folder.folders).into_iter();
        folder.folders = inner.map(|it| self.unpack_within(it)).collect::<Result<_>>()?;
        for file in Vec::from_iter(folder.files.extract_if(.., is_packed)) {
            let cause = "is named like an archive, but is none";
            folder.folders.push(self.archive(&file)?.ok_or_else(|| file.error(cause))?);
        }
        folder.folders.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(folder.counted())
    }

    fn walk(&mut self, visit: Visit) -> Result<Folder> {
        let (mut folder, inner) = self.list(visit)?;
        for (visit, is_link) in inner {
            if !is_link || self.linked.insert(visit.real.clone()) {
                folder.folders.push(self.walk(visit)?);
            }
        }
        Ok(folder.counted())
    }

    /// A folder's files, and the folders to go on to, each with whether it is a link. It is a call of its own so that the walk's
    /// stack stays small.
    #[inline(never)]
    fn list(&mut self, visit: Visit) -> Result<(Folder, Vec<(Visit, bool)>)> {
        self.monitor.check()?;
        if visit.depth > FOLDER_DEPTH {
            let cause = format!("is past the limit of {FOLDER_DEPTH} folders within each other");
            return Err(Error::file(visit.path, cause));
        }
        let entries = fs::read_dir(&visit.real).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut entries = entries.in_file(&visit.path)?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        let (mut files, mut inner, mut lacks_pictures) = (Vec::new(), Vec::new(), false);
        for entry in entries {
            let (path, place) = (visit.path.join(entry.file_name()), entry.path());
            let name = lower_name(&path);
            if name.starts_with('.') || LITTER.contains(&name.as_str()) {
                continue;
            } else if self.exclusions.matches(&path) {
                lacks_pictures |= place.is_dir() || Format::of(&place) == Format::Picture;
                self.excluded.push(path);
                continue;
            }
            let own = entry.file_type().in_file(&path)?;
            let is_linked = visit.is_linked || own.is_symlink();
            // A broken link stays a file, so that it is an error if it is named like a sample.
            let target = own.is_symlink().then(|| fs::metadata(&place).ok()).flatten();
            let kind = target.map_or(own, |target| target.file_type());
            if kind.is_dir() {
                let real =
                    if own.is_symlink() { place.canonicalize().in_file(&path)? } else { place };
                // A link back up the tree leads to what is being walked already.
                if !visit.real.starts_with(&real) {
                    let next = Visit { path, real, is_linked, depth: visit.depth + 1, ..visit };
                    inner.push((next, own.is_symlink()));
                }
            } else if kind.is_file() || kind.is_symlink() {
                let format = Format::of(&place);
                let unpacked = visit.is_unpacked.then_some(place);
                files.push(File { path, format, unpacked, is_linked });
            } else {
                self.special.push(path);
            }
        }
        Ok((Folder { path: visit.path, files, lacks_pictures, ..Folder::default() }, inner))
    }
}
