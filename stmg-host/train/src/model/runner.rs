//! Running a model on many images at once.

use std::cell::RefCell;
use std::ops::Range;

use rayon::prelude::*;
use rayon::slice::ChunksMut;
use stmg_core::{Backend, Image, Layout};

use super::Model;
use super::engine::Engine;
use super::forward::may_narrow;
use super::prepared::Prepared;
use super::watch::{Duty, Watch};
use crate::base::aligned::Aligned;
use crate::base::options::{Context, RunOptions};
use stmg_base::error::{Error, InFile, Result};
use stmg_base::monitor::Monitor;
use stmg_core::internal::int8::Products;
use stmg_data::{Dataset, Images, Pixels};

/// The input and output values of one chunk of a data set: what bounds a streaming job's memory.
const CHUNK_VALUES: usize = 1 << 22;
const MOST_CHUNK_IMAGES: usize = 512;
/// The tasks for each thread: enough to even out their load, and few enough to reuse scratch.
const TASKS: usize = 8;

/// A model, made ready to run on all threads. One image at a time runs on the calling thread.
#[derive(Debug)]
pub struct Runner<'a> {
    model: &'a Model,
    engine: Engine<'a>,
    prepared: Option<Prepared>,
    context: Context,
    duty: Duty,
}

thread_local! {
    /// Fresh memory would take longer to map than a small model takes to run.
    static SCRATCH: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// `job` must not wait for other threads, which may give this one more work meanwhile.
fn with_scratch<T>(bytes: usize, job: impl FnOnce(&mut [u8]) -> T) -> T {
    SCRATCH.with_borrow_mut(|scratch| {
        scratch.resize(bytes.max(scratch.len()), 0);
        job(scratch)
    })
}

impl Model {
    /// Prepares the model to run.
    pub fn runner(&self, options: &RunOptions) -> Result<Runner<'_>> {
        self.runner_in(&Context::new(options, Monitor::default()))
    }

    /// The same within a job, which then gets the runner's progress and warnings.
    pub(crate) fn runner_in(&self, options: &Context) -> Result<Runner<'_>> {
        let (context, backend) = (options.clone(), options.backend);
        let is_prepared = self.is_int8() || may_narrow(self.architecture().tree(), options);
        let prepared = is_prepared.then(|| self.prepared_for(backend)).transpose()?;
        let engine = match &prepared {
            Some(prepared) if self.is_int8() => Engine::Int8(self.int8()?, prepared.scales.clone()),
            _ => Engine::Float(self.float()?.with_backend(backend)),
        };
        Ok(Runner { model: self, engine, prepared, context, duty: Duty::Measure })
    }

    fn prepared_for(&self, backend: Backend) -> Result<Prepared> {
        if let Some(known) = self.prepared.get().filter(|known| known.backend == backend) {
            return Ok(known.clone());
        }
        let (mut filters, mut scales) = (Aligned::default(), Vec::new());
        if self.is_int8() {
            let (int8, products) = (self.int8()?, &Products::of(backend));
            filters.set_len(int8.prepared_bytes(products));
            int8.write_prepared(products, &mut filters)?;
            scales.extend(int8.feature_scales());
        } else {
            let float = self.float()?;
            filters.set_len(float.narrow_bytes());
            float.write_narrow(&mut filters)?;
        }
        let prepared = Prepared { backend, filters: filters.into(), scales: scales.into() };
        self.prepared.get_or_init(|| prepared.clone());
        Ok(prepared)
    }
}

impl Runner<'_> {
    /// The same runner, with a monitor that hears of its progress and may cancel it.
    #[must_use]
    pub fn monitored(mut self, monitor: &Monitor) -> Self {
        self.context.monitor = monitor.for_new_job();
        self
    }

    /// What the user should know about the data that has been run so far.
    pub fn warnings(&self) -> Vec<String> {
        self.context.monitor.warnings()
    }

    /// The features, one row for each image.
    pub fn features(&self, images: &Images) -> Result<Vec<f32>> {
        self.rows(images, self.model.architecture().features(), Engine::features)
    }

    /// The scores, one row for each image. A row's softmax gives the classes' probabilities.
    pub fn scores(&self, images: &Images) -> Result<Vec<f32>> {
        self.rows(images, self.classes()?, Engine::scores)
    }

    #[doc(hidden)]
    pub fn model(&self) -> &Model {
        self.model
    }

    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    /// One whose job has another duty.
    pub(super) fn on(&self, duty: Duty) -> Runner<'_> {
        let (engine, prepared) = (self.engine.clone(), self.prepared.clone());
        Runner { model: self.model, engine, prepared, context: self.context.clone(), duty }
    }

    /// The number of classes, or an error for a model with no classifier.
    pub(crate) fn classes(&self) -> Result<usize> {
        match self.model.architecture().classes() {
            0 if !self.model.value_names().is_empty() => {
                Err(Error::file(self.model.path(), "gives values, and has no classes"))
            }
            0 if !self.model.object_names().is_empty() => Err(Error::file(
                self.model.path(),
                "finds objects, and gives no class to a whole picture",
            )),
            0 if self.model.novelty_grid().is_some() => {
                let cause = "has learned only what is normal, so it has no classifier";
                Err(Error::file(self.model.path(), cause))
            }
            0 => Err(Error::file(self.model.path(), stmg_core::Error::NoClassifier)),
            classes => Ok(classes),
        }
    }

    /// Gives `take` the features of `image(index)` while they are in the cache, with row `index`.
    pub(crate) fn take_features<'i, T: Send>(
        &self,
        image: impl Fn(usize) -> Image<'i> + Sync,
        rows: ChunksMut<T>,
        take: impl Fn(&[f32], &mut [T]) + Sync,
    ) -> Result<()> {
        self.context.monitor.check()?;
        let (engine, width) = (self.ready()?, self.model.architecture().features());
        let bytes = engine.scratch_bytes();
        let outcome = tasks(rows).try_for_each_init(
            || vec![0.0; width],
            |features, (index, row)| {
                let found =
                    with_scratch(bytes, |scratch| engine.features(image(index), scratch, features));
                found.map(|()| take(features, row))
            },
        );
        outcome.in_file(self.model.path())
    }

    /// Cuts `0..count` into ranges whose images and features take little memory.
    pub(crate) fn chunks(&self, count: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let architecture = self.model.architecture();
        let fitting = CHUNK_VALUES / (architecture.input().values() + architecture.features());
        let fewest = if count > 1 { 2 * rayon::current_num_threads() } else { 1 };
        let size = fitting.min(MOST_CHUNK_IMAGES).max(fewest);
        (0..count).step_by(size).map(move |start| start..count.min(start + size))
    }

    /// Reads `data` a chunk at a time, under a progress bar. `job` also gets the chunk's range.
    pub(crate) fn stream(
        &self,
        step: &str,
        data: &Dataset,
        mut job: impl FnMut(Range<usize>, &Images) -> Result<()>,
    ) -> Result<()> {
        let (expected, given) = (self.model.architecture().input(), data.shape());
        if expected != given {
            return Err(Error::file(data.path(), stmg_core::Error::Shape { expected, given }));
        }
        data.forward_warnings(&self.context.monitor);
        let bar = self.context.monitor.bar(step, data.len());
        self.watch(data, |range, images| {
            job(range.clone(), images).and_then(|()| bar.advance(range.len()))
        })?;
        bar.finish(format_args!("{} samples", data.len()));
        Ok(())
    }

    /// Gives `job` each chunk of `data`, unless that is too unlike the training data.
    pub(super) fn watch(
        &self,
        data: &Dataset,
        mut job: impl FnMut(Range<usize>, &Images) -> Result<()>,
    ) -> Result<()> {
        let (input, known) = (self.model.input_for(data)?, self.model.class_names());
        let is_new = |name| !known.contains(name);
        let shows_unknown = match self.duty {
            // An accuracy counts the best class, whether or not the sample is unknown.
            Duty::Measure => {
                known.is_empty() || data.labels().is_some_and(|it| it.classes().iter().any(is_new))
            }
            duty => duty != Duty::Score,
        };
        let unknown = |images: &Images| match self.model.novelty_grid() {
            Some(_) if shows_unknown => {
                Ok(self.novelty(images)?.iter().map(|&novelty| novelty > 1.0).collect())
            }
            _ => Ok(Vec::new()),
        };
        let mut watch = Watch::new(&input, data, self.duty);
        for range in self.chunks(data.len()) {
            let images = data.read(range.clone())?;
            watch.see(&images, unknown)?;
            job(range, &images)?;
        }
        watch.finish()?.into_iter().for_each(|warning| self.context.warn(warning));
        Ok(())
    }

    pub(super) fn ready(&self) -> Result<Engine<'_>> {
        Ok(match (&self.engine, self.prepared.as_ref().map(|it| &it.filters)) {
            (Engine::Float(float), Some(filters)) => Engine::Float(float.with_narrow(filters)?),
            (Engine::Int8(int8, scales), Some(filters)) => {
                let products = Products::of(self.context.backend);
                Engine::Int8(int8.with_prepared(&products, filters)?, scales.clone())
            }
            (engine, None) => engine.clone(),
        })
    }

    /// What `job` makes of each image.
    pub(super) fn each<'s, T: Clone + Default + Send>(
        &'s self,
        images: &Images,
        job: impl Fn(&Engine<'s>, Image, &mut [u8]) -> Result<T, stmg_core::Error> + Sync,
    ) -> Result<Vec<T>> {
        self.rows(images, 1, |engine, image, scratch, out| {
            job(engine, image, scratch).map(|it| out[0] = it)
        })
    }

    /// A row of `width` values for each image, which `job` writes.
    pub(super) fn rows<'s, T: Clone + Default + Send>(
        &'s self,
        images: &Images,
        width: usize,
        job: impl Fn(&Engine<'s>, Image, &mut [u8], &mut [T]) -> Result<(), stmg_core::Error> + Sync,
    ) -> Result<Vec<T>> {
        self.context.monitor.check()?;
        let (engine, mut all) = (self.ready()?, vec![T::default(); images.len() * width]);
        let bytes = engine.scratch_bytes();
        let run = |(at, row): (usize, &mut [T])| {
            with_scratch(bytes, |scratch| job(&engine, image_at(images, at), scratch, row))
        };
        let outcome = match images.len() {
            1 => run((0, &mut all)),
            _ => tasks(all.par_chunks_mut(width)).try_for_each(run),
        };
        outcome.in_file(self.model.path()).map(|()| all)
    }
}

/// The rows and their indices, to be shared among the threads.
fn tasks<T: Send>(rows: ChunksMut<'_, T>) -> impl ParallelIterator<Item = (usize, &mut [T])> {
    let least = rows.len().div_ceil(TASKS * rayon::current_num_threads()).max(1);
    rows.enumerate().with_min_len(least)
}

/// The core's view of one image.
pub(crate) fn image_at(images: &Images, index: usize) -> Image<'_> {
    let shape = images.shape();
    let range = index * shape.values()..(index + 1) * shape.values();
    let image = match images.pixels() {
        Pixels::U8(values) => Image::new(&values[range], shape, Layout::Interleaved),
        Pixels::F32(values) => Image::new(&values[range], shape, Layout::Interleaved),
    };
    image.expect("`Images` holds whole images")
}
