//! Learning from a device's owner, over a frozen int8 model.

pub(crate) mod anchors;
pub(crate) mod lessons;
mod scoring;

use core::cell::{RefCell, RefMut};

use anchors::Anchors;
use bytemuck::{cast_slice, cast_slice_mut};
use lessons::Lessons;

use super::stream::state::{self, HEADER_WORDS, Kind, OptionWords, Progress};
use crate::checksum::crc32;
use crate::error::{check_length, require};
use crate::model::file::Tag;
use crate::storage::{bytes_for, carve, floats_in, larger, total};
use crate::{Architecture, Assessment, Error, Image, Int8Model, Prediction};

/// A sample of a taught class is known up to this many times the novelty of those that taught it.
const REACH: f32 = 1.5;

/// A model that its owner can correct, and teach new classes, from a few samples of each. It keeps
/// what the model knew. The model must have been exported with `--teachable`.
///
/// It [classifies](Self::classify) as a model does, or runs in a [`Stream`](crate::Stream).
/// [`Self::teach`] then says what the last sample or event really was.
///
/// ```no_run
/// use stmg_core::{Adapter, Int8Model, Stream};
///
/// # let (file, flash, microphone): (&[u8], [&[u8]; 2], [[i16; 64]; 0]) = (&[], [&[]; 2], []);
/// # let (owner_says, write_to_flash) = (|| Some(10), |_: &[u8]| ());
/// let (mut storage, mut state, mut scratch) = ([0; 12_000], [0; 6000], [0; 16_000]);
/// let model = Int8Model::parse(file)?;
/// let classes = model.architecture().classes() + 1; // with room for a new one
/// let adapter = Adapter::resume_or_new(&model, classes, &mut storage, &flash)?;
/// let mut stream = Stream::new(&adapter, &mut state)?;
/// for block in microphone {
///     let mut samples = &block[..];
///     while let Some(_event) = stream.next_event(&mut samples, &mut scratch)? {
///         if let Some(class) = owner_says() {
///             adapter.teach(class)?;
///             adapter.save(write_to_flash)?;
///         }
///     }
/// }
/// # Ok::<(), stmg_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Adapter<'a> {
    model: Int8Model<'a>,
    anchors: Anchors<'a>,
    classes: usize,
    /// A stream holds the adapter while it is taught.
    memory: RefCell<Memory<'a>>,
}

#[derive(Debug)]
struct Memory<'a> {
    /// Its `labelled` counts the changes.
    progress: Progress,
    has_sample: bool,
    words: &'a mut [f32],
}

/// The parts of [`Memory::words`].
struct Parts<'m> {
    lessons: Lessons<'m>,
    /// The point and the novelty of the newest sample, of the peak of an event that is under way, and
    /// of the sample that `teach` is about.
    samples: [&'m mut [f32]; 3],
    work: &'m mut [f32],
}

impl<'a> Adapter<'a> {
    /// The most classes, the model's own among them.
    pub const MOST_CLASSES: usize = 256;

    /// The exact storage for a model of this shape and this many classes, its own among them.
    pub const fn storage_bytes(model: &Architecture, classes: usize) -> usize {
        bytes_for(total(&Self::buffers(model, classes)))
    }

    /// The exact size of what [`Self::save`] gives.
    pub const fn state_bytes(model: &Architecture, classes: usize) -> usize {
        4 * total(Self::buffers(model, classes).split_at(3).0)
    }

    /// The saved state's header, lessons and checksum, and then the rest of the [`Parts`].
    const fn buffers(model: &Architecture, classes: usize) -> [usize; 8] {
        let (width, own) = (Anchors::width_for(model), model.classes());
        let classes = crate::storage::smaller(classes, Self::MOST_CLASSES);
        let ([saved, pulls, solving], sample) =
            (Lessons::buffers(width, own, classes), width + own + 1);
        let work = larger(solving, model.features().div_ceil(2) + classes);
        [HEADER_WORDS, saved, 1, pulls, sample, sample, sample, work]
    }

    /// One that has been taught nothing, and so answers as the model does. The model's classes come
    /// first among `classes`, and a later one is never the answer until it has been taught.
    pub fn new(
        model: &Int8Model<'a>,
        classes: usize,
        storage: &'a mut [u8],
    ) -> Result<Self, Error> {
        let (anchors, architecture) = (Anchors::of(model.file())?, model.architecture());
        let fits = (architecture.classes()..=Self::MOST_CLASSES).contains(&classes);
        require!(fits, "classes", "must be from the model's own to 256");
        let words = floats_in(storage, total(&Self::buffers(architecture, classes)))?;
        words.fill(0.0);
        let memory = Memory { progress: Progress::default(), has_sample: false, words };
        Ok(Self { model: *model, anchors, classes, memory: memory.into() })
    }

    /// Goes on from what [`Self::save`] gave. Bytes after the state are ignored. A state that is torn,
    /// or is of another model or number of classes, is refused.
    pub fn resume(
        model: &Int8Model<'a>,
        classes: usize,
        storage: &'a mut [u8],
        saved: &[u8],
    ) -> Result<Self, Error> {
        let adapter = Self::new(model, classes, storage)?;
        adapter.restore(saved).map(|()| adapter)
    }

    /// Resumes from the newest of the saved `slots` that is whole, or else starts fresh.
    pub fn resume_or_new(
        model: &Int8Model<'a>,
        classes: usize,
        storage: &'a mut [u8],
        slots: &[&[u8]],
    ) -> Result<Self, Error> {
        let adapter = Self::new(model, classes, storage)?;
        let newest = state::newest(slots, |saved| adapter.check(saved));
        newest.map_or(Ok(()), |saved| adapter.restore(saved)).map(|()| adapter)
    }

    /// The model that it adapts.
    pub const fn model(&self) -> &Int8Model<'a> {
        &self.model
    }

    /// The model's classes and the new ones.
    pub const fn classes(&self) -> usize {
        self.classes
    }

    /// The samples of a class that it has been taught.
    pub fn samples(&self, class: usize) -> Result<u32, Error> {
        self.check_class(class)?;
        Ok(self.parts(self.memory()?.words).lessons.counts()[class])
    }

    /// The image's best class, or [`Error::Unknown`]. Either way it is the one that [`Self::teach`] is
    /// then about. `scratch` is the model's.
    pub fn classify(&self, image: Image, scratch: &mut [u8]) -> Result<Prediction, Error> {
        let (best, novelty) = self.look(image, scratch, &mut [])?;
        self.keep(true, true);
        novelty.map_or(Ok(best), Assessment::known_class)
    }

    /// The same, with one score for each class.
    pub fn scores(&self, image: Image, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        check_length("score", self.classes, out.len())?;
        self.look(image, scratch, out).map(|_| self.keep(true, true))
    }

    /// Says that the last image was of this class. In a stream it is about the last event, or, where
    /// events are changes of class, the last window. Each is taught once at most.
    pub fn teach(&self, class: usize) -> Result<(), Error> {
        self.check_class(class)?;
        let memory = &mut *self.memory()?;
        if !core::mem::take(&mut memory.has_sample) {
            return Err(Error::OutOfOrder("a sample must be classified before it is taught"));
        }
        self.change(memory, |lessons, sample| lessons.add(class, sample));
        Ok(())
    }

    /// Forgets all that it was taught of a class, as after a wrong lesson.
    pub fn forget(&self, class: usize) -> Result<(), Error> {
        self.check_class(class)?;
        self.change(&mut *self.memory()?, |lessons, _| lessons.clear(class));
        Ok(())
    }

    /// Gives `write` the whole state, with a checksum, to be written to flash.
    pub fn save<R>(&self, write: impl FnOnce(&[u8]) -> R) -> Result<R, Error> {
        let Memory { progress, words, .. } = &mut *self.memory()?;
        let state = &mut words[..self.saved_bytes() / 4];
        state::seal(cast_slice_mut(state), Kind::Adapter, self.identity(), progress);
        Ok(write(cast_slice(state)))
    }

    fn change(&self, memory: &mut Memory, change: impl FnOnce(&mut Lessons, &[f32])) {
        let Parts { mut lessons, samples: [.., sample], work } = self.parts(memory.words);
        change(&mut lessons, sample);
        lessons.solve(work);
        memory.progress.labelled = memory.progress.labelled.saturating_add(1);
    }

    fn restore(&self, saved: &[u8]) -> Result<(), Error> {
        let (Memory { progress, words, .. }, length) = (&mut *self.memory()?, self.saved_bytes());
        *progress = self.check(saved)?;
        cast_slice_mut(words)[..length].copy_from_slice(&saved[..length]);
        let Parts { mut lessons, work, .. } = self.parts(words);
        lessons.solve(work);
        Ok(())
    }

    fn check(&self, saved: &[u8]) -> Result<Progress, Error> {
        state::check(saved, self.saved_bytes(), (Kind::Adapter, self.identity()), |_| true)
    }

    const fn saved_bytes(&self) -> usize {
        Self::state_bytes(self.model.architecture(), self.classes)
    }

    /// The anchors tell one training from another.
    fn identity(&self) -> OptionWords {
        let anchors = self.model.file().section(Tag::ANCHORS).unwrap_or_default();
        let mut words = OptionWords::default();
        (words[0], words[1]) = (self.classes as u32, crc32(anchors));
        words
    }

    fn check_class(&self, class: usize) -> Result<(), Error> {
        require!(class < self.classes, "class", "must be below the number of classes");
        Ok(())
    }

    fn memory(&self) -> Result<RefMut<'_, Memory<'a>>, Error> {
        self.memory.try_borrow_mut().map_err(|_| Error::OutOfOrder("the adapter is being saved"))
    }

    fn parts<'m>(&'m self, words: &'m mut [f32]) -> Parts<'m> {
        let [_, saved, _, pulls, newest, peak, kept, work] =
            carve(words, Self::buffers(self.model.architecture(), self.classes));
        Parts {
            lessons: Lessons::new(self.anchors, saved, pulls),
            samples: [newest, peak, kept],
            work,
        }
    }
}
