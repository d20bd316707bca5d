//! ZIP, NPZ and tar files, unpacked into a folder that lasts as long as their data sets.

mod links;
mod names;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::limits::{ARCHIVE_BYTES, ARCHIVE_FILES};
use links::{Entries, Entry, MOST_LINKS};
use stmg_base::error::{Error, InFile, Result};
use stmg_base::monitor::Monitor;
use stmg_base::scratch::{Scratch, uninterrupted};

/// Where a tar file's first header says `ustar`.
const TAR_MARK: std::ops::Range<usize> = 257..262;
/// The longest path that Linux takes.
const LONGEST_TARGET: u64 = 4096;

/// Any number of archives, within one limit and one temporary folder.
#[derive(Debug, Default)]
pub struct Archives {
    folder: Option<Scratch>,
    count: usize,
    used: Used,
    /// The links that lead to nothing within their archives.
    pub lost_links: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Used {
    files: usize,
    bytes: u64,
}

impl Used {
    fn and(self, files: usize, bytes: u64) -> io::Result<Self> {
        let (files, bytes) = (self.files.saturating_add(files), self.bytes.saturating_add(bytes));
        if files > ARCHIVE_FILES || bytes > ARCHIVE_BYTES {
            let limit = ARCHIVE_BYTES >> 30;
            return Err(io::Error::other(format!(
                "it is past the limit of {limit} GiB and {ARCHIVE_FILES} files for all archives \
                 together; unpack it yourself"
            )));
        }
        Ok(Self { files, bytes })
    }
}

impl Archives {
    /// A new folder with the contents, or `None` if the file is no archive. Errors name `shown_as`.
    pub fn unpack(
        &mut self,
        archive: &Path,
        shown_as: &Path,
        monitor: &Monitor,
    ) -> Result<Option<PathBuf>> {
        let mut head = [0; 4];
        if !archive.is_file() || File::open(archive).and_then(|mut it| it.read(&mut head)).is_err()
        {
            return Ok(None);
        }
        let stream = || -> io::Result<Box<dyn Read>> {
            let file = BufReader::new(File::open(archive)?);
            let is_gzip = head.starts_with(&[0x1f, 0x8b]);
            Ok(if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
        };
        let mut first = [0; TAR_MARK.end];
        let is_tar = stream().and_then(|mut it| it.read_exact(&mut first)).is_ok()
            && first[TAR_MARK] == *b"ustar";
        let is_zip = head == *b"PK\x03\x04";
        if archive.extension().is_some_and(|it| it == "xlsx" || it == "ods") {
            return Err(Error::file(shown_as, "is a spreadsheet; save it as CSV"));
        } else if !is_tar && !is_zip {
            return Ok(None);
        }
        let folder = self.new_folder().in_file(std::env::temp_dir())?;
        let (used, entries) = (&mut self.used, Entries::default());
        let mut unpacking = Unpacking { folder: &folder, used, entries, monitor };
        let stored =
            if is_zip { unpacking.zip(archive) } else { stream().and_then(|it| unpacking.tar(it)) };
        let outcome = stored.and_then(|()| unpacking.links());
        monitor.check()?;
        let lost =
            outcome.map_err(|it| Error::file(shown_as, format!("cannot be unpacked: {it}")))?;
        self.lost_links.extend(lost.iter().map(|link| shown_as.join(link)));
        Ok(Some(folder))
    }

    fn new_folder(&mut self) -> io::Result<PathBuf> {
        let all =
            self.folder.take().map_or_else(|| Scratch::folder_in(&std::env::temp_dir()), Ok)?;
        self.count += 1;
        // Of one width, so that no folder's name is the start of another's.
        let folder = self.folder.insert(all).path().join(format!("{:07}", self.count));
        uninterrupted(|| fs::create_dir(&folder)).map(|()| folder)
    }
}

struct Unpacking<'a> {
    folder: &'a Path,
    used: &'a mut Used,
    entries: Entries,
    monitor: &'a Monitor,
}

impl Unpacking<'_> {
    fn zip(&mut self, archive: &Path) -> io::Result<()> {
        let mut zip = zip::ZipArchive::new(BufReader::new(File::open(archive)?))?;
        let bytes = zip.decompressed_size().unwrap_or(0).try_into().unwrap_or(u64::MAX);
        self.used.and(zip.len(), bytes)?;
        for index in 0..zip.len() {
            let file = zip.by_index(index)?;
            // Some tools on Windows write backslashes, against the specification.
            let name = PathBuf::from(file.name()?.replace('\\', "/"));
            if file.is_symlink() {
                let target = io::read_to_string(file.take(LONGEST_TARGET)).unwrap_or_default();
                self.note_link(&name, symbolic(&name, target.as_ref()))?;
            } else if file.is_file() {
                self.store(&name, file.size(), file)?;
            }
        }
        Ok(())
    }

    fn tar(&mut self, stream: impl Read) -> io::Result<()> {
        use tar::EntryType::{Continuous, GNUSparse, Link, Regular, Symlink};
        for entry in tar::Archive::new(stream).entries()? {
            let entry = entry?;
            let name = entry.path()?.into_owned();
            let target = entry.link_name()?.unwrap_or_default().into_owned();
            match entry.header().entry_type() {
                Regular | Continuous | GNUSparse => self.store(&name, entry.size(), entry)?,
                Link => self.note_link(&name, Some(target))?,
                Symlink => self.note_link(&name, symbolic(&name, &target))?,
                _ => self.count(0)?,
            }
        }
        Ok(())
    }

    fn count(&mut self, bytes: u64) -> io::Result<()> {
        self.monitor.check().map_err(io::Error::other)?;
        *self.used = self.used.and(1, bytes)?;
        Ok(())
    }

    fn store(&mut self, name: &Path, bytes: u64, content: impl Read) -> io::Result<()> {
        self.count(bytes)?;
        let place = place_of(name)?;
        let mut file = self.create(&place, |path| File::create(path))?;
        if io::copy(&mut content.take(bytes.saturating_add(1)), &mut file)? != bytes {
            let cause = format!("{} is not as long as it claims", name.display());
            return Err(io::Error::other(cause));
        }
        self.entries.0.insert(place, Entry::File { bytes });
        Ok(())
    }

    fn create<T>(&self, place: &Path, make: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
        let path = self.folder.join(place);
        let parent = path.parent().unwrap_or(&path);
        let made = uninterrupted(|| fs::create_dir_all(parent).and_then(|()| make(&path)));
        made.map_err(|cause| io::Error::other(format!("{}: {cause}", place.display())))
    }

    /// Links wait until the end, since a symbolic one may come before its target.
    fn note_link(&mut self, name: &Path, target: Option<PathBuf>) -> io::Result<()> {
        self.count(0)?;
        // GNU tar stores a file that it is given twice as a link to itself.
        let link = Entry::Link(target.as_deref().map(names::steps));
        self.entries.0.entry(place_of(name)?).or_insert(link);
        Ok(())
    }

    /// Gives those that are lost.
    fn links(&mut self) -> io::Result<Vec<PathBuf>> {
        let (entries, mut lost) = (&std::mem::take(&mut self.entries), Vec::new());
        for (link, _) in entries.0.iter().filter(|(_, entry)| matches!(entry, Entry::Link(_))) {
            if !self.follow(entries, &[link], link)? {
                lost.push(link.clone());
            }
        }
        Ok(lost)
    }

    /// Puts at `place` what the last of a chain of links leads to, and says if that is anything.
    fn follow(&mut self, entries: &Entries, chain: &[&Path], place: &Path) -> io::Result<bool> {
        let Some(target) = chain.last().and_then(|link| entries.resolve(link)) else {
            return Ok(false);
        };
        // A link to a folder that it lies in adds nothing new.
        if chain.len() > MOST_LINKS || chain.iter().any(|link| link.starts_with(&target)) {
            return Ok(true);
        }
        for (path, rest, entry) in entries.under(&target) {
            let place = PathBuf::from_iter(place.iter().chain(rest));
            if let Entry::File { bytes } = *entry {
                self.count(bytes)?;
                let source = self.folder.join(path);
                self.create(&place, |copy| match fs::hard_link(&source, copy) {
                    // FAT has no hard links.
                    Err(_) if !copy.exists() => fs::copy(&source, copy).map(drop),
                    _ => Ok(()),
                })?;
            } else {
                self.count(0)?;
                self.follow(entries, &[chain, &[path]].concat(), &place)?;
            }
        }
        Ok(entries.under(&target).next().is_some())
    }
}

/// A symbolic link's target from the top of the archive, unless it is absolute.
fn symbolic(link: &Path, target: &Path) -> Option<PathBuf> {
    let mut steps = names::steps(link);
    steps.pop();
    steps.extend(names::steps(target));
    (!target.has_root()).then(|| steps.iter().collect())
}

fn place_of(name: &Path) -> io::Result<PathBuf> {
    let steps = names::steps(name);
    if steps.iter().any(|step| step == "..") {
        return Err(io::Error::other(format!("{} leads out of it", name.display())));
    }
    Ok(steps.iter().collect())
}
