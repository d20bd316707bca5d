//! How lists share pictures with objects between training and testing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Found, Pictures};
use crate::interpret::listing::Share;
use crate::interpret::words::{Split, SplitName, split_of, stem_words};
use crate::read::boxes::Yolo;
use crate::read::file::{File, Format};
use crate::read::name::{has_extension, lower_name};
use crate::read::picture::is_image;
use crate::read::text;
use crate::read::tree::Folder;

/// Beside a test, a list for validation is trained on.
pub fn shares(root: &Folder) -> Option<[Share; 2]> {
    let is_list = |file: &File| match file.format {
        Format::Text => {
            let words = stem_words(&file.path).into_iter().filter(|it| it != "autosplit");
            SplitName::among(words.collect()).is_some_and(|it| it.is_plain())
        }
        _ => has_extension(&file.path, "json csv tsv") && split_of(&file.path).is_some(),
    };
    let (mut files, settings) =
        (root.all(is_list), root.all(|it| has_extension(&it.path, "yaml yml")));
    // Pascal VOC has lists for other tasks beside these.
    let is_main = |file: &&File| file.path.parent().is_some_and(|it| lower_name(it) == "main");
    if files.iter().any(is_main) {
        files.retain(is_main);
    }
    let found = (files.len() > 1 || !settings.is_empty()).then(|| Found::under(root).ok())???;
    let pictures = Pictures::under(root);
    // What is no one picture stays as it is written, for the error.
    let meant = |file: &File, written: &str| {
        let whole =
            if is_image(Path::new(written)) { written.into() } else { format!("{written}.png") };
        PathBuf::from(
            pictures
                .meant(&file.path, &whole.replace('\\', "/"))
                .into_iter()
                .exactly_one()
                .unwrap_or(Path::new(written)),
        )
    };
    let listed = |file: &File| -> Vec<PathBuf> {
        let own = found.annotations.iter().filter(|it| it.origin == file.path);
        match file.format {
            Format::Text => {
                text::lines(file).unwrap_or_default().iter().map(|it| meant(file, it)).collect()
            }
            _ => own.map(|it| meant(file, &it.picture)).collect(),
        }
    };
    let mut lists = files
        .into_iter()
        .filter_map(|it| Some((split_of(&it.path)?, it, listed(it))))
        .collect_vec();
    for file in settings {
        for (split, folder) in Yolo::of(file).map(|it| it.folders).unwrap_or_default() {
            let within =
                pictures.all().filter(|it| it.ancestors().skip(1).any(|it| it.ends_with(&folder)));
            let within = within.map(PathBuf::from).collect_vec();
            lists.extend(split_of(Path::new(split)).map(|split| (split, file, within)));
        }
    }
    lists.retain(|it| !it.2.is_empty() && it.0 != Split::Unlabelled);
    let tested = [Split::Test, Split::Validation]
        .into_iter()
        .find(|&split| lists.iter().any(|it| it.0 == split))?;
    let (test, train): (Vec<_>, Vec<_>) = lists.iter().partition(|it| it.0 == tested);
    let [tested, trained] =
        [&test, &train].map(|all| HashSet::from_iter(all.iter().flat_map(|it| it.2.clone())));
    let list = train.iter().max_by_key(|it| (it.0 == Split::Train, it.2.len()))?.1.clone();
    let trained = Some(&trained - &tested).filter(|it: &HashSet<_>| !it.is_empty())?;
    Some([
        Share::Pictures { list, paths: trained },
        Share::Pictures { list: test[0].1.clone(), paths: tested },
    ])
}
