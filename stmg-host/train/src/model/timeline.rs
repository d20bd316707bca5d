//! What a model finds in recordings, and when. The core's stream finds it, as on a device.

use std::path::Path;

use stmg_core::Scorer;

use super::listening::Listening;
use super::watch::check_range;
use super::{Answer, Duty, Model, Runner};
use stmg_base::error::{Error, InFile, Result};
use stmg_data::signal::{Recordings, Stretch, Windowed};
use stmg_data::{Dataset, Live, Piece};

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
    /// A brief event, a burst of sound, or the time for which one class holds and stays known or unknown. Without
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

impl Runner<'_> {
    /// Gives `take` the segments of each recording in turn. Memory does not grow with their length.
    pub fn timeline<'d>(
        &self,
        data: &'d Dataset,
        per: Per,
        take: impl FnMut(Segment<'d>) -> Result<()>,
    ) -> Result<()> {
        let windowed = self.windows_of(data)?;
        let files = self.whole_answers(data, windowed, per)?;
        let timeline = Timeline { runner: self, recordings: &windowed.recordings, files, per };
        data.forward_warnings(&self.context().monitor);
        if timeline.files.iter().all(Option::is_none) {
            // A stream passes by the watch that other samples get.
            self.on(Duty::Answer).watch(data, |_, _| self.context().monitor.check())?;
        }
        self.verdict_width()?;
        let (model, backend) = (&self.model().streaming(windowed)?, self.context().backend);
        match model.is_int8() {
            true => timeline.run((model, &model.int8()?.with_backend(backend)), take),
            false => timeline.run((model, &model.float()?.with_backend(backend)), take),
        }
    }

    /// The same for a signal that is still being written: each segment is given as soon as the rows
    /// that end it have come.
    pub fn follow(
        &self,
        live: Live,
        per: Per,
        take: impl FnMut(Segment) -> Result<()>,
    ) -> Result<()> {
        if per == Per::File {
            return Err(Error::setting("per", "must be event or window, for a pipe"));
        }
        self.verdict_width()?;
        let mut model = self.model().clone();
        if !model.value_names().is_empty() {
            return Err(Error::file(model.path(), "gives values, and no events"));
        }
        if let Some(head) = live.head() {
            head.forward_warnings(&self.context().monitor);
            model = model.streaming(self.windows_of(head)?)?;
            self.on(Duty::Start).watch(head, |_, _| Ok(()))?;
        }
        let backend = self.context().backend;
        match model.is_int8() {
            true => follow((&model, &model.int8()?.with_backend(backend)), live, per, take),
            false => follow((&model, &model.float()?.with_backend(backend)), live, per, take),
        }
    }

    /// The recordings of data that suits the model's stream.
    pub(super) fn windows_of<'d>(&self, data: &'d Dataset) -> Result<&'d Windowed> {
        let Some((windowed, wanted)) = data.windowed().zip(self.model().signal()) else {
            let cause = "has no timeline, which takes recordings and a model of a signal";
            return Err(Error::file(data.path(), cause));
        };
        if !self.model().value_names().is_empty() {
            return Err(Error::file(self.model().path(), "gives values, and no events"));
        }
        let own = windowed.cut.signal;
        if (own.rate, own.channels) != (wanted.rate, wanted.channels) {
            let cause = "was not opened for this model, and has another rate or other channels";
            return Err(Error::file(data.path(), cause));
        }
        Ok(windowed)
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
        (model, scorer): (&Model, &M),
        mut take: impl FnMut(Segment<'d>) -> Result<()>,
    ) -> Result<()> {
        let (recordings, state) = (self.recordings, &mut Vec::new());
        let mut listening = Listening::new(model, scorer, state, self.per)?;
        let is_streamed = |stretch: &&Stretch| self.files[stretch.recording].is_none();
        let rows = recordings.stretches.iter().filter(is_streamed).map(Stretch::rows).sum();
        let bar = (rows > 0).then(|| self.runner.context().monitor.bar("Listening", rows));

        for stretches in recordings.each() {
            let sample = stretches[0].recording;
            let mut give = |[start, end]: [f64; 2], answer| {
                let [start, end] = [start, end].map(|rows| recordings.time(rows));
                take(Segment {
                    file: &recordings.names[sample],
                    start,
                    end,
                    answer: Answer { sample, ..answer },
                })
            };
            if let Some(answer) = self.files[sample].clone() {
                let last = &stretches[stretches.len() - 1];
                give([0.0, last.start + last.rows() as f64], answer)?;
                continue;
            }
            for stretch in stretches {
                let give = &mut |rows: [u64; 2], answer| {
                    give(rows.map(|row| stretch.start + row as f64), answer)
                };
                for block in recordings.blocks(stretch) {
                    let block = block?;
                    listening.push(&block, give)?;
                    bar.iter()
                        .try_for_each(|bar| bar.advance(block.len() / recordings.channels))?;
                }
                listening.finish(give)?;
            }
        }
        if let Some(bar) = bar {
            let unit = if recordings.rate > 0.0 { "s" } else { "rows" };
            bar.finish(format_args!("{:.0} {unit}", recordings.time(rows as f64)));
        }
        Ok(())
    }
}

fn follow<M: Scorer>(
    (model, scorer): (&Model, &M),
    live: Live,
    per: Per,
    mut take: impl FnMut(Segment) -> Result<()>,
) -> Result<()> {
    let (file, state, mut first) = (&live.name().to_owned(), &mut Vec::new(), 0.0);
    let rate = model.signal().map(|it| f64::from(it.rate)).filter(|&it| it > 0.0).unwrap_or(1.0);
    let mut listening = Listening::new(model, scorer, state, per)?;
    let mut give = |first: f64, rows: [u64; 2], answer| {
        let [start, end] = rows.map(|row| (first + row as f64) / rate);
        take(Segment { file, start, end, answer })
    };
    live.each(|piece| match piece {
        Piece::Rows(values) => {
            check_range(model, values).in_file(file)?;
            listening.push(values, &mut |rows, answer| give(first, rows, answer))
        }
        Piece::Gap(next) => {
            let before = std::mem::replace(&mut first, next);
            listening.finish(&mut |rows, answer| give(before, rows, answer))
        }
    })?;
    listening.finish(&mut |rows, answer| give(first, rows, answer))
}
