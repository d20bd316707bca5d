//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use npyz::{AutoSerialize, WriterBuilder};

use crate::error::{Error, InFile, Result};
use crate::scratch::{Scratch, uninterrupted};
use crate::text::printable_lines;

/// A file that takes the place of an earlier one only when it is committed.
pub struct OutputFile {
    path: PathBuf,
    /// The file to replace, or `None` for a device or a pipe, which is written in place.
    target: Option<PathBuf>,
    writer: Option<BufWriter<File>>,
    draft: Option<Scratch>,
    is_terminal: bool,
}

impl OutputFile {
    /// Checks that `path` can be written. Nothing is left on disk until the first write.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::check(path).map_err(|cause| cannot_write(path, cause))
    }

    /// The same, for a command that reads `inputs`: none of them is replaced.
    pub fn sparing<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        spare(path, inputs)?;
        Self::create(path)
    }

    fn check(path: &Path) -> io::Result<Self> {
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let names_a_folder =
            path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator);
        if names_a_folder || existing.as_ref().is_some_and(|found| found.is_dir()) {
            return Err(io::Error::other("it is a folder; give a file name"));
        }
        let target = follow_links(path);
        let mut output =
            Self { path: path.into(), target: None, writer: None, draft: None, is_terminal: false };
        if let Some(existing) = existing {
            let file = File::options().append(true).open(path)?;
            if !existing.is_file() || is_descriptor(&target) {
                output.is_terminal = file.is_terminal();
                output.writer = Some(BufWriter::new(file));
                return Ok(output);
            }
        }
        draft_beside(&target)?;
        output.target = Some(target);
        Ok(output)
    }

    /// A draft at `place` of the file that messages call `path`.
    pub(crate) fn standing_for(path: PathBuf, place: PathBuf) -> Self {
        Self { path, target: Some(place), writer: None, draft: None, is_terminal: false }
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A terminal is given only text, with its control characters escaped.
    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    fn writer(&mut self) -> io::Result<&mut BufWriter<File>> {
        if let (None, Some(target)) = (&self.writer, &self.target) {
            let (file, draft) = draft_beside(target)?;
            (self.writer, self.draft) = (Some(BufWriter::new(file)), Some(draft));
        }
        Ok(self.writer.as_mut().expect("a file without a target is opened when it is created"))
    }

    /// Makes what was written the file's content.
    pub fn commit(mut self) -> Result<()> {
        self.replace_target().map_err(|cause| cannot_write(&self.path, cause))
    }

    fn replace_target(&mut self) -> io::Result<()> {
        self.writer()?.flush()?;
        if let (Some(writer), Some(draft), Some(target)) =
            (&self.writer, self.draft.take(), &self.target)
        {
            if let Ok(earlier) = fs::metadata(target) {
                // Some file systems, such as FAT on a memory card, have no permissions to keep.
                let _ = writer.get_ref().set_permissions(earlier.permissions());
            }
            synced(writer.get_ref().sync_all())?;
            uninterrupted(|| fs::rename(draft.path(), target))?;
        }
        Ok(())
    }

    /// Writes `bytes` and commits.
    pub fn write_all_and_commit(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(|cause| cannot_write(&self.path, cause))?;
        self.commit()
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_terminal {
            return self.writer()?.write(bytes);
        }
        let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or(io::Error::other("it is a terminal, and this is not text"))?;
        self.writer()?.write_all(printable_lines(text).as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.as_mut().map_or(Ok(()), Write::flush)
    }
}

/// Refuses to write to `path` if it is one of `inputs`, under any name.
pub fn spare<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let file = path.canonicalize().ok().filter(|file| file.is_file());
    if file.is_some() && inputs.into_iter().any(|input| input.canonicalize().ok() == file) {
        return Err(Error::file(path, "is an input of this command; give `out` another name"));
    }
    Ok(())
}

/// Whether two paths name one file, which need not exist yet.
pub fn are_one_file(first: &Path, second: &Path) -> bool {
    let resolved = |path: &Path| {
        let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
        path.canonicalize().ok().or(Some(folder.join(path.file_name()?)))
    };
    resolved(first).is_some_and(|it| Some(it) == resolved(second))
}

/// Whether `path` is the file, pipe or terminal that standard output goes to.
pub fn is_standard_output(path: &Path) -> bool {
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        use std::os::unix::fs::MetadataExt;
        let own =
            io::stdout().as_fd().try_clone_to_owned().and_then(|fd| File::from(fd).metadata());
        let identity = |found: io::Result<fs::Metadata>| found.ok().map(|it| (it.dev(), it.ino()));
        let own = identity(own);
        own.is_some() && own == identity(fs::metadata(path))
    }
    #[cfg(not(unix))]
    path.as_os_str().eq_ignore_ascii_case("con")
}

/// A file system that cannot sync, such as a network share on macOS, has taken the bytes all the
/// same. Any other failure, such as a disk found full only now, means that they are lost.
pub fn synced(outcome: io::Result<()>) -> io::Result<()> {
    // ENOTSUP, which macOS keeps apart from EOPNOTSUPP; ENOTTY; and ERROR_INVALID_FUNCTION.
    const REFUSALS: &[i32] = match (cfg!(target_vendor = "apple"), cfg!(unix)) {
        (true, _) => &[45, 25],
        (false, true) => &[25],
        (false, false) => &[1],
    };
    outcome.or_else(|error| match (error.kind(), error.raw_os_error()) {
        (ErrorKind::Unsupported | ErrorKind::InvalidInput, _) => Ok(()),
        (_, Some(code)) if REFUSALS.contains(&code) => Ok(()),
        _ => Err(error),
    })
}

/// The error of a failed write.
pub fn cannot_write(path: &Path, cause: io::Error) -> Error {
    Error::file(path, format!("cannot be written: {cause}"))
}

/// `/dev/stdout` leads to one of these even when the shell has sent it to an ordinary file.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/dev/fd")
}

/// Unlike `fs::canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_path_buf();
    while !is_descriptor(&path)
        && let Ok(next) = fs::read_link(&path)
    {
        path.pop();
        path.push(next);
    }
    path
}

fn draft_beside(target: &Path) -> io::Result<(File, Scratch)> {
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
    Scratch::file_in(folder.unwrap_or(Path::new(".")))
}

/// A matrix goes to the disk in steps of this many values, so that its commit has little to wait for.
const SYNC_VALUES: usize = 8 << 20;

/// A float32 NPY matrix that is written some rows at a time.
pub struct NpyF32Writer {
    file: OutputFile,
    announced: usize,
    written: usize,
}

/// Starts a `rows × columns` matrix in `file`.
pub fn npy_f32_writer(mut file: OutputFile, shape: &[usize]) -> Result<NpyF32Writer> {
    let path = file.path().to_owned();
    npyz::WriteOptions::new_header_only()
        .dtype(f32::default_dtype())
        .shape(&Vec::from_iter(shape.iter().map(|&side| side as u64)))
        .writer(&mut file)
        .write_header_only()
        .map_err(|cause| cannot_write(&path, cause))?;
    Ok(NpyF32Writer { file, announced: shape.iter().product(), written: 0 })
}

impl NpyF32Writer {
    /// Appends the values of one or more rows.
    pub fn write_rows(&mut self, values: &[f32]) -> Result<()> {
        let is_due = self.written % SYNC_VALUES + values.len() >= SYNC_VALUES;
        self.written += values.len();
        // The header states this machine's byte order.
        let mut written = self.file.write_all(bytemuck::cast_slice(values));
        if is_due && self.file.draft.is_some() {
            written = written.and_then(|()| synced(self.file.writer()?.get_ref().sync_data()));
        }
        written.map_err(|cause| cannot_write(self.file.path(), cause))
    }

    /// Commits the file, if it holds as many values as its header says.
    pub fn commit(self) -> Result<()> {
        let Self { file, announced, written } = self;
        if written != announced {
            return Err(format!("got {written} values of {announced}")).in_file(file.path());
        }
        file.commit()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(folder: &Path) -> usize {
        fs::read_dir(folder).unwrap().count()
    }

    #[test]
    fn only_a_commit_changes_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        let output = OutputFile::create(&path).unwrap();
        assert_eq!(entries(folder.path()), 0);
        output.write_all_and_commit(b"first").unwrap();

        let mut abandoned = OutputFile::create(&path).unwrap();
        abandoned.write_all(&[7; 100_000]).unwrap();
        drop(abandoned);
        assert_eq!(fs::read(&path).unwrap(), b"first");
        assert_eq!(entries(folder.path()), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_refusal_to_sync_is_no_failure_but_a_full_disk_is() {
        let (_reader, pipe) = io::pipe().unwrap();
        let refusal = File::from(std::os::fd::OwnedFd::from(pipe)).sync_all().unwrap_err();
        assert!(synced(Err(refusal)).is_ok());
        assert!(synced(Err(ErrorKind::Unsupported.into())).is_ok());
        assert!(synced(Err(ErrorKind::StorageFull.into())).is_err());
    }

    #[test]
    fn an_unwritable_path_fails_at_once() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["", "new/", "missing/model", &"x".repeat(300)] {
            let error = OutputFile::create(folder.path().join(name)).err().unwrap();
            assert!(error.to_string().contains("cannot be written"), "{error}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_survive() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [link, real, plain] = ["link", "real", "plain"].map(|name| folder.path().join(name));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        symlink("real", &link).unwrap();
        fs::write(&plain, "").unwrap();
        OutputFile::create(&link).unwrap().write_all_and_commit(b"one").unwrap();
        assert_eq!(mode(&real), mode(&plain));

        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        OutputFile::create(&link).unwrap().write_all_and_commit(b"two").unwrap();
        assert!(link.is_symlink());
        assert_eq!((fs::read(&real).unwrap(), mode(&real)), (b"two".to_vec(), 0o640));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_pipe_is_written_in_place() {
        use std::os::fd::AsRawFd;
        let (reader, writer) = io::pipe().unwrap();
        let output = OutputFile::create(format!("/dev/fd/{}", writer.as_raw_fd())).unwrap();
        drop(writer);
        output.write_all_and_commit(b"through").unwrap();
        assert_eq!(io::read_to_string(reader).unwrap(), "through");
    }

    #[test]
    fn a_matrix_is_committed_only_when_complete() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("features.npy");
        let start = |rows| npy_f32_writer(OutputFile::create(&path).unwrap(), &[rows, 2]).unwrap();
        let mut whole = start(2);
        whole.write_rows(&[1.0, 2.0]).unwrap();
        whole.write_rows(&[3.0, 4.5]).unwrap();
        whole.commit().unwrap();
        assert!(start(3).commit().is_err());

        let read = npyz::NpyFile::new(File::open(&path).unwrap()).unwrap();
        assert_eq!(read.shape(), [2, 2]);
        assert_eq!(read.into_vec::<f32>().unwrap(), [1.0, 2.0, 3.0, 4.5]);
    }
}
