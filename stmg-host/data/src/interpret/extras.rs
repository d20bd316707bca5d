//! Pictures that are no samples, though they lie among them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use itertools::Itertools;
use stmg_base::error::Result;

use super::listing::{Item, Listing};
use super::words::{DERIVED, FOLDERS_OF_DERIVED, name_words, stem_words};
use crate::read::name::name;
use crate::read::picture::Photo;
use crate::read::tree::Patterns;

/// Any other word marks files once this many have it on top of another's name.
const FEWEST_MARKED: usize = 3;
/// A mask has at most this many levels, and so has nearly all of one that was saved as JPEG.
const MASK_LEVELS: usize = 8;

/// A picture that goes with another, and the pattern that would leave it out.
type Extra<'a> = (&'a Item, &'a Item, String);

/// Refuses masks and thumbnails that lie among the photos which they were made from.
pub fn check_pictures(listing: &Listing, included: &Patterns) -> Result<()> {
    for find in [marked, affixed, in_own_folders] {
        let mut extras = find(listing);
        extras.retain(|(extra, ..)| !included.cover(&extra.name));
        if let Some((extra, photo, pattern)) = extras.iter().min_by_key(|(extra, ..)| &extra.name) {
            return Err(extra.file().error(format!(
                "looks like a mask or a thumbnail of {}, as {} files do in all. Leave them out \
                 with `exclude` '{pattern}', or if they are samples give `include` '{pattern}'",
                photo.name.display(),
                extras.len(),
            )));
        }
    }
    Ok(())
}

/// Whether a picture is much smaller than another, or has few levels where that has many.
fn looks_derived(extra: &Item, photo: &Item) -> bool {
    let look = |item: &Item| {
        let photo = Photo::open(item.file().place()).ok()?;
        let (area, mut counts) = (photo.shape.height * photo.shape.width, [0_usize; 256]);
        photo.bytes().iter().for_each(|&level| counts[usize::from(level)] += 1);
        counts.sort_unstable();
        let commonest: usize = counts[256 - MASK_LEVELS..].iter().sum();
        Some((area, 10 * commonest >= 9 * counts.iter().sum::<usize>()))
    };
    look(extra).zip(look(photo)).is_some_and(|((area, is_flat), (whole, is_flat_too))| {
        2 * area <= whole || is_flat && !is_flat_too
    })
}

/// Those with a usual word in their name or their folder's, or with just another extension.
fn marked(listing: &Listing) -> Vec<Extra<'_>> {
    let stems =
        listing.items.iter().into_group_map_by(|it| (listing.folder_of(it, 0), plain_words(it)));
    let pattern = |item: &Item| {
        let is_inner = |&it: &&Path| Some(it) != listing.folder_of(item, 0) && it != listing.root;
        let folder =
            item.name.parent().filter(is_inner).filter(|it| DERIVED.any_of(&name_words(it)));
        let word = || stem_words(&item.name).into_iter().find(|word| DERIVED.has(word));
        folder.map(name).or_else(|| word().map(|word| format!("*{word}*.*")))
    };
    let (mut extras, mut twins) = (Vec::new(), Vec::new());
    for items in stems.values().filter(|items| items.len() > 1) {
        let Some(&photo) = items.iter().find(|item| pattern(item).is_none()) else { continue };
        for &item in items.iter().filter(|item| item.name != photo.name) {
            match pattern(item) {
                Some(pattern) => extras.push((item, photo, pattern)),
                None if item.name.with_extension("") == photo.name.with_extension("") => {
                    twins.extend([(item, photo), (photo, item)]);
                }
                None => {}
            }
        }
    }
    let by_type = twins.into_iter().filter_map(|(extra, photo)| {
        Some((extra, photo, format!("*.{}", extra.name.extension()?.display())))
    });
    if extras.is_empty() { confirmed(by_type, 1) } else { extras }
}

fn plain_words(item: &Item) -> Vec<String> {
    stem_words(&item.name).into_iter().filter(|word| !DERIVED.has(word)).collect()
}

/// Those of the first pattern that enough have, and whose pictures bear it out. A turned or
/// brightened copy is a sample.
fn confirmed<'a>(extras: impl Iterator<Item = Extra<'a>>, fewest: usize) -> Vec<Extra<'a>> {
    const TRIED: usize = 8;
    let mut by_pattern = BTreeMap::<_, Vec<_>>::new();
    extras.for_each(|extra| by_pattern.entry(extra.2.clone()).or_default().push(extra));
    let mut kinds: Vec<_> = by_pattern.into_values().filter(|it| it.len() >= fewest).collect();
    kinds.sort_by_key(|extras| std::cmp::Reverse(extras.len()));
    kinds.iter_mut().for_each(|extras| extras.sort_by_key(|(extra, ..)| &extra.name));
    let is_borne_out =
        |extras: &Vec<Extra>| extras.iter().take(fewest).all(|it| looks_derived(it.0, it.1));
    kinds.into_iter().take(TRIED).find(is_borne_out).unwrap_or_default()
}

/// Those named as another in their folder is, with one and the same word before or after it.
fn affixed(listing: &Listing) -> Vec<Extra<'_>> {
    let (mut stems, mut extras) = (HashMap::new(), Vec::new());
    for item in &listing.items {
        let stem = item.name.file_stem().and_then(|stem| stem.to_str());
        stems.extend(stem.map(|stem| ((item.name.parent(), stem), item)));
    }
    for (&(folder, stem), &item) in &stems {
        for (at, _) in stem.match_indices(['_', '-', '.', ' ']) {
            let (before, after) = (&stem[..at], &stem[at + 1..]);
            let is_word = |affix: &str| affix.contains(char::is_alphabetic);
            if let Some(&photo) = stems.get(&(folder, before)).filter(|_| is_word(after)) {
                extras.push((item, photo, format!("*{}.*", &stem[at..])));
            }
            // `cat_1` beside `1` is more likely from another source, unless the word is short.
            let is_affix = is_word(before) && (after.parse::<u64>().is_err() || before.len() <= 2);
            if let Some(&photo) = stems.get(&(folder, after)).filter(|_| is_affix) {
                extras.push((item, photo, format!("{}*", &stem[..=at])));
            }
        }
    }
    confirmed(extras.into_iter(), FEWEST_MARKED)
}

/// Those in a folder such as `masks` that would be taken for a class.
fn in_own_folders(listing: &Listing) -> Vec<Extra<'_>> {
    let mark = |item: &Item| {
        let last = name_words(listing.folder_of(item, 0)?).pop();
        last.filter(|it| FOLDERS_OF_DERIVED.has(it) || it == "labels")
    };
    let (extras, photos): (Vec<_>, Vec<_>) =
        listing.items.iter().partition(|it| mark(it).is_some());
    if extras.is_empty() {
        return Vec::new();
    }
    let photos: HashMap<_, _> = photos.into_iter().map(|it| (plain_words(it), it)).collect();
    let extra = |item| Some((item, *photos.get(&plain_words(item))?, format!("*{}", mark(item)?)));
    extras.into_iter().filter_map(extra).collect()
}
