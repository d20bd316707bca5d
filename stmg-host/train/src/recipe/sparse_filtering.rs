//! The part of a stage's settings that is sparse filtering's.

use stmg_core::{Activation, Stage};

use super::{Encoding, Learner, Nonlinearity, StageRecipe};
use stmg_core::algorithms::Objective;

/// On image patches, accuracy peaks about here, long before the loss settles.
const FEW_ITERATIONS: usize = 10;
const MANY_ITERATIONS: usize = 100;

impl StageRecipe {
    /// The most iterations in a run.
    pub fn iterations(&self) -> usize {
        let needs_many = self.roundness_stop || self.tied > 0;
        self.iterations.unwrap_or(if needs_many { MANY_ITERATIONS } else { FEW_ITERATIONS })
    }

    pub(super) fn adapt_iterations_to_vectors(&mut self) {
        if self.learner == Learner::SparseFiltering {
            self.iterations.get_or_insert(MANY_ITERATIONS);
        }
    }

    /// Whether the stage needs a group flag for each image.
    pub fn disentangles(&self) -> bool {
        self.learner == Learner::SparseFiltering && self.tied > 0
    }

    /// The patches to draw, from maps that have `places` for one in all. A full batch pays for each
    /// patch in each iteration, and gains nothing from a repeated one.
    pub fn patches_among(&self, places: usize) -> usize {
        match self.learner {
            Learner::SparseFiltering => self.patches.min(places),
            _ => self.patches,
        }
    }

    /// What sparse filtering minimises.
    pub fn objective(&self) -> Objective {
        Objective {
            features: self.filters,
            activation: match self.nonlinearity {
                Nonlinearity::SoftAbs => Activation::SoftAbs,
                Nonlinearity::Relu => Activation::Relu,
                Nonlinearity::SquaredRelu => Activation::SquaredRelu,
                Nonlinearity::Sigmoid => Activation::Sigmoid,
            },
            weight_decay: self.weight_decay as f32,
            tied: self.tied,
            lambda_d: self.lambda_d as f32,
            lambda_a: self.lambda_a as f32,
        }
    }

    /// Gives `stage` sparse filtering's own encoder, if these settings ask for it.
    pub(super) fn encode_by_sparse_filtering(&self, stage: &mut Stage) {
        if (self.learner, self.encoder) == (Learner::SparseFiltering, Encoding::Native) {
            stage.activation = self.objective().activation;
            (stage.unit_length, stage.keep_contrast) = (true, false);
            // The other sign would repeat each feature.
            stage.sign_split &= self.nonlinearity != Nonlinearity::SoftAbs;
        }
    }
}
