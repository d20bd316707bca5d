//! ZIP, NPZ and tar files, unpacked into a folder that lasts as long as their data sets.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tempfile::TempDir;

use crate::limits::{ARCHIVE_BYTES, ARCHIVE_FILES};
use stmg_base::error::{Error, InFile, Result};
use stmg_base::monitor::Monitor;

/// Where a tar file's first header says `ustar`.
const TAR_MARK: std::ops::Range<usize> = 257..262;

#[derive(Debug)]
pub struct Unpacked {
    pub archive: PathBuf,
    folder: TempDir,
    files: usize,
    bytes: u64,
    /// The file that was stored last.
    last: PathBuf,
}

impl Unpacked {
    /// `None` if `path` is no archive.
    pub fn of(path: &Path, monitor: &Monitor) -> Result<Option<Self>> {
        let Some(Ok(head)) = path.is_file().then(|| crate::formats::head(path)) else {
            return Ok(None);
        };
        let stream = || -> io::Result<Box<dyn Read>> {
            let file = BufReader::new(File::open(path)?);
            Ok(if head.starts_with(&[0x1f, 0x8b]) {
                Box::new(MultiGzDecoder::new(file))
            } else {
                Box::new(file)
            })
        };
        let mut first = [0; TAR_MARK.end];
        let is_tar = stream().and_then(|mut it| it.read_exact(&mut first)).is_ok()
            && first[TAR_MARK] == *b"ustar";
        let is_zip = head.starts_with(b"PK\x03\x04");
        if path.extension().is_some_and(|it| it == "xlsx" || it == "ods") {
            return Err(Error::file(path, "is a spreadsheet; save it as CSV"));
        } else if !is_tar && !is_zip {
            return Ok(None);
        }
        let folder = tempfile::tempdir().in_file(std::env::temp_dir())?;
        let mut unpacked =
            Self { archive: path.into(), folder, files: 0, bytes: 0, last: PathBuf::new() };
        let outcome = if is_zip {
            unpacked.zip(monitor)
        } else {
            stream().and_then(|it| unpacked.tar(it, monitor))
        };
        monitor.check()?;
        outcome.map_err(|cause| Error::file(path, format!("cannot be unpacked: {cause}")))?;
        Ok(Some(unpacked))
    }

    fn zip(&mut self, monitor: &Monitor) -> io::Result<()> {
        let mut zip = zip::ZipArchive::new(BufReader::new(File::open(&self.archive)?))?;
        check_limits(zip.len(), zip.decompressed_size().unwrap_or(0))?;
        for index in (0..zip.len()).take_while(|_| !monitor.is_cancelled()) {
            let file = zip.by_index(index)?;
            if file.is_file() {
                // Some tools on Windows write backslashes, against the specification.
                self.store(Path::new(&file.name()?.replace('\\', "/")), file.size(), file)?;
            }
        }
        Ok(())
    }

    fn tar(&mut self, stream: impl Read, monitor: &Monitor) -> io::Result<()> {
        for entry in tar::Archive::new(stream).entries()?.take_while(|_| !monitor.is_cancelled()) {
            let entry = entry?;
            if entry.header().entry_type().is_file() {
                let name = entry.path()?.to_path_buf();
                self.store(&name, entry.size(), entry)?;
            }
        }
        Ok(())
    }

    /// Only plain files are stored, so no link can lead out of the folder.
    fn store(&mut self, name: &Path, size: u64, content: impl Read) -> io::Result<()> {
        (self.files, self.bytes) = (self.files + 1, self.bytes.saturating_add(size));
        check_limits(self.files, self.bytes.into())?;
        if name.components().any(|part| part == Component::ParentDir) {
            return Err(io::Error::other(format!("{} leads out of it", name.display())));
        }
        self.last = self.folder.path().into();
        self.last.extend(name.components().filter(|part| matches!(part, Component::Normal(_))));
        fs::create_dir_all(self.last.parent().unwrap_or(&self.last))?;
        if io::copy(&mut content.take(size.saturating_add(1)), &mut File::create(&self.last)?)?
            != size
        {
            return Err(io::Error::other(format!(
                "{} is not as long as it claims",
                name.display()
            )));
        }
        Ok(())
    }

    /// The folder, or its only file.
    pub fn root(&self) -> &Path {
        if self.files == 1 { &self.last } else { self.folder.path() }
    }

    /// The text with the archive's name in place of the folder's.
    pub fn shown(&self, text: &str) -> String {
        text.replace(&*self.folder.path().to_string_lossy(), &self.archive.to_string_lossy())
    }

    pub fn shown_path(&self, path: &Path) -> PathBuf {
        let within = |within: &Path| self.archive.components().chain(within.components()).collect();
        path.strip_prefix(self.folder.path()).map_or(path.into(), within)
    }

    pub fn shown_error(&self, error: Error) -> Error {
        match error {
            Error::File { path, cause, .. } => {
                Error::file(self.shown_path(&path), self.shown(&cause))
            }
            Error::Setting { name, cause, .. } => Error::setting(name, self.shown(&cause)),
            other => other,
        }
    }
}

fn check_limits(files: usize, bytes: u128) -> io::Result<()> {
    if files > ARCHIVE_FILES || bytes > ARCHIVE_BYTES.into() {
        let limit = ARCHIVE_BYTES >> 30;
        return Err(io::Error::other(format!(
            "it is past the limit of {limit} GiB and {ARCHIVE_FILES} files; unpack it yourself"
        )));
    }
    Ok(())
}
