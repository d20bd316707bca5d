//! Recordings as they were read, before they are cut into windows.

use std::ops::Range;
use std::path::PathBuf;

use super::spool::Track;
use crate::labels::Labels;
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
    /// What the recordings were cut from, where they are the labelled parts of longer ones.
    pub marked: Vec<Marked>,
}

/// A stretch as a device would meet it, and what happens in it.
#[derive(Clone)]
pub struct Marked {
    pub name: PathBuf,
    pub stretch: Stretch,
    /// In the order of their starts.
    pub marks: Vec<Mark>,
    /// The recordings that it was cut into.
    pub clips: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub rows: Range<usize>,
    pub class: usize,
}

/// Rows of one recording with no gap in time. There is at least one.
#[derive(Clone)]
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

impl Run {
    /// The same with each of its ends at another row.
    pub(crate) fn moved(&self, to: impl Fn(usize) -> usize) -> Self {
        Self { rows: to(self.rows.start)..to(self.rows.end), ..*self }
    }

    /// Adds it after others, as a part of the last if that has the same class and group.
    pub(crate) fn append_to(self, runs: &mut Vec<Self>) {
        match runs.last_mut().filter(|last| (last.class, last.group) == (self.class, self.group)) {
            Some(last) => last.rows.end = self.rows.end,
            None => runs.push(self),
        }
    }
}

impl Stretch {
    /// A whole recording, with no label yet.
    pub(crate) fn whole(recording: usize, track: Track, channels: usize) -> Self {
        let runs = vec![Run { rows: 0..track.len() / channels, class: None, group: None }];
        Self { recording, start: 0.0, runs, track }
    }

    pub fn rows(&self) -> usize {
        self.runs.last().map_or(0, |run| run.rows.end)
    }

    /// Some of its rows, without copying them.
    pub(crate) fn part(&self, rows: Range<usize>, channels: usize) -> Self {
        let touched = &self.runs[self.runs.partition_point(|run| run.rows.end <= rows.start)..];
        let within = |row: usize| row.clamp(rows.start, rows.end) - rows.start;
        let runs = touched.iter().take_while(|run| run.rows.start < rows.end);
        Self {
            recording: self.recording,
            start: self.start + rows.start as f64,
            runs: runs.map(|run| run.moved(within)).collect(),
            track: self.track.part(rows.start * channels..rows.end * channels),
        }
    }

    /// Changes each run, and joins those that become alike.
    pub(crate) fn change_runs(&mut self, change: impl Fn(Run) -> Run) {
        for run in std::mem::take(&mut self.runs) {
            change(run).append_to(&mut self.runs);
        }
    }

    /// All of it, a block at a time.
    pub(crate) fn blocks(&self, channels: usize) -> impl Iterator<Item = Result<Vec<f32>>> + '_ {
        let (values, step) = (self.rows() * channels, (BLOCK_ROWS / channels).max(1) * channels);
        (0..values).step_by(step).map(move |first| self.track.read(first..values.min(first + step)))
    }
}

impl Recordings {
    pub(crate) fn new(
        kind: Kind,
        rate: f64,
        channels: usize,
        names: Vec<PathBuf>,
        stretches: Vec<Stretch>,
    ) -> Self {
        let (classes, groups, marked) = Default::default();
        Self { kind, rate, channels, names, stretches, classes, groups, marked }
    }

    /// Gives each recording its class. One with no name stands for none.
    pub(crate) fn label(&mut self, labels: &Labels) {
        for stretch in &mut self.stretches {
            let class = Some(labels.indices()[stretch.recording]);
            stretch.change_runs(|run| Run { class, ..run });
        }
        self.classes = labels.classes().into();
        self.drop_blank_class();
    }

    /// Gives each recording its group.
    pub(crate) fn group(&mut self, groups: &Labels) {
        for stretch in &mut self.stretches {
            let group = Some(groups.indices()[stretch.recording]);
            stretch.change_runs(|run| Run { group, ..run });
        }
        self.groups = groups.classes().into();
    }

    pub(crate) fn drop_blank_class(&mut self) {
        let Some(blank) = self.classes.iter().position(String::is_empty) else { return };
        self.classes.remove(blank);
        let moved = |class: u32| {
            (class as usize != blank).then(|| class - u32::from(class as usize > blank))
        };
        self.stretches
            .iter_mut()
            .for_each(|it| it.change_runs(|run| Run { class: run.class.and_then(moved), ..run }));
    }

    /// Interleaved values.
    pub fn read(&self, stretch: &Stretch, rows: Range<usize>) -> Result<Vec<f32>> {
        stretch.track.read(rows.start * self.channels..rows.end * self.channels)
    }

    /// All of a stretch, a block at a time.
    pub fn blocks<'a>(&self, stretch: &'a Stretch) -> impl Iterator<Item = Result<Vec<f32>>> + 'a {
        stretch.blocks(self.channels)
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

    /// Whether a run has a class that is named for the time between events.
    pub fn is_background(&self, run: &Run) -> bool {
        run.class.is_some_and(|class| crate::is_no_event_name(&self.classes[class as usize]))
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

pub fn mean_and_deviation(values: impl Iterator<Item = f32> + Clone) -> (f32, f32) {
    let count = values.clone().count() as f32;
    let mean = values.clone().sum::<f32>() / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt())
}
