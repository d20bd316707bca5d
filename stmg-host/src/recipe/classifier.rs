//! The settings of the classifier.

use serde::{Deserialize, Serialize};

use super::{require, require_not_negative};
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ClassifierRecipe {
    /// The objective is `Σ cross-entropy + penalty · features · ‖W‖² / 2` on standardised features, so that
    /// one value suits any number of images and features.
    pub penalty: f64,
    pub dropout: f64,
    pub epochs: usize,
    /// Whether a class with few images counts as much as one with many.
    pub balance: bool,
    /// 0 for no cross-validation.
    pub folds: usize,
    /// The share of the images to validate on, where there are no folds.
    pub holdout: f64,
    /// Whether validation also chooses the penalty, starting from `penalty`.
    pub tune: bool,
}

impl Default for ClassifierRecipe {
    fn default() -> Self {
        Self {
            penalty: 0.01,
            dropout: 0.0,
            epochs: 20,
            balance: false,
            folds: 0,
            holdout: 0.0,
            tune: true,
        }
    }
}

impl ClassifierRecipe {
    pub(super) fn check(&self) -> Result<()> {
        require_not_negative(self.penalty, "penalty")?;
        require(self.penalty <= 1e6, "penalty", "must be at most 1,000,000")?;
        require((0.0..1.0).contains(&self.dropout), "dropout", "must be from 0 to below 1")?;
        require((0.0..1.0).contains(&self.holdout), "holdout", "must be from 0 to below 1")?;
        require((1..=100_000).contains(&self.epochs), "epochs", "must be from 1 to 100,000")?;
        require(self.folds != 1 && self.folds <= 100, "folds", "must be from 2 to 100, or 0")
    }
}
