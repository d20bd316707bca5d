//! Where an archive's links lead. No symbolic link is ever made, so none can lead out of the folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Path, PathBuf};

/// As many as Linux follows in one path.
pub const MOST_LINKS: usize = 40;

pub enum Entry {
    File {
        bytes: u64,
    },
    /// The steps from the top of the archive, or `None` for an absolute path.
    Link(Option<Vec<OsString>>),
}

/// The files and links of one archive, by their paths within it.
#[derive(Default)]
pub struct Entries(pub BTreeMap<PathBuf, Entry>);

impl Entries {
    /// The same place by a path without links, or `None` if it is outside or the links go round.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let mut ahead = Vec::from_iter(path.iter().rev());
        let (mut place, mut followed) = (PathBuf::new(), 0);
        while let Some(step) = ahead.pop() {
            if step == ".." {
                place.pop().then_some(())?;
                continue;
            }
            place.push(step);
            if let Some(Entry::Link(target)) = self.0.get(&place) {
                followed += 1;
                let target = target.as_ref().filter(|_| followed <= MOST_LINKS)?;
                ahead.extend(target.iter().rev().map(OsString::as_os_str));
                place.clear();
            }
        }
        Some(place)
    }

    /// The entry at `place` or all those under it, each with its whole path and its path from there.
    pub fn under<'a>(
        &'a self,
        place: &'a Path,
    ) -> impl Iterator<Item = (&'a Path, &'a Path, &'a Entry)> {
        let later = self.0.range::<Path, _>((Bound::Included(place), Bound::Unbounded));
        later.map_while(move |(path, entry)| Some((&**path, path.strip_prefix(place).ok()?, entry)))
    }
}
