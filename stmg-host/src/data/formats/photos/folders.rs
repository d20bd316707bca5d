//! Which images a folder holds, and the split and class of each.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::decode::is_image;
use crate::data::Labels;
use crate::data::formats::lower_name;
use crate::error::{Error, Result};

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
const TRAIN: [&str; 2] = ["train", "training"];
/// The first of these that exists is the test split.
const TEST: [&str; 5] = ["test", "testing", "val", "valid", "validation"];
const UNLABELLED: [&str; 2] = ["unlabelled", "unlabeled"];

/// The paths under `root`, in the order of their names, without litter.
fn walk(root: &Path, depth: usize) -> impl Iterator<Item = Result<PathBuf>> {
    let is_litter = |name: String| name.starts_with('.') || LITTER.contains(&name.as_str());
    let entries = WalkDir::new(root).max_depth(depth).follow_links(true).sort_by_file_name();
    let entries = entries.into_iter();
    let entries = entries
        .filter_entry(move |entry| entry.depth() == 0 || !is_litter(lower_name(entry.path())));
    entries.filter_map(move |entry| match entry {
        Ok(entry) => Some(Ok(entry.into_path())),
        Err(error) => {
            let path = error.path().unwrap_or(root);
            match error.io_error() {
                // A link back up the tree leads to images that are listed already.
                None => None,
                // A broken link counts if it is named like an image.
                Some(_) if !path.exists() => Some(Ok(path.into())),
                Some(_) if is_litter(lower_name(path)) => None,
                Some(cause) => Some(Err(Error::file(path, cause))),
            }
        }
    })
}

fn images(root: &Path, depth: usize) -> impl Iterator<Item = Result<PathBuf>> {
    walk(root, depth)
        .filter(|path| !path.as_ref().is_ok_and(|path| path.is_dir() || !is_image(path)))
}

fn has_images(root: &Path, depth: usize) -> Result<bool> {
    Ok(images(root, depth).next().transpose()?.is_some())
}

/// The folders in `root` that hold images at any depth.
fn subfolders(root: &Path) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for path in walk(root, 1).skip(1) {
        let path = path?;
        if path.is_dir() && has_images(&path, usize::MAX)? {
            folders.push(path);
        }
    }
    Ok(folders)
}

/// The folders of the training and the test split. Neither exists if there is no image.
pub(super) fn splits(root: &Path) -> Result<[Option<PathBuf>; 2]> {
    let folders = subfolders(root)?;
    let named = |names: &[&str]| {
        names
            .iter()
            .find_map(|&name| folders.iter().find(|folder| lower_name(folder) == name))
            .cloned()
    };
    let (train, test) = (named(&TRAIN), named(&TEST));
    let split_names = [&TRAIN[..], &TEST, &UNLABELLED].concat();
    let only_splits =
        folders.iter().all(|folder| split_names.contains(&lower_name(folder).as_str()));
    let has_loose = has_images(root, 1)?;
    // Beside `bus` and `car`, `train` is a class.
    if train.is_some() && test.is_some()
        || only_splits && (train.is_some() || test.is_some() && !has_loose)
    {
        return Ok([train, test]);
    }
    // Unpacking an archive often wraps its folder in another.
    if let ([only], false) = (&folders[..], has_loose) {
        let inner = splits(only)?;
        if inner[1].is_some() || lower_name(only) == lower_name(root) {
            return Ok(inner);
        }
    }
    Ok([(has_loose || !folders.is_empty()).then(|| root.into()), None])
}

/// The images of one split, or one image, with the names of the class folders as labels.
pub(super) fn list(root: &Path) -> Result<(Vec<PathBuf>, Option<Labels>)> {
    let mut files = images(root, usize::MAX).collect::<Result<Vec<_>>>()?;
    let class = |file: &PathBuf| {
        let folder = file.parent()?.strip_prefix(root).ok()?.iter().next()?;
        Some(folder.to_string_lossy().into_owned())
    };
    // `unlabelled` is never a class: alone it is the data, and beside classes it is left out.
    let is_unlabelled = |file: &PathBuf| {
        class(file).is_some_and(|name| UNLABELLED.contains(&name.to_lowercase().as_str()))
    };
    if files.iter().all(|file| is_unlabelled(file) || class(file).is_none()) {
        return Ok((files, None));
    }
    files.retain(|file| !is_unlabelled(file));
    let labels = Labels::from_names(files.iter().filter_map(class));
    let Some(loose) = files.iter().find(|file| class(file).is_none()) else {
        return Ok((files, Some(labels)));
    };
    if labels.classes().len() > 1 && 2 * labels.indices().len() > files.len() {
        let cause =
            "lies beside the class folders, so it has no class; move it into one, or elsewhere";
        return Err(Error::file(loose, cause));
    }
    Ok((files, None))
}
