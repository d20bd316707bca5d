//! Which folder holds the training samples, and which the test samples.

use itertools::Itertools;

use super::words::{self, Split, SplitName, is_normal_name};
use crate::read::file::Format;
use crate::read::name::name;
use crate::read::tree::Folder;

/// So many samples beside a wrapper folder are a preview or a logo, not the data.
const STRAY_SAMPLES: usize = 3;

/// The folders of a data set. Each is the innermost that holds the whole of its split.
#[derive(Default)]
pub struct Folders<'t> {
    pub train: Option<&'t Folder>,
    /// Every split that could be tested on, the best first.
    pub tests: Vec<&'t Folder>,
    pub unused: Vec<&'t Folder>,
}

pub struct Finder<'a> {
    /// Those of the samples.
    pub formats: &'a [Format],
    /// The classes of a model or of the training data. Such a folder is no wrapper and no split.
    pub classes: &'a [String],
}

impl Finder<'_> {
    pub fn find<'t>(&self, root: &'t Folder) -> Folders<'t> {
        let mut splits = self.chain(root).into_iter().filter_map(|folder| self.splits(folder));
        let has_samples = root.count(self.formats) > 0;
        let whole =
            || Folders { train: has_samples.then(|| self.unwrapped(root)), ..<_>::default() };
        splits.next().unwrap_or_else(whole)
    }

    /// The folders directly in `folder` that hold samples at any depth.
    pub fn inner<'t>(&self, folder: &'t Folder) -> Vec<&'t Folder> {
        folder.folders.iter().filter(|inner| inner.count(self.formats) > 0).collect()
    }

    /// How many samples lie beside those.
    fn loose(&self, folder: &Folder) -> usize {
        folder.files.iter().filter(|file| self.formats.contains(&file.format)).count()
    }

    fn is_class(&self, folder: &Folder) -> bool {
        self.classes.contains(&name(&folder.path))
    }

    /// `root`, and each folder that is the only one in the last.
    fn chain<'t>(&self, root: &'t Folder) -> Vec<&'t Folder> {
        let only = |folder: &&'t Folder| {
            let inner = self.inner(folder).into_iter();
            inner.filter(|folder| !words::is_annotation(&folder.path)).exactly_one().ok()
        };
        std::iter::successors(Some(root), only).collect()
    }

    /// The folder within any wrappers: folders that have no other beside them, and are no class.
    fn unwrapped<'t>(&self, root: &'t Folder) -> &'t Folder {
        let chain = self.chain(root);
        let (mut innermost, mut wraps_next) = (chain.len() - 1, false);
        for at in (1..chain.len()).rev() {
            let (folder, beside, inner) =
                (chain[at], self.loose(chain[at - 1]), self.inner(chain[at]));
            let holds_classes = inner.iter().any(|inner| self.is_class(inner));
            let is_class = self.is_class(folder) || is_normal_name(&name(&folder.path));
            let is_container = words::is_container(&folder.path);
            wraps_next = match inner.len() {
                _ if beside > STRAY_SAMPLES || is_class && !holds_classes => false,
                0 => beside == 0 && is_container,
                1 => is_container || wraps_next,
                _ => is_container || self.loose(folder) <= STRAY_SAMPLES,
            };
            if !wraps_next {
                innermost = at - 1;
            }
        }
        chain[innermost]
    }

    fn class_names(&self, folder: &Folder) -> Vec<String> {
        let folders = self.inner(self.unwrapped(folder)).into_iter().map(|folder| &folder.path);
        folders.filter(|path| !words::is_unlabelled(path)).map(|path| name(path)).collect()
    }

    fn splits<'t>(&self, root: &'t Folder) -> Option<Folders<'t>> {
        let folders = self.inner(root);
        let named = folders.iter().filter_map(|&it| Some((SplitName::of(&it.path)?, it)));
        let mut named: Vec<_> = named.collect();
        named.sort_by_key(|(name, it)| (name.split, name.rest.len(), it.path.as_os_str().len()));
        let train = named.iter().find(|(name, _)| name.split == Split::Train);
        let classes = train.map_or(Vec::new(), |(_, folder)| self.class_names(folder));

        let mut tests = Vec::new();
        let may_test = |split| matches!(split, Split::Test | Split::Validation);
        for (name, folder) in named.iter().filter(|(name, _)| may_test(name.split)) {
            let own = self.class_names(folder);
            let shares_classes = own.iter().any(|class| classes.contains(class));
            // `seg_test` goes with `seg_train`, but `test_tube` not with `bullet_train`.
            let is_pair = train.map_or(name.is_plain(), |(train, _)| train.rest == name.rest);
            if is_pair || shares_classes || name.is_plain() && classes.len() > 1 {
                let lacks_labels = !classes.is_empty() && !shares_classes;
                tests.push((lacks_labels, own.is_empty(), *folder));
            }
        }
        tests.sort_by_key(|&(lacks_labels, is_flat, _)| (lacks_labels, is_flat));
        let tests: Vec<_> = tests.into_iter().map(|(.., folder)| folder).collect();
        if train.is_none() && tests.is_empty() {
            return None;
        }

        let mut taken = tests.iter().chain(train.map(|(_, folder)| folder));
        let is_unused = |folder: &&Folder| !taken.clone().any(|it| it.path == folder.path);
        let unused: Vec<_> = folders.into_iter().filter(is_unused).collect();
        let is_other =
            |it: &&&Folder| !words::is_unlabelled(&it.path) && !words::is_annotation(&it.path);
        let others: Vec<_> =
            unused.iter().filter(is_other).map(|it| self.class_names(it)).collect();
        let are_splits = match train {
            Some(_) if taken.nth(1).is_some() => true,
            // Beside `bus` and `car`, `train` is a class, unless it alone holds classes.
            Some((name, folder)) if name.is_plain() => {
                let holds_classes = classes.len() > 1 && !self.is_class(folder);
                others.is_empty() || holds_classes && others.len() == 1 && others[0].is_empty()
            }
            Some(_) => false,
            None => others.is_empty() && self.loose(root) == 0,
        };
        are_splits.then(|| Folders {
            train: train.map(|(_, folder)| self.unwrapped(folder)),
            tests: tests.into_iter().map(|folder| self.unwrapped(folder)).collect(),
            unused,
        })
    }
}
