//! What a folder's or a file's name says about its part in a data set.

use std::path::Path;

/// The part that a split plays, in the order in which one is preferred for testing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Split {
    Train,
    Test,
    Validation,
    Unlabelled,
}

const SPLITS: [(Split, &str); 4] = [
    (Split::Train, "train training trainval trn"),
    (Split::Test, "test testing tst t10k holdout heldout"),
    (Split::Validation, "val valid validation validate validating dev eval evaluation"),
    (Split::Unlabelled, "unlabelled unlabeled"),
];
/// Words that say nothing of what a folder holds.
const FILLERS: &str = "set sets data dataset datasets image images img imgs photos pictures pics \
    split dir folder files samples audio recordings jpg jpeg png";
/// Folders that mark up the samples beside them.
const ANNOTATIONS: &str = "groundtruth annotations segmentationclass segmentationobject";

pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The words of a name in lower case: `TrainSet_v2` has `train`, `set`, `v` and `2`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for c in name.replace("t10k", "test").chars() {
        let continues = previous.is_alphanumeric()
            && previous.is_numeric() == c.is_numeric()
            && !(previous.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if continues => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        previous = c;
    }
    words
}

fn words_of(path: &Path) -> Vec<String> {
    words(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// A name with a split's word in it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SplitName {
    pub split: Split,
    /// The other words that mean something: `seg` of `seg_train`, but `tube` of `test_tube` too.
    pub rest: Vec<String>,
}

impl SplitName {
    pub fn of(path: &Path) -> Option<Self> {
        Self::among(words_of(path))
    }

    pub fn among(mut words: Vec<String>) -> Option<Self> {
        let split_of = |word: &str| {
            let starts = |name: &str| {
                word.strip_prefix(name).is_some_and(|end| end.is_empty() || is_among(end, FILLERS))
            };
            SPLITS.iter().find(|(_, names)| names.split(' ').any(starts)).map(|&(split, _)| split)
        };
        let (at, split) =
            words.iter().enumerate().rev().find_map(|(at, word)| Some((at, split_of(word)?)))?;
        words.remove(at);
        words.retain(|word| !is_among(word, FILLERS) && !word.starts_with(char::is_numeric));
        Some(Self { split, rest: words })
    }

    /// Whether the name can mean little else.
    pub fn is_plain(&self) -> bool {
        self.rest.is_empty()
    }
}

pub(super) fn is_unlabelled(folder: &Path) -> bool {
    SplitName::of(folder).is_some_and(|name| name.split == Split::Unlabelled && name.is_plain())
}

pub(super) fn is_annotation(folder: &Path) -> bool {
    is_among(&words_of(folder).concat(), ANNOTATIONS)
}

/// Whether a folder that is alone in its parent is named for no class, like `images`.
pub(super) fn is_container(folder: &Path) -> bool {
    let words = words_of(folder);
    let is_filler = |word: &String| is_among(word, FILLERS) || is_among(word, "all unknown");
    !words.is_empty() && words.iter().all(is_filler)
        || SplitName::of(folder).is_some_and(|name| name.is_plain())
        || folder.parent().is_some_and(|parent| parent.file_name() == folder.file_name())
}

/// Whether a folder is named for the one class that a detector of novelty learns from.
pub(super) fn is_normal_class(folder: &Path) -> bool {
    is_normal_name(&folder.file_name().unwrap_or_default().to_string_lossy())
}

/// Whether a label is a usual one for samples with no defect.
pub fn is_normal_name(name: &str) -> bool {
    is_among(&words(name).concat(), "good normal ok")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_names_are_plain() {
        let plain =
            |name| SplitName::of(Path::new(name)).filter(SplitName::is_plain).map(|n| n.split);
        for name in ["TRAIN", "training_set", "TrainData", "trainset", "train2017", "Train Images"]
        {
            assert_eq!(plain(name), Some(Split::Train), "{name}");
        }
        assert_eq!(plain("images-val"), Some(Split::Validation));
        for name in ["test_tube", "bullet_train", "trainer", "contest", "valve", "device"] {
            assert_eq!(plain(name), None, "{name}");
        }
    }
}
