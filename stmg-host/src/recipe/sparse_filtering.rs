//! The part of a stage's settings that is sparse filtering's.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use stmg_core::internal::Objective;
use stmg_core::{Activation, Stage};

use super::{Encoder, StageRecipe, require, require_not_negative};
use crate::error::Result;
use crate::learners::Learner;

/// On image patches, accuracy peaks about here, long before the loss settles.
const FEW_ITERATIONS: usize = 10;
const MANY_ITERATIONS: usize = 100;

/// What sparse filtering passes each response through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Nonlinearity {
    /// √(z² + 10⁻⁸)
    SoftAbs,
    /// max(0, z)
    Relu,
    /// max(0, z)²
    SquaredRelu,
    /// 1 / (1 + e⁻ᶻ)
    Sigmoid,
}

impl StageRecipe {
    pub(super) fn check_sparse_filtering(&self) -> Result<()> {
        require(self.iterations() <= 100_000, "iterations", "must be at most 100,000")?;
        require((1..=1000).contains(&self.restarts), "restarts", "must be from 1 to 1,000")?;
        require(self.tied < self.filters, "tied", "must be fewer than the filters")?;
        require_not_negative(self.lambda_d, "lambda_d")?;
        require_not_negative(self.lambda_a, "lambda_a")
    }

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
        if (self.learner, self.encoder) == (Learner::SparseFiltering, Encoder::Native) {
            stage.activation = self.objective().activation;
            (stage.unit_length, stage.keep_contrast) = (true, false);
            // The other sign would repeat each feature.
            stage.sign_split &= self.nonlinearity != Nonlinearity::SoftAbs;
        }
    }
}
