//! Scoring a model's events on labelled recordings. The core's stream gives them, as on a device.

mod tally;

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use stmg_base::error::{Error, InFile, Result};
use stmg_base::statistics::quantile;
use stmg_core::{Scorer, Stream};
use stmg_data::signal::{Mark, Placing, Recordings, Stretch, longest_take};
use stmg_data::{Dataset, is_no_event_name, some_of};
pub use tally::EventScore;
pub(crate) use tally::{Heard, Tally};

use super::{ClassResult, Duty, Evaluation, Model, Overlap, Runner, Unit};

/// One stream of a test, and what became of its labels.
pub(crate) struct Listened<'d> {
    pub name: &'d Path,
    pub stretch: &'d Stretch,
    /// The rows of silence or stillness that a clip got on each side. The tally counts them.
    pub padding: usize,
    pub tally: Tally,
    /// Empty unless it was asked for.
    pub heard: Heard,
}

impl Model {
    /// Whether its window slides, and its events are the peaks of a class's lead.
    pub(crate) fn is_of_brief_events(&self) -> bool {
        self.smoothing().is_some_and(|it| it.pause > 0)
    }

    /// Whether it is tested on this data by its events, and not by windows or clips.
    pub(crate) fn counts_events_in(&self, data: &Dataset) -> bool {
        let (Some(windowed), Some(cut)) = (data.windowed(), self.input().cut()) else {
            return false;
        };
        let (recordings, names) = (&windowed.recordings, self.class_names());
        let marks = recordings.marked.iter().flat_map(|it| &it.marks);
        let events = marks.filter(|it| !is_no_event_name(&recordings.classes[it.class]));
        let are_brief =
            quantile(events.map(|it| it.rows.len()), 0.75) <= Some(longest_take(recordings));
        match cut.placing {
            _ if names.is_empty() => false,
            Placing::Events => !recordings.marked.is_empty() || data.labels().is_some(),
            _ if recordings.marked.is_empty() => false,
            Placing::Bursts => true,
            Placing::Even | Placing::Rows => {
                are_brief && names.iter().any(|it| stmg_data::is_background_name(it))
            }
        }
    }
}

impl Runner<'_> {
    /// Runs each stream of `data` that training has not seen. With no label tracks, each clip is one.
    pub(crate) fn listen<'d>(
        &self,
        data: &'d Dataset,
        overlap: &Overlap,
        keeps_scores: bool,
    ) -> Result<Vec<Listened<'d>>> {
        let windowed = self.windows_of(data)?;
        let (recordings, names) = (&*windowed.recordings, self.model().class_names());
        let class_of = |class: usize| names.iter().position(|it| *it == recordings.classes[class]);
        let is_event = |class: usize| {
            !is_no_event_name(&recordings.classes[class])
                || class_of(class).is_some()
                    && !stmg_data::is_background_name(&recordings.classes[class])
        };
        let others = Vec::from_iter(
            (0..recordings.classes.len()).filter(|&at| is_event(at) && class_of(at).is_none()),
        );
        if !others.is_empty() {
            let others = some_of(others.iter().map(|&at| &recordings.classes[at]));
            self.context().warn(format_args!(
                "the model has no class for {others}, so any event there counts as false"
            ));
        }
        // The samples of each recording, and those of them that are new.
        let mut counts = vec![[0, 0]; recordings.names.len()];
        for sample in 0..data.len() {
            let [all, new] = &mut counts[windowed.recording(sample)];
            (*all, *new) = (*all + 1, *new + usize::from(overlap.counts(sample)));
        }
        let is_new = |clips: Range<usize>| {
            counts[clips].iter().map(|&[all, new]| 2 * new as isize - all as isize).sum::<isize>()
                >= 0
        };
        let stream = |name: &'d Path, stretch: &'d Stretch, marks: &[Mark], padding: usize| {
            let own = |&Mark { ref rows, class }: &Mark| {
                let class = class_of(class).filter(|_| is_event(class))?;
                Some(Mark { rows: rows.start + padding..rows.end + padding, class })
            };
            let marks = Vec::from_iter(marks.iter().filter_map(own));
            let heard = Heard { marks: marks.clone(), rows: stretch.rows(), ..Heard::default() };
            Listened {
                name,
                stretch,
                padding,
                tally: Tally::new(marks, stretch.rows(), recordings.rate),
                heard,
            }
        };
        let marked = recordings.marked.iter().filter(|it| is_new(it.clips.clone()));
        let mut streams =
            Vec::from_iter(marked.map(|it| stream(&it.name, &it.stretch, &it.marks, 0)));
        for of in recordings.stretches.iter().filter(|_| recordings.marked.is_empty()) {
            let marks = Vec::from_iter(of.runs.iter().filter_map(|run| {
                Some(Mark { rows: run.rows.clone(), class: run.class? as usize })
            }));
            let is_tested = !marks.is_empty() && is_new(of.recording..of.recording + 1);
            streams.extend(is_tested.then(|| {
                stream(
                    &recordings.names[of.recording],
                    of,
                    &marks,
                    windowed.cut.signal.span_samples(),
                )
            }));
        }

        data.forward_warnings(&self.context().monitor);
        self.on(Duty::Measure).watch(data, |_, _| self.context().monitor.check())?;
        let (model, backend) = (self.model().streaming(windowed)?, self.context().backend);
        let bar = self
            .context()
            .monitor
            .bar("Listening", streams.iter().map(|it| it.stretch.rows() + 2 * it.padding).sum());
        streams.par_iter_mut().with_max_len(1).try_for_each(|it| {
            let job = (recordings, &model, keeps_scores);
            match model.is_int8() {
                true => it.run(&model.int8()?.with_backend(backend), job, |rows| bar.advance(rows)),
                false => {
                    it.run(&model.float()?.with_backend(backend), job, |rows| bar.advance(rows))
                }
            }
        })?;
        bar.finish(format_args!("{} streams", streams.len()));
        Ok(streams)
    }

    pub(crate) fn evaluation_of(&self, streams: &[Listened], overlap: &Overlap) -> Evaluation {
        let blank = |name: &String| ClassResult { name: name.clone(), images: 0, correct: 0 };
        let mut classes = Vec::from_iter(self.model().class_names().iter().map(blank));
        for (mark, &is_caught) in
            streams.iter().flat_map(|it| it.tally.marks.iter().zip(&it.tally.is_caught))
        {
            classes[mark.class].images += 1;
            classes[mark.class].correct += usize::from(is_caught);
        }
        let score: EventScore = streams.iter().map(|it| it.tally.score()).sum();
        Evaluation {
            accuracy: score.accuracy(),
            classes,
            detection: None,
            events: Some(score),
            unit: Unit::Events.name(),
            seen_in_training: overlap.cases,
            is_on_training_data: overlap.is_whole,
        }
    }
}

impl Listened<'_> {
    fn run<M: Scorer>(
        &mut self,
        scorer: &M,
        (recordings, model, keeps_scores): (&Recordings, &Model, bool),
        advance: impl Fn(usize) -> Result<()>,
    ) -> Result<()> {
        let (stretch, padding, names) = (self.stretch, self.padding, model.class_names());
        let signal =
            model.signal().ok_or_else(|| Error::file(model.path(), stmg_core::Error::NoSignal))?;
        let mut state = vec![0; Stream::<M>::state_bytes(&signal, names.len())];
        let mut stream = Stream::new(scorer, &mut state).in_file(model.path())?;
        let (scratch, mut values) = (&mut vec![0; model.footprint().scratch_bytes], 0);
        let edge =
            |first: isize| recordings.read_padded(stretch, &(0..stretch.rows()), first, padding);
        let [before, after] = [-(padding as isize), stretch.rows() as isize]
            .map(|first| (padding > 0).then(|| edge(first)));
        let names_a_class =
            |event: &stmg_core::Event| !stmg_data::is_background_name(&names[event.class]);
        for block in before.into_iter().chain(recordings.blocks(stretch)).chain(after) {
            let block = block?;
            advance(block.len() / signal.channels)?;
            let samples = &mut &block[..];
            values += block.len();
            while !samples.is_empty() {
                let event = if keeps_scores {
                    let Some(hop) = stream.push(samples, scratch)? else { break };
                    let (scores, unit, loudness) = stream.observed();
                    self.heard.scores.extend(scores);
                    self.heard.loudness.extend(loudness);
                    self.heard.is_unknown.push(hop.unknown);
                    self.heard.unit = unit;
                    hop.event
                } else {
                    stream.next_event(samples, scratch)?
                };
                let now = ((values - samples.len()) / signal.channels) as u64;
                event
                    .filter(names_a_class)
                    .into_iter()
                    .for_each(|event| self.tally.add(event, now));
            }
        }
        let now = (values / signal.channels) as u64;
        stream
            .finish()
            .filter(names_a_class)
            .into_iter()
            .for_each(|event| self.tally.add(event, now));
        Ok(())
    }
}
