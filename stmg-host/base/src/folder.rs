//! Folders whose files are replaced all at once, beside others that stay.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::output::{OutputFile, cannot_write};
use crate::scratch::{Scratch, uninterrupted};

/// A folder with more of the user's own files than this takes too long to mirror.
const MOST_KEPT: usize = 10_000;

/// Files that reach a folder only when they are committed.
pub struct OutputFolder {
    path: PathBuf,
    /// Where an existing folder really is.
    place: Option<PathBuf>,
    /// On the folder's file system, so that only renaming is left to do.
    holder: Scratch,
    names: Vec<String>,
}

impl OutputFolder {
    /// Checks that `path` can be written.
    pub fn create(path: &Path) -> Result<Self> {
        let failed = |cause| cannot_write(path, cause);
        let place = match path.canonicalize() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            Ok(found) if !found.is_dir() => {
                return Err(Error::file(path, "is a file; give a folder"));
            }
            found => Some(found.map_err(failed)?),
        };
        let holder = if let Some(place) = &place {
            holder_beside(place).or_else(|_| Scratch::folder_in(place))
        } else {
            let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
            let parent = parent.unwrap_or(Path::new("."));
            fs::create_dir_all(parent).and_then(|()| Scratch::folder_in(parent))
        };
        Ok(Self { path: path.into(), place, holder: holder.map_err(failed)?, names: Vec::new() })
    }

    /// Starts the file with this path within the folder. It must be committed before the folder is.
    pub fn file(&mut self, name: &str) -> Result<OutputFile> {
        let (path, place) = (self.path.join(name), self.holder.path().join("draft").join(name));
        if path.is_dir() {
            return Err(Error::file(path, "is a folder, and would be lost"));
        }
        uninterrupted(|| make_parent(&place)).map_err(|cause| cannot_write(&path, cause))?;
        self.names.push(name.into());
        Ok(OutputFile::standing_for(path, place))
    }

    /// Puts the files in the place of those with their names, and of the `outdated` ones.
    ///
    /// Where the system can exchange two folders, even a kill leaves all the old files or all the
    /// new. Elsewhere it may leave a part of either, and that part has the file that was started first.
    pub fn commit(self, outdated: &[String]) -> Result<()> {
        let [draft, twin] = ["draft", "twin"].map(|name| self.holder.path().join(name));
        let commit = || {
            let Some(place) = &self.place else { return fs::rename(&draft, &self.path) };
            let new: HashSet<_> = self.names.iter().collect();
            let dropped = outdated.iter().filter(|name| !new.contains(name));
            let is_there = |name: &&String| place.join(name).symlink_metadata().is_ok();
            let old = Vec::from_iter(self.names.iter().chain(dropped).filter(is_there));
            // A twin stands in while the files move, so that the folder itself stays the one that
            // a shell or an editor has open.
            let mut room = MOST_KEPT + old.len();
            let has_twin = !self.holder.path().starts_with(place)
                && mirror(place, &twin, &mut room).is_ok()
                && old.iter().all(|name| fs::remove_file(twin.join(name)).is_ok())
                && mirror(&draft, &twin, &mut { usize::MAX }).is_ok()
                && exchange(place, &twin).is_ok();
            let moved = self.move_into(if has_twin { &twin } else { place }, &old);
            if has_twin { exchange(place, &twin).and(moved) } else { moved }
        };
        uninterrupted(commit).map_err(|cause| cannot_write(&self.path, cause))
    }

    /// If one move fails, those before it are undone.
    fn move_into(&self, folder: &Path, old: &[&String]) -> io::Result<()> {
        let [draft, aside] = ["draft", "aside"].map(|name| self.holder.path().join(name));
        let out = old.iter().rev().map(|name| [folder.join(name), aside.join(name)]);
        let into = self.names.iter().map(|name| [draft.join(name), folder.join(name)]);
        let moves = Vec::from_iter(out.chain(into));
        for (done, [from, to]) in moves.iter().enumerate() {
            if let Err(cause) = make_parent(to).and_then(|()| fs::rename(from, to)) {
                moves[..done].iter().rev().for_each(|[from, to]| _ = fs::rename(to, from));
                return Err(cause);
            }
        }
        Ok(())
    }
}

/// Fails unless files can move between it and the folder, which they cannot across a mount.
fn holder_beside(folder: &Path) -> io::Result<Scratch> {
    let holder = Scratch::folder_in(folder.parent().ok_or(ErrorKind::NotFound)?)?;
    let (_, probe) = Scratch::file_in(folder)?;
    uninterrupted(|| fs::rename(probe.path(), holder.path().join("probe")))?;
    Ok(holder)
}

/// Gives `to` a hard link to each file of `from`, unless there are more than `room`.
fn mirror(from: &Path, to: &Path, room: &mut usize) -> io::Result<()> {
    if !to.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        fs::create_dir(to)?;
        fs::set_permissions(to, from.metadata()?.permissions())?;
    }
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        *room = room.checked_sub(1).ok_or(ErrorKind::TooManyLinks)?;
        if entry.file_type()?.is_dir() {
            mirror(&entry.path(), &to.join(entry.file_name()), room)?;
        } else {
            fs::hard_link(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    fn write(path: &Path, round: u8) {
        let mut folder = OutputFolder::create(path).unwrap();
        for name in (0..20).map(|at| format!("src/{at}")) {
            folder.file(&name).unwrap().write_all_and_commit(&[round]).unwrap();
        }
        folder.commit(&["stale".into()]).unwrap();
    }

    /// A kill leaves what a reader would see at that moment.
    #[test]
    fn no_moment_shows_a_mix_and_the_folder_stays_the_same_one() {
        let work = tempfile::tempdir().unwrap();
        let path = &work.path().join("out");
        write(path, 0);
        ["mine", "stale"].iter().for_each(|name| fs::write(path.join(name), name).unwrap());
        let inode = path.metadata().unwrap().ino();
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| (1..10).for_each(|round| write(path, round)));
            let mut newest = 0;
            while !writer.is_finished() {
                for name in ["src/0", "src/19"] {
                    // A lookup that began before an exchange may end in the folder that left.
                    let read = || fs::read(path.join(name));
                    let round = read().or_else(|_| read()).unwrap()[0];
                    assert!(round >= newest);
                    newest = round;
                }
            }
        });
        assert_eq!(path.metadata().unwrap().ino(), inode);
        assert!(path.join("mine").exists() && !path.join("stale").exists());
        assert_eq!(work.path().read_dir().unwrap().count(), 1);
    }
}
