//! The good samples that are held out together.

use super::FOLDS;
use crate::train::{Pictures, Scenes};
use stmg_data::Images;

/// Look-alikes that are this many times the usual number, and over this share of the samples, are
/// a kind of part rather than shots of one.
const KIND_RATIO: usize = 8;
const KIND_SHARE: usize = 20;

/// At least two scenes. A kind of part is cut into runs: held out whole it would look new, and so
/// lift the threshold over most defects. The user's groups are never cut.
pub(super) fn find(images: &Images, labels: Option<&[u32]>, groups: Option<&[u32]>) -> Scenes {
    let (scenes, count) = (Scenes::find(&Pictures::new([images]), labels, groups), images.len());
    if scenes.count() < 2 {
        return Scenes::numbered((0..count).map(|at| at * FOLDS / count));
    }
    if groups.is_some() {
        return scenes;
    }
    let mut members = scenes.members();
    members.sort_by_key(Vec::len);
    let most = (KIND_RATIO * members[(members.len() - 1) / 2].len()).max(count / KIND_SHARE);
    let mut keys = vec![(0, 0); count];
    for (scene, members) in members.iter().enumerate() {
        let pieces = members.len().div_ceil(most);
        for (at, &sample) in members.iter().enumerate() {
            keys[sample] = (scene, at * pieces / members.len());
        }
    }
    Scenes::numbered(keys)
}
