//! A model as the bytes of its file, which have passed their checks.

use core::marker::PhantomData;

use super::scorer::{Novelty, Scorer, Scores, Scoring};
use crate::model::file::File;
use crate::ops::distance::layout::NoveltyHead;
use crate::{Error, Int8Model, Model, Pixels};

/// A view that can be made again without the checks.
pub trait View<'a>: Scorer + Sized {
    /// Checks the file, as the type's own `parse` does.
    fn parse(bytes: &'a [u8]) -> Result<Self, Error>;
    /// The view of a file that has passed those checks.
    fn of_checked(bytes: &'a [u8]) -> Result<Self, Error>;
}

impl<'a> View<'a> for Model<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::parse(bytes)
    }

    fn of_checked(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::of_checked(bytes)
    }
}

impl<'a> View<'a> for Int8Model<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::parse(bytes)
    }

    fn of_checked(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::of_checked(bytes)
    }
}

/// It takes a few words, where the view `M` takes hundreds of bytes, and reads the file's header
/// again for each sample.
#[derive(Debug)]
pub struct Checked<'a, M> {
    bytes: &'a [u8],
    /// The view's.
    pub scratch_bytes: usize,
    /// What an integer score is worth.
    pub unit: f32,
    view: PhantomData<M>,
}

impl<'a, M: View<'a>> Checked<'a, M> {
    /// Checks the file.
    #[inline(never)]
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let model = M::parse(bytes)?;
        let (scratch_bytes, unit) = (model.scratch_bytes(), model.unit());
        Ok(Self { bytes, scratch_bytes, unit, view: PhantomData })
    }

    /// What the file holds.
    pub fn file(&self) -> Result<File<'a>, Error> {
        File::read(self.bytes, false)
    }

    /// The rows and columns of its heat map, without any of the view's code.
    pub fn novelty_grid(&self) -> Result<[usize; 2], Error> {
        NoveltyHead::of(&self.file()?)?.map(|head| head.layout().grid).ok_or(Error::NoNovelty)
    }

    /// The view.
    pub fn view(&self) -> Result<M, Error> {
        M::of_checked(self.bytes)
    }
}

impl<'a, M: View<'a>> Scorer for Checked<'a, M> {
    type Score = M::Score;

    fn own<'s>(whole: &'s [i32], floats: &'s [f32]) -> &'s [M::Score] {
        M::own(whole, floats)
    }
}

impl<'a, M: View<'a>> Scoring for Checked<'a, M> {
    type Value = M::Value;

    fn with_file<R>(&self, read: impl FnOnce(&File) -> Result<R, Error>) -> Result<R, Error> {
        read(&self.file()?)
    }

    fn unit(&self) -> f32 {
        self.unit
    }

    fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    fn score(&self, window: Pixels, scratch: &mut [u8], out: Scores) -> Result<Novelty, Error> {
        self.view()?.score(window, scratch, out)
    }

    fn extract(&self, window: Pixels, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        self.view()?.extract(window, scratch, out)
    }
}
