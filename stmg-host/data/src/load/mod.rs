//! From a split and what its files mean to a data set.

pub mod arrays;
mod clips;
mod failures;
mod join;
pub mod live;
mod log;
mod logs;
mod pictures;
mod readings;
mod rows;
mod series;
mod sound;
pub mod tables;
mod windows;

use stmg_base::error::{Error, Result};
use stmg_base::text::some_of;

use crate::interpret::bundles::Reader;
use crate::interpret::plan::{Part, Tree};
use crate::interpret::{labelling, masks};
use crate::{Dataset, Interpretation, Kind, OpenOptions, resize};

pub fn part(
    tree: &Tree,
    part: &Part,
    mut meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    match part {
        Part::Loose(loose) => {
            let listing = labelling::listing(&tree.root, loose, &mut meaning, options)?;
            (meaning.kind, meaning.count) = (loose.kind, listing.items.len());
            match loose.kind {
                Kind::Pictures => {
                    let mut dataset = pictures::load(&listing, meaning, options)?;
                    // Samples with no label are set aside later, and the rest would lose their places.
                    if dataset.objects.is_none()
                        && listing.items.iter().all(|it| !it.label.is_empty())
                    {
                        dataset.masks = masks::of(&listing, &tree.root).into();
                        dataset
                            .meaning
                            .add_files(dataset.masks.iter().flatten().map(|it| &it.path));
                    }
                    Ok(dataset)
                }
                Kind::Sound => sound::load(&listing, meaning, options),
                _ => logs::load(&listing, &|item| logs::tables(item, options), meaning, options),
            }
        }
        Part::Bundle(bundle) => {
            meaning.add_files(bundle.files.iter().map(|file| &file.path));
            match bundle.reader {
                Reader::Table => tables::of_file(bundle, meaning, options),
                Reader::Series => series::of_file(&bundle.files[0], meaning, options),
                _ => arrays::load(bundle, meaning, options),
            }
        }
    }
}

/// Brings any data set to the windows or the size that are wanted.
pub fn finish(dataset: Dataset, options: &OpenOptions) -> Result<Dataset> {
    let mut dataset = windows::of_array(dataset, options)?.without_blank_labels();
    if let Some(asked) = options.group_by.as_ref().filter(|_| !options.follows_training()) {
        let Some(groups) = dataset.groups.as_ref().map(|groups| groups.classes().to_vec()) else {
            let cause =
                format!("{asked:?} is neither a file nor a column of {}", dataset.path().display());
            return Err(Error::setting("group_by", cause));
        };
        if groups.len() == dataset.len() {
            let what = "`group_by` gives each sample a group of its own";
            dataset.meaning.warn(format_args!("{what} ({})", some_of(&groups)));
        }
        dataset.meaning.groups = groups;
    }
    dataset.has_listed_channels = !options.channels.is_empty();
    dataset.meaning.add_files(options.groups_file());
    resize::fit(dataset, options)
}
