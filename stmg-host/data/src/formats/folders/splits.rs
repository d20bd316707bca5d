//! Which folder holds the training samples, and which the test samples.

use std::path::{Path, PathBuf};

use super::names::{self, Split, SplitName};
use super::walk::{Level, Walker};
use crate::labels::composed;
use stmg_base::error::Result;

/// So many samples beside a wrapper folder are a preview or a logo, not the data.
const STRAY_SAMPLES: usize = 3;

/// The folders of a data set. Each is the innermost that holds the whole of its split.
#[derive(Default)]
pub(super) struct Folders {
    pub train: Option<PathBuf>,
    /// Every split that could be tested on, the best first.
    pub tests: Vec<PathBuf>,
    pub unused: Vec<PathBuf>,
}

pub(super) struct Finder<'a> {
    pub walker: &'a Walker,
    /// The classes of a model or of the training data. Such a folder is no wrapper and no split.
    pub classes: &'a [String],
}

impl Finder<'_> {
    pub fn find(&self, root: &Path) -> Result<Folders> {
        let level = self.walker.level(root)?;
        if let Some(splits) = self.splits(&level)? {
            return Ok(splits);
        }
        if let Some(only) = self.only_folder(&level) {
            let inner = self.find(only)?;
            if !inner.tests.is_empty() || self.is_wrapper(only, level.loose)? {
                return Ok(inner);
            }
        }
        let has_samples = level.loose > 0 || !level.folders.is_empty();
        Ok(Folders { train: has_samples.then(|| root.into()), ..Folders::default() })
    }

    fn is_class(&self, folder: &Path) -> bool {
        let name = composed(&folder.file_name().unwrap_or_default().to_string_lossy());
        self.classes.contains(&name)
    }

    fn only_folder<'l>(&self, level: &'l Level) -> Option<&'l PathBuf> {
        let mut folders = level.folders.iter().filter(|folder| !names::is_annotation(folder));
        folders.next().filter(|_| folders.next().is_none())
    }

    /// Whether a folder that has no other beside it is something else than a class.
    fn is_wrapper(&self, folder: &Path, beside: usize) -> Result<bool> {
        let level = self.walker.level(folder)?;
        let holds_classes = level.folders.iter().any(|inner| self.is_class(inner));
        if beside > STRAY_SAMPLES
            || !holds_classes && (self.is_class(folder) || names::is_normal_class(folder))
        {
            return Ok(false);
        }
        Ok(match &level.folders[..] {
            [] => beside == 0 && names::is_container(folder),
            [inner] => names::is_container(folder) || self.is_wrapper(inner, level.loose)?,
            _ => level.loose <= STRAY_SAMPLES || names::is_container(folder),
        })
    }

    fn unwrapped(&self, folder: &Path) -> Result<PathBuf> {
        let level = self.walker.level(folder)?;
        match self.only_folder(&level) {
            Some(only) if self.is_wrapper(only, level.loose)? => self.unwrapped(only),
            _ => Ok(folder.into()),
        }
    }

    fn class_names(&self, folder: &Path) -> Result<Vec<String>> {
        let folders = self.walker.level(&self.unwrapped(folder)?)?.folders.into_iter();
        let classes = folders.filter(|folder| !names::is_unlabelled(folder));
        Ok(classes
            .filter_map(|path| Some(composed(&path.file_name()?.to_string_lossy())))
            .collect())
    }

    fn splits(&self, level: &Level) -> Result<Option<Folders>> {
        let named =
            level.folders.iter().filter_map(|folder| Some((SplitName::of(folder)?, folder)));
        let mut named: Vec<_> = named.collect();
        named.sort_by_key(|(name, folder)| (name.split, name.rest.len(), folder.as_os_str().len()));
        let train = named.iter().find(|(name, _)| name.split == Split::Train);
        let classes = train.map_or(Ok(Vec::new()), |(_, folder)| self.class_names(folder))?;

        let mut tests = Vec::new();
        for (name, folder) in &named {
            if matches!(name.split, Split::Test | Split::Validation) {
                let own = self.class_names(folder)?;
                let shares_classes = own.iter().any(|class| classes.contains(class));
                // `seg_test` goes with `seg_train`, but `test_tube` not with `bullet_train`.
                let is_pair = train.map_or(name.is_plain(), |(train, _)| train.rest == name.rest);
                if is_pair || shares_classes || name.is_plain() && classes.len() > 1 {
                    let lacks_labels = !classes.is_empty() && !shares_classes;
                    tests.push((lacks_labels, own.is_empty(), *folder));
                }
            }
        }
        tests.sort_by_key(|&(lacks_labels, is_flat, _)| (lacks_labels, is_flat));
        let tests: Vec<_> = tests.into_iter().map(|(.., folder)| folder).collect();

        let is_taken = |folder: &PathBuf| {
            tests.contains(&folder) || train.is_some_and(|(_, train)| *train == folder)
        };
        let unused: Vec<_> = level.folders.iter().filter(|f| !is_taken(f)).cloned().collect();
        let mut others = Vec::new();
        for folder in &unused {
            if !names::is_unlabelled(folder) && !names::is_annotation(folder) {
                others.push(self.class_names(folder)?);
            }
        }
        let are_splits = match train {
            Some(_) if !tests.is_empty() => true,
            // Beside `bus` and `car`, `train` is a class, unless it alone holds classes.
            Some((name, folder)) if name.is_plain() => {
                let holds_classes = classes.len() > 1 && !self.is_class(folder);
                others.is_empty() || holds_classes && others.len() == 1 && others[0].is_empty()
            }
            Some(_) => false,
            None => !tests.is_empty() && others.is_empty() && level.loose == 0,
        };
        if !are_splits {
            return Ok(None);
        }
        Ok(Some(Folders {
            train: train.map(|(_, folder)| self.unwrapped(folder)).transpose()?,
            tests: tests.into_iter().map(|folder| self.unwrapped(folder)).collect::<Result<_>>()?,
            unused,
        }))
    }
}
