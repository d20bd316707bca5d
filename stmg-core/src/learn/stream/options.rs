//! What a [`Learner`](crate::Learner) learns, and the memory that follows from it.

use super::{ridge, state};
use crate::error::{const_try, require};
use crate::learn::stmg::{Dimensions, Stmg};
use crate::model::file::{plain_file_bytes, room};
use crate::model::tensor::Tensor;
use crate::simd::padded;
use crate::storage::{bytes_for, larger, smaller, total};
use crate::{Architecture, Error, Shape, Signal, Stage};

const MAX_CLASSES: usize = 1024;
const MAX_FEATURES: usize = 16_384;
const MAX_BATCHES: usize = 1024;

/// The settings of a [`Learner`](crate::Learner).
///
/// Its storage grows with the square of the features, which number `2 · filters · grid cells`.
/// Every method is a `const fn`, so firmware can size its memory at compile time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LearnerOptions {
    /// The size of a sample.
    pub input: Shape,
    /// The number of classes. With 0, only filters are learned.
    pub classes: usize,
    /// The side of a patch, or its length if the input is one row, as the windows of a log are.
    pub patch: usize,
    /// The distance between patches.
    pub stride: usize,
    /// The number of filters. Multiples of 16 waste no memory or time.
    pub filters: usize,
    /// The rows and columns of the cells that responses are summed in.
    pub grid: [usize; 2],
    /// The patches in one step of STMG.
    pub batch: usize,
    /// The steps that each unlabelled sample gives.
    pub batches_per_sample: usize,
    /// STMG's learning rate.
    pub rate: f32,
    /// What is taken off each response, in standard deviations of the responses.
    pub threshold: f32,
    /// The penalty on the classifier's weights, relative to the size of the features.
    pub ridge: f32,
    /// Whether the classifier is a linear discriminant, which does better than regression on few
    /// features. It takes no part in learning, or in a saved state.
    pub discriminant: bool,
    /// Decides the first filters, and where patches are taken.
    pub seed: u32,
    /// How the samples are cut from a stream, if they are. The model keeps it, and so can listen.
    pub signal: Option<Signal>,
}

impl LearnerOptions {
    /// 16 filters of 5 × 5 on a grid of 2 × 3, or less where the input is too small for that.
    pub const fn new(input: Shape, classes: usize) -> Self {
        let patch = larger(1, smaller(5, smaller(input.height, input.width)));
        let rows = input.height.saturating_sub(patch - 1);
        let columns = input.width.saturating_sub(patch - 1);
        Self {
            input,
            classes,
            patch,
            stride: 1,
            filters: 16,
            grid: [smaller(2, rows), smaller(3, columns)],
            batch: 16,
            batches_per_sample: 1,
            rate: 0.5,
            threshold: 0.5,
            ridge: 0.5,
            discriminant: false,
            seed: 0,
            signal: None,
        }
    }

    /// For a spectrogram with time down its rows, in under half of the storage: 13 filters, summed
    /// over time in four parts of the spectrum.
    pub const fn compact(input: Shape, classes: usize) -> Self {
        let usual = Self::new(input, classes);
        let grid =
            [smaller(1, usual.grid[0]), smaller(4, input.width.saturating_sub(usual.patch - 1))];
        Self { filters: 13, grid, threshold: 0.75, discriminant: true, ..usual }
    }

    /// For the windows of this signal. A patch of a sensor's log is 8 rows long.
    pub const fn for_signal(signal: &Signal, classes: usize) -> Self {
        let mut options = Self::new(signal.shape(), classes);
        if signal.log_mel.is_none() {
            options.patch = smaller(8, signal.span);
            options.grid = [1, 1];
        }
        Self { signal: Some(*signal), ..options }
    }

    /// The exact storage that a learner takes, or why these options cannot work.
    pub const fn storage_bytes(&self) -> Result<usize, Error> {
        let plan = const_try!(Plan::new(self));
        Ok(bytes_for(total(&plan.buffers())))
    }

    /// The exact size of what [`Learner::save`](crate::Learner::save) gives.
    pub const fn state_bytes(&self) -> Result<usize, Error> {
        let plan = const_try!(Plan::new(self));
        Ok(4 * total(&plan.state()))
    }

    /// The size of the model file, when its class names have `name_bytes` bytes in all.
    pub const fn model_bytes(&self, name_bytes: usize) -> Result<usize, Error> {
        let plan = const_try!(Plan::new(self));
        let signal = if let Some(signal) = &self.signal { room(signal.record_bytes()) } else { 0 };
        Ok(plan.model_bytes(self.classes, name_bytes).saturating_add(signal))
    }

    /// Whether [`Learner::finish`](crate::Learner::finish) has room for the model file and its
    /// scratch. A chip's storage is smaller than a desktop's, so ask on the target.
    pub const fn can_finish(&self, name_bytes: usize) -> Result<bool, Error> {
        let plan = const_try!(Plan::new(self));
        let [state, work] = plan.buffers();
        let room = 4 * (work - total(&plan.export_work()));
        let scratch = const_try!(self.architecture()).scratch_bytes();
        Ok(const_try!(self.model_bytes(name_bytes)) <= room && scratch <= 4 * state)
    }

    /// The shape of the model. Its contrast ε is a stand-in: the data decides the real one.
    pub const fn architecture(&self) -> Result<Architecture, Error> {
        self.architecture_of(self.stage_of_width(self.patch), false, self.classes)
    }

    pub(super) const fn architecture_of(
        &self,
        stage: Stage,
        has_levels: bool,
        classes: usize,
    ) -> Result<Architecture, Error> {
        match Architecture::new(self.input, &[stage], classes) {
            Ok(architecture) if has_levels => architecture.with_levels(),
            outcome => outcome,
        }
    }

    pub(super) const fn stage_of_width(&self, patch_width: usize) -> Stage {
        let mut stage = Stage::new(self.patch, self.filters);
        stage.set_stride(self.stride);
        stage.grid = self.grid;
        (stage.sign_split, stage.square_root) = (true, true);
        stage.axes[1].patch = patch_width;
        if self.input.height == 1 {
            stage.axes[0].patch = 1;
        }
        stage
    }

    /// As a saved state holds them.
    pub(super) fn words(&self) -> state::OptionWords {
        let LearnerOptions { input, grid: [rows, columns], rate, threshold, ridge, seed, .. } =
            *self;
        let LearnerOptions { classes, patch, stride, filters, batch, batches_per_sample, .. } =
            *self;
        [
            input.height as u32,
            input.width as u32,
            input.channels as u32,
            classes as u32,
            patch as u32,
            stride as u32,
            filters as u32,
            rows as u32,
            columns as u32,
            batch as u32,
            batches_per_sample as u32,
            rate.to_bits(),
            threshold.to_bits(),
            ridge.to_bits(),
            seed,
        ]
    }
}

/// Options that are known to work, and the sizes that they give.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub options: LearnerOptions,
    /// The options' patch is this wide. The C library's struct has no room for a `usize`.
    pub patch_width: u16,
    pub has_levels: bool,
    pub dimensions: Dimensions,
    pub features: usize,
    /// In floats, like the lengths below.
    stmg: usize,
    scratch: usize,
}

impl Plan {
    pub const fn new(options: &LearnerOptions) -> Result<Self, Error> {
        Self::shaped(options, options.patch, false)
    }

    pub const fn shaped(
        options: &LearnerOptions,
        patch_width: usize,
        has_levels: bool,
    ) -> Result<Self, Error> {
        let LearnerOptions { classes, filters, batch, batches_per_sample, .. } = *options;
        let LearnerOptions { rate, threshold, ridge, .. } = *options;
        require!(classes != 1 && classes <= MAX_CLASSES, "classes", "must be 0, or 2 to 1,024");
        let encoder =
            const_try!(options.architecture_of(options.stage_of_width(patch_width), has_levels, 0));
        let (geometry, features) = (encoder.geometry(0), encoder.features());
        require!(geometry.depth > 1, "patch", "must hold at least 2 values, to have any contrast");
        require!(features <= MAX_FEATURES, "filters", "times the grid's cells must be up to 8,192");
        require!(
            batches_per_sample >= 1 && batches_per_sample <= MAX_BATCHES,
            "batches_per_sample",
            "must be from 1 to 1,024"
        );
        require!(rate > 0.0 && rate.is_finite(), "rate", "must be above 0");
        require!(threshold >= 0.0 && threshold <= 10.0, "threshold", "must be from 0 to 10");
        require!(ridge >= 1e-6 && ridge <= 1e6, "ridge", "must be from 10⁻⁶ to 10⁶");
        if let Some(signal) = &options.signal {
            const_try!(signal.check());
            let (own, input) = (signal.shape(), options.input);
            let is_same = own.height == input.height
                && own.width == input.width
                && own.channels == input.channels;
            require!(is_same, "signal", "must have windows of the input's shape");
        }
        let dimensions = Dimensions { patch: geometry.depth, filters, batch };
        let stmg = const_try!(Stmg::storage_bytes(dimensions)).div_ceil(4);
        let scratch = encoder.scratch_bytes().div_ceil(4);
        let plan = Self {
            options: *options,
            patch_width: patch_width as u16,
            has_levels,
            dimensions,
            features,
            stmg,
            scratch,
        };
        let fits = bytes_for(total(&plan.buffers())) <= i32::MAX as usize;
        require!(fits, "the learner", "must fit in 2 GiB");
        Ok(plan)
    }

    /// The patches along each axis.
    pub fn positions(&self) -> [usize; 2] {
        let (Shape { height, width, .. }, stage) =
            (self.options.input, self.options.stage_of_width(self.patch_width as usize));
        [0, 1].map(|at| ([height, width][at] - stage.axes[at].patch) / self.options.stride + 1)
    }

    /// The state, and the memory that each call uses in its own way.
    pub const fn buffers(&self) -> [usize; 2] {
        let learning = larger(total(&self.filter_work()), total(&self.class_work()));
        [total(&self.state()), larger(learning, total(&self.export_work()))]
    }

    /// The header, the filters, the regression and the checksum.
    pub const fn state(&self) -> [usize; 4] {
        let filters = total(&self.filter_state());
        let ridge = total(&ridge::buffers(self.features, self.options.classes));
        [state::HEADER_WORDS, filters, ridge, 1]
    }

    /// The filters' weights, biases and wins.
    pub const fn filter_state(&self) -> [usize; 3] {
        let Dimensions { patch, filters, .. } = self.dimensions;
        [filters * patch, filters, filters]
    }

    /// STMG's storage, the sample as floats, and a batch.
    pub const fn filter_work(&self) -> [usize; 3] {
        let Dimensions { patch, batch, .. } = self.dimensions;
        [self.stmg, self.options.input.values(), batch.saturating_mul(padded(patch))]
    }

    /// A model file with no classifier, its scratch, the features, and a value for each filter.
    pub const fn class_work(&self) -> [usize; 4] {
        [self.model_bytes(0, 0).div_ceil(4), self.scratch, self.features, self.options.filters]
    }

    /// One class's weights, each class's bias, a value for each filter, and a discriminant's mixes.
    pub const fn export_work(&self) -> [usize; 4] {
        let LearnerOptions { classes, filters, discriminant, .. } = self.options;
        [self.features, classes, filters, if discriminant { classes * classes } else { 0 }]
    }

    const fn model_bytes(&self, classes: usize, name_bytes: usize) -> usize {
        let Dimensions { patch, filters, .. } = self.dimensions;
        let stage = Tensor::words([patch, filters]) + Tensor::words([2, filters]);
        let classifier = Tensor::words([classes, self.features]) + Tensor::words([1, classes]);
        plain_file_bytes(4 * stage, 4 * classifier, classes, name_bytes)
    }
}
