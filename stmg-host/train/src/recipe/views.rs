//! The settings at the top of a recipe: what the classifier sees of each sample.

use super::setting::settings;
use super::{Augment, Augmentation, Augmentations};

settings! {
    struct Views {
        /// Train the classifier on mirror images too
        mirror: bool = false,
        /// Let an image's mirror image vote on its class
        mirror_vote: bool = false,
        /// Train the classifier on augmented samples too: auto, none, jitter, all, or some of
        /// colour,exposure,gain,shift,tilt,noise,blur,mirror,flip,turn
        augment: Augment = Augment::default(),
        /// The jittered views of each sample: by default 8, or fewer where samples are many
        copies: Option<usize> = None
            => check(|x| (1.0..=100.0).contains(&x), "must be from 1 to 100"),
        /// Make each channel's level and spread features too
        levels: bool = false,
    }
}

impl Views {
    /// The augmentations that the classifier is trained with, or may be.
    pub fn augmentations(&self) -> Augmentations {
        if self.mirror {
            self.augment.augmentations.with(Augmentation::Mirror)
        } else {
            self.augment.augmentations
        }
    }
}
