//! The ways to open data: by its path, or from another program's memory.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stmg_base::error::{Error, InFile, Result};
use stmg_core::Shape;

use crate::interpret::clock::unit_named;
use crate::interpret::plan::{self, Part, Plan, Tree};
use crate::interpret::{classes, label_files};
use crate::read::axes::Axes;
use crate::read::file::File;
use crate::read::frame::{Cells, Frame};
use crate::read::table::Table;
use crate::{Dataset, Interpretation, Labels, LabelsFrom, OpenOptions, limits, load, values};

/// The data to train on, and the data to test on where there is some.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Splits {
    /// The training split, or everything where there are no splits.
    pub train: Dataset,
    /// The test split, in the shape of `train`.
    pub test: Option<Dataset>,
    /// Samples for the filters alone, such as those of STL-10 or of a folder `unlabelled`.
    pub unlabelled: Option<Dataset>,
}

impl Splits {
    /// Data that has been split already.
    pub fn new(train: Dataset, test: Option<Dataset>) -> Self {
        Self { train, test, unlabelled: None }
    }
}

/// Opens data for training.
pub fn open(path: &Path, options: &OpenOptions) -> Result<Splits> {
    with_plan(path, options, |found| {
        let train = found.training_part(options)?;
        let open = |part: &Part, split| {
            let mut options = options.clone().like(&train);
            // Files find their labels by name, so the training split's table may hold theirs too.
            options.labels.take_if(|_| matches!(part, Part::Bundle(_)));
            if split == "unlabelled" {
                (options.labels, options.labels_from) = (None, Some(LabelsFrom::None));
            }
            found.open(part, Some(split), &options)
        };
        let Plan { test, unlabelled, .. } = &found.plan;
        let test = test.as_ref().map(|part| open(part, "test")).transpose()?;
        let unlabelled = unlabelled.as_ref().map(|part| open(part, "unlabelled")).transpose()?;
        Ok(Splits { train, test, unlabelled })
    })
}

/// Opens the training split alone.
pub fn open_train(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    with_plan(path, options, |found| found.training_part(options))
}

/// Opens the test split where the data has one, and otherwise all of it.
pub fn open_test(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    with_plan(path, options, |found| match &found.plan.test {
        Some(test) => found.open(test, Some("test"), options),
        None => found.training_part(options),
    })
}

/// Opens the samples that could be labelled: the unlabelled split where the data has one, and
/// otherwise all but the test split. Of data with some labels, it is the samples that have none.
pub fn open_unlabelled(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    with_plan(path, options, |found| match &found.plan.unlabelled {
        Some(part) => found.open(part, Some("unlabelled"), options),
        None => found.training_part(options).map(|all| all.unlabelled_part().unwrap_or(all)),
    })
}

/// Opens the training split, if the data has one beside a test split and it can be read.
pub fn open_beside_test(path: &Path, options: &OpenOptions) -> Option<Dataset> {
    let open =
        |found: &Found| found.plan.test.as_ref().map(|_| found.training_part(options)).transpose();
    with_plan(path, options, open).ok()?
}

/// Reads one label for each of this many samples from a file: NPY, IDX, STL-10, CSV or plain text.
pub fn read_labels(path: &Path, samples: usize) -> Result<Labels> {
    label_files::read(&File::at(path)?, None, samples)
}

/// What is known of an array's or a frame's samples beside their values.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Annotations {
    /// The class of each.
    pub labels: Option<Labels>,
    /// The person, machine or day of each.
    pub groups: Option<Labels>,
}

/// Opens the bytes of an NPY file as that file would be opened. They are read on demand, so an
/// array in memory needs no second copy. Messages call it `name`.
pub fn open_npy(
    name: &str,
    bytes: impl Read + Seek + Send + 'static,
    Annotations { labels, groups }: Annotations,
    options: &OpenOptions,
) -> Result<Dataset> {
    check(options)?;
    let meaning = Interpretation { path: name.into(), ..Interpretation::default() };
    let mut dataset = load::arrays::npy(bytes, meaning, options)?;
    if let Some(labels) = labels {
        let labels = dataset.meaning.one_for_each(labels, Path::new(name), "labels")?;
        dataset.labels =
            Some(classes::unified(labels, "the caller", &mut dataset.meaning, options)?);
    }
    if let Some(groups) = groups {
        dataset = dataset.with_groups(groups)?;
    }
    load::finish(dataset, options)
}

/// Opens a frame as its CSV file would be opened. Messages call it `name`.
pub fn open_frame(
    name: &str,
    mut frame: Frame,
    Annotations { labels, groups }: Annotations,
    options: &OpenOptions,
) -> Result<Dataset> {
    check(options)?;
    // They become columns, so that they follow their rows into windows too.
    let (mut options, rows) = (options.clone(), frame.len());
    let (label_column, group_by) = (&mut options.label_column, &mut options.group_by);
    for (given, noun, setting) in [(labels, "labels", label_column), (groups, "groups", group_by)] {
        let Some(given) = given else { continue };
        let found = given.indices().len();
        if found != rows {
            return Err(Error::file(name, format!("has {found} {noun} for {rows} samples")));
        }
        let names = given.indices().iter().map(|&at| given.classes()[at as usize].clone());
        frame.push(setting.insert(format!("the given {noun}")), Cells::Text(names.collect()));
    }
    let table = Table::of_frame(Path::new(name), Arc::new(frame))?;
    let meaning = Interpretation { path: name.into(), ..Interpretation::default() };
    values::opened(&options, |options| {
        load::finish(load::tables::of_frame(&table, meaning.clone(), options)?, options)
    })
}

fn check(options: &OpenOptions) -> Result<()> {
    let refuse = |setting, cause: &str| Err(Error::setting(setting, cause));
    if let Some((height, width)) = options.size {
        limits::check_shape(Shape::new(height, width, 1)).or_else(|it| refuse("size", &it))?;
    }
    if let Some(Err(cause)) = options.layout.as_deref().map(Axes::parse) {
        refuse("layout", &cause)
    } else if options.rate_hz.is_some_and(|rate| !(1e-6..=1e7).contains(&rate)) {
        refuse("rate_hz", "must be above 0, and at most 10 MHz")
    } else if options.time_unit.as_deref().is_some_and(|unit| unit_named(unit).is_none()) {
        refuse("time_unit", "must be ns, us, ms, s, min, h or days")
    } else if !options.values.is_empty()
        && (options.label_column.is_some() || options.label_pattern.is_some())
    {
        refuse(
            "values",
            "names the columns itself, and so cannot go with `label_column` or `label_pattern`",
        )
    } else if options.labels.is_some() && options.labels_from.is_some() {
        refuse("labels_from", "cannot go with `labels`")
    } else {
        Ok(())
    }
}

/// The files at a path, and the splits that they make.
struct Found<'t> {
    tree: &'t Tree,
    plan: Plan<'t>,
}

fn with_plan<T>(
    path: &Path,
    options: &OpenOptions,
    job: impl FnOnce(&Found) -> Result<T>,
) -> Result<T> {
    check(options)?;
    let is_download = path == Path::new("cifar10") && !path.exists();
    let root = if is_download { downloaded(&options.monitor)? } else { path.into() };
    std::fs::metadata(&root).in_file(&root)?;
    let tree = &Tree::at(&root, options)?;
    job(&Found { tree, plan: plan::of(tree, options)? })
}

impl Found<'_> {
    fn training_part(&self, options: &OpenOptions) -> Result<Dataset> {
        let Some(train) = &self.plan.train else {
            let cause = "holds a test split only; to train on that, give its own path";
            return Err(Error::file(&self.tree.root.path, cause));
        };
        let has_others = self.plan.test.is_some() || self.plan.unlabelled.is_some();
        self.open(train, has_others.then_some("training"), options)
    }

    fn open(
        &self,
        part: &Part,
        split: Option<&'static str>,
        options: &OpenOptions,
    ) -> Result<Dataset> {
        values::opened(options, |options| self.open_once(part, split, options))
    }

    fn open_once(
        &self,
        part: &Part,
        split: Option<&'static str>,
        options: &OpenOptions,
    ) -> Result<Dataset> {
        let Self { tree, plan } = self;
        let meaning = Interpretation { split, path: part.place().into(), ..<_>::default() };
        let mut dataset = load::part(tree, part, meaning, options)?;
        // The other splits go with this one, and need not say it again.
        if !options.follows_training() || split.is_none() {
            let shown =
                |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|it| it.display().to_string()));
            dataset.meaning.leave_out("no split's", shown(&plan.unused));
            dataset.meaning.leave_out("`exclude` says", shown(&tree.excluded));
            dataset.meaning.leave_out("pipes or devices", shown(&tree.special));
            let lost = tree.archives.lost_links.iter().map(|link| link.display());
            dataset.meaning.warn_of("links that lead out of their archive are left out", lost);
        }
        dataset.meaning.add_files(&tree.packed);
        let others = [&plan.train, &plan.test, &plan.unlabelled].into_iter().flatten();
        let others = others.map(Part::place).filter(|&place| place != part.place());
        let rest = plan.unused.iter().chain(&plan.beside).map(PathBuf::as_path);
        dataset.neighbours = others.chain(rest).map(PathBuf::from).collect();
        dataset.archives = Some(tree.archives.clone());
        load::finish(dataset, options)
    }
}

#[cfg(feature = "download")]
use crate::download::cifar10 as downloaded;

#[cfg(not(feature = "download"))]
fn downloaded(_: &stmg_base::monitor::Monitor) -> Result<PathBuf> {
    Err(Error::file("cifar10", "is no file, and this build lacks the feature that downloads it"))
}
