//! The shape of a whole model.

use super::geometry::{Geometry, MAX_VALUES};
use crate::error::require;
use crate::{Error, Shape, Stage};

/// The most stages in a model.
pub(crate) const MAX_STAGES: usize = 4;
const TOO_MANY_CLASSES: &str = "times the features must be at most 2²⁶";

/// The input, the stages and the number of classes, known to fit together.
///
/// Everything here is a `const fn`, so firmware can size its memory at compile time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Architecture {
    input: Shape,
    stages: [Stage; MAX_STAGES],
    stage_count: usize,
    classes: usize,
    has_levels: bool,
}

impl Architecture {
    /// Checks that each stage fits the one before. With no classes, the model has no classifier.
    pub const fn new(input: Shape, stages: &[Stage], classes: usize) -> Result<Self, Error> {
        Self::checked::<true>(input, stages, classes)
    }

    pub(super) const fn checked<const EXPLAINS: bool>(
        input: Shape,
        stages: &[Stage],
        classes: usize,
    ) -> Result<Self, Error> {
        let stage_count = stages.len();
        require!(EXPLAINS => stage_count >= 1 && stage_count <= MAX_STAGES, "stages", "must number 1 to 4");
        let mut model = Self {
            input,
            stages: [stages[0]; MAX_STAGES],
            stage_count,
            classes,
            has_levels: false,
        };
        let (mut index, mut map) = (0, input);
        while index < stage_count {
            require!(EXPLAINS => (stages[index].projection == 0) == (index + 1 == stage_count),
                "projection",
                "must be at least 1 between stages, and 0 in the last"
            );
            map = match Geometry::checked::<EXPLAINS>(map, stages[index]) {
                Ok(geometry) => geometry.output(),
                Err(error) => return Err(error),
            };
            model.stages[index] = stages[index];
            index += 1;
        }
        require!(EXPLAINS => model.has_room_for(classes), "classes", TOO_MANY_CLASSES);
        Ok(model)
    }

    /// The same input and features, with another number of classes.
    pub const fn with_classes(self, classes: usize) -> Result<Self, Error> {
        require!(self.has_room_for(classes), "classes", TOO_MANY_CLASSES);
        Ok(Self { classes, ..self })
    }

    const fn has_room_for(&self, classes: usize) -> bool {
        classes.saturating_mul(crate::simd::padded(self.features())) <= MAX_VALUES
    }

    /// The same model with two more features for each channel of the input: its level, which is its
    /// mean over the sample, and its spread, which is the square root of its standard deviation.
    #[inline(always)]
    pub const fn with_levels(mut self) -> Result<Self, Error> {
        let Shape { height, width, channels } = self.input;
        require!(
            channels <= 1 << 12 && height * width <= 1 << 24,
            "levels",
            "need at most 4,096 channels and 2²⁴ pixels"
        );
        self.has_levels = true;
        require!(self.has_room_for(self.classes), "classes", TOO_MANY_CLASSES);
        Ok(self)
    }

    /// Whether each channel's level and spread are features.
    pub const fn has_levels(&self) -> bool {
        self.has_levels
    }

    /// The features that follow the stages': each channel's level, and then each one's spread.
    pub const fn level_features(&self) -> usize {
        if self.has_levels { 2 * self.input.channels } else { 0 }
    }

    /// The size of an image.
    pub const fn input(&self) -> Shape {
        self.input
    }

    /// The stages, in the order that they run.
    pub const fn stages(&self) -> &[Stage] {
        self.stages.split_at(self.stage_count).0
    }

    /// The number of classes, or 0 without a classifier.
    pub const fn classes(&self) -> usize {
        self.classes
    }

    /// The features of one image: each stage's, the first stage's first, and then any levels.
    pub const fn features(&self) -> usize {
        let (mut index, mut features) = (0, self.level_features());
        while index < self.stage_count {
            features += self.stages[index].features();
            index += 1;
        }
        features
    }

    /// The multiply-adds of the filters, the projections and the classifier, for one image.
    pub const fn multiply_adds(&self) -> u64 {
        let (mut index, mut count) = (0, (self.features() * self.classes) as u64);
        while index < self.stage_count {
            count += self.geometry(index).multiply_adds();
            index += 1;
        }
        count
    }

    /// The exact scratch that an f32 [`Model`](crate::Model) of this shape takes.
    pub const fn scratch_bytes(&self) -> usize {
        crate::storage::bytes_for(crate::storage::total(&crate::infer::scratch::buffers(
            self, false,
        )))
    }

    /// The exact scratch that an [`Int8Model`](crate::Int8Model) of this shape takes.
    pub const fn int8_scratch_bytes(&self) -> usize {
        crate::storage::bytes_for(crate::storage::total(&crate::int8::scratch::buffers(self)))
    }

    /// The sizes of stage `index`.
    #[doc(hidden)]
    pub const fn geometry(&self, index: usize) -> Geometry {
        let input = if index == 0 { self.input } else { self.geometry(index - 1).output() };
        match Geometry::checked::<false>(input, self.stages()[index]) {
            Ok(geometry) => geometry,
            Err(_) => unreachable!(),
        }
    }

    /// The sizes of each stage.
    #[doc(hidden)]
    pub fn geometries(&self) -> impl Iterator<Item = Geometry> {
        (0..self.stage_count).map(|index| self.geometry(index))
    }
}
