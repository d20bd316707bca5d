//! Recordings as they were read, before they are cut into windows.

use std::ops::Range;
use std::path::PathBuf;

use super::spool::Track;
use stmg_base::error::Result;

/// The rows that a pass over a whole stretch holds at a time.
const BLOCK_ROWS: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Sound,
    Log,
    /// The samples of an array, each a recording.
    Array,
}

/// Signals of one rate, with the same channels.
pub struct Recordings {
    pub kind: Kind,
    /// Rows a second, or 0 if that is not known.
    pub rate: f64,
    pub channels: usize,
    /// What each recording is called: its file, or its place in an array.
    pub names: Vec<PathBuf>,
    /// In the order of the recordings, each of which has at least one.
    pub stretches: Vec<Stretch>,
    pub classes: Vec<String>,
    /// The people, machines or days that the user has named.
    pub groups: Vec<String>,
}

/// Rows of one recording with no gap in time. There is at least one.
pub struct Stretch {
    pub recording: usize,
    /// The rows' worth of time from the recording's start.
    pub start: f64,
    /// They cover it, in order.
    pub runs: Vec<Run>,
    pub(crate) track: Track,
}

/// Rows of one class and one group.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub rows: Range<usize>,
    pub class: Option<u32>,
    pub group: Option<u32>,
}

impl Stretch {
    /// A whole recording of one class.
    pub(crate) fn whole(
        recording: usize,
        track: Track,
        channels: usize,
        class: Option<u32>,
    ) -> Self {
        let runs = vec![Run { rows: 0..track.len() / channels, class, group: None }];
        Self { recording, start: 0.0, runs, track }
    }

    pub fn rows(&self) -> usize {
        self.runs.last().map_or(0, |run| run.rows.end)
    }
}

impl Recordings {
    /// Interleaved values.
    pub fn read(&self, stretch: &Stretch, rows: Range<usize>) -> Result<Vec<f32>> {
        stretch.track.read(rows.start * self.channels..rows.end * self.channels)
    }

    /// All of a stretch, a block at a time.
    pub fn blocks(&self, stretch: &Stretch) -> impl Iterator<Item = Result<Vec<f32>>> {
        let (rows, step) = (stretch.rows(), (BLOCK_ROWS / self.channels).max(1));
        (0..rows).step_by(step).map(move |first| self.read(stretch, first..rows.min(first + step)))
    }

    /// `count` rows from `first`. Outside `within` sound is silent, and a sensor holds its value.
    pub fn read_padded(
        &self,
        stretch: &Stretch,
        within: &Range<usize>,
        first: isize,
        count: usize,
    ) -> Result<Vec<f32>> {
        let inside = |row: isize| row.clamp(within.start as isize, within.end as isize - 1);
        let (low, high) = (inside(first), inside(first + count as isize - 1));
        let read = self.read(stretch, low as usize..high as usize + 1)?;
        if (low, high) == (first, first + count as isize - 1) {
            return Ok(read);
        }
        let mut values = vec![0.0; count * self.channels];
        if self.kind == Kind::Sound {
            // A step down from a microphone's offset would be a click.
            values.fill(read.iter().sum::<f32>() / read.len() as f32);
        }
        for (out, row) in values.chunks_exact_mut(self.channels).zip(first..) {
            if self.kind != Kind::Sound || inside(row) == row {
                let from = (inside(row) - low) as usize * self.channels;
                out.copy_from_slice(&read[from..][..self.channels]);
            }
        }
        Ok(values)
    }

    /// The runs that have a class, or all of them where none has.
    pub fn runs(&self) -> impl Iterator<Item = (&Stretch, &Run)> + Clone {
        let all = self.stretches.iter().flat_map(|of| of.runs.iter().map(move |run| (of, run)));
        all.filter(|(_, run)| run.class.is_some() || self.classes.is_empty())
    }

    /// The stretches of each recording.
    pub fn each(&self) -> impl Iterator<Item = &[Stretch]> {
        self.stretches.chunk_by(|a, b| a.recording == b.recording)
    }

    /// Rows as seconds, or as they are where the rate is not known.
    pub fn time(&self, rows: f64) -> f64 {
        if self.rate > 0.0 { rows / self.rate } else { rows }
    }
}

/// The value that this share of `values` lies below.
pub fn quantile<T: Copy + PartialOrd>(
    values: impl IntoIterator<Item = T>,
    share: f64,
) -> Option<T> {
    let mut values: Vec<_> = values.into_iter().collect();
    let at = (values.len().checked_sub(1)? as f64 * share) as usize;
    let order = |a: &T, b: &T| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal);
    Some(*values.select_nth_unstable_by(at, order).1)
}

pub fn mean_and_deviation(values: impl Iterator<Item = f32> + Clone) -> (f32, f32) {
    let count = values.clone().count() as f32;
    let mean = values.clone().sum::<f32>() / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt())
}
