//! The group flags of sparse filtering's disentangling.

use stmg_core::internal::Group;

use super::{Patches, TrainOptions};
use crate::data::Dataset;
use crate::error::Result;
use crate::recipe::{Recipe, StageRecipe, require};

/// Refuses flags that no stage would use, and a stage that would lack them.
pub(super) fn check(data: &Dataset, recipe: &Recipe, options: &TrainOptions) -> Result<()> {
    let is_needed = options.from.is_none() && recipe.stages.iter().any(StageRecipe::disentangles);
    let Some(flags) = &options.flagged else {
        return require(!is_needed, "--tied", "needs --groups and --flagged");
    };
    require(is_needed, "--groups", "needs --learner sparse-filtering, and --tied above 0")?;
    require(flags.len() == data.len(), "--groups", "must have one flag for each sample")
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
