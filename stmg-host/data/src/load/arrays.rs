//! Arrays, with labels and groups from files that list them in order.

use std::path::Path;

use stmg_base::error::{InFile, Result};

use crate::dataset::Dataset;
use crate::images::Source;
use crate::interpret::bundles::{Bundle, Reader, idx_name};
use crate::interpret::{axes, classes, label_files};
use crate::interpretation::Interpretation;
use crate::labels::Labels;
use crate::options::OpenOptions;
use crate::read::array::Storage;
use crate::read::axes::Axes;
use crate::read::file::File;
use crate::read::npy::Npy;
use crate::read::{cifar, idx, stl};

pub fn load(
    bundle: &Bundle,
    mut meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    let file = &bundle.files[0];
    let dataset = match bundle.reader {
        Reader::Idx if idx_name(&file.lower_name()).contains("labels-idx1") => {
            return Err(file.error("holds labels; give the file of images"));
        }
        Reader::Idx => of(meaning, idx::array(file)?),
        Reader::Stl => of(meaning, stl::array(file)?),
        Reader::Cifar => {
            let cifar::Records { images, labels, names_file } = cifar::open(&bundle.files)?;
            meaning.add_files(names_file.map(|file| file.path));
            meaning.labels = Some("the records (`labels`)".into());
            let labels = Some(labels).filter(|_| !options.ignores_labels());
            Dataset { labels, ..of(meaning, images) }
        }
        _ => npy(file.open()?, meaning, options)?,
    };
    with_listed_groups(
        with_listed_labels(dataset, labels_file(bundle, options)?.as_ref(), options)?,
        options,
    )
}

pub fn npy(
    bytes: impl Storage,
    mut meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    let path = meaning.path.clone();
    let npy = Npy::open(&path, bytes)?;
    let letters = axes::letters(npy.dimensions(), options).in_file(&path)?;
    let axes = Axes::of(npy.dimensions(), letters).in_file(&path)?;
    meaning.layout = Some(letters.to_lowercase());
    Ok(of(meaning, npy.array(axes)?))
}

pub fn of(meaning: Interpretation, source: impl Source + 'static) -> Dataset {
    Dataset::new(Interpretation { count: source.len(), ..meaning }, source)
}

/// The file of labels that the user has given, or else the one beside the samples.
pub fn labels_file(bundle: &Bundle, options: &OpenOptions) -> Result<Option<File>> {
    let beside = bundle.labels.clone().filter(|_| !options.ignores_labels());
    Ok(options.labels.as_deref().map(File::at).transpose()?.or(beside))
}

pub fn with_listed_labels(
    dataset: Dataset,
    file: Option<&File>,
    options: &OpenOptions,
) -> Result<Dataset> {
    let Some(file) = file else { return Ok(dataset) };
    let labels = label_files::read(file, options.label_column.as_deref(), dataset.len())?;
    with_labels(dataset, labels, file, options)
}

pub fn with_labels(
    mut dataset: Dataset,
    labels: Labels,
    file: &File,
    options: &OpenOptions,
) -> Result<Dataset> {
    let labels = dataset.one_for_each(labels, &file.path, "labels")?;
    let origin = format!("{} (`labels`)", file.path.display());
    dataset.labels = Some(classes::unified(labels, origin, &mut dataset.meaning, options)?);
    dataset.meaning.add_files([&file.path]);
    Ok(dataset)
}

/// Applies `group_by` if it is a file, and no column has given the groups.
pub fn with_listed_groups(mut dataset: Dataset, options: &OpenOptions) -> Result<Dataset> {
    let file = options.group_by.as_deref().map(Path::new).filter(|file| file.is_file());
    if let Some(file) = file.filter(|_| dataset.groups.is_none()) {
        let groups = label_files::read(&File::at(file)?, None, dataset.len());
        let groups = groups.and_then(|groups| dataset.one_for_each(groups, file, "groups"));
        dataset.groups = groups.map(Some).or_else(|error| options.unless_following(error))?;
    }
    Ok(dataset)
}
