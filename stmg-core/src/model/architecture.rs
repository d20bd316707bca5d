//! The shape of a whole model.

use super::geometry::{Geometry, MAX_VALUES};
use crate::error::require;
use crate::{Error, Shape, Stage};

/// The most stages in a model.
pub(crate) const MAX_STAGES: usize = 4;

/// The input, the stages and the number of classes, known to fit together.
///
/// Everything here is a `const fn`, so firmware can size its memory at compile time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Architecture {
    input: Shape,
    stages: [Stage; MAX_STAGES],
    stage_count: usize,
    classes: usize,
}

impl Architecture {
    /// Checks that each stage fits the one before. With no classes, the model has no classifier.
    pub const fn new(input: Shape, stages: &[Stage], classes: usize) -> Result<Self, Error> {
        let stage_count = stages.len();
        require!(stage_count >= 1 && stage_count <= MAX_STAGES, "stages", "must number 1 to 4");
        let mut model = Self { input, stages: [stages[0]; MAX_STAGES], stage_count, classes };
        let (mut index, mut map) = (0, input);
        while index < stage_count {
            require!(
                (stages[index].projection == 0) == (index + 1 == stage_count),
                "projection",
                "must be at least 1 between stages, and 0 in the last"
            );
            map = match Geometry::new(map, stages[index]) {
                Ok(geometry) => geometry.output(),
                Err(error) => return Err(error),
            };
            model.stages[index] = stages[index];
            index += 1;
        }
        require!(
            classes.saturating_mul(crate::simd::padded(model.features())) <= MAX_VALUES,
            "classes",
            "times the features must be at most 2²⁶"
        );
        Ok(model)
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

    /// The features of one image: each stage's, the first stage's first.
    pub const fn features(&self) -> usize {
        let (mut index, mut features) = (0, 0);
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
        match Geometry::new(input, self.stages()[index]) {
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
