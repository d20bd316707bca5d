//! The two kinds of model, as a stream runs them.

use core::fmt::Debug;

use bytemuck::Pod;

use super::events::Moment;
use crate::input::form::Value;
use crate::input::section::read_signal;
use crate::model::file::File;
use crate::{Assessment, Error, Image, Int8Model, Layout, Model, Pixels, Signal};

/// What an f32 model's scores are counted in when they are smoothed.
pub const FLOAT_UNIT: f32 = 1.0 / 4096.0;

/// A model that a [`Stream`](crate::Stream) can run: a [`Model`], an [`Int8Model`] or an
/// [`Adapter`](crate::Adapter).
pub trait Scorer: Scoring {
    /// `f32`, or `i32` for an int8 model.
    type Score: Pod + Debug;

    /// Whichever of the two holds the model's own scores.
    #[doc(hidden)]
    fn own<'s>(whole: &'s [i32], floats: &'s [f32]) -> &'s [Self::Score];
}

/// What a stream needs of a model. Other crates cannot name it, which seals [`Scorer`].
pub trait Scoring: Debug {
    type Value: Value;

    fn with_file<R>(&self, read: impl FnOnce(&File) -> Result<R, Error>) -> Result<R, Error>;
    /// What an integer score is worth.
    fn unit(&self) -> f32;
    fn scratch_bytes(&self) -> usize;
    /// Writes the scores twice: as integers, and as floats that have the same softmax.
    fn score(&self, window: Pixels, scratch: &mut [u8], out: Scores) -> Result<Novelty, Error>;
    fn extract(&self, window: Pixels, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error>;

    fn classes(&self, file: &File) -> usize {
        file.header.architecture.classes()
    }

    /// Says what the window that was last scored is to its event.
    fn mark(&self, _: Moment) {}
}

/// Measured from the best, only a hopeless class can leave the integers' range.
pub fn to_whole((whole, floats): Scores) {
    let best = floats.iter().fold(f32::MIN, |best, &score| best.max(score));
    for (whole, score) in whole.iter_mut().zip(floats) {
        *whole = ((*score - best) / FLOAT_UNIT) as i32;
    }
}

/// What the novelty head said, if the model has one.
pub type Novelty = Option<Assessment>;
pub type Scores<'s> = (&'s mut [i32], &'s mut [f32]);

impl Scorer for Model<'_> {
    type Score = f32;

    fn own<'s>(_: &'s [i32], floats: &'s [f32]) -> &'s [f32] {
        floats
    }
}

impl Scoring for Model<'_> {
    type Value = f32;

    fn with_file<R>(&self, read: impl FnOnce(&File) -> Result<R, Error>) -> Result<R, Error> {
        read(self.file())
    }

    fn unit(&self) -> f32 {
        FLOAT_UNIT
    }

    fn scratch_bytes(&self) -> usize {
        self.scratch_bytes()
    }

    fn score(
        &self,
        window: Pixels,
        scratch: &mut [u8],
        (whole, floats): Scores,
    ) -> Result<Novelty, Error> {
        let image = Image::new(window, self.architecture().input(), Layout::Interleaved)?;
        let novelty = match self.novelty_head() {
            Some(_) => Some(self.assess_into(image, scratch, floats, &mut [])?),
            None => self.scores(image, scratch, floats).map(|()| None)?,
        };
        to_whole((whole, floats));
        Ok(novelty)
    }

    fn extract(&self, window: Pixels, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        let image = Image::new(window, self.architecture().input(), Layout::Interleaved)?;
        self.features(image, scratch, out)
    }
}

impl Scorer for Int8Model<'_> {
    type Score = i32;

    fn own<'s>(whole: &'s [i32], _: &'s [f32]) -> &'s [i32] {
        whole
    }
}

impl Scoring for Int8Model<'_> {
    type Value = u8;

    fn with_file<R>(&self, read: impl FnOnce(&File) -> Result<R, Error>) -> Result<R, Error> {
        read(self.file())
    }

    fn unit(&self) -> f32 {
        self.score_scale()
    }

    fn scratch_bytes(&self) -> usize {
        self.scratch_bytes()
    }

    fn score(
        &self,
        window: Pixels,
        scratch: &mut [u8],
        (whole, floats): Scores,
    ) -> Result<Novelty, Error> {
        let image = Image::new(window, self.architecture().input(), Layout::Interleaved)?;
        let novelty = match self.novelty_head() {
            Some(_) => Some(self.assess_into(image, scratch, whole, &mut [])?),
            None => self.scores(image, scratch, whole).map(|()| None)?,
        };
        let best = whole.iter().copied().max().unwrap_or(0);
        for (float, &score) in floats.iter_mut().zip(&*whole) {
            *float = -(best.abs_diff(score) as f32) * self.score_scale();
        }
        Ok(novelty)
    }

    fn extract(&self, window: Pixels, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        let image = Image::new(window, self.architecture().input(), Layout::Interleaved)?;
        self.extract(image, scratch, out)
    }
}

impl Model<'_> {
    /// How a stream is cut into this model's inputs, or [`Error::NoSignal`].
    pub fn signal(&self) -> Result<Signal, Error> {
        Ok(read_signal(self.file())?.0)
    }
}

impl Int8Model<'_> {
    /// How a stream is cut into this model's inputs, or [`Error::NoSignal`].
    pub fn signal(&self) -> Result<Signal, Error> {
        Ok(read_signal(self.file())?.0)
    }
}
