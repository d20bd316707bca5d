//! Writing the folder: whole or not at all, and over nothing but an earlier export's own files.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use stmg_base::error::{Error, Result};
use stmg_base::output::{cannot_write, synced};
use stmg_base::scratch::{Scratch, uninterrupted};

const RECORD: &str = "stmg-export.json";

/// A path within the folder, and its text.
pub(super) type TextFile = (String, String);

/// What an export wrote, by which the next one tells its files from the user's.
#[derive(Default, Deserialize, Serialize)]
struct Record {
    name: String,
    checksums: BTreeMap<String, u32>,
}

/// Returns the bytes that it wrote.
pub(crate) fn write(folder: &Path, name: &str, mut files: Vec<TextFile>) -> Result<usize> {
    let failed = |cause| cannot_write(folder, cause);
    let exists = match fs::metadata(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => false,
        Ok(found) if !found.is_dir() => {
            return Err(Error::file(folder, "is a file; give a folder"));
        }
        found => found.map(|_| true).map_err(failed)?,
    };
    let checksums = files.iter().map(|(path, text)| (path.clone(), checksum(text.as_bytes())));
    let record = Record { name: name.into(), checksums: checksums.collect() };
    let outdated = outdated_files(folder, &record)?;
    let text = serde_json::to_string_pretty(&record).map_err(|cause| failed(cause.into()))?;
    files.push((RECORD.into(), text + "\n"));

    // The draft lies on the same file system, so that only renaming is left to do.
    let parent = folder.parent().filter(|parent| !parent.as_os_str().is_empty());
    let beside = if exists { folder } else { parent.unwrap_or(Path::new(".")) };
    fs::create_dir_all(beside).map_err(failed)?;
    let holder = Scratch::folder_in(beside).map_err(failed)?;
    let (draft, aside) = (holder.path().join("draft"), holder.path().join("aside"));
    for (path, text) in &files {
        uninterrupted(|| write_file(&draft.join(path), text)).map_err(failed)?;
    }
    if exists {
        let out = outdated.iter().map(|path| [folder.join(path), aside.join(path)]);
        let into = files.iter().map(|(path, _)| [draft.join(path), folder.join(path)]);
        uninterrupted(|| move_all(&out.chain(into).collect::<Vec<_>>())).map_err(failed)?;
    } else {
        uninterrupted(|| fs::rename(&draft, folder)).map_err(failed)?;
    }
    Ok(files.iter().map(|(_, text)| text.len()).sum())
}

/// The files in `folder` that give way to the new export. Any other in its way is an error.
fn outdated_files(folder: &Path, new: &Record) -> Result<Vec<String>> {
    let in_the_way = |path: &str, what: &str| {
        let cause = format!("{what}, and would be lost; move it, or give `out` another folder");
        Err(Error::file(folder.join(path), cause))
    };
    let (mut outdated, mut earlier) = (Vec::new(), Record::default());
    if let Some(bytes) = contents(&folder.join(RECORD))? {
        let Ok(record) = serde_json::from_slice(&bytes) else {
            return in_the_way(RECORD, "is not from an export");
        };
        earlier = record;
        if earlier.name != new.name {
            let cause =
                format!("holds an export named {:?}; give each its own folder", earlier.name);
            return Err(Error::file(folder, cause));
        }
        outdated.push(RECORD.into());
    }
    let is_within =
        |path: &&String| Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
    let dropped = earlier.checksums.keys().filter(|path| !new.checksums.contains_key(*path));
    for path in new.checksums.keys().chain(dropped.filter(is_within)) {
        let Some(bytes) = contents(&folder.join(path))? else { continue };
        let known = [&earlier, new].map(|record| record.checksums.get(path).copied());
        match known {
            _ if known.contains(&Some(checksum(&bytes))) => outdated.push(path.clone()),
            [Some(_), _] => return in_the_way(path, "was changed after the last export"),
            [None, _] => return in_the_way(path, "is not from an export"),
        }
    }
    Ok(outdated)
}

/// `None` if nothing is there. A link or a folder counts as a file with contents of its own.
fn contents(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::symlink_metadata(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Ok(found) if !found.is_file() => Ok(Some(Vec::new())),
        _ => fs::read(path).map(Some).map_err(|cause| cannot_write(path, cause)),
    }
}

/// Git may change the ends of lines, so they do not count.
fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    bytes.split(|&byte| byte == b'\r').for_each(|piece| crc.update(piece));
    crc.sum()
}

fn write_file(path: &Path, text: &str) -> io::Result<()> {
    make_parent(path)?;
    let mut file = fs::File::create_new(path)?;
    file.write_all(text.as_bytes())?;
    synced(file.sync_all())
}

/// Makes each move in turn. If one fails, those before it are undone.
fn move_all(moves: &[[impl AsRef<Path>; 2]]) -> io::Result<()> {
    for (done, [from, to]) in moves.iter().enumerate() {
        if let Err(cause) = make_parent(to.as_ref()).and_then(|()| fs::rename(from, to)) {
            moves[..done].iter().rev().for_each(|[from, to]| _ = fs::rename(to, from));
            return Err(cause);
        }
    }
    Ok(())
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
