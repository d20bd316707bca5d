//! Sound and sensor logs: recordings, and the windows of them that a model takes as samples.

mod cut;
mod envelope;
mod length;
mod order;
mod places;
pub(super) mod rates;
mod recordings;
mod sources;
pub(super) mod spool;
mod windowed;

use std::sync::Arc;

use stmg_core::Signal;

pub use cut::{Cut, Placing};
pub use length::Length;
pub(super) use order::{Order, order};
pub use recordings::{Kind, Recordings, Run, Stretch};
pub use recordings::{mean_and_deviation, quantile};
pub(super) use sources::{is_asked_for, of_array, open, wanted_rate};
pub use windowed::Windowed;

use cut::Asked;

use super::facts::some_of;
use super::{Dataset, Labels};
use stmg_base::error::{Error, Result};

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

    /// The recordings and their cut, where the samples come from recordings.
    pub fn recorded(&self) -> Option<&Windowed> {
        self.windowed.as_deref()
    }

    /// The same, unless each row is a sample of its own.
    pub fn windowed(&self) -> Option<&Windowed> {
        self.recorded().filter(|windowed| windowed.cut.placing != Placing::Rows)
    }

    /// The same recordings in other windows. Other data stays as it is.
    pub fn recut(&self, cut: Cut) -> Result<Self> {
        let Some(old) = self.recorded().filter(|old| old.cut != cut) else {
            return Ok(self.clone());
        };
        let mut dataset = self.clone();
        dataset.withdraw(&old.warnings);
        dataset.cut_from(old.recordings.clone(), cut, old.asked, old.is_for_training)
    }

    /// The windows of a log's rows that have no label.
    pub fn unlabelled_windows(&self) -> Option<Self> {
        let all = self.recorded().filter(|all| !all.spare.is_empty())?;
        let (recordings, places) = (all.recordings.clone(), all.spare.clone());
        let windowed =
            Windowed { recordings, places, spare: Vec::new(), warnings: Vec::new(), ..*all };
        let windowed = Arc::new(windowed);
        let mut dataset = self.clone();
        (dataset.source, dataset.windowed) = (windowed.clone(), Some(windowed));
        dataset.relabel(None, None);
        Some(dataset)
    }

    /// Replaces the samples, their labels and their groups.
    fn cut_from(
        mut self,
        recordings: Arc<Recordings>,
        cut: Cut,
        asked: Asked,
        is_for_training: bool,
    ) -> Result<Self> {
        let all = recordings.places(&cut)?.into_iter();
        let (mut places, mut spare): (Vec<_>, _) =
            all.partition(|place| recordings.at(place).1.class.is_some());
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
        if is_for_training && cut.placing != Placing::Rows && places.len() > recordings.names.len()
        {
            for windows in [&mut places, &mut spare] {
                *windows = windows
                    .iter()
                    .copied()
                    .step_by(windows.len().div_ceil(MOST_WINDOWS).max(1))
                    .collect();
            }
        }

        let mut groups = recordings.named_groups(&places);
        let shares_recordings = places
            .windows(2)
            .any(|pair| recordings.at(&pair[0]).0.recording == recordings.at(&pair[1]).0.recording);
        // Rows that are samples of their own share nothing but their file.
        if groups.is_none() && is_for_training && shares_recordings && cut.placing != Placing::Rows
        {
            let (own, scarce) = recordings.own_groups(&mut places, &cut);
            groups = Some(own);
            if recordings.classes.len() > 1 && !scarce.is_empty() {
                warnings.push(format!(
                    "there is one recording only of {}, so validation is on other parts of it, and \
                     another recording may well score lower",
                    some_of(scarce.iter().map(|&class| &recordings.classes[class]))
                ));
            }
        }
        let class = |place| Some(&recordings.classes[recordings.at(place).1.class? as usize]);
        let labels = places.iter().map(class).collect::<Option<Vec<_>>>().map(Labels::from_names);
        if let Some(labels) = &labels {
            let lost = recordings.classes.iter().filter(|name| !labels.classes().contains(name));
            if lost.clone().next().is_some() {
                let lost = some_of(lost);
                warnings.push(format!("{lost} has no run of {span} rows, and so no window"));
            }
        }

        warnings.iter().for_each(|warning| self.warn(warning));
        let windowed =
            Arc::new(Windowed { recordings, cut, asked, places, spare, is_for_training, warnings });
        (self.source, self.windowed) = (windowed.clone(), Some(windowed));
        self.relabel(labels, groups);
        Ok(self)
    }
}

impl Dataset {
    /// The samples of each case. Only a clip can have several: its windows.
    #[doc(hidden)]
    pub fn cases(&self) -> Vec<std::ops::Range<usize>> {
        match self.windowed().filter(|windowed| windowed.recordings.are_scored_whole()) {
            Some(windowed) => windowed.by_recording().collect(),
            None => (0..self.len()).map(|at| at..at + 1).collect(),
        }
    }

    /// The name of the case that a sample belongs to.
    #[doc(hidden)]
    pub fn case_name(&self, sample: usize) -> String {
        match self.windowed().filter(|windowed| windowed.recordings.are_scored_whole()) {
            Some(clips) => clips.recordings.names[clips.recording(sample)].display().to_string(),
            None => self.sample_name(sample),
        }
    }

    /// The name of each thing that gets one answer: a sample, a window of a log, or a whole clip.
    pub fn case_names(&self) -> Vec<String> {
        self.cases().iter().map(|case| self.case_name(case.start)).collect()
    }
}
