//! What a model finds in recordings, and when. The core's stream finds it, as on a device.

use std::collections::VecDeque;
use std::path::Path;

use stmg_core::{Event, Hop, Scorer, Stream};

use super::novelty::{Alarms, Recent};
use super::{Answer, Duty, Runner};
use stmg_base::error::{Error, InFile, Result};
use stmg_data::Dataset;
use stmg_data::signal::{Recordings, Stretch, Windowed};

/// What each [`Segment`] of a timeline stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Per {
    /// A file for clips, and an event for longer recordings.
    #[default]
    #[cfg_attr(feature = "clap", value(skip))]
    Usual,
    /// A whole recording: its windows' mean scores, in which loud ones count most, and the worst novelty.
    File,
    /// A burst of sound, or the time for which one class holds and stays known or unknown. Without
    /// classes: a burst, or the time for which the windows are normal, or unknown.
    Event,
    /// The window at each hop.
    Window,
}

/// A part of a recording, and what the model says of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Segment<'a> {
    /// The recording's file, or its place in an array.
    pub file: &'a Path,
    /// Seconds from the recording's start, or rows if the model knows no rate.
    pub start: f64,
    /// Its end, likewise.
    pub end: f64,
    /// Its `sample` counts the recordings.
    pub answer: Answer,
}

/// The start and the end of something found, in the rows of its stretch.
type Found = ([u64; 2], usize, f32);

impl Runner<'_> {
    /// Gives `take` the segments of each recording in turn. Memory does not grow with their length.
    pub fn timeline<'d>(
        &self,
        data: &'d Dataset,
        per: Per,
        take: impl FnMut(Segment<'d>) -> Result<()>,
    ) -> Result<()> {
        let model = self.model();
        let Some(windowed) = data.windowed().filter(|_| model.signal().is_some()) else {
            let cause = "has no timeline, which takes recordings and a model of a signal";
            return Err(Error::file(data.path(), cause));
        };
        let (own, wanted) = (windowed.cut.signal, model.signal().unwrap_or(windowed.cut.signal));
        if (own.rate, own.channels) != (wanted.rate, wanted.channels) {
            let cause = "was not opened for this model, and has another rate or other channels";
            return Err(Error::file(data.path(), cause));
        }
        let files = self.whole_answers(data, windowed, per)?;
        // The hop is the one setting of a signal that its user may change.
        let model = &model.at_hop(own.hop)?;
        let timeline = Timeline { runner: self, recordings: &windowed.recordings, files, per };
        data.forward_warnings(&self.context().monitor);
        if timeline.files.iter().all(Option::is_none) {
            // A stream passes by the watch that other samples get.
            self.on(Duty::Answer).watch(data, |_, _| self.context().monitor.check())?;
        }
        let scratch_bytes = model.footprint().scratch_bytes;
        let backend = self.context().backend;
        match model.is_int8() {
            true => timeline.run(&model.int8()?.with_backend(backend), scratch_bytes, take),
            false => timeline.run(&model.float()?.with_backend(backend), scratch_bytes, take),
        }
    }

    /// For each recording, its answer if it is to have just one.
    fn whole_answers(
        &self,
        data: &Dataset,
        windowed: &Windowed,
        per: Per,
    ) -> Result<Vec<Option<Answer>>> {
        let Windowed { recordings, cut, .. } = windowed;
        let is_whole = |stretches: &[Stretch]| match per {
            Per::Usual => recordings.is_clip(stretches, cut),
            Per::File => true,
            Per::Event | Per::Window => false,
        };
        let are_whole: Vec<_> = recordings.each().map(is_whole).collect();
        let mut answers = vec![None; are_whole.len()];
        if are_whole.contains(&true) {
            self.on(Duty::Answer).whole_verdicts(
                "Predicting",
                data,
                windowed.by_recording(),
                |samples, whole| {
                    let recording = windowed.recording(samples.start);
                    answers[recording] = are_whole[recording].then(|| whole.answer(recording));
                },
            )?;
        }
        Ok(answers)
    }
}

struct Timeline<'a, 'd> {
    runner: &'a Runner<'a>,
    recordings: &'d Recordings,
    files: Vec<Option<Answer>>,
    per: Per,
}

impl<'d> Timeline<'_, 'd> {
    fn run<M: Scorer>(
        &self,
        model: &M,
        scratch_bytes: usize,
        mut take: impl FnMut(Segment<'d>) -> Result<()>,
    ) -> Result<()> {
        let (recordings, owner) = (self.recordings, self.runner.model());
        let signal = owner.signal().expect("the timeline checked it");
        let classes = self.runner.verdict_width().map(|_| owner.architecture().classes())?;
        let mut state = vec![0; Stream::<M>::state_bytes(&signal, classes)];
        let mut stream = Stream::new(model, &mut state).in_file(owner.path())?;
        let reach = (stream.smoothing().hold as usize).max(signal.span.div_ceil(signal.hop) + 1);
        let scratch = &mut vec![0; scratch_bytes];
        let is_streamed = |stretch: &&Stretch| self.files[stretch.recording].is_none();
        let rows = recordings.stretches.iter().filter(is_streamed).map(Stretch::rows).sum();
        let bar = (rows > 0).then(|| self.runner.context().monitor.bar("Listening", rows));

        for stretches in recordings.each() {
            let sample = stretches[0].recording;
            let mut give = |[start, end]: [f64; 2], answer| {
                let [start, end] = [start, end].map(|rows| recordings.time(rows));
                take(Segment { file: &recordings.names[sample], start, end, answer })
            };
            if let Some(answer) = self.files[sample].clone() {
                let last = &stretches[stretches.len() - 1];
                give([0.0, last.start + last.rows() as f64], answer)?;
                continue;
            }
            for stretch in stretches {
                let mut give = |(rows, class, confidence): Found, recent: &mut Recent| {
                    let answer = Answer::new(sample, class, confidence, recent.take(rows));
                    give(rows.map(|row| stretch.start + row as f64), answer)
                };
                let is_of_bursts = stream.smoothing().rise_db > 0 && self.per != Per::Window;
                let (mut recent, mut alarms) = (Recent::default(), Alarms::default());
                let mut spells = Spells::new(classes, reach);
                for block in recordings.blocks(stretch) {
                    let block = block?;
                    let samples = &mut &block[..];
                    while !samples.is_empty() {
                        let found = if is_of_bursts {
                            stream.next_event(samples, scratch)?.map(|it| burst(it, &mut recent))
                        } else {
                            let hop = stream.push(samples, scratch)?.inspect(|it| {
                                recent.add([it.start, it.end], it.novelty);
                            });
                            hop.and_then(|hop| match self.per {
                                Per::Window => {
                                    window(&hop).or(Some(([hop.start, hop.end], 0, 0.0)))
                                }
                                _ if classes == 0 => alarms.add(&hop).map(|rows| (rows, 0, 0.0)),
                                _ => spells.add(&hop),
                            })
                        };
                        found.map_or(Ok(()), |found| give(found, &mut recent))?;
                    }
                    bar.iter()
                        .try_for_each(|bar| bar.advance(block.len() / recordings.channels))?;
                }
                let last =
                    stream.finish().filter(|_| is_of_bursts).map(|it| burst(it, &mut recent));
                let rows = stretch.rows() as u64;
                let last = last.or_else(|| spells.finish(rows));
                let last = last.or_else(|| alarms.finish(rows).map(|rows| (rows, 0, 0.0)));
                last.map_or(Ok(()), |found| give(found, &mut recent))?;
            }
        }
        if let Some(bar) = bar {
            let unit = if recordings.rate > 0.0 { "s" } else { "rows" };
            bar.finish(format_args!("{:.0} {unit}", recordings.time(rows as f64)));
        }
        Ok(())
    }
}

fn burst(event: Event, recent: &mut Recent) -> Found {
    recent.add([event.start, event.end], event.novelty);
    ([event.start, event.end], event.class, event.confidence)
}

fn window(hop: &Hop) -> Option<Found> {
    hop.prediction.map(|best| ([hop.start, hop.end], best.class, best.confidence))
}

/// The times for which a class holds: from one event to the next.
struct Spells {
    start: u64,
    /// `None` until the first class has taken over.
    class: Option<usize>,
    /// The newest windows, which may yet turn out to begin the next spell.
    pending: VecDeque<Found>,
    /// The most windows that an event looks back over.
    reach: usize,
    /// Of the other windows: each class's confidences, their count, and the last one's middle.
    sums: Vec<f64>,
    count: usize,
    middle: u64,
}

impl Spells {
    fn new(classes: usize, reach: usize) -> Self {
        let (pending, sums) = (VecDeque::new(), vec![0.0; classes]);
        Self { start: 0, class: None, pending, reach, sums, count: 0, middle: 0 }
    }

    /// Gives the spell that this hop ends.
    fn add(&mut self, hop: &Hop) -> Option<Found> {
        self.pending.push_back(window(hop)?);
        self.settle(self.reach);
        let (event, before) = (hop.event?, self.class);
        self.settle(self.pending.iter().filter(|([start, _], ..)| *start >= event.start).count());
        let first_middle = event.start + (hop.end - hop.start) / 2;
        let ended = before.and_then(|_| self.end(self.middle.midpoint(first_middle)));
        self.class = Some(event.class);
        ended
    }

    fn finish(&mut self, rows: u64) -> Option<Found> {
        self.settle(0);
        self.end(rows)
    }

    fn settle(&mut self, kept: usize) {
        let settled = self.pending.len().saturating_sub(kept);
        for ([start, end], class, confidence) in self.pending.drain(..settled) {
            self.sums[class] += f64::from(confidence);
            (self.count, self.middle) = (self.count + 1, start.midpoint(end));
        }
    }

    /// A window that named another class counts as having no confidence in this one.
    fn end(&mut self, end: u64) -> Option<Found> {
        let most = (0..self.sums.len()).max_by(|&a, &b| self.sums[a].total_cmp(&self.sums[b]));
        let class = self.class.or(most).filter(|_| self.count > 0)?;
        let found = ([self.start, end], class, (self.sums[class] / self.count as f64) as f32);
        self.sums.fill(0.0);
        (self.start, self.count) = (end, 0);
        Some(found)
    }
}
