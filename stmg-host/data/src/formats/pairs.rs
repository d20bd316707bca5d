//! Files of samples and of labels that lie side by side, such as `x_train.npy` and `y_train.npy`.

use std::path::{Path, PathBuf};

use super::folders::names::{Split, SplitName, is_among, words};
use super::folders::walk::is_litter;
use super::{Candidate, Part, Parts, lower_name, sibling};
use crate::{Dataset, OpenOptions};
use stmg_base::error::{Error, Result};

const SAMPLE_WORDS: &str = "x xs data image images img imgs features samples inputs signals";
const LABEL_WORDS: &str = "y ys label labels lbl lbls target targets";

/// What a file's name says of it.
pub(super) struct Name {
    pub split: Option<Split>,
    /// Whether it has a word for samples or for labels.
    pub is_marked: bool,
    is_labels: bool,
    /// The other words, which samples and their labels share.
    rest: Vec<String>,
}

impl Name {
    fn of(path: &Path) -> Self {
        let mut words = match &*path.file_stem().unwrap_or_default().to_string_lossy() {
            // What NumPy calls the arrays of an NPZ file that were given no names.
            "arr_0" => vec!["x".into()],
            "arr_1" => vec!["y".into()],
            stem => words(stem).into_iter().flat_map(unglued).collect(),
        };
        let (count, is_labels) =
            (words.len(), words.iter().any(|word| is_among(word, LABEL_WORDS)));
        words.retain(|word| !is_among(word, SAMPLE_WORDS) && !is_among(word, LABEL_WORDS));
        let is_marked = words.len() < count;
        let split_of = |word: &String| SplitName::among(vec![word.clone()]).map(|name| name.split);
        let split = words
            .iter()
            .rposition(|word| split_of(word).is_some())
            .and_then(|at| split_of(&words.remove(at)));
        Self { split, is_marked, is_labels, rest: words }
    }
}

/// `xtrain` and `testy` are two words each.
fn unglued(word: String) -> Vec<String> {
    for letter in ["x", "y"] {
        let split = match word.strip_prefix(letter).or(word.strip_suffix(letter)) {
            Some("train" | "tr") => "train",
            Some("test" | "te") => "test",
            Some("val" | "valid") => "val",
            _ => continue,
        };
        return vec![letter.into(), split.into()];
    }
    vec![word]
}

/// The labels that go with a file of samples.
pub(super) fn labels_beside(path: &Path, is_of_format: fn(&Path) -> bool) -> Option<PathBuf> {
    let own = Some(Name::of(path))
        .filter(|own| !own.is_labels && (own.is_marked || own.split.is_some()))?;
    // A table called `train` or `data` has its labels within.
    if super::table::is_sheet(path)
        && !words(&lower_name(path)).iter().any(|word| is_among(word, "x features"))
    {
        return None;
    }
    sibling(path, |name| {
        let other = Name::of(Path::new(name));
        is_of_format(Path::new(name))
            && other.is_labels
            && (other.split, &other.rest) == (own.split, &own.rest)
    })
}

/// The splits among a folder's files of one format whose names are accepted.
pub(super) fn find(
    candidate: &Candidate,
    is_of_format: fn(&Path) -> bool,
    accept: fn(&Name) -> bool,
    open: fn(&Path, &OpenOptions) -> Result<Dataset>,
) -> Result<Option<Parts>> {
    let files = candidate
        .entries
        .iter()
        .filter(|file| is_of_format(file) && !is_litter(file) && file.is_file());
    let mut named: Vec<_> = files.map(|file| (Name::of(file), file)).collect();
    named.sort_by_key(|(name, _)| (name.rest.len(), !name.is_marked));
    let best = |split: Option<Split>| {
        let mut fitting =
            named.iter().filter(|(name, _)| name.split == split && !name.is_labels && accept(name));
        match [fitting.next(), fitting.next()] {
            [Some((one, first)), Some((other, second))]
                if (one.rest.len(), one.is_marked) == (other.rest.len(), other.is_marked) =>
            {
                Err([first, second].map(|file| file.file_name().unwrap_or_default().display()))
            }
            [first, _] => Ok(first.map(|(_, file)| (*file).clone())),
        }
    };
    let train =
        match best(Some(Split::Train)).transpose().or_else(|| best(None).transpose()).transpose() {
            Ok(train) => train,
            // Many tables with like names are logs.
            Err(_) if super::table::is_sheet(named[0].1) => return Ok(None),
            Err([one, other]) => {
                return Err(Error::file(
                    candidate.path,
                    format!("holds both {one} and {other}; give one file"),
                ));
            }
        };
    let others = named.iter().filter(|(name, _)| !name.is_labels && name.split.is_none()).count();
    if others > 2 && super::table::is_sheet(named[0].1) {
        return Ok(None);
    }
    let [test, validation, unlabelled] = [Split::Test, Split::Validation, Split::Unlabelled]
        .map(|split| best(Some(split)).ok().flatten());
    let has_labels = |file: &Option<PathBuf>| {
        file.as_ref().is_some_and(|file| labels_beside(file, is_of_format).is_some())
    };
    let test = if has_labels(&validation) && !has_labels(&test) {
        validation
    } else {
        test.or(validation)
    };
    let is_taken = |file: &PathBuf| {
        [&train, &test, &unlabelled].iter().any(|taken| taken.as_ref() == Some(file))
    };
    let (labels, unused): (Vec<_>, Vec<_>) =
        named.iter().filter(|(_, file)| !is_taken(file)).partition(|(name, _)| name.is_labels);
    let [beside, unused]: [Vec<PathBuf>; 2] =
        [labels, unused].map(|files| files.into_iter().map(|(_, file)| (*file).clone()).collect());
    let unlabelled =
        unlabelled.map(|file| Part::new(file.clone(), move |options| open(&file, options)));
    // Of just two arrays, one is the other's labels whatever that is called.
    if let ([labels], Some(file), [(one, _), (other, _)]) = (&beside[..], train.clone(), &named[..])
        && one.split.zip(other.split).is_none_or(|(one, other)| one == other)
        && !super::table::is_sheet(&file)
    {
        let labels = labels.clone();
        let train = Part::new(file.clone(), move |options| {
            open(
                &file,
                &OpenOptions { labels: options.labels.clone().or(Some(labels)), ..options.clone() },
            )
        });
        return Ok(Some(Parts { train: Some(train), beside, ..Parts::default() }));
    }
    Ok(Parts::of(train, test, open).map(|parts| Parts { unlabelled, unused, beside, ..parts }))
}
