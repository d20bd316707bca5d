//! Running a model on many images at once.

use std::ops::Range;

use rayon::prelude::*;
use stmg_core::internal::Precision;
use stmg_core::{Image, Layout};

use super::Model;
use super::engine::Engine;
use crate::aligned::Aligned;
use crate::data::{Dataset, Images, Pixels};
use crate::error::{Error, InFile, Result};
use crate::options::RunOptions;

/// The input and output values of one chunk of a data set: what bounds a streaming job's memory.
const CHUNK_VALUES: usize = 1 << 22;
const MOST_CHUNK_IMAGES: usize = 512;
/// The tasks for each thread: enough to even out their load, and few enough to reuse scratch.
const TASKS: usize = 8;

/// A model, made ready to run on all threads.
#[derive(Debug)]
pub struct Runner<'a> {
    model: &'a Model,
    engine: Engine<'a>,
    narrow_filters: Option<Aligned<u8>>,
    pub(super) options: RunOptions,
}

impl Model {
    /// Prepares the model to run.
    pub fn runner(&self, options: &RunOptions) -> Result<Runner<'_>> {
        if self.header().precision == Precision::Int8 {
            let int8 = self.int8()?.with_backend(options.backend).with_bytes_as_values();
            let engine = Engine::Int8(int8, int8.feature_scales().collect());
            return Ok(Runner { model: self, engine, narrow_filters: None, options: *options });
        }
        let float = self.float()?.with_backend(options.backend);
        // Without contrast normalisation, an offset in the input would use up the 16 bits.
        let normalises = self.architecture().stages()[0].contrast_epsilon.is_some();
        let mut narrow_filters = None;
        if normalises && !options.exact {
            float.write_narrow(narrow_filters.insert(Aligned::zeroed(float.narrow_bytes())))?;
        }
        Ok(Runner { model: self, engine: Engine::Float(float), narrow_filters, options: *options })
    }
}

impl Runner<'_> {
    /// The features, one row for each image.
    pub fn features(&self, images: &Images) -> Result<Vec<f32>> {
        let width = self.model.architecture().features();
        let mut features = vec![0.0; images.len() * width];
        self.write_features(|index| image_at(images, index), &mut features)?;
        Ok(features)
    }

    /// The scores, one row for each image. A row's softmax gives the classes' probabilities.
    pub fn scores(&self, images: &Images) -> Result<Vec<f32>> {
        let (engine, width) = (self.ready()?, self.classes()?);
        let mut scores = vec![0.0; images.len() * width];
        self.each_row(&mut scores, width, |index, scratch, out| {
            engine.scores(image_at(images, index), scratch, out)
        })?;
        Ok(scores)
    }

    pub(crate) fn model(&self) -> &Model {
        self.model
    }

    /// The number of classes, or an error for a model with no classifier.
    pub(crate) fn classes(&self) -> Result<usize> {
        match self.model.architecture().classes() {
            0 => Err(Error::file(self.model.path(), stmg_core::Error::NoClassifier)),
            classes => Ok(classes),
        }
    }

    /// Fills row `index` of `out` with the features of `image(index)`.
    pub(crate) fn write_features<'i>(
        &self,
        image: impl Fn(usize) -> Image<'i> + Sync,
        out: &mut [f32],
    ) -> Result<()> {
        let (engine, width) = (self.ready()?, self.model.architecture().features());
        self.each_row(out, width, |index, scratch, out| engine.features(image(index), scratch, out))
    }

    /// Cuts `0..count` into ranges whose images and features take little memory.
    pub(crate) fn chunks(&self, count: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let architecture = self.model.architecture();
        let fitting = CHUNK_VALUES / (architecture.input().values() + architecture.features());
        let size = fitting.min(MOST_CHUNK_IMAGES).max(2 * rayon::current_num_threads());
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
        let bar = self.options.progress().bar(step, data.len());
        for range in self.chunks(data.len()) {
            job(range.clone(), &data.read(range.clone())?)?;
            bar.advance(range.len());
        }
        bar.finish(format_args!("{} images", data.len()));
        Ok(())
    }

    fn ready(&self) -> Result<Engine<'_>> {
        Ok(match (&self.engine, &self.narrow_filters) {
            (Engine::Float(float), Some(filters)) => Engine::Float(float.with_narrow(filters)?),
            (engine, _) => engine.clone(),
        })
    }

    fn each_row(
        &self,
        out: &mut [f32],
        width: usize,
        job: impl Fn(usize, &mut [u8], &mut [f32]) -> Result<(), stmg_core::Error> + Sync,
    ) -> Result<()> {
        let rows = (out.len() / width).div_ceil(TASKS * rayon::current_num_threads()).max(1);
        let scratch_bytes = self.ready()?.scratch_bytes();
        let scratch = || vec![0; scratch_bytes];
        let tasks = out.par_chunks_mut(rows * width).enumerate();
        let outcome = tasks.try_for_each_init(scratch, |scratch, (task, out)| {
            let mut outs = out.chunks_exact_mut(width).zip(task * rows..);
            outs.try_for_each(|(out, index)| job(index, scratch, out))
        });
        outcome.in_file(self.model.path())
    }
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
