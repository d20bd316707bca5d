//! Windows of recordings, as the samples of a data set.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use stmg_core::{Shape, Windows};

use super::cut::{Asked, Cut, Placing};
use super::places::Places;
use super::recordings::{Kind, Recordings};
use crate::images::Source;
use crate::images::{Images, Pixels};
use stmg_base::error::{Error, Result};

pub struct Windowed {
    pub recordings: Arc<Recordings>,
    pub cut: Cut,
    pub asked: Asked,
    /// One for each sample.
    pub places: Places,
    /// The windows with no class, beside those that have one.
    pub(crate) spare: Option<Arc<Windowed>>,
    /// Whether windows may be left out, to bound the work and to keep folds apart.
    pub(crate) is_for_training: bool,
    /// Those of the data set's warnings that another cut would not have.
    pub(crate) warnings: Vec<String>,
}

impl Windowed {
    /// The interleaved samples that a window covers.
    pub fn samples(&self, index: usize) -> Result<Vec<f32>> {
        self.recordings.window(&self.places.get(index), &self.cut)
    }

    /// See [`through_front_end`].
    pub fn through_front_end(
        &self,
        indices: &[usize],
        samples: impl Fn(usize) -> Result<Vec<f32>> + Sync,
    ) -> Result<Images> {
        through_front_end(&self.cut, indices, samples)
    }

    /// A spread of the windows that training leaves out as silence. New clips have them too.
    pub fn silence(&self) -> Result<Images> {
        const MOST: usize = 4000;
        let (recordings, mut left_out) = (&self.recordings, Vec::new());
        if recordings.has_silence_to_skip(&self.cut) {
            let kept: HashSet<_> = self.places.iter().map(|it| (it.stretch, it.first)).collect();
            let all = recordings.places(&self.cut, false)?;
            left_out.extend(all.iter().filter(|it| !kept.contains(&(it.stretch, it.first))));
        }
        let spread = Vec::from_iter((0..left_out.len()).step_by(left_out.len() / MOST + 1));
        self.through_front_end(&spread, |index| recordings.window(&left_out[index], &self.cut))
    }

    /// What else a search may try.
    pub fn other_cuts(&self) -> Result<Vec<Cut>> {
        self.cut.others(&self.recordings, self.asked)
    }

    /// The samples of each recording that has some.
    pub fn by_recording(&self) -> impl Iterator<Item = Range<usize>> {
        let counts = (0..self.places.len()).map(|at| self.recording(at)).dedup_with_count();
        counts.scan(0, |end, (count, _)| Some(std::mem::replace(end, *end + count)..*end))
    }

    /// The recording that a sample is from.
    pub fn recording(&self, index: usize) -> usize {
        self.recordings.at(&self.places.get(index)).0.recording
    }

    /// Where a window starts and ends in its recording: in seconds, or with no rate in rows.
    pub fn times(&self, index: usize) -> [f64; 2] {
        let (place, span) = (&self.places.get(index), self.cut.signal.span_samples() as isize);
        let (start, rate) = (self.recordings.at(place).0.start, self.recordings.rate);
        let time = |row: isize| (start + row.max(0) as f64) / if rate > 0.0 { rate } else { 1.0 };
        [place.first, place.first + span].map(time)
    }

    pub fn recording_name(&self, index: usize) -> &Path {
        &self.recordings.names[self.recording(index)]
    }
}

impl Source for Windowed {
    fn shape(&self) -> Shape {
        self.cut.shape
    }

    fn len(&self) -> usize {
        self.places.len()
    }

    fn read(&self, range: Range<usize>) -> Result<Pixels> {
        Ok(self.through_front_end(&Vec::from_iter(range), |index| self.samples(index))?.pixels)
    }

    /// A clip's file, or else with the window's start: `#t=` and seconds, or `#` and a row.
    fn name(&self, index: usize) -> Option<String> {
        let (place, name) = (&self.places.get(index), self.recording_name(index).display());
        let has_sibling = [index.wrapping_sub(1), index + 1].into_iter().any(|other| {
            other < self.places.len() && self.recording_name(other) == self.recording_name(index)
        });
        let start = self.recordings.at(place).0.start + place.first.max(0) as f64;
        Some(match self.recordings.rate {
            _ if !has_sibling && self.recordings.kind != Kind::Log => name.to_string(),
            rate if rate == 0.0 || self.cut.placing == Placing::Rows => {
                format!("{name}#{start:.0}")
            }
            rate => format!("{name}#t={:.2}", start / rate),
        })
    }
}

/// Takes what `samples` gives for each of `indices` through the core's front end. A spectrogram
/// takes the integer one, so that training sees just what a chip will.
pub fn through_front_end(
    cut: &Cut,
    indices: &[usize],
    samples: impl Fn(usize) -> Result<Vec<f32>> + Sync,
) -> Result<Images> {
    let (signal, size) = (&cut.signal, cut.shape.values());
    if signal.log_mel.is_none() {
        let mut values = vec![0.0; indices.len() * size];
        let pairs = values.par_chunks_mut(size).zip(indices);
        pairs.try_for_each(|(out, &at)| samples(at).map(|own| out.copy_from_slice(&own)))?;
        return Ok(Images { shape: cut.shape, pixels: Pixels::F32(values) });
    }
    const BATCH: usize = 16;
    let mut values = vec![0; indices.len() * size];
    let batches = values.par_chunks_mut(BATCH * size).zip(indices.par_chunks(BATCH));
    batches.try_for_each(|(outs, indices)| {
        let mut state = vec![0; Windows::<u8>::state_bytes(signal)];
        let mut windows = Windows::<u8>::new(signal, &mut state)?;
        for (out, &index) in outs.chunks_exact_mut(size).zip(indices) {
            windows.reset();
            windows.push(&mut &samples(index)?[..])?;
            out.copy_from_slice(windows.values());
        }
        Ok::<_, Error>(())
    })?;
    Ok(Images { shape: cut.shape, pixels: Pixels::U8(values) })
}
