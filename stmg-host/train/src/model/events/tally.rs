//! Matching a stream's events with its labels.

use serde::{Deserialize, Serialize};
use stmg_base::error::Result;
use stmg_core::internal::signal::{Detector, Loudness, Observation};
use stmg_core::{Event, Signal, Smoothing};
use stmg_data::signal::Mark;

/// An event may start this long after its label has ended.
const GRACE_SECONDS: f64 = 1.0;
/// An event is tried against so many of the last labels that start before its end.
const NEAREST: usize = 32;

/// How a model's events compare with the labels of some streams.
///
/// A labelled event is caught if an event of its class overlaps it, or starts within a second after
/// it. Every other event is false, a second one for the same label too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventScore {
    /// The labelled events.
    pub expected: usize,
    /// Those of them that were caught.
    pub caught: usize,
    /// The events that caught none.
    pub false_events: usize,
    /// How long the streams are, or 0 if their rate is not known.
    pub seconds: f64,
    /// The sum of the delays, in seconds.
    delays: f64,
}

impl EventScore {
    /// The false events in an hour.
    pub fn false_per_hour(&self) -> Option<f64> {
        (self.seconds > 0.0).then(|| 3600.0 * self.false_events as f64 / self.seconds)
    }

    /// The mean seconds from the end of a label until its event is given. It may be negative.
    pub fn delay(&self) -> Option<f64> {
        (self.seconds > 0.0 && self.caught > 0).then(|| self.delays / self.caught as f64)
    }

    /// The caught events as a share of the expected and the false ones, or 1 with none of either.
    pub fn accuracy(&self) -> f64 {
        match self.expected + self.false_events {
            0 => 1.0,
            all => self.caught as f64 / all as f64,
        }
    }
}

impl std::iter::Sum for EventScore {
    fn sum<I: Iterator<Item = Self>>(scores: I) -> Self {
        scores.fold(Self::default(), |a, b| Self {
            expected: a.expected + b.expected,
            caught: a.caught + b.caught,
            false_events: a.false_events + b.false_events,
            seconds: a.seconds + b.seconds,
            delays: a.delays + b.delays,
        })
    }
}

/// What became of one stream's labels.
pub(crate) struct Tally {
    /// In the order of their starts, with a model's classes.
    pub marks: Vec<Mark>,
    pub is_caught: Vec<bool>,
    pub false_events: Vec<Event>,
    rate: f64,
    seconds: f64,
    delays: f64,
}

impl Tally {
    pub fn new(marks: Vec<Mark>, rows: usize, rate: f64) -> Self {
        let (is_caught, seconds) =
            (vec![false; marks.len()], if rate > 0.0 { rows as f64 / rate } else { 0.0 });
        Self { marks, is_caught, false_events: Vec::new(), rate, seconds, delays: 0.0 }
    }

    /// Takes an event that was given once `now` rows had come. An unknown one names no class.
    pub fn add(&mut self, event: Event, now: u64) {
        if event.unknown {
            return;
        }
        let (start, end) = (event.start as f64, event.end as f64);
        let overlap = |at: usize| {
            let rows = &self.marks[at].rows;
            end.min(rows.end as f64) - start.max(rows.start as f64)
        };
        let suits = |&at: &usize| {
            !self.is_caught[at]
                && self.marks[at].class == event.class
                && overlap(at) >= -GRACE_SECONDS * self.rate
        };
        let before = self.marks.partition_point(|mark| (mark.rows.start as u64) < event.end);
        let nearest = (before.saturating_sub(NEAREST)..before).filter(suits);
        match nearest.max_by(|&a, &b| overlap(a).total_cmp(&overlap(b))) {
            Some(at) => {
                self.is_caught[at] = true;
                self.delays += (now as f64 - self.marks[at].rows.end as f64)
                    / self.rate.max(f64::MIN_POSITIVE);
            }
            None => self.false_events.push(event),
        }
    }

    pub fn score(&self) -> EventScore {
        EventScore {
            expected: self.marks.len(),
            caught: self.is_caught.iter().filter(|&&it| it).count(),
            false_events: self.false_events.len(),
            seconds: self.seconds,
            delays: if self.rate > 0.0 { self.delays } else { 0.0 },
        }
    }
}

/// The results of all of a stream's windows, so that other smoothing can be tried on them.
#[derive(Default)]
pub(crate) struct Heard {
    pub marks: Vec<Mark>,
    pub rows: usize,
    /// Each window's for each class, and what one is worth.
    pub scores: Vec<i32>,
    pub unit: f32,
    /// Each window's, or none.
    pub loudness: Vec<Loudness>,
    pub is_unknown: Vec<bool>,
}

impl Heard {
    /// What the core makes of every `step`th window of `signal`.
    pub fn replay(
        &self,
        (signal, step): (Signal, usize),
        smoothing: Smoothing,
        classes: usize,
    ) -> Result<EventScore> {
        let (mut sums, mut coarser) = (vec![0; classes], signal);
        coarser.hop *= step;
        let mut detector = Detector::new(&coarser, smoothing, self.unit, &mut sums)?;
        let mut tally = Tally::new(self.marks.clone(), self.rows, signal.rate.into());
        let (span, hop) = (signal.span_samples() as u64, signal.hop_samples() as u64);
        let is_known =
            |it: &Event| self.is_unknown.get(((it.end - span) / hop) as usize) != Some(&true);
        for (at, scores) in self.scores.chunks_exact(classes).enumerate().step_by(step) {
            let (start, loudness) = (at as u64 * hop, self.loudness.get(at).copied());
            let event = detector.observe(Observation { start, loudness, scores, assessment: None });
            event.filter(is_known).into_iter().for_each(|event| tally.add(event, start + span));
        }
        detector
            .finish()
            .filter(is_known)
            .into_iter()
            .for_each(|event| tally.add(event, self.rows as u64));
        Ok(tally.score())
    }
}

#[cfg(test)]
#[test]
fn a_label_is_caught_once_by_its_own_class_within_a_second() {
    // Windows of 1 s, every second. Each nonzero class is an event.
    let score = |classes: &[usize]| {
        let scores = classes.iter().flat_map(|&class| [0, 1, 2].map(|at| i32::from(at == class)));
        let marks = vec![Mark { rows: 15..25, class: 1 }];
        let heard =
            Heard { marks, rows: 3600, scores: scores.collect(), unit: 1.0, ..Heard::default() };
        let mut smoothing = Smoothing::CHANGES;
        (smoothing.hold, smoothing.background) = (1, Some(0));
        heard.replay((Signal::new(10.0, 1, 10, 10), 1), smoothing, 3).unwrap()
    };
    let counts = |classes| (score(classes).caught, score(classes).false_events);
    assert_eq!(counts(&[0, 1]), (1, 0));
    assert_eq!(counts(&[0, 0, 0, 1]), (1, 0));
    assert_eq!(counts(&[0, 0, 0, 0, 1]), (0, 1));
    assert_eq!(counts(&[1, 0]), (0, 1));
    assert_eq!(counts(&[0, 2, 0]), (0, 1));
    let twice = score(&[0, 1, 0, 1]);
    assert_eq!((twice.caught, twice.false_per_hour(), twice.delay()), (1, Some(10.0), Some(-0.5)));
}
