//! Writing the folder: whole or not at all, and over nothing but an earlier export's own files.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use stmg_base::error::{Error, Result};
use stmg_base::folder::OutputFolder;
use stmg_base::output::cannot_write;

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
    let mut output = OutputFolder::create(folder)?;
    let checksums = files.iter().map(|(path, text)| (path.clone(), checksum(text.as_bytes())));
    let record = Record { name: name.into(), checksums: checksums.collect() };
    let outdated = outdated_files(folder, &record)?;
    let text = serde_json::to_string_pretty(&record);
    // As the first, it is in whatever part of an export a kill may leave.
    files.insert(0, (RECORD.into(), text.map_err(|it| cannot_write(folder, it.into()))? + "\n"));
    for (path, text) in &files {
        output.file(path)?.write_all_and_commit(text.as_bytes())?;
    }
    output.commit(&outdated)?;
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
