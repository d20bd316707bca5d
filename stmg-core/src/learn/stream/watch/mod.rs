//! Learning what is normal on the device, from a stream, and then raising alarms.

mod gaussian;
mod options;
mod scales;

use bytemuck::{cast_slice, cast_slice_mut};
use gaussian::Gaussian;
use options::Plan;
pub use options::WatcherOptions;

use super::export::Encoder;
use super::filters::Filters;
use super::state::{self, Kind, Progress};
use crate::model::file::{Section, Tag};
use crate::ops::distance::float::normal_distance;
use crate::ops::distance::layout::HEAD_BYTES;
use crate::storage::{carve, floats_in, total};
use crate::{Assessment, Backend, Error, Image, Model};

const HEAD_WORDS: usize = HEAD_BYTES / 4;
/// Samples that are all the same are at no distance, and rounding must not make them unknown.
const LEAST_THRESHOLD: f32 = 0.1;

/// Watches a stream that is normal at first: it learns filters, then what is normal, then a
/// threshold from samples that neither has seen. From then on it says which samples are unknown.
///
/// It sees each sample once, keeps none, and works in the caller's storage. Samples are bytes or
/// floats, and each channel may have its own unit. A call that fails leaves the watcher as it was.
///
/// ```no_run
/// use stmg_core::{Image, Layout, Shape, Watcher, WatcherOptions};
///
/// const OPTIONS: WatcherOptions = WatcherOptions::new(Shape::new(1, 128, 3));
/// # let sensor: [[f32; 384]; 0] = [];
/// let mut storage = [0; 24_000];
/// let mut watcher = Watcher::new(&OPTIONS, &mut storage)?;
/// for window in sensor {
///     let window = Image::new(&window[..], OPTIONS.input, Layout::Interleaved)?;
///     if watcher.watch(window)?.is_some_and(|found| found.unknown) {
///         println!("alarm");
///     }
/// }
/// # Ok::<(), stmg_core::Error>(())
/// ```
pub struct Watcher<'a> {
    plan: Plan,
    /// Its `labelled` counts the samples after those of the filters.
    progress: Progress,
    state: &'a mut [f32],
    /// Holds nothing between calls.
    work: &'a mut [f32],
}

impl<'a> Watcher<'a> {
    /// A watcher that has seen nothing, in at least [`WatcherOptions::storage_bytes`] bytes.
    pub fn new(options: &WatcherOptions, storage: &'a mut [u8]) -> Result<Self, Error> {
        let mut watcher = Self::over(options, Progress::default(), storage)?;
        let Self { plan, progress, state, .. } = &mut watcher;
        progress.random = options.seed;
        state.fill(0.0);
        let [_, filters, ..] = carve(state, plan.state());
        Filters::new(&plan.filters, filters).randomise(progress);
        Ok(watcher)
    }

    /// Goes on from what [`Watcher::save`] gave, to the same alarms as a run with no break.
    ///
    /// Bytes after the state are ignored. A state that is torn, or has other options, is refused.
    pub fn resume(
        options: &WatcherOptions,
        storage: &'a mut [u8],
        saved: &[u8],
    ) -> Result<Self, Error> {
        let length = options.state_bytes()?;
        let watcher = Self::over(options, check(saved, length, options)?, storage)?;
        cast_slice_mut(watcher.state).copy_from_slice(&saved[..length]);
        Ok(watcher)
    }

    /// Resumes from whichever of the saved `slots` is whole and has seen most, or else starts fresh.
    pub fn resume_or_new(
        options: &WatcherOptions,
        storage: &'a mut [u8],
        slots: &[&[u8]],
    ) -> Result<Self, Error> {
        let length = options.state_bytes()?;
        match state::newest(slots, |saved| check(saved, length, options)) {
            Some(saved) => Self::resume(options, storage, saved),
            None => Self::new(options, storage),
        }
    }

    /// [`Watcher::resume`] from a state that has been read into the start of `storage`.
    pub fn resume_in_place(options: &WatcherOptions, storage: &'a mut [u8]) -> Result<Self, Error> {
        let length = options.state_bytes()?;
        let aligned = Watcher::over(options, Progress::default(), storage)?.state.as_ptr().addr();
        let progress = check(storage, length, options)?;
        storage.copy_within(..length, aligned - storage.as_ptr().addr());
        Self::over(options, progress, storage)
    }

    #[inline(never)]
    fn over(
        options: &WatcherOptions,
        progress: Progress,
        storage: &'a mut [u8],
    ) -> Result<Self, Error> {
        let plan = Plan::new(options)?;
        let [state, work] = carve(floats_in(storage, total(&plan.buffers()))?, plan.buffers());
        Ok(Self { plan, progress, state, work })
    }

    /// The normal samples that it needs before it can raise an alarm.
    pub const fn samples_left(&self) -> u64 {
        let (options, progress) = (&self.plan.options, &self.progress);
        (options.filter_samples - progress.unlabelled) as u64
            + (options.normal_samples + options.threshold_samples - progress.labelled) as u64
    }

    /// Learns from the sample while it needs more. After that it says how normal the sample is.
    pub fn watch(&mut self, image: Image) -> Result<Option<Assessment>, Error> {
        let options = &self.plan.options;
        image.check_shape(options.input)?;
        if !image.is_finite() {
            return Err(Error::NotFinite);
        }
        if self.progress.unlabelled < options.filter_samples {
            return self.learn_filters(image).map(|()| None);
        }
        let (WatcherOptions { normal_samples, .. }, count) = (*options, self.progress.labelled);
        let left = self.samples_left();
        self.find_features(image)?;
        let plan = &self.plan;
        let [_, _, scratch, features] = carve(self.work, plan.feature_work());
        let [_, _, _, head, largest, _] = carve(self.state, plan.state());
        if count < normal_samples {
            let (means, scatter) = head.split_at_mut(features.len());
            let mut gaussian = Gaussian { means, scatter };
            gaussian.add(features, count + 1);
            if count + 1 == normal_samples {
                let section = &mut scratch[..plan.head_words()];
                let (start, normal) = section.split_at_mut(HEAD_WORDS);
                cast_slice_mut(start).copy_from_slice(&plan.layout().head(1_f32.to_le_bytes()));
                gaussian.write(normal_samples, plan.scale_words(), normal, features);
                head[..section.len()].copy_from_slice(section);
            }
        } else {
            let (normal, scratch) =
                (&head[HEAD_WORDS..plan.head_words()], &mut scratch[..features.len()]);
            let mut total =
                normal_distance(Backend::default(), cast_slice(normal), features, scratch);
            let threshold = &mut head[HEAD_WORDS - 1];
            if !total.is_finite() {
                return Err(Error::NotFinite);
            } else if left == 0 {
                let (novelty, unknown) = (total / *threshold, total > *threshold);
                return Ok(Some(Assessment { novelty, unknown, prediction: None }));
            }
            largest.iter_mut().for_each(|it| (*it, total) = (it.max(total), it.min(total)));
            *threshold = largest[largest.len() - 1].max(LEAST_THRESHOLD);
        }
        self.progress.labelled += 1;
        Ok(None)
    }

    /// The features come from a model file, so they are exactly those of the finished model.
    #[inline(never)]
    fn find_features(&mut self, image: Image) -> Result<(), Error> {
        let bytes = self.write(false)?;
        let [_, file, scratch, features] = carve(self.work, self.plan.feature_work());
        let model = &Model::parse(&cast_slice(file)[..bytes])?;
        model.features(image, cast_slice_mut(scratch), features)?;
        let can_be_squared = features.iter().all(|feature| feature.abs() < 1e15);
        if can_be_squared { Ok(()) } else { Err(Error::NotFinite) }
    }

    #[inline(never)]
    fn learn_filters(&mut self, image: Image) -> Result<(), Error> {
        let Self { plan, progress, state, work } = self;
        let [_, filters, own, ..] = carve(state, plan.state());
        let (scales, work) = work.split_at_mut(own.len());
        scales.copy_from_slice(own);
        scales::update(scales, image, progress.unlabelled + 1, work)?;
        let mut next = *progress;
        Filters::new(&plan.filters, filters).learn(image, scales, &mut next, work)?;
        own.copy_from_slice(scales);
        *progress = Progress { unlabelled: next.unlabelled + 1, ..next };
        Ok(())
    }

    /// Writes a model file into the work, after a value for each filter, and returns its size.
    #[inline(never)]
    fn write(&mut self, has_head: bool) -> Result<usize, Error> {
        let Self { plan, progress, state, work } = self;
        let [_, filters, scales, head, ..] = carve(state, plan.state());
        let (lengths, file) = work.split_at_mut(plan.options.filters);
        let sections = [(Tag::SCALES, &*scales), (Tag::NOVELTY, &head[..plan.head_words()])]
            .map(|(tag, words)| Section { tag, bytes: cast_slice(words) });
        let sections = &sections[..1 + usize::from(has_head)];
        let filters = Filters::new(&plan.filters, filters);
        let encoder = Encoder::new(&plan.filters, progress, filters, lengths);
        encoder.write(core::iter::empty(), &mut |_, _, _| 0.0, sections, cast_slice_mut(file))
    }

    /// The file of the finished model, for a [`Model`] to run. It is a view of the storage.
    pub fn model(&mut self) -> Result<&[u8], Error> {
        if self.samples_left() > 0 {
            return Err(Error::OutOfOrder("the watcher needs more normal samples first"));
        }
        let bytes = self.write(true)?;
        Ok(&cast_slice(&self.work[self.plan.options.filters..])[..bytes])
    }

    /// The whole state, with a checksum, to be written to flash. It is a view of the storage.
    pub fn save(&mut self) -> &[u8] {
        let words = self.plan.options.words();
        state::seal(cast_slice_mut(self.state), Kind::Watcher, words, &self.progress);
        cast_slice(self.state)
    }
}

fn check(saved: &[u8], length: usize, options: &WatcherOptions) -> Result<Progress, Error> {
    let is_possible = |&Progress { unlabelled, labelled, .. }: &Progress| {
        unlabelled <= options.filter_samples
            && labelled <= options.normal_samples + options.threshold_samples
            && (labelled == 0 || unlabelled == options.filter_samples)
    };
    state::check(saved, length, (Kind::Watcher, options.words()), is_possible)
}

impl core::fmt::Debug for Watcher<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Watcher")
            .field("options", &self.plan.options)
            .field("progress", &self.progress)
            .finish_non_exhaustive()
    }
}
