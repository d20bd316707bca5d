//! Which picture marks the defect in which, as in MVTec's `ground_truth`.

use std::collections::HashMap;
use std::path::Path;

use super::listing::Listing;
use super::words::{DERIVED, is_annotation, stem_words};
use crate::read::file::{File, Format};
use crate::read::name::name;
use crate::read::tree::Folder;

/// The mask of each item, or nothing if none has one. It has the item's name, or that and a word such
/// as `mask`, in a folder that is called as the item's is.
pub fn of(listing: &Listing, root: &Folder) -> Vec<Option<File>> {
    let key = |path: &Path| {
        let words = Vec::from_iter(stem_words(path).into_iter().filter(|word| !DERIVED.has(word)));
        (path.parent().map(name), words)
    };
    let (mut folders, mut masks) = (Vec::from_iter(&root.folders), HashMap::new());
    while let Some(folder) = folders.pop() {
        if is_annotation(&folder.path) {
            masks.extend(
                folder
                    .all(|it| it.format == Format::Picture)
                    .into_iter()
                    .map(|it| (key(&it.path), it)),
            );
        } else if !folder.path.starts_with(&listing.root) {
            folders.extend(&folder.folders);
        }
    }
    let each = listing.items.iter().take_while(|_| !masks.is_empty());
    let all = Vec::from_iter(each.map(|item| masks.get(&key(&item.name)).copied().cloned()));
    if all.iter().any(Option::is_some) { all } else { Vec::new() }
}
