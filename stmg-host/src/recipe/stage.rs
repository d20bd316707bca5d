//! The settings of one stage.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use stmg_core::Stage;
use stmg_core::internal::{Competition, Rule, padded};

use super::{Nonlinearity, require, require_not_negative};
use crate::error::Result;
use crate::learners::Learner;

/// The most values in a patch. Whitening takes time in the cube of this.
const MOST_PATCH_VALUES: usize = 8192;
/// The most values in all of a stage's patches: 8 GiB.
const MOST_VALUES: usize = 1 << 31;
const MOST_EPOCHS: usize = 1_000_000;

/// The non-linearity that STMG learns with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Activation {
    Relu,
    Sigmoid,
    Tanh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Pool {
    Sum,
    Max,
}

/// How learned filters turn a patch into outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Encoder {
    /// The learner's own, as it was published
    Native,
    /// max(0, x·w − α) with unit-length filters
    Threshold,
    /// The square of that
    SquaredThreshold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "must be a whole number, or [rows, columns]")]
pub(crate) enum Grid {
    Square(usize),
    Sides([usize; 2]),
}

impl Grid {
    pub fn sides(self) -> [usize; 2] {
        match self {
            Self::Square(side) => [side, side],
            Self::Sides(sides) => sides,
        }
    }
}

/// In the order that a patch meets them. The defaults are the paper's protocol.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StageRecipe {
    pub patch: usize,
    pub stride: usize,
    pub padding: usize,
    /// 0 turns contrast normalisation off.
    pub contrast_epsilon: f64,
    pub keep_contrast: bool,
    pub patches: usize,
    pub whiten: bool,
    pub whitening_epsilon: f64,
    /// Scales the patches to a mean square length of 1, so that one rate suits any size of patch.
    pub unit_patches: bool,

    pub learner: Learner,
    pub filters: usize,
    pub activation: Activation,
    pub sparseness: f64,
    /// 0 takes it from `sparseness`.
    pub winners: usize,
    /// With sign split, a filter competes with its negative's cosine too.
    pub either_sign: bool,
    pub inhibition: f64,
    pub rate: f64,
    pub weight_decay: f64,
    pub initial_size: f64,
    pub batch: usize,
    pub epochs: usize,

    pub nonlinearity: Nonlinearity,
    /// Without a number, [`StageRecipe::iterations`] chooses one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iterations: Option<usize>,
    pub roundness_stop: bool,
    pub restarts: usize,
    /// The features that belong to flagged images. 0 turns disentangling off.
    pub tied: usize,
    pub lambda_d: f64,
    pub lambda_a: f64,

    pub encoder: Encoder,
    /// α, in standard deviations of the responses.
    pub threshold: f64,
    pub sign_split: bool,
    pub pool: Pool,
    pub window: usize,
    pub grid: Grid,
    /// The σ of a grid cell's Gaussian weights, in cells. With 0, cells are boxes.
    pub blur: f64,
    pub square_root: bool,
    pub smoothing: usize,
    pub projection: usize,
}

impl Default for StageRecipe {
    fn default() -> Self {
        Self {
            patch: 6,
            stride: 1,
            padding: 0,
            contrast_epsilon: 10.0,
            keep_contrast: false,
            patches: 400_000,
            whiten: true,
            whitening_epsilon: 0.1,
            unit_patches: false,
            learner: Learner::Stmg,
            filters: 1600,
            activation: Activation::Relu,
            sparseness: 0.8,
            winners: 0,
            either_sign: false,
            inhibition: 1.0,
            rate: 0.01,
            weight_decay: 0.0,
            initial_size: 0.01,
            batch: 1000,
            epochs: 8,
            nonlinearity: Nonlinearity::SoftAbs,
            iterations: None,
            roundness_stop: false,
            restarts: 1,
            tied: 0,
            lambda_d: 1.0,
            lambda_a: 1.0,
            encoder: Encoder::Native,
            threshold: 1.0,
            sign_split: false,
            pool: Pool::Sum,
            window: 0,
            grid: Grid::Square(2),
            blur: 0.0,
            square_root: false,
            smoothing: 0,
            projection: 0,
        }
    }
}

impl StageRecipe {
    /// Refuses what cannot work on any input.
    pub(super) fn check(&self) -> Result<()> {
        require((1..=1 << 16).contains(&self.filters), "filters", "must be from 1 to 65,536")?;
        require((0.0..1.0).contains(&self.sparseness), "sparseness", "must be from 0 to below 1")?;
        require(self.patches >= 2, "patches", "must be at least 2")?;
        require((1..=1 << 20).contains(&self.batch), "batch", "must be from 1 to 1,048,576")?;
        require((1..=MOST_EPOCHS).contains(&self.epochs), "epochs", "must be from 1 to 1,000,000")?;
        require_not_negative(self.contrast_epsilon, "contrast_epsilon")?;
        require_not_negative(self.threshold, "threshold")?;
        require_not_negative(self.blur, "blur")?;
        require(self.blur == 0.0 || self.window > 0, "blur", "needs a window of at least 1")?;
        for (value, key) in
            [(self.whitening_epsilon, "whitening_epsilon"), (self.initial_size, "initial_size")]
        {
            require(value > 0.0 && (value as f32).is_normal(), key, "must be above 0")?;
        }
        self.check_sparse_filtering()?;
        Ok(self.rule().check(self.filters)?)
    }

    /// Refuses patches of `depth` values that would take too long or too much memory.
    pub(super) fn check_memory(&self, depth: usize) -> Result<()> {
        let fits = !self.whiten || depth <= MOST_PATCH_VALUES;
        require(fits, "patch", "must have at most 8,192 values to be whitened")?;
        let values = self.patches.saturating_mul(padded(depth));
        require(values <= MOST_VALUES, "patches", "must take at most 8 GiB in all")
    }

    pub(super) fn adapt_to_vectors(&mut self) {
        (self.patch, self.stride, self.padding, self.smoothing) = (1, 1, 0, 0);
        // A vector's values are different quantities, so their mean and spread say nothing.
        (self.contrast_epsilon, self.keep_contrast) = (0.0, false);
        self.adapt_iterations_to_vectors();
        self.window = self.window.min(1);
        self.grid = Grid::Square(self.grid.sides()[0].min(1));
    }

    /// STMG's learning rule.
    pub fn rule(&self) -> Rule {
        let either_sign = self.either_sign && self.sign_split;
        Rule {
            activation: self.learning_activation(),
            competition: if either_sign { Competition::EitherSign } else { Competition::Cosine },
            winners: match self.winners {
                0 => Rule::winners_at(self.sparseness, self.filters),
                winners => winners,
            },
            inhibition: self.inhibition as f32,
            patches: self.patches,
            rate: self.rate as f32,
            weight_decay: self.weight_decay as f32,
        }
    }

    fn learning_activation(&self) -> stmg_core::Activation {
        match self.activation {
            Activation::Relu => stmg_core::Activation::Relu,
            Activation::Sigmoid => stmg_core::Activation::Sigmoid,
            Activation::Tanh => stmg_core::Activation::Tanh,
        }
    }

    /// The core's form of these settings.
    pub(super) fn stage(&self, is_last: bool) -> Result<Stage> {
        let rule = "must be at least 1 between stages, and 0 in the last";
        require((self.projection == 0) == is_last, "projection", rule)?;
        let mut stage = Stage::new(self.patch, self.filters);
        (stage.stride, stage.padding) = (self.stride, self.padding);
        stage.contrast_epsilon = Some(self.contrast_epsilon as f32).filter(|&value| value > 0.0);
        stage.keep_contrast = self.keep_contrast && stage.contrast_epsilon.is_some();
        stage.sign_split = self.sign_split;
        stage.activation = match (self.encoder, self.learner) {
            (Encoder::Native, Learner::Stmg) => self.learning_activation(),
            (Encoder::Native | Encoder::Threshold, _) => stmg_core::Activation::Relu,
            (Encoder::SquaredThreshold, _) => stmg_core::Activation::SquaredRelu,
        };
        self.encode_by_sparse_filtering(&mut stage);
        stage.pool = match self.pool {
            Pool::Sum => stmg_core::Pool::Sum,
            Pool::Max => stmg_core::Pool::Max,
        };
        (stage.window, stage.grid) = (self.window, self.grid.sides());
        (stage.square_root, stage.smoothing) = (self.square_root, self.smoothing);
        // There are no more principal components than outputs.
        stage.projection = self.projection.min(stage.outputs());
        Ok(stage)
    }
}
