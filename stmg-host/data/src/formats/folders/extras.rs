//! Noticing files and folders that are read as samples or as classes, but were seldom meant so.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::Listing;
use super::names::{is_among, words};
use crate::some_of;

const MARKS: &str = "mask masks seg segmentation segmentations gt thumb thumbs thumbnail \
    thumbnails preview previews small annotated overlay label labels annotations";
/// `mask` alone is a class of faces.
const FOLDERS_OF_EXTRAS: &str = "masks thumbs thumbnails previews segmentations";
/// Any other word marks files once this many have it on top of another's name.
const FEWEST_MARKED: usize = 3;

fn stem_words(file: &Path) -> Vec<String> {
    words(&file.file_stem().unwrap_or_default().to_string_lossy())
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// A file that goes with another, and the pattern that would leave it out.
type Extra<'a> = (&'a Path, &'a Path, String);

/// Of masks and thumbnails that lie among the photos which they were made from.
pub(super) fn warning(listing: &Listing) -> Option<String> {
    let finders = [marked, affixed, in_own_folders];
    let extras = finders.iter().map(|find| find(listing)).find(|found| !found.is_empty())?;
    let (file, photo, pattern) = extras.iter().min()?;
    Some(format!(
        "{} files have the stem of another, as masks and thumbnails do, and are read as samples: {} \
         beside {}. To leave them out, set `exclude` to '{pattern}'",
        extras.len(),
        file.display(),
        photo.display(),
    ))
}

fn class_of<'a>(listing: &Listing, file: &'a Path) -> Option<&'a Path> {
    listing.folder_of(file).filter(|_| listing.labels.is_some())
}

/// Those with a usual word in their name or their folder's, or with just another extension.
fn marked(listing: &Listing) -> Vec<Extra<'_>> {
    let is_mark = |word: &String| is_among(word, MARKS);
    let marked_folder = |file: &Path| {
        let class = class_of(listing, file);
        let folder =
            file.parent().filter(|&folder| Some(folder) != class && folder != listing.root)?;
        Some(name(folder)).filter(|name| words(name).iter().any(is_mark))
    };
    let mut stems = HashMap::<_, Vec<&Path>>::new();
    for file in &listing.files {
        let mut words = stem_words(file);
        words.retain(|word| !is_mark(word));
        stems.entry((class_of(listing, file), words)).or_default().push(file);
    }
    let pattern = |file: &Path| {
        let in_name =
            || stem_words(file).into_iter().find(is_mark).map(|word| format!("*{word}*.*"));
        marked_folder(file).or_else(in_name)
    };
    let mut extras = Vec::new();
    for files in stems.values().filter(|files| files.len() > 1) {
        let Some(&photo) = files.iter().find(|file| pattern(file).is_none()) else { continue };
        extras.extend(files.iter().filter(|&&file| file != photo).filter_map(|&file| {
            let is_twin = file.with_extension("") == photo.with_extension("");
            let by_type = || Some(format!("*.{}", file.extension()?.display())).filter(|_| is_twin);
            Some((file, photo, pattern(file).or_else(by_type)?))
        }));
    }
    extras
}

/// Those named as another in their folder is, with one and the same word before or after it.
fn affixed(listing: &Listing) -> Vec<Extra<'_>> {
    let stems: HashMap<_, _> = listing
        .files
        .iter()
        .filter_map(|it| Some(((it.parent(), it.file_stem()?.to_str()?), it)))
        .collect();
    let mut by_pattern = BTreeMap::<_, Vec<_>>::new();
    for (&(folder, stem), file) in &stems {
        for (at, _) in stem.match_indices(['_', '-', '.', ' ']) {
            let (before, after) = (&stem[..at], &stem[at + 1..]);
            let is_word = |affix: &str| affix.contains(char::is_alphabetic);
            if let Some(photo) = stems.get(&(folder, before)).filter(|_| is_word(after)) {
                by_pattern.entry(format!("*{}.*", &stem[at..])).or_default().push((file, photo));
            }
            // `cat_1` beside `1` is more likely from another source, unless the word is short.
            let is_numbered = after.parse::<u64>().is_ok() && before.len() > 2;
            if let Some(photo) =
                stems.get(&(folder, after)).filter(|_| is_word(before) && !is_numbered)
            {
                by_pattern.entry(format!("{}*", &stem[..=at])).or_default().push((file, photo));
            }
        }
    }
    let commonest = by_pattern.into_iter().max_by_key(|(_, files)| files.len());
    let (pattern, files) = commonest.filter(|it| it.1.len() >= FEWEST_MARKED).unwrap_or_default();
    files
        .into_iter()
        .map(|(file, photo)| (file.as_path(), photo.as_path(), pattern.clone()))
        .collect()
}

/// Those in a folder such as `masks` that would be taken for a class.
fn in_own_folders(listing: &Listing) -> Vec<Extra<'_>> {
    let mark = |file: &Path| {
        words(&name(class_of(listing, file)?))
            .pop()
            .filter(|word| is_among(word, FOLDERS_OF_EXTRAS))
    };
    let plain = |file: &Path| {
        Vec::from_iter(stem_words(file).into_iter().filter(|word| !is_among(word, MARKS)))
    };
    let (extras, photos): (Vec<_>, Vec<_>) =
        listing.files.iter().partition(|it| mark(it).is_some());
    if extras.is_empty() {
        return Vec::new();
    }
    let photos: HashMap<_, _> = photos.into_iter().map(|it| (plain(it), it.as_path())).collect();
    let extras = extras.into_iter().map(|file| file.as_path());
    extras
        .filter_map(|file| Some((file, *photos.get(&plain(file))?, format!("*{}", mark(file)?))))
        .collect()
}

/// Of class folders that all hold the same folders, which may be the real classes.
pub(super) fn nested_classes(listing: &Listing) -> Option<String> {
    let mut inner = BTreeMap::<_, BTreeSet<_>>::new();
    for file in listing.files.iter().filter(|_| listing.table.is_none()) {
        let class = class_of(listing, file)?;
        let folder = file.parent()?.strip_prefix(class).ok()?.components().next()?;
        inner.entry(name(class)).or_default().insert(folder.as_os_str().to_string_lossy());
    }
    let first = inner.values().next().filter(|first| first.len() > 1 && inner.len() > 1)?;
    inner.values().all(|own| own == first).then(|| {
        format!(
            "{} are taken for the classes, but each holds the same folders: {}. If those are the \
             classes, give one of the outer folders, and another as `test`. If they are people or \
             days, name them with `group_by`",
            some_of(inner.keys()),
            some_of(first),
        )
    })
}
