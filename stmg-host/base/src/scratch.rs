//! Temporary files and folders, which the command can still remove when a signal ends it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

static LIVE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
/// Shared by the steps that must not overlap the removal, which takes it for good.
static GATE: RwLock<()> = RwLock::new(());

/// A file or folder that is removed on drop, unless it has been moved away.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    /// A hidden, empty file in `parent`.
    pub fn file_in(parent: &Path) -> io::Result<(File, Self)> {
        Self::make_in(parent, |path| File::create_new(path))
    }

    /// A hidden, empty folder in `parent`, which others cannot read.
    pub fn folder_in(parent: &Path) -> io::Result<Self> {
        let builder = &mut fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        Ok(Self::make_in(parent, |path| builder.create(path))?.1)
    }

    /// Unlike `tempfile`'s own ways, this gives errors that do not name the hidden path.
    fn make_in<T>(parent: &Path, make: impl Fn(&Path) -> io::Result<T>) -> io::Result<(T, Self)> {
        uninterrupted(|| {
            let mut builder = tempfile::Builder::new();
            let made = builder.prefix(".stmg-").disable_cleanup(true).make_in(parent, make)?;
            let (made, path) = made.into_parts();
            live().insert(path.to_path_buf());
            Ok((made, Self(path.to_path_buf())))
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        uninterrupted(|| {
            remove(&self.0);
            live().remove(&self.0);
        });
    }
}

/// Runs a short step wholly before [`remove_all_and`], or never. Whatever adds to a scratch folder
/// goes through here, or it could bring the folder back. Steps must not nest, nor drop a [`Scratch`].
pub fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    let _shared = GATE.read().unwrap_or_else(PoisonError::into_inner);
    step()
}

/// Removes every [`Scratch`], and lets none be made or filled while `end` ends the process.
pub fn remove_all_and(end: impl FnOnce()) {
    let _alone = GATE.write().unwrap_or_else(PoisonError::into_inner);
    live().iter().for_each(|path| remove(path));
    end();
}

fn live() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}
