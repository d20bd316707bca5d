//! The eight ways to flip and turn a picture.

use crate::recipe::{Augmentation, Augmentations};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Pose {
    mirrored: bool,
    flipped: bool,
    /// Rows and columns augmentation places.
    transposed: bool,
}

impl Pose {
    /// Every pose that these augmentations reach together, the plain one first.
    pub fn all(augmentations: Augmentations, is_square: bool) -> Vec<Self> {
        let [mirror, flip, turn] = [Augmentation::Mirror, Augmentation::Flip, Augmentation::Turn]
            .map(|augmentation| augmentations.has(augmentation));
        let is_reached = |&Self { mirrored, flipped, transposed }: &Self| match turn {
            _ if transposed && !is_square => false,
            // A turn takes an even number of reflections.
            true => mirror || flip || !(mirrored ^ flipped ^ transposed),
            false => !transposed && (mirror || !mirrored) && (flip || !flipped),
        };
        let pose = |at| Self { mirrored: at & 1 > 0, flipped: at & 2 > 0, transposed: at & 4 > 0 };
        (0..8).map(pose).filter(is_reached).collect()
    }

    pub fn is_upright(self) -> bool {
        !self.flipped && !self.transposed
    }

    /// Where a place comes from. Both are `[x, y]` from the centre.
    pub fn source(self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [x, y] = [if self.mirrored { -x } else { x }, if self.flipped { -y } else { y }];
        if self.transposed { [y, x] } else { [x, y] }
    }
}

#[cfg(test)]
#[test]
fn augmentations_reach_their_own_group() {
    let count = |words: &str, is_square| {
        Pose::all(words.parse::<crate::recipe::Augment>().unwrap().augmentations, is_square).len()
    };
    let words = ["none", "mirror", "mirror,flip", "turn", "flip,turn"];
    assert_eq!(words.map(|words| count(words, true)), [1, 2, 4, 4, 8]);
    assert_eq!(words.map(|words| count(words, false)), [1, 2, 4, 2, 4]);
}
