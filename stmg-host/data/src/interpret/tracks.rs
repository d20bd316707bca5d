//! The label tracks of recordings: Audacity's text files, and tables of starts and ends.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use stmg_base::error::Result;

use super::keyed::Keyed;
use super::listing::Listing;
use super::words::{LABELLING, Words, stem_words};
use crate::read::file::{File, Format};
use crate::read::track::{self, Span};
use crate::read::tree::Folder;

/// For each recording, its track and the spans in it.
pub type Tracks = Vec<Option<(File, Vec<Span>)>>;

/// The spans in a file, if it is a track of one recording.
pub fn read(file: &File, label_column: Option<&str>) -> Result<Option<Vec<Span>>> {
    match file.format {
        Format::Text if let Some(spans) = track::read(file)? => Ok(Some(spans)),
        _ => Keyed::open(file)?.map_or(Ok(None), |table| table.spans(label_column)),
    }
}

/// What a recording and its track have in common: `take 1` of `take1.wav`, `take1.wav.txt` and
/// `take1_labels.txt`.
fn key(path: &Path) -> (Option<PathBuf>, Vec<String>) {
    let mut words = stem_words(path);
    let is_mark = |word: &mut String| LABELLING.has(word) || Words("wav flac csv").has(word);
    while words.len() > 1 && words.pop_if(is_mark).is_some() {}
    (path.parent().map(Path::to_owned), words)
}

/// Finds the track beside each recording. One that was listed as a log is dropped.
pub fn beside(listing: &mut Listing, folder: &Folder, expects_events: bool) -> Result<Tracks> {
    let siblings = match &folder.files[..] {
        [only] if only.path == folder.path => {
            only.siblings(|name| name.ends_with(".txt") || name.ends_with(".csv"))
        }
        _ => Vec::new(),
    };
    let texts = folder.all(File::is_text).into_iter().chain(&siblings);
    let by_key = texts.into_group_map_by(|file| key(&file.path));
    let (mut found, mut taken) = (HashMap::new(), HashSet::new());
    // `take_events.csv` is a track beside `take.csv`, and a recording where there is no other.
    let is_marked = |name: &Path| LABELLING.any_of(&stem_words(name));
    let names = listing.items.iter().map(|item| &*item.name);
    let plain: HashSet<_> = names.filter(|name| !is_marked(name)).map(key).collect();
    let is_recording = |name: &Path| !is_marked(name) || !plain.contains(&key(name));
    for item in listing.items.iter().filter(|item| is_recording(&item.name)) {
        let others = by_key.get(&key(&item.name)).into_iter().flatten();
        for &file in others.filter(|file| item.files.iter().all(|(_, own)| own.path != file.path)) {
            // A transcript or a log under the same name is no track.
            let is_plain_log = file.format == item.file().format && !is_marked(&file.path);
            let spans = match file.format {
                _ if is_plain_log => None,
                Format::Text => track::read(file)?,
                _ if let Ok(Some(table)) = Keyed::open(file) => table.spans(None)?,
                _ => None,
            };
            if let Some(spans) = spans {
                taken.insert(&file.path);
                found.insert(item.name.clone(), (file.clone(), spans));
            }
        }
    }
    // Empty files alone are no sign of tracks, unless events are to be counted.
    if !expects_events && found.values().all(|(_, spans)| spans.is_empty()) {
        found.clear();
    }
    listing.items.retain(|item| !taken.contains(&item.name));
    Ok(listing.items.iter().map(|item| found.remove(&item.name)).collect())
}
