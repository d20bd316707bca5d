//! The group flags of sparse filtering's disentangling.

use std::path::Path;

use super::{Patches, TrainOptions};
use crate::recipe::{Recipe, StageRecipe, require};
use stmg_base::error::{Error, Result};
use stmg_core::algorithms::Group;
use stmg_data::{Dataset, Labels};

/// Whether each sample of `data` is in one of the `flagged` groups that the file at `path` gives.
pub(crate) fn read_flags(path: &Path, flagged: &[String], data: &Dataset) -> Result<Vec<bool>> {
    let groups = stmg_data::read_labels(path, data.len())?;
    let (found, needed) = (groups.indices().len(), data.len());
    if found != needed {
        let cause = format!("has {found} lines or values, but there are {needed} samples");
        return Err(Error::file(path, cause));
    }
    let mut is_flagged = vec![false; groups.classes().len()];
    for name in flagged {
        let found = Labels::new(vec![name.clone()], vec![0])?.indices_in(groups.classes());
        let found = found.map_err(|_| {
            Error::setting("flagged", format!("{} has no group {name:?}", path.display()))
        })?;
        is_flagged[found[0] as usize] = true;
    }
    let flags: Vec<_> = groups.indices().iter().map(|&at| is_flagged[at as usize]).collect();
    if !flags.contains(&false) {
        return Err(Error::setting("flagged", "must leave some samples unflagged"));
    }
    Ok(flags)
}

/// Refuses flags that no stage would use, and a stage that would lack them.
pub(super) fn check(data: &Dataset, recipe: &Recipe, options: &TrainOptions) -> Result<()> {
    let is_needed = options.from.is_none() && recipe.stages.iter().any(StageRecipe::disentangles);
    let Some(flags) = &options.flagged else {
        return require(!is_needed, "tied", "needs `groups` and `flagged`");
    };
    require(is_needed, "groups", "needs `learner` sparse-filtering, and `tied` above 0")?;
    require(flags.len() == data.len(), "groups", "must have one flag for each sample")
}

/// Each patch takes its picture's group. Unlabelled pictures, which come last, have none.
pub(super) fn of_patches(
    patches: &Patches,
    recipe: &StageRecipe,
    options: &TrainOptions,
) -> Vec<Group> {
    let Some(flags) = options.flagged.as_ref().filter(|_| recipe.disentangles()) else {
        return Vec::new();
    };
    let group = |&picture: &usize| match flags.get(picture) {
        Some(true) => Group::Flagged,
        Some(false) => Group::Unflagged,
        None => Group::Unknown,
    };
    patches.pictures.iter().map(group).collect()
}
