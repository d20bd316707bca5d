//! Where a cut's windows lie in the recordings, and which of them validation keeps together.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::cut::{Cut, Placing};
use super::envelope;
use super::places::{Place, Places};
use super::recordings::{Kind, Recordings, Run, Stretch};
use crate::Labels;
use crate::interpret::words::is_background_name;
use stmg_base::error::Result;
use stmg_base::text::some_of;

/// A recording of up to this many spans is a clip: it holds one word, and gets one answer.
const CLIP_SPANS: usize = 3;
/// So is steady sound up to this length, in a folder of such.
const CLIP_SECONDS: f64 = 30.0;
/// The parts that a recording is validated in, where there is no other of its class.
const PARTS: usize = 5;

impl Recordings {
    pub fn at(&self, place: &Place) -> (&Stretch, &Run) {
        let stretch = &self.stretches[place.stretch];
        (stretch, &stretch.runs[place.run])
    }

    /// Every window, of any class or none, in the order of the recordings.
    pub(crate) fn places(&self, cut: &Cut, is_for_training: bool) -> Result<Places> {
        let skips_silence = is_for_training && self.has_silence_to_skip(cut);
        let of_stretch = |(index, stretch): (usize, &Stretch)| {
            let of_run = |(run, own): (usize, &Run)| {
                let (firsts, start) = (self.firsts(cut, index, own)?, own.rows.start as isize);
                Ok(firsts.map(move |at| Place { stretch: index, run, first: start + at }))
            };
            let all = stretch
                .runs
                .iter()
                .enumerate()
                .map(of_run)
                .flatten_ok()
                .collect::<Result<Places>>()?;
            if skips_silence { self.without_silence(&all, cut) } else { Ok(all) }
        };
        let places = self.stretches.par_iter().enumerate().map(of_stretch);
        Ok(places.collect::<Result<Vec<_>>>()?.iter().flat_map(Places::iter).collect())
    }

    /// Whether even windows would give a class to the silence around its sound.
    pub fn has_silence_to_skip(&self, cut: &Cut) -> bool {
        self.kind == Kind::Sound && cut.placing == Placing::Even && self.classes.len() > 1
    }

    /// A class that is named for the background keeps its silence.
    fn without_silence(&self, places: &Places, cut: &Cut) -> Result<Places> {
        let (all, mut kept) = (Vec::from_iter(places.iter()), Vec::new());
        for run in all.chunk_by(|a, b| a.run == b.run) {
            let class = self.at(&run[0]).1.class.map(|class| &self.classes[class as usize]);
            let keeps_all = class.is_none_or(|name| is_background_name(name));
            let each = run.iter().zip(self.weights(run.iter().copied(), cut)?);
            kept.extend(
                each.filter_map(|(place, weight)| (weight > 0.0 || keeps_all).then_some(place)),
            );
        }
        Ok(kept.into_iter().copied().collect())
    }

    /// The say that each of one recording's windows has in its class. Silence has none.
    pub fn weights(&self, places: impl Iterator<Item = Place>, cut: &Cut) -> Result<Vec<f32>> {
        envelope::weights(self, places.map(|place| self.window(&place, cut)))
    }

    /// The interleaved samples that a window covers.
    pub(super) fn window(&self, place: &Place, cut: &Cut) -> Result<Vec<f32>> {
        let (stretch, run) = self.at(place);
        self.read_padded(stretch, &run.rows, place.first, cut.signal.span_samples())
    }

    /// The first row of each window in a run.
    fn firsts(
        &self,
        cut: &Cut,
        index: usize,
        run: &Run,
    ) -> Result<Box<dyn Iterator<Item = isize>>> {
        let (span, hop) = (cut.signal.span_samples(), cut.signal.hop_samples());
        let (stretch, half) = (&self.stretches[index], span as isize / 2);
        let (rows, is_centred) =
            (run.rows.len(), matches!(cut.placing, Placing::Bursts | Placing::Events));
        let is_long_background = rows > span && self.is_background(run);
        if is_centred
            && (cut.placing == Placing::Bursts || stretch.runs.len() == 1 && !is_long_background)
        {
            let centres = match rows <= CLIP_SPANS * span {
                true => vec![envelope::centre(self, stretch)?],
                false => envelope::centres(self, stretch, span)?,
            };
            if !centres.is_empty() {
                return Ok(Box::new(centres.into_iter().map(move |at| at as isize - half)));
            }
        }
        let is_alone =
            |other: Option<&Stretch>| other.is_none_or(|o| o.recording != stretch.recording);
        let is_whole_recording = stretch.runs.len() == 1
            && is_alone(self.stretches.get(index + 1))
            && is_alone(self.stretches[..index].last());
        // Steady noise beside words: their fine hop would give much the same windows.
        let hop = if is_centred { span } else { hop };
        let is_heard_out = cut.keeps_loudness() && cut.placing == Placing::Even;
        Ok(match rows.checked_sub(span) {
            None if !is_whole_recording => Box::new(std::iter::empty()),
            // A fault may lie in a clip's last moment.
            Some(spare) if self.kind == Kind::Sound && is_heard_out && spare > hop / 8 => {
                Box::new((0..(spare - hop / 8) as isize).step_by(hop).chain([spare as isize]))
            }
            Some(spare) if spare >= hop => Box::new((0..=spare as isize).step_by(hop)),
            _ => Box::new(std::iter::once(rows as isize / 2 - half)),
        })
    }

    /// A warning of the recordings that fill much less than their one window, where that is odd.
    pub(crate) fn of_short_ones(&self, places: &Places, cut: &Cut) -> Option<String> {
        let span = cut.signal.span_samples();
        let least = match cut.placing {
            Placing::Events => 0,
            Placing::Bursts => span / 10,
            Placing::Rows | Placing::Even => span * 3 / 4,
        };
        let short =
            places.iter().map(|place| self.at(&place)).filter(|(_, run)| run.rows.len() < least);
        let names: Vec<_> = short.map(|(of, _)| self.names[of.recording].display()).collect();
        let padding = if self.kind == Kind::Sound { "silence" } else { "the first and last row" };
        (!names.is_empty() && self.kind != Kind::Array).then(|| {
            format!("much shorter than a window, and padded with {padding}: {}", some_of(names))
        })
    }

    /// The groups that the user has named.
    pub(crate) fn named_groups(&self, places: &Places) -> Option<Labels> {
        let name = |place| self.at(&place).1.group.map(|at| &self.groups[at as usize]).ok_or(());
        places.iter().map(name).process_results(|names| Labels::from_names(names)).ok()
    }

    /// Each recording is a group. One that validation cannot spare is cut into parts, and the
    /// windows that two parts would share rows by are dropped. Also gives the classes of those.
    pub(crate) fn own_groups(&self, places: &mut Places, cut: &Cut) -> (Labels, Vec<usize>) {
        let class = |place: &Place| self.at(place).1.class.unwrap_or(0) as usize;
        let key = |place: &Place| (class(place), self.at(place).0.recording);
        let mut counts = HashMap::new();
        places.iter().for_each(|place| counts.entry(key(&place)).or_insert([0, 0])[0] += 1);
        let mut recordings = vec![0; self.classes.len().max(1)];
        counts.keys().for_each(|&(class, _)| recordings[class] += 1);
        let enough = if self.classes.len() > 1 { 2 } else { PARTS };
        let scarce: Vec<_> =
            (0..recordings.len()).filter(|&at| (1..enough).contains(&recordings[at])).collect();
        let parted: HashSet<_> =
            counts.keys().filter(|(class, _)| scarce.contains(class)).map(|key| key.1).collect();

        let (mut names, mut previous) = (Vec::new(), None::<(Place, usize)>);
        let kept = places.iter().filter(|place| {
            let recording = key(place).1;
            let [count, seen] = counts.get_mut(&key(place)).expect("every place was counted");
            let part = if parted.contains(&recording) { *seen * PARTS / *count } else { 0 };
            *seen += 1;
            let overlaps = previous.is_some_and(|(before, its_part)| {
                its_part != part
                    && before.stretch == place.stretch
                    && before.first + cut.signal.span_samples() as isize > place.first
            });
            if !overlaps {
                previous = Some((*place, part));
                names.push((recording * PARTS + part).to_string());
            }
            !overlaps
        });
        *places = kept.collect();
        (Labels::from_names(names), scarce)
    }

    /// Whether the recording with these stretches gets one answer in place of a timeline.
    pub fn is_clip(&self, stretches: &[Stretch], cut: &Cut) -> bool {
        let rows: usize = stretches.iter().map(Stretch::rows).sum();
        let (span, hop) = (cut.signal.span_samples(), cut.signal.hop_samples());
        let is_one_of_many = cut.placing == Placing::Even && self.names.len() > 1;
        match self.kind {
            Kind::Array => true,
            Kind::Log if cut.placing == Placing::Events => rows <= 2 * span,
            Kind::Log => rows < span + hop,
            Kind::Sound => {
                rows <= CLIP_SPANS * span
                    || is_one_of_many && self.time(rows as f64) <= CLIP_SECONDS
            }
        }
    }

    /// Whether a recording gets one answer in a test, however many windows it has.
    pub fn are_scored_whole(&self) -> bool {
        self.kind != Kind::Log
    }
}
