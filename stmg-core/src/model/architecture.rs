//! The shape of a whole model.

use super::tree::Tree;
use crate::error::require;
use crate::ops::convolution::geometry::{Geometry, MAX_VALUES};
use crate::{Error, Shape, Stage};

const PROJECTS: &str = "must be at least 1 between stages, and 0 in the last";
const TOO_MANY_CLASSES: &str = "times the features must be at most 2²⁶";

/// The input, the stages and the number of classes, known to fit together.
///
/// Everything here is a `const fn`, so firmware can size its memory at compile time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Architecture {
    pub(super) tree: Tree,
    classes: usize,
    has_levels: bool,
}

impl Architecture {
    /// Checks that each stage fits the one before. With no classes, the model has no classifier.
    pub const fn new(input: Shape, stages: &[Stage], classes: usize) -> Result<Self, Error> {
        require!(!stages.is_empty(), "stages", "must number 1 to 8");
        let (mut tree, mut index) = (Tree::new(input), 0);
        while index < stages.len() {
            let is_last = index + 1 == stages.len();
            require!((stages[index].projection == 0) == is_last, "projection", PROJECTS);
            if let Err(error) = tree.push_stage::<true>(stages[index]) {
                return Err(error);
            }
            index += 1;
        }
        Self::of_tree::<true>(&tree, classes)
    }

    /// Checks that the last branch ends.
    #[doc(hidden)]
    pub const fn of_tree<const EXPLAINS: bool>(tree: &Tree, classes: usize) -> Result<Self, Error> {
        let mut model = Self { tree: *tree, ..Self::empty(tree.input()) };
        match model.finish::<EXPLAINS>(classes, false) {
            Ok(()) => Ok(model),
            Err(error) => Err(error),
        }
    }

    /// One with no op yet. A file's is built in its place, since a chip's stack has no room for copies.
    pub(super) const fn empty(input: Shape) -> Self {
        Self { tree: Tree::new(input), classes: 0, has_levels: false }
    }

    /// Gives it these classes and levels, if its tree is whole and has room for them.
    pub(super) const fn finish<const EXPLAINS: bool>(
        &mut self,
        classes: usize,
        has_levels: bool,
    ) -> Result<(), Error> {
        let (count, Shape { height, width, channels }) = (self.tree.nodes().len(), self.input());
        require!(EXPLAINS => count > 0 && self.tree.ends_branch(count - 1), "projection", PROJECTS);
        require!(EXPLAINS => !has_levels || channels <= 1 << 12 && height * width <= 1 << 24,
            "levels",
            "need at most 4,096 channels and 2²⁴ pixels"
        );
        (self.classes, self.has_levels) = (classes, has_levels);
        let weights = classes.saturating_mul(crate::simd::padded(self.features()));
        require!(EXPLAINS => weights <= MAX_VALUES, "classes", TOO_MANY_CLASSES);
        Ok(())
    }

    /// The same input and features, with another number of classes.
    pub const fn with_classes(mut self, classes: usize) -> Result<Self, Error> {
        match self.finish::<true>(classes, self.has_levels) {
            Ok(()) => Ok(self),
            Err(error) => Err(error),
        }
    }

    /// The same model with two more features for each channel of the input: its level, which is its
    /// mean over the sample, and its spread, which is the square root of its standard deviation.
    pub const fn with_levels(self) -> Result<Self, Error> {
        Self { has_levels: true, ..self }.with_classes(self.classes)
    }

    /// Whether each channel's level and spread are features.
    pub const fn has_levels(&self) -> bool {
        self.has_levels
    }

    /// The features that follow the stages': each channel's level, and then each one's spread.
    pub const fn level_features(&self) -> usize {
        if self.has_levels { 2 * self.input().channels } else { 0 }
    }

    /// The size of an image.
    pub const fn input(&self) -> Shape {
        self.tree.input()
    }

    /// The stages, in the order that they run.
    pub const fn stages(&self) -> &[Stage] {
        self.tree.stages()
    }

    /// The number of classes, or 0 without a classifier.
    pub const fn classes(&self) -> usize {
        self.classes
    }

    /// The features of one image: each stage's, the first stage's first, and then any levels.
    pub const fn features(&self) -> usize {
        let (mut index, mut features) = (0, self.level_features());
        while index < self.stages().len() {
            features += self.stages()[index].features();
            index += 1;
        }
        features
    }

    /// The multiply-adds of the ops and the linear classifier, for one image.
    pub const fn multiply_adds(&self) -> u64 {
        let (mut index, mut count) = (0, (self.features() * self.classes) as u64);
        while index < self.tree.nodes().len() {
            count += self.tree.multiply_adds(index);
            index += 1;
        }
        count
    }

    /// The ops that make its features.
    #[doc(hidden)]
    pub const fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The sizes of stage `index`.
    #[doc(hidden)]
    pub const fn geometry(&self, index: usize) -> Geometry {
        self.tree.geometry(index)
    }

    /// The sizes of each stage.
    #[doc(hidden)]
    pub fn geometries(&self) -> impl Iterator<Item = Geometry> {
        self.tree.geometries()
    }
}
