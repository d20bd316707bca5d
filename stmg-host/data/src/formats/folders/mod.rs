//! Folders with a file for each sample or recording: their splits, classes and litter.

mod extras;
mod listing;
pub(super) mod names;
mod splits;
mod tables;
pub(super) mod walk;

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Candidate, Part, Parts};
use crate::{Dataset, OpenOptions};
pub(crate) use listing::Listing;
use splits::{Finder, Folders};
use stmg_base::error::Result;
use walk::{Exclusions, Walker};

/// A format that keeps its samples in files of their own.
#[derive(Clone, Copy)]
pub(super) struct FileFormat {
    pub is_sample: fn(&Path) -> bool,
    /// Reads the files, and attaches their labels.
    pub open: fn(&Listing, &OpenOptions) -> Result<Dataset>,
}

/// The splits of a folder of such files, or one such file.
pub(super) fn find(candidate: &Candidate, format: FileFormat) -> Result<Option<Parts>> {
    let (root, options) = (candidate.path, candidate.options);
    let exclusions = Exclusions::new(root, &options.exclude)?;
    let walker = Walker { is_sample: format.is_sample, exclusions };
    let Folders { train, mut tests, mut unused } = if candidate.is_file() {
        Folders { train: (format.is_sample)(root).then(|| root.into()), ..Folders::default() }
    } else {
        Finder { walker: &walker, classes: &options.classes }.find(root)?
    };
    let test = (!tests.is_empty()).then(|| tests.remove(0));
    unused.extend(tests);
    let unlabelled =
        unused.iter().position(|folder| names::is_unlabelled(folder)).map(|at| unused.remove(at));
    let within = train
        .as_ref()
        .filter(|train| train.is_dir())
        .map(|train| walker.level(train))
        .transpose()?;
    // Beside class folders, not as all that there is.
    let inner =
        within.filter(|level| level.folders.len() > 1).map_or(Vec::new(), |level| level.folders);
    let unlabelled = unlabelled.or(inner.into_iter().find(|folder| names::is_unlabelled(folder)));
    let tables = train.as_deref().filter(|_| test.is_none() && options.labels.is_none());
    if let Some((folder, tables)) =
        tables.and_then(|it| Some((it, tables::splitting(root, it, &walker)?)))
    {
        let [train, test] = [0, 1].map(|own| {
            let (walker, folder, tables) = (walker.clone(), folder.to_owned(), tables.clone());
            Some(Part::new(tables[own].clone(), move |options| {
                let mut listing = Listing::of(&folder, &walker)?;
                listing.take_share(&tables[own], &tables[1 - own], options)?;
                open(listing, format, options)
            }))
        });
        unused.extend(unlabelled);
        return Ok(Some(Parts {
            train,
            test,
            unused,
            beside: vec![folder.into()],
            ..Parts::default()
        }));
    }
    let part = |folder: PathBuf| {
        let (walker, top) = (walker.clone(), root.to_owned());
        let training = train.clone().filter(|train| *train != folder);
        let part = Part::new(folder.clone(), move |options| {
            let mut listing = Listing::of(&folder, &walker)?;
            listing.label_by_table(&top, training.as_deref(), options)?;
            let is_first = options.fit.is_none() && options.group_by.is_none();
            let nested = || is_first.then(|| extras::nested_classes(&listing)).flatten();
            let warning = extras::warning(&listing).or_else(nested);
            listing.warnings.extend(warning);
            open(listing, format, options)
        });
        Part { shares_labels: true, ..part }
    };
    let [train, test, unlabelled] =
        [train.clone(), test, unlabelled].map(|folder| folder.map(part));
    Ok(Parts { train, test, unlabelled, unused, ..Parts::default() }.if_any())
}

/// How many of the first files at or under `root` are of each kind.
pub(super) fn census<const N: usize>(root: &Path, kinds: [fn(&Path) -> bool; N]) -> [usize; N] {
    const COUNTED: usize = 2000;
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let entries =
        entries.filter_entry(|entry| entry.depth() == 0 || !walk::is_litter(entry.path()));
    let files = entries.flatten().filter(|entry| entry.file_type().is_file()).take(COUNTED);
    let mut counts = [0; N];
    for file in files {
        kinds
            .iter()
            .position(|is_kind| is_kind(file.path()))
            .into_iter()
            .for_each(|kind| counts[kind] += 1);
    }
    counts
}

fn open(listing: Listing, format: FileFormat, options: &OpenOptions) -> Result<Dataset> {
    let mut dataset = (format.open)(&listing, options)?;
    listing.remarks.iter().for_each(|remark| dataset.remark(remark));
    listing.warnings.iter().for_each(|warning| dataset.warn(warning));
    dataset.add_files(listing.files.iter().chain(&listing.table));
    Ok(dataset)
}
