//! Arrays, with labels and groups from files that list them in order.

use stmg_base::error::{InFile, Result};

use crate::images::Source;
use crate::interpret::bundles::{Bundle, Reader, idx_name};
use crate::interpret::{axes, label_files};
use crate::read::array::Storage;
use crate::read::axes::Axes;
use crate::read::file::File;
use crate::read::npy::Npy;
use crate::read::{cifar, idx, stl};
use crate::{Dataset, Interpretation, OpenOptions};

pub fn load(
    bundle: &Bundle,
    mut meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    let file = &bundle.files[0];
    let mut dataset = match bundle.reader {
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
    if let Some(file) = labels_file(bundle, options)? {
        dataset.labels = Some(label_files::classes(&file, &mut dataset.meaning, options)?);
    }
    with_listed_groups(dataset, options)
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

/// Applies `group_by` if it is a file, and no column has given the groups.
pub fn with_listed_groups(mut dataset: Dataset, options: &OpenOptions) -> Result<Dataset> {
    if let Some(file) = options.groups_file().filter(|_| dataset.groups.is_none()) {
        let groups = label_files::groups(&File::at(file)?, &dataset.meaning);
        dataset.groups = groups.map(Some).or_else(|error| options.unless_following(error))?;
    }
    Ok(dataset)
}
