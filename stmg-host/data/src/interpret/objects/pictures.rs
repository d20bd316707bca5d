//! Which picture a file of objects, or a line of a list, speaks of.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use itertools::Itertools;
use stmg_base::error::{Error, Result};

use crate::interpret::words::{self, Split, SplitName, split_of};
use crate::read::boxes::Annotation;
use crate::read::file::Format;
use crate::read::name::{name, stem};
use crate::read::tree::Folder;

pub struct Pictures<'a> {
    root: &'a Path,
    by_stem: HashMap<String, Vec<&'a Path>>,
    /// Those that have a folder of pictures.
    splits: Vec<Split>,
}

impl<'a> Pictures<'a> {
    pub fn under(root: &'a Folder) -> Self {
        let all =
            root.all(|it| it.format == Format::Picture).into_iter().map(|it| it.path.as_path());
        let all = all.filter(|it| {
            !it.ancestors().take_while(|it| *it != root.path).skip(1).any(words::is_annotation)
        });
        let mut own = Self {
            root: &root.path,
            by_stem: all.into_group_map_by(|it| stem(it)),
            splits: Vec::new(),
        };
        own.splits = own.all().filter_map(|it| own.split(it)).sorted().dedup().collect();
        own
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Path> {
        self.by_stem.values().flatten().copied()
    }

    fn split(&self, path: &Path) -> Option<Split> {
        let within = path.strip_prefix(self.root).unwrap_or(path);
        within.ancestors().skip(1).find_map(SplitName::of).map(|it| it.split)
    }

    /// The likeliest of those that have the stem of what the file at `origin` has written.
    pub fn meant(&self, origin: &Path, written: &str) -> Vec<&'a Path> {
        let (is_own_name, written) = (name(origin) == written, Path::new(written));
        let meant = origin.with_file_name("").join(written);
        let split = split_of(origin).filter(|_| !is_own_name).or(self.split(&meant));
        let split = split.filter(|it| self.splits.contains(it));
        let is_named = |picture: &Path| written.iter().count() > 1 && picture.ends_with(written);
        let likeness = |picture: &&Path| {
            let shared = picture.iter().filter(|part| meant.iter().contains(part)).count();
            (*picture == meant, picture.ends_with(written), self.split(picture) == split, shared)
        };
        let all = self.by_stem.get(&stem(written)).into_iter().flatten().copied();
        // Splits often number their pictures alike.
        all.filter(|it| {
            *it == meant || is_named(it) || self.split(it).zip(split).is_none_or(|(a, b)| a == b)
        })
        .max_set_by_key(likeness)
    }

    /// By the path of each one's picture. One that has none is an error, unless the user leaves pictures out.
    pub fn with(
        &self,
        annotations: Vec<Annotation>,
        may_lack: bool,
    ) -> Result<HashMap<&'a Path, Annotation>> {
        let mut all = HashMap::new();
        for annotation in annotations {
            let (origin, written) = (&annotation.origin, &annotation.picture);
            let cause = match self.meant(origin, written)[..] {
                [] if may_lack => continue,
                [] if name(origin) == *written => {
                    "gives objects, but no picture has its name".into()
                }
                [] => format!("gives the objects of {written:?}, but that picture is missing"),
                [first, second, ..] => {
                    format!(
                        "could speak of {} or of {}; leave one out with `exclude`",
                        first.display(),
                        second.display()
                    )
                }
                [only] => {
                    match all.entry(only) {
                        Entry::Vacant(it) => _ = it.insert(annotation),
                        Entry::Occupied(it) => join(it.into_mut(), annotation, only)?,
                    }
                    continue;
                }
            };
            return Err(Error::file(origin, cause));
        }
        Ok(all)
    }
}

/// Two files may say the same of a picture, or each give classes of its own.
fn join(first: &mut Annotation, second: Annotation, picture: &Path) -> Result<()> {
    let shares_a_class =
        second.boxes.iter().any(|own| first.boxes.iter().any(|it| it.class == own.class));
    if !shares_a_class && first.size == second.size {
        first.boxes.extend(second.boxes);
    } else if first.boxes != second.boxes {
        let cause = format!(
            "and {} give different objects for {}; leave one out with `exclude`",
            first.origin.display(),
            picture.display()
        );
        return Err(Error::file(&second.origin, cause));
    }
    Ok(())
}
