//! Files that each hold many samples, their labels beside them, and the splits that they make.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use stmg_base::error::{Error, Result};

use super::words::{OF_LABELS, OF_SAMPLES, Split, SplitName, stem_words};
use crate::read::file::{File, Format};
use crate::read::name::{name, stem};
use crate::read::tree::Folder;
use crate::read::{cifar, idx, npy};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    Npy,
    Idx,
    Stl,
    Cifar,
    Series,
    Table,
}

pub struct Bundle {
    pub reader: Reader,
    /// Only CIFAR has several.
    pub files: Vec<File>,
    pub labels: Option<File>,
}

/// The bundles of a folder.
#[derive(Default)]
pub struct Bundles {
    /// For training, for testing, and unlabelled.
    pub splits: [Option<Bundle>; 3],
    pub unused: Vec<PathBuf>,
}

impl Bundle {
    /// One file, by its content where it has a signature.
    pub fn of_file(file: &File) -> Result<Option<Self>> {
        let reader = match file.format {
            _ if file.head()?.starts_with(npy::MAGIC) => Reader::Npy,
            _ if idx::is_idx(file) => Reader::Idx,
            // The files have no header, so only the name tells them apart.
            Format::Binary if file.lower_name().ends_with("_x.bin") => Reader::Stl,
            Format::Binary => Reader::Cifar,
            Format::Series => Reader::Series,
            Format::Sheet | Format::Text => Reader::Table,
            _ => return Ok(None),
        };
        Ok(Some(Self::new(reader, file)))
    }

    pub fn new(reader: Reader, file: &File) -> Self {
        Self { reader, files: vec![file.clone()], labels: labels_beside(reader, file) }
    }

    /// The one file, or the folder of several.
    pub fn place(&self) -> &Path {
        let first = &self.files[0].path;
        first.parent().filter(|_| self.files.len() > 1).unwrap_or(first)
    }
}

/// The same for `x.idx3-ubyte` and `x-idx3-ubyte.gz`.
pub fn idx_name(name: &str) -> String {
    name.trim_end_matches(".gz").replace(".idx", "-idx")
}

fn labels_beside(reader: Reader, file: &File) -> Option<File> {
    let own = file.lower_name();
    let wanted = match reader {
        Reader::Idx => idx_name(&own).replace("images", "labels").replace("idx3", "idx1"),
        Reader::Stl => own.replace("_x.bin", "_y.bin"),
        Reader::Cifar | Reader::Series => return None,
        Reader::Npy | Reader::Table => return paired_labels(file),
    };
    file.siblings(|other| idx_name(other) == wanted && wanted != idx_name(&own)).into_iter().next()
}

fn paired_labels(file: &File) -> Option<File> {
    let own = Name::of(&file.path);
    // A table called `train` or `data` has its labels within.
    let is_bare = |word: &String| word == "x" || word == "features";
    let has_own = file.is_text() && !stem_words(&file.path).iter().any(is_bare);
    if own.is_labels || has_own || !own.is_marked && own.split.is_none() {
        return None;
    }
    let may_be = |name: &str| name.contains(['y', 'l', 't']) || name.starts_with("arr_1");
    let has_extension =
        |name: &str| Path::new(name).extension() == Path::new(&file.lower_name()).extension();
    file.siblings(|name| may_be(name) && has_extension(name)).into_iter().find(|other| {
        let other = Name::of(&other.path);
        other.is_labels && (other.split, &other.rest) == (own.split, &own.rest)
    })
}

/// What a file's name says of it.
struct Name {
    split: Option<Split>,
    /// Whether it has a word for samples or for labels.
    is_marked: bool,
    is_labels: bool,
    /// The other words, which samples and their labels share.
    rest: Vec<String>,
}

impl Name {
    fn of(path: &Path) -> Self {
        let mut words = match &*stem(path) {
            // What NumPy calls the arrays of an NPZ file that were given no names.
            "arr_0" => vec!["x".into()],
            "arr_1" => vec!["y".into()],
            // The archive has `CricketX` and `CricketY`.
            _ if is_of_ucr(path) => {
                stem(path).to_lowercase().rsplitn(2, '_').map(String::from).collect()
            }
            _ => stem_words(path).into_iter().flat_map(unglued).collect(),
        };
        let (count, is_labels) = (words.len(), OF_LABELS.any_of(&words));
        words.retain(|word| !OF_SAMPLES.has(word) && !OF_LABELS.has(word));
        let is_marked = words.len() < count;
        let split_of = |word: &String| SplitName::among(vec![word.clone()]).map(|name| name.split);
        let at = words.iter().rposition(|word| split_of(word).is_some());
        let split = at.and_then(|at| split_of(&words.remove(at)));
        Self { split, is_marked, is_labels, rest: words }
    }
}

/// Whether a file is named as those of the UCR archive are.
pub fn is_of_ucr(path: &Path) -> bool {
    stem(path).ends_with("_TRAIN") || stem(path).ends_with("_TEST")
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

impl Bundles {
    fn if_any(self) -> Option<Self> {
        self.splits[..2].iter().any(Option::is_some).then_some(self)
    }

    /// Those whose names leave no doubt, such as `train_x.npy`, whatever else the folder holds.
    pub fn evident(folder: &Folder) -> Result<Option<Self>> {
        let is_plain = |name: &Name| name.split.is_some() && name.is_marked;
        let arrays = by_name(folder, Reader::Npy, |file| file.format == Format::Npy, is_plain)?;
        arrays.map_or_else(|| standard(folder), |arrays| Ok(Some(arrays)))
    }

    /// Arrays or series under any names, or else tables that are named after their splits.
    pub fn possible(folder: &Folder) -> Result<Option<Self>> {
        let is_named = |name: &Name| name.split.is_some() || name.is_marked;
        let is_ucr_text = |file: &File| file.format == Format::Text && is_of_ucr(&file.path);
        let kinds: [&dyn Fn() -> Result<_>; 4] = [
            &|| by_name(folder, Reader::Npy, |file| file.format == Format::Npy, |_| true),
            &|| by_name(folder, Reader::Series, |file| file.format == Format::Series, |_| true),
            &|| by_name(folder, Reader::Table, |file| file.format == Format::Sheet, is_named),
            &|| by_name(folder, Reader::Table, is_ucr_text, is_named),
        ];
        kinds.iter().find_map(|find| find().transpose()).transpose()
    }
}

/// MNIST, STL-10 or CIFAR, under the names that they are shipped with.
fn standard(folder: &Folder) -> Result<Option<Bundles>> {
    let named = |accept: &dyn Fn(&str) -> bool| {
        let files =
            folder.files.iter().filter(|it| matches!(it.format, Format::Idx | Format::Binary));
        Vec::from_iter(files.filter(|file| accept(&file.lower_name())).cloned())
    };
    let idx = |splits: &[&str]| {
        let is_split =
            |name: &str, split| idx_name(name).ends_with(&format!("{split}-images-idx3-ubyte"));
        let files = named(&|name| splits.iter().any(|split| is_split(name, split)));
        // The same file, packed and unpacked, is one choice.
        match files.iter().unique_by(|file| idx_name(&file.lower_name())).next_tuple() {
            Some((first, second)) => Err(both(folder, first, second)),
            None => Ok(files.first().map(|file| Bundle::new(Reader::Idx, file))),
        }
    };
    let stl =
        |wanted: &str| named(&|name| name == wanted).first().map(|it| Bundle::new(Reader::Stl, it));
    let cifar = |accept: &dyn Fn(&str) -> bool| {
        let files = Some(named(accept)).filter(|files| !files.is_empty());
        files.map(|files| Bundle { reader: Reader::Cifar, files, labels: None })
    };
    let sets = [
        [idx(&["train"])?, idx(&["t10k", "test"])?, None],
        ["train_x.bin", "test_x.bin", "unlabeled_x.bin"].map(stl),
        [
            cifar(&cifar::is_batch).or_else(|| cifar(&|name| name == "train.bin")),
            cifar(&|name| name == "test_batch.bin").or_else(|| cifar(&|name| name == "test.bin")),
            None,
        ],
    ];
    Ok(sets.into_iter().find_map(|splits| Bundles { splits, unused: Vec::new() }.if_any()))
}

fn both(folder: &Folder, one: &File, other: &File) -> Error {
    let [one, other] = [one, other].map(|file| name(&file.path));
    Error::file(&folder.path, format!("holds both {one} and {other}; give one file"))
}

/// The splits among a folder's files of one format whose names are accepted.
fn by_name(
    folder: &Folder,
    reader: Reader,
    is_of_format: impl Fn(&File) -> bool,
    accept: impl Fn(&Name) -> bool,
) -> Result<Option<Bundles>> {
    let files = folder.files.iter().filter(|file| is_of_format(file));
    let mut named: Vec<_> = files.map(|file| (Name::of(&file.path), file)).collect();
    named.sort_by_key(|(name, _)| (name.rest.len(), !name.is_marked));
    let best = |split: Option<Split>| {
        let mut fitting =
            named.iter().filter(|(it, _)| it.split == split && !it.is_labels && accept(it));
        match [fitting.next(), fitting.next()] {
            [Some((one, first)), Some((other, second))]
                if (one.rest.len(), one.is_marked) == (other.rest.len(), other.is_marked) =>
            {
                Err(both(folder, first, second))
            }
            [first, _] => Ok(first.map(|(_, file)| Bundle::new(reader, file))),
        }
    };
    let train = best(Some(Split::Train)).transpose().or_else(|| best(None).transpose()).transpose();
    // Many tables with like names are logs.
    let others = named.iter().filter(|(name, _)| !name.is_labels && name.split.is_none()).count();
    if reader == Reader::Table && (train.is_err() || others > 2) {
        return Ok(None);
    }
    let mut train = train?;
    let [test, validation, unlabelled] = [Split::Test, Split::Validation, Split::Unlabelled]
        .map(|split| best(Some(split)).ok().flatten());
    let has_labels = |it: &Bundle| it.labels.is_some();
    let test = test.into_iter().chain(validation).find_or_first(has_labels);
    // Of just two arrays, one is the other's labels whatever that is called.
    if let (Some(train), [(one, _), (other, _)], Reader::Npy) = (&mut train, &named[..], reader)
        && one.split.zip(other.split).is_none_or(|(one, other)| one == other)
        && let Some((_, labels)) = named.iter().find(|(name, _)| name.is_labels)
    {
        train.labels = Some((*labels).clone());
    }
    let splits = [train, test, unlabelled];
    let is_taken = |file: &File| splits.iter().flatten().any(|it| it.files[0].path == file.path);
    let unused = named.iter().filter(|(name, file)| !name.is_labels && !is_taken(file));
    let unused = unused.map(|(_, file)| file.path.clone()).collect();
    Ok(Bundles { splits, unused }.if_any())
}
