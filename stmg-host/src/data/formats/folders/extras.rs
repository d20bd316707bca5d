//! Noticing masks and thumbnails that lie among the photos which they were made from.

use std::collections::HashMap;
use std::path::Path;

use super::Listing;
use super::names::{is_among, words};

const MARKS: &str = "mask masks seg segmentation segmentations gt thumb thumbs thumbnail \
    thumbnails preview previews small annotated overlay";

/// Such files are read as samples of their own, which is seldom meant.
pub(super) fn warning(listing: &Listing) -> Option<String> {
    let is_mark = |word: &String| is_among(word, MARKS);
    let stem_words = |file: &Path| words(&file.file_stem().unwrap_or_default().to_string_lossy());
    let marked_folder = |file: &Path| {
        let class = listing.folder_of(file).filter(|_| listing.labels.is_some());
        let folder =
            file.parent().filter(|&folder| Some(folder) != class && folder != listing.root)?;
        let name = folder.file_name()?.to_string_lossy();
        words(&name).iter().any(is_mark).then(|| name.into_owned())
    };
    let mut stems = HashMap::<_, Vec<&Path>>::new();
    for file in &listing.files {
        let mut words = stem_words(file);
        words.retain(|word| !is_mark(word));
        stems
            .entry((listing.folder_of(file).filter(|_| listing.labels.is_some()), words))
            .or_default()
            .push(file);
    }
    // The pattern that would leave a file out, if it is marked.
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
    let (file, photo, pattern) = extras.iter().min()?;
    Some(format!(
        "{} files have the stem of another in their class, as masks and thumbnails do, and are read \
         as samples: {} beside {}. To leave them out, set `exclude` to '{pattern}'",
        extras.len(),
        file.display(),
        photo.display(),
    ))
}
