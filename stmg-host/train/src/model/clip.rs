//! How the windows of a recording come to one answer.

use std::ops::Range;

use super::section::bytes_in;
use super::{Model, Outline};
use stmg_base::error::Result;
use stmg_core::internal::Tag;
use stmg_data::Dataset;

/// It is empty, and says that the classifier has learned no silence. Only the host reads it.
const NO_SILENCE: Tag = Tag(*b"hush");
/// An `f32`: how far the novelty of good windows reaches for each time that they grow e times
/// as many. Only the host reads it.
pub(super) const TAIL: Tag = Tag(*b"tail");

impl Outline {
    /// Notes whether a classifier of this data learns no silence.
    pub(crate) fn note_silence(&mut self, data: &Dataset) {
        let windowed = data.windowed().filter(|_| data.labels().is_some());
        if windowed.is_some_and(|it| it.recordings.has_silence_to_skip(&it.cut)) {
            self.set_section(NO_SILENCE, Vec::new());
        }
    }
}

impl Model {
    pub(crate) fn with_silence_noted(&self, data: &Dataset) -> Result<Self> {
        self.changed(|outline| outline.note_silence(data))
    }
}

/// Takes each window's class scores and novelty, and makes those of the whole.
pub(super) struct Clip {
    pub samples: Range<usize>,
    /// Each window's share of the say. Silence has none, unless the model has learned it.
    shares: Vec<f32>,
    /// The windows that have some.
    heard: f32,
    classes: usize,
    tail: Option<f32>,
    pub row: Vec<f32>,
}

impl Clip {
    /// `width` is that of a row.
    pub fn new(model: &Model, data: &Dataset, samples: Range<usize>, width: usize) -> Result<Self> {
        let section = |tag| bytes_in(&model.other_sections, tag);
        let weights = match data.windowed() {
            Some(all) if samples.len() > 1 && section(NO_SILENCE).is_some() => {
                all.recordings.weights(samples.clone().map(|at| all.places.get(at)), &all.cut)?
            }
            _ => vec![1.0; samples.len()],
        };
        let total: f32 = weights.iter().sum();
        let tail = section(TAIL).and_then(|bytes| bytes.try_into().ok()).map(f32::from_le_bytes);
        Ok(Self {
            samples,
            shares: weights.iter().map(|weight| weight / total).collect(),
            heard: weights.iter().filter(|&&weight| weight > 0.0).count() as f32,
            classes: model.architecture().classes(),
            tail: tail.filter(|tail| (0.0..f32::INFINITY).contains(tail)),
            row: vec![0.0; width],
        })
    }

    /// The scores are a weighted mean. The novelty is the worst window's, less what chance gives so many.
    pub fn add(&mut self, sample: usize, row: &[f32]) {
        let share = self.shares[sample - self.samples.start];
        if share == 0.0 {
            return;
        }
        for (at, (whole, value)) in self.row.iter_mut().zip(row).enumerate() {
            *whole = match self.tail.filter(|_| at == self.classes) {
                Some(tail) => whole.max(value / (1.0 + tail * self.heard.ln())),
                None => *whole + share * value,
            };
        }
    }
}
