//! What opening a data set found out, beside its samples.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Dataset, Labels};
use stmg_base::error::{Error, Result};
use stmg_base::monitor::Monitor;
use stmg_base::output;

#[derive(Clone, Default)]
pub(super) struct Facts {
    warnings: Vec<String>,
    remarks: Vec<String>,
    files: Arc<Vec<PathBuf>>,
    /// The files and folders of the splits beside this one.
    pub neighbours: Vec<PathBuf>,
    pub groups: Option<Labels>,
}

impl Facts {
    pub fn reword(&mut self, change: impl Fn(&str) -> String) {
        self.warnings.iter_mut().chain(&mut self.remarks).for_each(|text| *text = change(text));
    }
}

impl Dataset {
    /// What looks wrong with the data, although it could be read.
    pub fn warnings(&self) -> &[String] {
        &self.facts.warnings
    }

    /// How the data was understood: which folder was taken for what, and what was left out.
    pub fn remarks(&self) -> &[String] {
        &self.facts.remarks
    }

    /// The files that the samples, their labels and their groups come from.
    pub fn files(&self) -> &[PathBuf] {
        &self.facts.files
    }

    /// The person, machine or day of each sample, where it is known. Its classes are the groups.
    pub fn groups(&self) -> Option<&Labels> {
        self.facts.groups.as_ref()
    }

    /// The same data with a group for each sample. Validation never splits a group.
    pub fn with_groups(mut self, groups: Labels) -> Result<Self> {
        let (found, needed) = (groups.indices().len(), self.len());
        if found != needed {
            let cause = format!("has {found} groups for the {needed} samples");
            return Err(Error::setting(
                "group_by",
                format!("{cause} of {}", self.path().display()),
            ));
        }
        self.facts.groups = Some(groups);
        Ok(self)
    }

    /// Refuses an output that would replace a file of this data, or of a split beside it.
    pub fn spare(&self, out: &Path) -> Result<()> {
        let Ok(file) = out.canonicalize() else { return Ok(()) };
        let neighbours = &self.facts.neighbours;
        let is_like_a_sample = self.files().iter().any(|own| own.extension() == file.extension());
        let holds = |folder: &PathBuf| folder.canonicalize().is_ok_and(|it| file.starts_with(it));
        let sample = (is_like_a_sample && neighbours.iter().any(holds)).then_some(&file);
        output::spare(out, self.files().iter().chain(neighbours).chain(sample))
    }

    /// Notes that a split beside this one is not used after all.
    pub fn pass_over(&mut self, unused: &Self) {
        let why = if unused.labels().is_none() { ", which has no labels" } else { "" };
        self.remark(format_args!("Not used: {}{why}", unused.path().display()));
        self.add_files(unused.files());
    }

    /// Hands the warnings on to a job that uses the data.
    pub fn forward_warnings(&self, monitor: &Monitor) {
        self.warnings().iter().for_each(|warning| monitor.warn(warning));
    }

    /// A warning ends without a full stop.
    pub(super) fn warn(&mut self, warning: impl Display) {
        self.facts.warnings.push(warning.to_string());
    }

    pub(super) fn withdraw(&mut self, warnings: &[String]) {
        self.facts.warnings.retain(|warning| !warnings.contains(warning));
    }

    pub(super) fn remark(&mut self, remark: impl Display) {
        self.facts.remarks.push(remark.to_string());
    }

    pub(super) fn add_files(&mut self, files: impl IntoIterator<Item = impl AsRef<Path>>) {
        let files = files.into_iter().map(|file| file.as_ref().to_owned());
        Arc::make_mut(&mut self.facts.files).extend(files);
    }
}

/// The first few of some names, for a message.
pub fn some_of(names: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 5;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(SHOWN).map(|name| name.to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
