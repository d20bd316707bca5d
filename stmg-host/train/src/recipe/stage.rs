//! The settings of one stage.

use stmg_core::Stage;

use super::setting::{check_each, settings};
use super::{Activation, Encoding, Learner, Nonlinearity, Pool, Sides, require};
use stmg_base::error::{Error, Result};
use stmg_core::algorithms::{Competition, Rule};
use stmg_core::internal::{AveragePool, Op, Tree, padded};

/// The most values in a patch. Whitening takes time in the cube of this.
pub(super) const MOST_PATCH_VALUES: usize = 8192;
/// The components that serve for any long vector.
pub(crate) const USUAL_COMPONENTS: usize = 128;
/// The most values in all of a stage's patches: 8 GiB.
const MOST_VALUES: usize = 1 << 31;

settings! {
    /// In the order that a patch meets them. The defaults are the paper's protocol.
    struct StageRecipe {
        /// Read the sample itself, beside the stages before, the last of which has no projection
        reads_input: bool = false,
        /// The window of average pooling before the stage
        average: Sides = Sides::Square(1) => about_pixels(),
        /// The size of a patch
        patch: Sides = Sides::Square(6) => about_pixels(),
        /// The distance between patches
        stride: Sides = Sides::Square(1) => about_pixels(),
        /// The copies of the edge around the map
        padding: Sides = Sides::Square(0) => about_pixels(),
        /// The distance between a patch's pixels
        dilation: Sides = Sides::Square(1) => about_pixels(),
        /// ε of contrast normalisation for bytes, or 0 for none
        contrast_epsilon: f64 = 10.0 => not_negative().about_pixels(),
        /// Give the outputs back part of the contrast that normalisation took
        keep_contrast: bool = false,
        /// Make the filters blind to each channel's mean within a patch, such as gravity
        centre_channels: bool = false => about_pixels(),
        /// The patches to learn from, N
        patches: usize = 400_000 => check(|x| x >= 2.0, "must be at least 2"),
        /// For long vectors such as spectra: learn within at most N of their strongest components
        components: usize = 0 => about_pixels().check(|x| x <= 1024.0, "must be at most 1,024"),
        /// Whiten the patches
        whiten: bool = true,
        /// ε of whitening
        whitening_epsilon: f64 = 0.1 => positive(),
        /// Scale the patches to a mean square length of 1, so that one rate suits any size of patch
        unit_patches: bool = false,

        /// How the filters are learned
        learner: Learner = Learner::Stmg,
        /// The number of filters, Nh
        filters: usize = 1600 => check(|x| (1.0..=65_536.0).contains(&x), "must be from 1 to 65,536"),
        /// The non-linearity that STMG learns with
        activation: Activation = Activation::Relu,
        /// The share of the filters that lose each patch, p
        sparseness: f64 = 0.8 => share().displaces("winners"),
        /// The filters that win each patch, k, or 0 to take that from the sparseness
        winners: usize = 0,
        /// With sign split, let a filter compete with its negative's cosine too
        either_sign: bool = false,
        /// The inhibitor's strength, λ
        inhibition: f64 = 1.0,
        /// The learning rate, η
        rate: f64 = 0.01,
        /// The filters' L2 weight decay
        weight_decay: f64 = 0.0,
        /// The standard deviation of the first weights
        initial_size: f64 = 0.01 => positive(),
        /// The patches in a batch, Nb
        batch: usize = 1000
            => check(|x| (1.0..=1_048_576.0).contains(&x), "must be from 1 to 1,048,576"),
        /// The most passes over the patches
        epochs: usize = 8 => check(|x| (1.0..=1e6).contains(&x), "must be from 1 to 1,000,000"),

        /// What each response passes through
        nonlinearity: Nonlinearity = Nonlinearity::SoftAbs => sparse_filtering(),
        /// The most steps of L-BFGS: by default 10, or 100 for vectors, tied features and the
        /// roundness stop
        iterations: Option<usize> = None
            => sparse_filtering().check(|x| x <= 1e5, "must be at most 100,000"),
        /// Stop when the features' roundness first falls
        roundness_stop: bool = false => sparse_filtering(),
        /// Keep the best of N runs, and drop a failing one early
        restarts: usize = 1
            => sparse_filtering().check(|x| (1.0..=1e3).contains(&x), "must be from 1 to 1,000"),
        /// The features that belong to the flagged groups, or 0 for no disentangling
        tied: usize = 0 => sparse_filtering(),
        /// The penalty on the tied features of unflagged samples
        lambda_d: f64 = 1.0 => sparse_filtering().not_negative().alias("lam-d"),
        /// The penalty on the other features of flagged samples
        lambda_a: f64 = 1.0 => sparse_filtering().not_negative().alias("lam-a"),

        /// How the filters turn a patch into outputs
        encoder: Encoding = Encoding::Native,
        /// α of the threshold encoders, in standard deviations of the responses
        threshold: f64 = 1.0 => not_negative(),
        /// Encode with each filter and its negative, which doubles the features
        sign_split: bool = false,
        /// How a cell pools its positions
        pool: Pool = Pool::Sum,
        /// The size of a cell in positions, or 0 to pool straight into the grid
        window: Sides = Sides::Square(0),
        /// The size of the pooling grid: 2 gives quadrants
        grid: Sides = Sides::Square(2),
        /// The σ of the Gaussian that mixes cells into the grid, in grid cells, or 0 for boxes
        blur: f64 = 0.0 => not_negative(),
        /// Take the root of pooled values
        square_root: bool = false,
        /// How many times 2 × 2 neighbouring cells are summed for the next stage
        smoothing: usize = 0,
        /// The principal components that the next stage gets: 0 in the last stage
        projection: usize = 0,
    }
}

impl StageRecipe {
    /// Refuses what cannot work on any input.
    pub(super) fn check(&self) -> Result<()> {
        check_each(Self::SETTINGS, self)?;
        require(self.blur == 0.0 || self.has_window(), "blur", "needs a window of at least 1")?;
        require(self.tied < self.filters, "tied", "must be fewer than the filters")?;
        // The core, which a chip learns with too, has the checks of STMG's own settings.
        Ok(self.rule().check(self.filters)?)
    }

    fn has_window(&self) -> bool {
        self.window.sides() != [0, 0]
    }

    /// The most values that the learner sees of a patch of `depth`.
    pub fn learned_depth(&self, depth: usize) -> usize {
        if self.components > 0 { self.components } else { depth }
    }

    /// Refuses patches of `depth` values that would take too long or too much memory.
    pub(super) fn check_memory(&self, depth: usize) -> Result<()> {
        let depth = self.learned_depth(depth);
        let fits = !self.whiten || depth <= MOST_PATCH_VALUES;
        require(fits, "patch", "must have at most 8,192 values to be whitened")?;
        let values = self.patches.saturating_mul(padded(depth));
        require(values <= MOST_VALUES, "patches", "must take at most 8 GiB in all")
    }

    pub(super) fn adapt_to_vectors(&mut self) {
        [self.patch, self.stride, self.dilation, self.padding] = [1, 1, 1, 0].map(Sides::Square);
        (self.average, self.smoothing) = (Sides::Square(1), 0);
        // A vector's values are different quantities, so their mean and spread say nothing.
        (self.contrast_epsilon, self.keep_contrast, self.centre_channels) = (0.0, false, false);
        self.adapt_iterations_to_vectors();
        self.window = Sides::Square(self.has_window().into());
        self.grid = Sides::Square(self.grid.sides()[0].min(1));
    }

    /// One number for both axes is then for the axis of time.
    pub(super) fn adapt_to_one_row(&mut self) {
        for sides in [&mut self.average, &mut self.patch, &mut self.window, &mut self.grid] {
            if let Sides::Square(side @ 2..) = *sides {
                *sides = Sides::Pair([1, side]);
            }
        }
        if let Sides::Square(side @ 1..) = self.padding {
            self.padding = Sides::Pair([0, side]);
        }
        self.smoothing = 0;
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

    /// The ops between the map that it is given and its patches.
    pub fn ops(&self) -> Result<Vec<Op>> {
        let [rows, columns] = self.average.sides().map(u8::try_from);
        require(rows.is_ok() && columns.is_ok(), "average", "must be at most 255")?;
        let window = [rows, columns].map(|side| side.unwrap_or(1));
        Ok(Vec::from_iter((window != [1, 1]).then_some(Op::AveragePool(AveragePool { window }))))
    }

    /// Adds those, and the stage.
    pub(super) fn add_to(&self, tree: &mut Tree, ends_branch: bool) -> Result<()> {
        let explained = |map| {
            move |error| match error {
                stmg_core::Error::Setting { name, rule } => {
                    Error::setting(name, format_args!("{rule} (the stage's input is {map})"))
                }
                other => other.into(),
            }
        };
        for op in self.ops()? {
            tree.push::<true>(op).map_err(explained(tree.next_input()))?;
        }
        tree.push_stage::<true>(self.stage(ends_branch)?).map_err(explained(tree.next_input()))?;
        self.check_memory(tree.geometry(tree.stages().len() - 1).depth)
    }

    /// The core's form of these settings.
    pub(super) fn stage(&self, is_last: bool) -> Result<Stage> {
        let rule =
            "must be at least 1 between stages, and 0 in the last and before one with reads_input";
        require((self.projection == 0) == is_last, "projection", rule)?;
        let mut stage = Stage::new(1, self.filters);
        let mut axes = stage.axes;
        for (index, axis) in axes.iter_mut().enumerate() {
            let settings = [self.patch, self.stride, self.padding, self.dilation, self.window];
            [axis.patch, axis.stride, axis.padding, axis.dilation, axis.window] =
                settings.map(|setting| setting.sides()[index]);
        }
        stage.axes = axes;
        stage.contrast_epsilon = Some(self.contrast_epsilon as f32).filter(|&value| value > 0.0);
        stage.keep_contrast = self.keep_contrast && stage.contrast_epsilon.is_some();
        stage.sign_split = self.sign_split;
        stage.activation = match (self.encoder, self.learner) {
            (Encoding::Native, Learner::Stmg) => self.learning_activation(),
            (Encoding::Native | Encoding::Threshold, _) => stmg_core::Activation::Relu,
            (Encoding::Share, _) => stmg_core::Activation::HardSigmoid,
            (Encoding::SquaredThreshold, _) => stmg_core::Activation::SquaredRelu,
        };
        self.encode_by_sparse_filtering(&mut stage);
        stage.pool = match self.pool {
            Pool::Sum => stmg_core::Pool::Sum,
            Pool::Max => stmg_core::Pool::Max,
        };
        stage.grid = self.grid.sides();
        (stage.square_root, stage.smoothing) = (self.square_root, self.smoothing);
        // There are no more principal components than outputs.
        stage.projection = self.projection.min(stage.outputs());
        Ok(stage)
    }
}
