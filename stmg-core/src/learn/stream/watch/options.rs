//! What a [`Watcher`](crate::Watcher) learns, and the memory that follows from it.

use super::super::options::Plan as FilterPlan;
use super::super::state;
use crate::error::{const_try, require};
use crate::model::file::{Precision, room};
use crate::ops::distance::layout::NoveltyLayout;
use crate::storage::{bytes_for, larger, smaller, total};
use crate::{Error, LearnerOptions, Shape};

const MOST_FEATURES: usize = 1024;
const MOST_KEPT: usize = 4096;

/// The settings of a [`Watcher`](crate::Watcher).
///
/// Its storage grows with the square of the features, which number `2 · filters · grid cells`, and
/// two more for each channel. Every method is a `const fn`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WatcherOptions {
    /// The size of a sample. A sensor's window is 1 × steps × channels.
    pub input: Shape,
    /// The height and width of a patch.
    pub patch: [usize; 2],
    /// The number of filters. Multiples of 16 waste no memory or time.
    pub filters: usize,
    /// The rows and columns of the cells that responses are summed in.
    pub grid: [usize; 2],
    /// The directions in which normal features may vary more than in the rest.
    pub directions: usize,
    /// The first samples, which the filters are learned from.
    pub filter_samples: u32,
    /// The next ones, which show what is normal.
    pub normal_samples: u32,
    /// The last ones, which set the threshold: at least `1 / false_alarms`.
    pub threshold_samples: u32,
    /// The share of normal samples that may raise an alarm.
    pub false_alarms: f32,
    /// Decides the first filters, and where patches are taken.
    pub seed: u32,
}

impl WatcherOptions {
    /// 16 filters of 5 × 5, or of 4 to 16 steps of a series, and 1% of false alarms after 1,000 samples.
    pub const fn new(input: Shape) -> Self {
        // Memory grows with a patch's values.
        let steps = larger(4, smaller(16, 32 / larger(1, input.channels)));
        let side = if input.height == 1 || input.width == 1 { steps } else { 5 };
        Self {
            input,
            patch: [smaller(side, input.height), smaller(side, input.width)],
            filters: 16,
            grid: [1, 1],
            directions: 8,
            filter_samples: 200,
            normal_samples: 500,
            threshold_samples: 300,
            false_alarms: 0.01,
            seed: 0,
        }
    }

    /// The exact storage that a watcher takes, or why these options cannot work.
    pub const fn storage_bytes(&self) -> Result<usize, Error> {
        let plan = const_try!(Plan::new(self));
        Ok(bytes_for(total(&plan.buffers())))
    }

    /// The exact size of what [`Watcher::save`](crate::Watcher::save) gives.
    pub const fn state_bytes(&self) -> Result<usize, Error> {
        let plan = const_try!(Plan::new(self));
        Ok(4 * plan.buffers()[0])
    }

    /// As a saved state has them.
    pub(super) const fn words(&self) -> state::OptionWords {
        let Self { input, patch, grid, .. } = *self;
        [
            input.height as u32,
            input.width as u32,
            input.channels as u32,
            patch[0] as u32,
            patch[1] as u32,
            self.filters as u32,
            grid[0] as u32,
            grid[1] as u32,
            self.directions as u32,
            self.filter_samples,
            self.normal_samples,
            self.threshold_samples,
            self.false_alarms.to_bits(),
            self.seed,
            0,
        ]
    }
}

/// Options that are known to work, and the sizes that they give.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub options: WatcherOptions,
    pub filters: FilterPlan,
    /// The largest totals that are kept: the threshold is the last of them.
    kept: usize,
}

impl Plan {
    pub const fn new(options: &WatcherOptions) -> Result<Self, Error> {
        let WatcherOptions { false_alarms, threshold_samples, directions, .. } = *options;
        let mut learner = LearnerOptions::new(options.input, 0);
        (learner.patch, learner.filters) = (options.patch[0], options.filters);
        // With no threshold every feature stays alive, which a Gaussian needs.
        (learner.grid, learner.threshold) = (options.grid, 0.0);
        (learner.batch, learner.batches_per_sample) = (8, 4);
        let filters = const_try!(FilterPlan::shaped(&learner, options.patch[1], true));
        let features = filters.features;
        require!(features <= MOST_FEATURES, "filters", "must give at most 1,024 features");
        require!(directions < features, "directions", "must be fewer than the features");
        require!(options.filter_samples >= 1, "filter_samples", "must be at least 1");
        require!(options.normal_samples >= 2, "normal_samples", "must be at least 2");
        let samples = options.normal_samples.checked_add(threshold_samples);
        require!(samples.is_some(), "threshold_samples", "and the normal ones must be under 2³²");
        let is_share = false_alarms > 0.0 && false_alarms <= 0.5;
        require!(is_share, "false_alarms", "must be above 0, and at most 0.5");
        let kept = ((threshold_samples as f32 + 1.001) * false_alarms) as usize;
        require!(
            kept >= 1 && kept <= MOST_KEPT,
            "threshold_samples",
            "times `false_alarms` must be from 1 to 4,096"
        );
        Ok(Self { options: *options, filters, kept })
    }

    pub const fn layout(&self) -> NoveltyLayout {
        NoveltyLayout::single(self.filters.features, self.options.directions)
    }

    /// The state, and the memory that each call uses in its own way.
    pub const fn buffers(&self) -> [usize; 2] {
        let learning = self.scale_words().saturating_add(total(&self.filters.filter_work()));
        let running = larger(total(&self.feature_work()), total(&self.export_work()));
        [total(&self.state()), larger(learning, running)]
    }

    /// The header, the filters, the channels' scales, the head, the largest totals and the checksum.
    /// The head is first the features' means and scatter, and then its section of a file.
    pub const fn state(&self) -> [usize; 6] {
        let (filters, width) = (self.filters.filter_state(), self.filters.features);
        let head = larger(width + width * (width + 1) / 2, self.head_words());
        [state::HEADER_WORDS, total(&filters), self.scale_words(), head, self.kept, 1]
    }

    pub const fn scale_words(&self) -> usize {
        2 * self.options.input.channels
    }

    pub const fn head_words(&self) -> usize {
        self.layout().bytes(Precision::F32) / 4
    }

    /// A value for each filter, a model file with no head, scratch and the features.
    pub const fn feature_work(&self) -> [usize; 4] {
        let [file, scratch, features, lengths] = self.filters.class_work();
        let sections = (room(0) + room(4 * self.scale_words())).div_ceil(4);
        [lengths, file + sections, larger(scratch, self.head_words()), features]
    }

    /// A value for each filter, and the whole file.
    const fn export_work(&self) -> [usize; 2] {
        let [lengths, file, ..] = self.feature_work();
        [lengths, file + room(4 * self.head_words()).div_ceil(4)]
    }
}
