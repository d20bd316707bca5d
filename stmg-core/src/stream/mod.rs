//! Running a model on a stream of samples: a result at each hop, and events.

pub(crate) mod checked;
pub(crate) mod events;
pub(crate) mod scorer;

use bytemuck::cast_slice_mut;
pub use events::Event;
use events::{Detector, Observation};
use scorer::Novelty;
pub use scorer::Scorer;

use crate::error::check_length;
use crate::input::level::Loudness;
use crate::input::section::read_signal;
use crate::model::file::File;
use crate::storage::{bytes_for, carve, floats_in, total};
use crate::{Error, Prediction, Reading, Signal, Smoothing, Windows};

/// What one window gave. Its times count the samples of one channel, from the stream's start.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hop {
    /// The samples before the window.
    pub start: u64,
    /// The samples up to its end.
    pub end: u64,
    /// Its best class, if the model has classes.
    pub prediction: Option<Prediction>,
    /// How far it is from the training windows, if the model has a novelty head. The threshold is 1.
    pub novelty: Option<f32>,
    /// Whether it is past that threshold.
    pub unknown: bool,
    /// The event that it completes.
    pub event: Option<Event>,
}

/// A model that listens: it takes a sensor's samples in blocks of any size, as they arrive.
///
/// With an [`Int8Model`](crate::Int8Model) and `i16` samples, scores and events take integer
/// arithmetic only, and are the same on every target.
///
/// ```no_run
/// use stmg_core::{Int8Model, Stream};
///
/// # let (file, microphone): (&[u8], [[i16; 64]; 0]) = (&[], []);
/// let (mut state, mut scratch) = ([0; 6000], [0; 16_000]);
/// let model = Int8Model::parse(file)?;
/// let mut stream = Stream::new(&model, &mut state)?;
/// for block in microphone {
///     let mut samples = &block[..];
///     while let Some(event) = stream.next_event(&mut samples, &mut scratch)? {
///         let name = model.class_names().nth(event.class).filter(|_| !event.unknown);
///         println!("{} at sample {}", name.unwrap_or("unknown"), event.start);
///     }
/// }
/// # Ok::<(), stmg_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Stream<'a, M: Scorer> {
    model: &'a M,
    scratch_bytes: usize,
    windows: Windows<'a, M::Value>,
    detector: Detector<'a>,
    whole: &'a mut [i32],
    floats: &'a mut [f32],
}

impl<'a, M: Scorer> Stream<'a, M> {
    /// The exact state that [`Self::new`] takes for a model with this signal and these classes.
    pub const fn state_bytes(signal: &Signal, classes: usize) -> usize {
        bytes_for(total(&Self::buffers(signal, classes)))
    }

    /// In words: the smoothed scores, the newest scores in both forms, and the front end.
    const fn buffers(signal: &Signal, classes: usize) -> [usize; 4] {
        [classes.saturating_mul(2), classes, classes, Windows::<M::Value>::words(signal)]
    }

    /// An empty stream, with the model's own smoothing. `state` may have any alignment.
    pub fn new(model: &'a M, state: &'a mut [u8]) -> Result<Self, Error> {
        model.with_file(|file| Self::of_file(model, file, state))
    }

    fn of_file(model: &'a M, file: &File, state: &'a mut [u8]) -> Result<Self, Error> {
        let ((signal, smoothing), classes) = (read_signal(file)?, model.classes(file));
        let buffers = Self::buffers(&signal, classes);
        let memory = floats_in(state, total(&buffers))?;
        memory.fill(0.0);
        let [sums, whole, floats, front_end] = carve(memory, buffers);
        let windows = Windows::over(&signal, file.scales.cycle(), cast_slice_mut(front_end))?;
        let detector = Detector::new(&signal, smoothing, model.unit(), cast_slice_mut(sums))?;
        let (scratch_bytes, whole) = (model.scratch_bytes(), cast_slice_mut(whole));
        Ok(Self { model, scratch_bytes, windows, detector, whole, floats })
    }

    /// The rate, the channels and the windows that the model was trained on.
    pub const fn signal(&self) -> &Signal {
        self.windows.signal()
    }

    /// How results become events.
    pub const fn smoothing(&self) -> Smoothing {
        self.detector.smoothing()
    }

    /// Changes how results become events. An event that was under way is dropped.
    pub fn set_smoothing(&mut self, smoothing: Smoothing) -> Result<(), Error> {
        self.detector.restart(self.windows.signal(), smoothing)
    }

    /// Says what one count of a channel's `i16` samples is worth: see [`Windows::set_unit`].
    pub fn set_unit(&mut self, channel: usize, unit: f32) -> Result<(), Error> {
        self.windows.set_unit(channel, unit)
    }

    /// Takes interleaved samples off the front of `samples` up to the next hop, and gives its
    /// result. `None` means that all have been taken. `scratch` is the model's, and holds nothing
    /// between calls. Samples that are not finite fare as in [`Windows::push`].
    pub fn push<R: Reading>(
        &mut self,
        samples: &mut &[R],
        scratch: &mut [u8],
    ) -> Result<Option<Hop>, Error> {
        if !self.fill(samples, scratch)? {
            return Ok(None);
        }
        let found = self.score(scratch)?;
        let (start, has_classes) = (self.windows.start(), !self.floats.is_empty());
        Ok(Some(Hop {
            start,
            end: start + self.signal().span_samples() as u64,
            prediction: has_classes.then(|| Prediction::from_scores(self.floats)),
            novelty: found.map(|found| found.novelty),
            unknown: found.is_some_and(|found| found.unknown),
            event: self.observe(self.windows.loudness(), found),
        }))
    }

    /// Takes samples up to the next event. The events are those of [`Self::push`], but the model
    /// rests between bursts of sound, and in a pause.
    pub fn next_event<R: Reading>(
        &mut self,
        samples: &mut &[R],
        scratch: &mut [u8],
    ) -> Result<Option<Event>, Error> {
        while self.fill(samples, scratch)? {
            let loudness = self.windows.loudness();
            let is_needed = self.detector.needs_scores(loudness);
            let found = if is_needed { self.score(scratch)? } else { None };
            if let Some(event) = self.observe(loudness, found) {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    /// Takes samples up to the next hop, and writes that window's features: the very ones of
    /// `stmg extract`. `false` means that all samples have been taken. The model needs no classes.
    pub fn extract<R: Reading>(
        &mut self,
        samples: &mut &[R],
        scratch: &mut [u8],
        out: &mut [f32],
    ) -> Result<bool, Error> {
        self.model.with_file(|file| {
            check_length("feature", file.header.architecture.features(), out.len())
        })?;
        if !self.fill(samples, scratch)? {
            return Ok(false);
        }
        self.model.extract(self.windows.image()?.pixels, scratch, out).map(|()| true)
    }

    /// Each class's score in the last window that the model ran on.
    pub fn scores(&self) -> &[M::Score] {
        M::own(self.whole, self.floats)
    }

    /// The same as integers, with what each is worth, and the window's loudness.
    #[doc(hidden)]
    pub fn observed(&self) -> (&[i32], f32, Option<Loudness>) {
        (self.whole, self.model.unit(), self.windows.loudness())
    }

    /// Ends the stream, as at a gap in time, and gives the event that was still under way. The
    /// next sample starts a new stream at time 0.
    pub fn finish(&mut self) -> Option<Event> {
        self.windows.reset();
        let event = self.detector.finish();
        self.model.mark(self.detector.take_moment());
        event
    }

    /// Too little scratch is refused before any sample is taken, and so before a window is lost.
    fn fill(&mut self, samples: &mut &[impl Reading], scratch: &[u8]) -> Result<bool, Error> {
        let (needed, given) = (self.scratch_bytes, scratch.len());
        if given < needed {
            return Err(Error::Storage { needed, given });
        }
        self.windows.push(samples)
    }

    fn score(&mut self, scratch: &mut [u8]) -> Result<Novelty, Error> {
        self.model.score(self.windows.image()?.pixels, scratch, (self.whole, self.floats))
    }

    fn observe(&mut self, loudness: Option<Loudness>, assessment: Novelty) -> Option<Event> {
        let start = self.windows.start();
        let event =
            self.detector.observe(Observation { start, loudness, scores: self.whole, assessment });
        self.model.mark(self.detector.take_moment());
        event
    }
}
