//! Labelling a folder's files from a table of their names.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Listing;
use super::names::{Split, SplitName, words};
use super::walk::{Walker, is_litter};
use crate::formats::lower_name;
use crate::formats::table::{Keyed, is_sheet, labels_from};
use crate::{OpenOptions, some_of};
use stmg_base::error::{Error, Result};

/// The most tables that are tried, of those that lie with the data.
const MOST_TRIED: usize = 8;

impl Listing {
    /// Takes the table that the user gave or, without class folders, one that lies between these
    /// files and `top`. `training` is the folder of the training split, if this is another.
    pub(super) fn label_by_table(
        &mut self,
        top: &Path,
        training: Option<&Path>,
        options: &OpenOptions,
    ) -> Result<()> {
        let listed = |names: &[Option<String>]| names.iter().flatten().count();
        let mut found = None;
        if let Some(table) = &options.labels {
            fs::metadata(table).map_err(|cause| Error::file(table, cause))?;
            self.files.retain(|file| file.canonicalize().ok() != table.canonicalize().ok());
            let names = Keyed::open(table)?
                .map(|keyed| self.names_in(&keyed, training, options))
                .transpose()?;
            found = names.filter(|names| listed(names) > 0).map(|names| (table.clone(), names));
            if found.is_none() && training.is_none() {
                let cause = format!(
                    "names none of the files in {}; for a folder it must be a table of file names and labels",
                    self.root.display()
                );
                return Err(Error::file(table, cause));
            }
        }
        if found.is_none() && self.labels.is_none() && !self.files.iter().any(|file| is_sheet(file))
        {
            for table in self.tables_near(top) {
                let Ok(Some(keyed)) = Keyed::open(&table) else { continue };
                let most = found.as_ref().map_or(self.files.len() / 2, |(_, names)| listed(names));
                match self.names_in(&keyed, training, options) {
                    _ if keyed.holds_predictions() => {}
                    Ok(names) if listed(&names) > most => found = Some((table.clone(), names)),
                    Ok(_) => {}
                    Err(error) => self.warnings.push(format!("no labels are taken from {error}")),
                }
            }
        }
        if found.is_none() && options.fit.is_none() {
            self.warnings.extend(self.overlooked_table(top, options));
        }
        match (found, &self.stray) {
            (Some((table, names)), _) => self.take_labels(table, names),
            (None, Some(stray)) => {
                let cause = "lies beside the class folders, so it has no class; move it into one, or \
                             leave it out with `exclude`";
                return Err(Error::file(stray, cause));
            }
            (None, None) => {}
        }
        Ok(())
    }

    /// A warning where folders such as `part_1` and `part_2` each hold several labels of a table.
    fn overlooked_table(&self, top: &Path, options: &OpenOptions) -> Option<String> {
        let labels = self.labels.as_ref()?;
        let kind = |name: &String| name.replace(char::is_numeric, "");
        let first = kind(labels.classes().get(1)?);
        if first.is_empty() || labels.classes().iter().any(|name| kind(name) != first) {
            return None;
        }
        let table = self.tables_near(top).into_iter().find(|table| {
            let keyed = Keyed::open(table).ok().flatten().filter(|it| !it.holds_predictions());
            let names = keyed.and_then(|keyed| self.names_in(&keyed, None, options).ok());
            let pairs = labels.indices().iter().zip(names.into_iter().flatten());
            let pairs: HashSet<_> = pairs.filter(|(_, name)| name.is_some()).collect();
            pairs.len() > labels.classes().len()
        })?;
        Some(format!(
            "the folders {} are taken for the classes, but {} labels their files otherwise. To use \
             it, give it as `labels`",
            some_of(labels.classes()),
            table.display()
        ))
    }

    /// Labels the files from `own`. Those that only `other` lists are of another split.
    pub(super) fn take_share(
        &mut self,
        own: &Path,
        other: &Path,
        options: &OpenOptions,
    ) -> Result<()> {
        let names = |table| match Keyed::open(table)? {
            Some(keyed) => self.names_in(&keyed, None, options),
            None => Err(Error::file(table, "must be a table of file names and labels")),
        };
        let listed = names(own)?.into_iter().zip(names(other)?);
        let each = std::mem::take(&mut self.files).into_iter().zip(listed);
        let kept = each.filter(|(_, (own, other))| own.is_some() || other.is_none());
        let names;
        (self.files, names) = kept.map(|(file, (name, _))| (file, name)).unzip();
        self.take_labels(own.into(), names);
        Ok(())
    }

    /// A bare name that the training split has too is that split's file.
    fn names_in(
        &self,
        table: &Keyed,
        training: Option<&Path>,
        options: &OpenOptions,
    ) -> Result<Vec<Option<String>>> {
        let is_own_table = split_of(table.path()).is_some_and(|split| split != Split::Train);
        let has_twin = |file: &Path| {
            let twin = training.zip(file.strip_prefix(&self.root).ok());
            !is_own_table && twin.is_some_and(|(training, within)| training.join(within).exists())
        };
        let entries = table.of_files(&self.files, options.label_column.as_deref())?.into_iter();
        let names = entries.zip(&self.files).map(|(entry, file)| {
            entry.filter(|entry| entry.has_folder || !has_twin(file)).map(|entry| entry.value)
        });
        Ok(names.collect())
    }

    fn tables_near(&self, top: &Path) -> Vec<PathBuf> {
        let folders = self.root.ancestors().take_while(|folder| folder.starts_with(top));
        let own = folders.clone().find_map(|folder| SplitName::of(folder).map(|name| name.split));
        let suits = |file: &PathBuf| {
            let is_guesses = words(&lower_name(file)).iter().any(|word| word.starts_with("submi"));
            let is_of_other = own.zip(split_of(file)).is_some_and(|(own, its)| own != its);
            is_sheet(file) && !is_litter(file) && !is_guesses && !is_of_other
        };
        let entries = folders.flat_map(fs::read_dir).flatten().flatten();
        let mut tables: Vec<_> = entries.map(|entry| entry.path()).filter(suits).collect();
        tables.sort();
        tables.truncate(MOST_TRIED);
        tables
    }

    fn take_labels(&mut self, table: PathBuf, names: Vec<Option<String>>) {
        let pairs = std::mem::take(&mut self.files).into_iter().zip(names);
        let (listed, unlisted): (Vec<_>, Vec<_>) = pairs.partition(|(_, name)| name.is_some());
        if !unlisted.is_empty() {
            let files = some_of(unlisted.iter().map(|(file, _)| file.display()));
            self.warnings
                .push(format!("left out, since {} gives them no label: {files}", table.display()));
        }
        let (files, names): (_, Vec<_>) = listed.into_iter().unzip();
        (self.files, self.labels) =
            (files, Some(labels_from(names.into_iter().flatten().collect())));
        self.remarks.push(format!("Labels of {}: {}", self.root.display(), table.display()));
        self.table = Some(table);
    }
}

/// The tables of a training and a test split that share the files of one flat folder between them.
pub(super) fn splitting(top: &Path, folder: &Path, walker: &Walker) -> Option<[PathBuf; 2]> {
    let entries = fs::read_dir(top).ok()?.flatten().map(|entry| entry.path());
    let is_table = |file: &PathBuf| is_sheet(file) && !is_litter(file) && !(walker.is_sample)(file);
    let mut tables: Vec<_> =
        entries.filter(is_table).filter_map(|it| Some((split_of(&it)?, it))).collect();
    tables.sort();
    let listing = (tables.len() > 1).then(|| Listing::of(folder, walker).ok())??;
    let labels_some = |table: &Path| {
        let keyed = Keyed::open(table).ok().flatten().filter(|it| !it.holds_predictions());
        let entries = keyed.and_then(|keyed| keyed.of_files(&listing.files, None).ok());
        let values = entries.into_iter().flatten().flatten().map(|entry| entry.value);
        values.collect::<HashSet<_>>().len() > 1
    };
    let first = |splits: &[Split]| {
        let found = tables.iter().find(|(split, it)| splits.contains(split) && labels_some(it));
        found.map(|(_, table)| table.clone()).filter(|_| listing.labels.is_none())
    };
    Some([first(&[Split::Train])?, first(&[Split::Test, Split::Validation])?])
}

fn split_of(table: &Path) -> Option<Split> {
    SplitName::of(Path::new(table.file_stem()?)).map(|name| name.split)
}
