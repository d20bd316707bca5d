//! Learning a whole model on the device, from a stream of samples.

mod export;
mod filters;
mod options;
mod ridge;
pub(super) mod state;
mod watch;

use export::Encoder;
use filters::Filters;
pub use options::LearnerOptions;
use options::Plan;
use ridge::Ridge;
use state::{Kind, Progress};
pub use watch::{Watcher, WatcherOptions};

use crate::error::require;
use crate::model::file::{Section, Tag};
use crate::model::tensor::Slot;
use crate::storage::{carve, floats_in, total};
use crate::{Error, Image, Model, Signal};

const NO_FILTERS: Error = Error::OutOfOrder("filters must be learned first");

/// Learns filters from unlabelled samples, then classes from labelled ones, and writes a model.
///
/// It sees each sample once, keeps none, and works in the caller's storage. Samples are bytes or
/// floats on any one scale. A call that fails leaves the learner as it was.
///
/// ```
/// use stmg_core::{Image, Layout, Learner, LearnerOptions, Model, Shape};
///
/// const OPTIONS: LearnerOptions = LearnerOptions::new(Shape::new(8, 8, 1), 2);
/// const BYTES: usize = match OPTIONS.storage_bytes() {
///     Ok(bytes) => bytes,
///     Err(_) => panic!("impossible options"),
/// };
/// let rows: [u8; 64] = core::array::from_fn(|at| (at / 8 % 2 * 200) as u8);
/// let columns: [u8; 64] = core::array::from_fn(|at| (at % 2 * 200) as u8);
/// let rows = Image::new(&rows[..], OPTIONS.input, Layout::Interleaved)?;
/// let columns = Image::new(&columns[..], OPTIONS.input, Layout::Interleaved)?;
///
/// let mut storage = [0; BYTES];
/// let mut learner = Learner::new(&OPTIONS, &mut storage)?;
/// for _ in 0..50 {
///     learner.learn_filters(rows)?;
///     learner.learn_filters(columns)?;
/// }
/// learner.learn_class(rows, 0)?;
/// learner.learn_class(columns, 1)?;
///
/// let mut file = [0; 4096];
/// let model = Model::parse(learner.write_model(["rows", "columns"], &mut file)?)?;
/// assert_eq!(model.classify(columns, &mut storage)?.class, 1);
/// # Ok::<(), stmg_core::Error>(())
/// ```
pub struct Learner<'a> {
    plan: Plan,
    progress: Progress,
    state: &'a mut [f32],
    /// Holds nothing between calls.
    work: &'a mut [f32],
}

impl<'a> Learner<'a> {
    /// A learner that has seen nothing, in at least [`LearnerOptions::storage_bytes`] bytes.
    pub fn new(options: &LearnerOptions, storage: &'a mut [u8]) -> Result<Self, Error> {
        let mut progress = Progress { random: options.seed, ..Progress::default() };
        let Self { plan, state, work, .. } = Self::over(Plan::new(options)?, progress, storage)?;
        state.fill(0.0);
        Filters::new(&plan, carve(state, plan.state())[1]).randomise(&mut progress);
        Ok(Self { plan, progress, state, work })
    }

    /// Goes on from what [`Learner::save`] gave, to the same model as a run with no break.
    ///
    /// Bytes after the state, such as the rest of a flash page, are ignored. A state that is torn,
    /// or was saved with other options, is refused.
    pub fn resume(
        options: &LearnerOptions,
        storage: &'a mut [u8],
        saved: &[u8],
    ) -> Result<Self, Error> {
        let length = options.state_bytes()?;
        let progress = check(saved, length, options)?;
        let learner = Self::over(Plan::new(options)?, progress, storage)?;
        bytemuck::cast_slice_mut(learner.state).copy_from_slice(&saved[..length]);
        Ok(learner)
    }

    /// Resumes from whichever of the saved `slots` is whole and has seen most, or else starts fresh.
    pub fn resume_or_new(
        options: &LearnerOptions,
        storage: &'a mut [u8],
        slots: &[&[u8]],
    ) -> Result<Self, Error> {
        let length = options.state_bytes()?;
        match state::newest(slots, |saved| check(saved, length, options)) {
            Some(saved) => Self::resume(options, storage, saved),
            None => Self::new(options, storage),
        }
    }

    /// [`Learner::resume`] from a state that has been read into the start of `storage`, for a
    /// device whose flash is not mapped into memory.
    pub fn resume_in_place(options: &LearnerOptions, storage: &'a mut [u8]) -> Result<Self, Error> {
        let (plan, length) = (Plan::new(options)?, options.state_bytes()?);
        let aligned = Learner::over(plan, Progress::default(), storage)?.state.as_ptr().addr();
        let progress = check(storage, length, options)?;
        storage.copy_within(..length, aligned - storage.as_ptr().addr());
        Self::over(plan, progress, storage)
    }

    fn over(plan: Plan, progress: Progress, storage: &'a mut [u8]) -> Result<Self, Error> {
        let [state, work] = carve(floats_in(storage, total(&plan.buffers()))?, plan.buffers());
        Ok(Self { plan, progress, state, work })
    }

    /// The options that it was made with.
    pub const fn options(&self) -> &LearnerOptions {
        &self.plan.options
    }

    /// Sets [`LearnerOptions::signal`], which takes no part in learning or in a saved state.
    pub fn set_signal(&mut self, signal: &Signal) -> Result<(), Error> {
        self.plan = Plan::new(&LearnerOptions { signal: Some(*signal), ..self.plan.options })?;
        Ok(())
    }

    /// How many samples [`Learner::learn_filters`] has taken.
    pub const fn unlabelled_samples(&self) -> u32 {
        self.progress.unlabelled
    }

    /// How many samples [`Learner::learn_class`] has taken.
    pub const fn labelled_samples(&self) -> u32 {
        self.progress.labelled
    }

    /// Moves the filters toward the patches of one unlabelled sample.
    pub fn learn_filters(&mut self, image: Image) -> Result<(), Error> {
        if self.progress.labelled > 0 {
            return Err(Error::OutOfOrder("filters are fixed once a class has been learned"));
        }
        image.check_shape(self.plan.options.input)?;
        if !image.is_finite() {
            return Err(Error::NotFinite);
        }
        let [_, filters, ..] = carve(self.state, self.plan.state());
        let mut progress = self.progress;
        Filters::new(&self.plan, filters).learn(image, &[], &mut progress, self.work)?;
        self.progress = Progress { unlabelled: progress.unlabelled.saturating_add(1), ..progress };
        Ok(())
    }

    /// Adds one sample of a class. Classes may come in any order. The first call fixes the filters.
    pub fn learn_class(&mut self, image: Image, class: usize) -> Result<(), Error> {
        let Self { plan, progress, state, work } = self;
        require!(class < plan.options.classes, "class", "must be below the number of classes");
        if progress.unlabelled == 0 {
            return Err(NO_FILTERS);
        }
        let [_, filters, ridge, _] = carve(state, plan.state());
        let [file, scratch, features, lengths] = carve(work, plan.class_work());
        // The features come from a model file, so they are exactly those of the finished model.
        let file = bytemuck::cast_slice_mut(file);
        let encoder = Encoder::new(plan, progress, Filters::new(plan, filters), lengths);
        let bytes = encoder.write(core::iter::empty(), &mut |_, _, _| 0.0, &[], file)?;
        Model::parse(&file[..bytes])?.features(
            image,
            bytemuck::cast_slice_mut(scratch),
            features,
        )?;
        if !features.iter().all(|feature| feature.is_finite()) {
            return Err(Error::NotFinite);
        }

        let mut ridge = Ridge::new(plan.features, plan.options.classes, ridge);
        if progress.labelled == 0 {
            // A feature is the root of a cell's sum, so its square grows with the cell.
            let ([rows, columns], grid) = (plan.positions(), plan.options.grid);
            ridge.start(plan.options.ridge * (rows * columns) as f32 / (grid[0] * grid[1]) as f32);
        }
        ridge.add(features, class);
        progress.labelled = progress.labelled.saturating_add(1);
        Ok(())
    }

    /// The whole state, with a checksum, to be written to flash. It is a view of the storage.
    pub fn save(&mut self) -> &[u8] {
        let words = self.plan.options.words();
        state::seal(bytemuck::cast_slice_mut(self.state), Kind::Learner, words, &self.progress);
        bytemuck::cast_slice(self.state)
    }

    /// Writes the model as it stands to the start of `out`, and returns the file. Learning can go on.
    ///
    /// There is one name for each class. [`LearnerOptions::model_bytes`] gives the file's size.
    pub fn write_model<'o, 'n>(
        &mut self,
        class_names: impl IntoIterator<Item = &'n str, IntoIter: Clone>,
        out: &'o mut [u8],
    ) -> Result<&'o [u8], Error> {
        let Self { plan, progress, state, work } = self;
        let (names, classes) = (class_names.into_iter(), plan.options.classes);
        require!(names.clone().count() == classes, "classes", "need one name each");
        let is_first = |(at, name)| names.clone().position(|other| other == name) == Some(at);
        require!(names.clone().enumerate().all(is_first), "class names", "must all differ");
        if progress.unlabelled == 0 {
            return Err(NO_FILTERS);
        }
        if classes > 0 && progress.labelled == 0 {
            return Err(Error::OutOfOrder("classes must be learned first"));
        }

        let [_, filters, ridge, _] = carve(state, plan.state());
        let [weights, biases, lengths, mixes] = carve(work, plan.export_work());
        let ridge = Ridge::new(plan.features, classes, ridge);
        let mut inverse_temperature = 1.0;
        if !mixes.is_empty() {
            ridge.find_mixes(mixes, weights);
        } else if classes > 0 {
            inverse_temperature = ridge.inverse_temperature(weights);
        }
        let mut classifier = |slot, row, column| {
            if slot == Slot::Classifier && column == 0 {
                biases[row] = match mixes {
                    [] => ridge.solve(row, weights).0,
                    _ => ridge.discriminant(row, mixes, weights),
                };
            }
            inverse_temperature
                * if slot == Slot::Classifier { weights[column] } else { biases[column] }
        };
        let encoder = Encoder::new(plan, progress, Filters::new(plan, filters), lengths);
        let signal = plan.options.signal.map(|signal| signal.record());
        let signal = signal.as_ref().map(|bytes| Section { tag: Tag::SIGNAL, bytes });
        let bytes = encoder.write(names, &mut classifier, signal.as_slice(), out)?;
        Ok(&out[..bytes])
    }

    /// Ends the learning, and writes the model within the learner's own storage. Gives the file, and
    /// the rest of that storage for the model's scratch.
    ///
    /// [`LearnerOptions::can_finish`] says whether there is room. If not, take [`Self::write_model`].
    pub fn finish<'n>(
        self,
        class_names: impl IntoIterator<Item = &'n str, IntoIter: Clone>,
    ) -> Result<(&'a [u8], &'a mut [u8]), Error> {
        let Self { plan, progress, state, work } = self;
        let (work, out) = work.split_at_mut(total(&plan.export_work()));
        let mut learner = Learner { plan, progress, state, work };
        let file = learner.write_model(class_names, bytemuck::cast_slice_mut(out))?;
        Ok((file, bytemuck::cast_slice_mut(learner.state)))
    }
}

fn check(saved: &[u8], length: usize, options: &LearnerOptions) -> Result<Progress, Error> {
    let is_possible = |it: &Progress| it.labelled == 0 || it.unlabelled > 0 && options.classes > 0;
    state::check(saved, length, (Kind::Learner, options.words()), is_possible)
}

impl core::fmt::Debug for Learner<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Learner")
            .field("options", self.options())
            .field("progress", &self.progress)
            .finish_non_exhaustive()
    }
}
