//! A data set whose samples are windows of recordings.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use stmg_base::error::{Error, Result};
use stmg_base::text::some_of;
use stmg_core::Signal;

use crate::signal::{Asked, BACKGROUND, Cut, Places, Placing, Recordings, Windowed};
use crate::{Dataset, Labels};

/// Training takes an even spread of this many windows, where there are more.
const MOST_WINDOWS: usize = 40_000;

impl Dataset {
    /// How the samples are cut from recordings, if they are windows of a signal.
    pub fn signal(&self) -> Option<Signal> {
        self.windowed().map(|windowed| windowed.cut.signal)
    }

    /// The interleaved samples of each stretch of a signal that has no gap in time, at the rate of
    /// [`signal`](Self::signal). Sound runs from −1 to 1. Other data has none.
    pub fn stretches(&self) -> Result<Vec<Vec<f32>>> {
        let Some(Windowed { recordings, .. }) = self.windowed() else { return Ok(Vec::new()) };
        recordings.stretches.iter().map(|of| recordings.read(of, 0..of.rows())).collect()
    }

    /// The name of each thing that gets one answer: a sample, a window of a log, or a whole clip.
    pub fn case_names(&self) -> Vec<String> {
        self.cases().iter().map(|case| self.case_name(case.start)).collect()
    }

    fn clips(&self) -> Option<&Windowed> {
        self.windowed().filter(|windowed| windowed.recordings.are_scored_whole())
    }

    /// The samples of each case. Only a clip can have several: its windows.
    #[doc(hidden)]
    pub fn cases(&self) -> Vec<Range<usize>> {
        match self.clips() {
            Some(windowed) => windowed.by_recording().collect(),
            None => (0..self.len()).map(|at| at..at + 1).collect(),
        }
    }

    /// The name of the case that a sample belongs to. A clip from within a file has its start.
    #[doc(hidden)]
    pub fn case_name(&self, sample: usize) -> String {
        let Some(Windowed { recordings, places, .. }) = self.clips() else {
            return self.sample_name(sample);
        };
        let (clip, _) = recordings.at(&places.get(sample));
        let name = recordings.names[clip.recording].display();
        if clip.start > 0.0 {
            format!("{name}#t={:.2}", recordings.time(clip.start))
        } else {
            name.to_string()
        }
    }

    /// The same recordings in other windows. Other data stays as it is.
    #[doc(hidden)]
    pub fn recut(&self, cut: Cut) -> Result<Self> {
        let Some(old) = self.recorded().filter(|old| old.cut != cut) else {
            return Ok(self.clone());
        };
        let mut dataset = self.clone();
        dataset.meaning.warnings.retain(|warning| !old.warnings.contains(warning));
        dataset.cut_from(old.recordings.clone(), cut, old.asked, old.is_for_training)
    }

    /// Replaces the samples, their labels and their groups.
    pub(crate) fn cut_from(
        mut self,
        recordings: Arc<Recordings>,
        cut: Cut,
        asked: Asked,
        is_for_training: bool,
    ) -> Result<Self> {
        let all = recordings.places(&cut, is_for_training)?;
        let of_class = |has_class| {
            all.iter().filter(|it| recordings.at(it).1.class.is_some() == has_class).collect()
        };
        let [mut places, mut spare]: [Places; 2] = [true, false].map(of_class);
        if places.is_empty() && (recordings.classes.is_empty() || !is_for_training) {
            places = std::mem::take(&mut spare);
        }
        let span = cut.signal.span_samples();
        if places.is_empty() {
            let cause = format!(
                "has no {span} rows in a run, which a window takes: a gap in time or a change of \
                 label ends each sooner{}",
                if is_for_training { "; lower `span`" } else { "" }
            );
            return Err(Error::file(self.path(), cause));
        }
        let mut warnings = Vec::from_iter(recordings.of_short_ones(&places, &cut));
        let is_signal = cut.placing != Placing::Rows;
        if is_for_training && is_signal && places.len() > recordings.names.len() {
            for windows in [&mut places, &mut spare] {
                *windows =
                    windows.iter().step_by(windows.len().div_ceil(MOST_WINDOWS).max(1)).collect();
            }
        }

        let mut groups = recordings.named_groups(&places);
        let recording = |place| recordings.at(&place).0.recording;
        // Rows that are samples of their own share nothing but their file.
        let shares_one = || places.iter().map(recording).tuple_windows().any(|(a, b)| a == b);
        if groups.is_none() && is_for_training && is_signal && shares_one() {
            let (own, scarce) = recordings.own_groups(&mut places, &cut);
            groups = Some(own);
            if recordings.classes.len() > 1 && !scarce.is_empty() {
                warnings.push(format!(
                    "there is one recording only of {}, so any validation is on other parts of it, and \
                     another recording may well score lower",
                    some_of(scarce.iter().map(|&class| &recordings.classes[class]))
                ));
            }
        }
        let name = |class: usize| match &*recordings.classes[class] {
            own if cut.placing == Placing::Events && crate::is_no_event_name(own) => BACKGROUND,
            own => own,
        };
        let class = |place| Some(name(recordings.at(&place).1.class? as usize));
        let labels =
            class(places.get(0)).map(|_| Labels::from_names(places.iter().filter_map(class)));
        if let Some(labels) = &labels {
            let all = (0..recordings.classes.len()).map(name);
            let lost = all.filter(|name| labels.classes().iter().all(|it| it != name));
            if lost.clone().next().is_some() {
                warnings
                    .push(format!("{} has no run of {span} rows, and so no window", some_of(lost)));
            }
        }

        self.meaning.warnings.extend(warnings.iter().cloned());
        let windowed = |places, spare, warnings| {
            let recordings = recordings.clone();
            Arc::new(Windowed { recordings, cut, asked, places, spare, is_for_training, warnings })
        };
        let spare = (!spare.is_empty()).then(|| windowed(spare, None, Vec::new()));
        let windowed = windowed(places, spare.clone(), warnings);
        (self.source, self.windowed, self.spare) =
            (windowed.clone(), Some(windowed), spare.map(|it| it as _));
        Ok(Self { labels, groups, ..self })
    }
}
