//! Smoothing the scores of successive windows into events, in integers.

use bytemuck::{cast, cast_slice, cast_slice_mut};

use crate::input::level::{LEVEL_BITS, Loudness, levels_in};
use crate::{Assessment, Error, Prediction, Signal, Smoothing};

/// The loudest windows of a burst weigh `2⁸`, and each halving of power halves that.
const WEIGHT_BITS: i32 = 8;

/// Something that a stream held. Its times count the samples of one channel.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// Its class, or 0 if the model has only a novelty head.
    pub class: usize,
    /// The softmax probability of its smoothed scores, or 0 without classes. That of a peak is
    /// against the next class alone.
    pub confidence: f32,
    /// By how much those lead the next class's, in the units of [`Smoothing::lead`].
    pub lead: f32,
    /// If the model has a novelty head: that of a burst's loudest window, a change's last, or a peak's.
    pub novelty: Option<f32>,
    /// Whether that is past the threshold. Do not rely on the class then.
    pub unknown: bool,
    /// The start of the window that was centred on the burst or had the peak, or of the class's first.
    pub start: u64,
    /// The end of the same window, or of the last that the class had to hold.
    pub end: u64,
}

/// One window's results.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'s> {
    /// The samples before the window.
    pub start: u64,
    /// How loud it is, if it is of a spectrogram.
    pub loudness: Option<Loudness>,
    /// One for each class.
    pub scores: &'s [i32],
    /// What the novelty head said, if the model has one.
    pub assessment: Option<Assessment>,
}

impl Observation<'_> {
    fn novelty(&self) -> Option<(f32, bool)> {
        self.assessment.map(|found| (found.novelty, found.unknown))
    }
}

/// What the newest window is to the event that is under way.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    /// Whether it is the best one so far to stand for the event.
    pub is_peak: bool,
    pub is_end: bool,
}

#[derive(Clone, Copy, Debug)]
struct Burst {
    peak: i32,
    /// The start of the loudest window.
    start: u64,
    since_peak: u32,
    weight: i64,
}

/// A class, and how far it leads the next.
#[derive(Clone, Copy, Debug)]
struct Leader {
    class: u32,
    /// Between their sums.
    lead: u64,
}

/// What [`Smoothing`] remembers of a stream.
#[derive(Debug)]
pub struct Detector<'a> {
    smoothing: Smoothing,
    score_scale: f32,
    lead: u32,
    span_samples: u32,
    hop_samples: u32,
    /// The hops until a window has none of the same rows.
    hops_in_span: u32,
    /// Each class's weighted scores: in this burst, or of late.
    sums: &'a mut [i64],
    noise: Option<i32>,
    burst: Option<Burst>,
    /// The novelty of the window that stands for the next event, and whether it is unknown.
    novelty: Option<(f32, bool)>,
    /// The class that last took over.
    current: Option<u32>,
    /// The class that is winning, and for how many windows.
    streak: (u32, u32),
    /// Whether the last change was unknown, and for how many windows the opposite has held.
    doubt: (bool, u32),
    /// The greatest lead so far, and the start of its window.
    peak: Option<(Leader, u64)>,
    /// The windows that are left of a pause.
    resting: u32,
    moment: Moment,
}

impl<'a> Detector<'a> {
    /// `sums` has a place for each class. An integer score is worth `score_scale`.
    pub fn new(
        signal: &Signal,
        smoothing: Smoothing,
        score_scale: f32,
        sums: &'a mut [i64],
    ) -> Result<Self, Error> {
        smoothing.check(signal, sums.len())?;
        sums.fill(0);
        Ok(Self {
            smoothing,
            score_scale,
            lead: smoothing.whole_lead(score_scale),
            span_samples: signal.span_samples() as u32,
            hop_samples: signal.hop_samples() as u32,
            hops_in_span: signal.span.div_ceil(signal.hop) as u32,
            sums,
            noise: None,
            burst: None,
            novelty: None,
            current: None,
            streak: (0, 0),
            doubt: (false, 0),
            peak: None,
            resting: 0,
            moment: Moment::default(),
        })
    }

    /// The settings.
    pub const fn smoothing(&self) -> Smoothing {
        self.smoothing
    }

    /// Starts again with other settings.
    pub fn restart(&mut self, signal: &Signal, smoothing: Smoothing) -> Result<(), Error> {
        smoothing.check(signal, self.sums.len())?;
        *self = Self::new(signal, smoothing, self.score_scale, core::mem::take(&mut self.sums))?;
        Ok(())
    }

    /// Whether [`Self::observe`] would read the scores of a window this loud.
    pub fn needs_scores(&self, loudness: Option<Loudness>) -> bool {
        let loudness = loudness.filter(|_| self.smoothing.rise_db > 0);
        self.resting == 0 && loudness.is_none_or(|it| self.burst.is_some() || self.starts_burst(it))
    }

    /// The first window may hold a word already, so its quietest frame has a say.
    fn noise(&self, loudness: Loudness) -> i32 {
        self.noise.unwrap_or((loudness.middle + loudness.least) >> 1)
    }

    fn starts_burst(&self, loudness: Loudness) -> bool {
        let Smoothing { rise_db, quiet_db, .. } = self.smoothing;
        loudness.middle >= (self.noise(loudness) + levels_in(rise_db)).max(-levels_in(quiet_db))
    }

    /// Takes the next window's results.
    pub fn observe(&mut self, window: Observation) -> Option<Event> {
        match window.loudness {
            Some(loudness) if self.smoothing.rise_db > 0 => self.follow_burst(window, loudness),
            _ if self.smoothing.pause > 0 => self.follow_peak(window),
            _ => self.follow_class(window),
        }
    }

    pub(crate) fn take_moment(&mut self) -> Moment {
        core::mem::take(&mut self.moment)
    }

    /// Ends the stream, and gives the event that was still under way.
    pub fn finish(&mut self) -> Option<Event> {
        let event = self.end_burst().or_else(|| self.end_peak());
        self.sums.fill(0);
        self.resting = 0;
        (self.noise, self.current, self.streak, self.doubt) = (None, None, (0, 0), (false, 0));
        event
    }

    fn follow_class(&mut self, window: Observation) -> Option<Event> {
        self.sums.iter_mut().zip(window.scores).for_each(|(sum, &score)| *sum = score.into());
        (self.novelty, self.moment) = (window.novelty(), Moment { is_peak: true, is_end: true });
        let (unknown, hold) = (self.is_unknown(), self.smoothing.hold);
        self.doubt.1 = if unknown == self.doubt.0 { 0 } else { self.doubt.1.saturating_add(1) };
        let leader = self.leader(1);
        self.streak = match leader.map(|it| it.class) {
            Some(class) if class == self.streak.0 => (class, self.streak.1.saturating_add(1)),
            Some(class) => (class, 1),
            None => (0, 0),
        };
        let (class, windows) = self.streak;
        let takes_over = windows == hold && self.current != Some(class);
        // What is unlike every class is a change too, even if the same class is nearest to it.
        // It must outlast the windows that straddle the edge between two classes.
        let doubts = hold.max(self.hops_in_span + 1);
        if !takes_over && (windows == 0 || self.doubt.1 < doubts) {
            return None;
        }
        (self.current, self.doubt) = (Some(class), (unknown, 0));
        let windows = if takes_over { hold } else { doubts };
        let start = window.start - u64::from(windows - 1) * u64::from(self.hop_samples);
        self.event(leader?, 1, [start, window.start])
    }

    /// An event is given at the first window that does not lead by more than the one before.
    fn follow_peak(&mut self, window: Observation) -> Option<Event> {
        if self.resting > 0 {
            self.resting -= 1;
            return None;
        }
        let Smoothing { hold, background, pause, .. } = self.smoothing;
        for (sum, &score) in self.sums.iter_mut().zip(window.scores) {
            *sum += i64::from(score) - (*sum >> hold.trailing_zeros());
        }
        let rises = |it: &Leader| {
            background != Some(it.class as usize)
                && self.peak.is_none_or(|(at, _)| it.lead > at.lead)
        };
        if let Some(leader) = self.leader(hold.into()).filter(rises) {
            (self.peak, self.novelty) = (Some((leader, window.start)), window.novelty());
            self.moment.is_peak = true;
            return None;
        }
        let event = self.end_peak()?;
        self.resting = pause.div_ceil(self.hop_samples);
        self.sums.fill(0);
        Some(event)
    }

    fn end_peak(&mut self) -> Option<Event> {
        let (leader, start) = self.peak.take()?;
        self.moment.is_end = true;
        self.event(leader, self.smoothing.hold.into(), [start; 2])
    }

    fn follow_burst(&mut self, window: Observation, loudness: Loudness) -> Option<Event> {
        let (level, rise) = (loudness.middle, levels_in(self.smoothing.rise_db));
        if self.burst.is_none() {
            if !self.starts_burst(loudness) {
                // The floor drops at once, and climbs over a few spans.
                let (noise, hops) = (self.noise(loudness), 2 * self.hops_in_span as i32);
                self.noise = Some(level.min(noise + (level - noise) / hops));
                return None;
            }
            self.sums.fill(0);
        }
        let first = Burst { peak: level, start: window.start, since_peak: 0, weight: 0 };
        let burst = self.burst.get_or_insert(first);
        let doublings = (level >> LEVEL_BITS) - (burst.peak >> LEVEL_BITS);
        if level > burst.peak {
            self.sums.iter_mut().for_each(|sum| *sum >>= doublings);
            burst.weight >>= doublings;
            (burst.peak, burst.start, burst.since_peak) = (level, window.start, 0);
        }
        if burst.since_peak == 0 {
            (self.novelty, self.moment.is_peak) = (window.novelty(), true);
        }
        burst.since_peak += 1;
        let weight = (1_i64 << WEIGHT_BITS) >> (-doublings).max(0);
        for (sum, &score) in self.sums.iter_mut().zip(window.scores) {
            *sum += weight * i64::from(score);
        }
        burst.weight += weight;
        // A sound that goes on becomes the floor. That also bounds the sums: a peak can rise by
        // a level only 256 times before they are halved.
        if level > burst.peak - rise && burst.since_peak <= self.hops_in_span {
            return None;
        }
        self.noise = Some(level);
        self.end_burst()
    }

    fn end_burst(&mut self) -> Option<Event> {
        let Burst { start, weight, .. } = self.burst.take()?;
        self.moment.is_end = true;
        let is_only_assessed = self.sums.is_empty() && self.novelty.is_some();
        let leader =
            if is_only_assessed { Leader { class: 0, lead: 0 } } else { self.leader(weight)? };
        self.event(leader, weight, [start; 2])
    }

    /// The first class with the largest sum, if it leads by enough.
    fn leader(&self, weight: i64) -> Option<Leader> {
        let (mut class, mut best, mut next) = (None, i64::MIN, i64::MIN);
        for (index, &sum) in (0..).zip(&*self.sums) {
            if sum > best {
                (class, best, next) = (Some(index), sum, best);
            } else {
                next = next.max(sum);
            }
        }
        let class = class.filter(|_| next <= best - weight * i64::from(self.lead))?;
        Some(Leader { class, lead: best.abs_diff(next) })
    }

    /// Takes the starts of its first and last window, and uses up the sums.
    fn event(&mut self, leader: Leader, weight: i64, [start, last]: [u64; 2]) -> Option<Event> {
        let (class, unit) = (leader.class as usize, self.score_scale / weight as f32);
        if self.smoothing.background == Some(class) {
            return None;
        }
        let (novelty, unknown) = (self.novelty.map(|it| it.0), self.is_unknown());
        let (lead, end) = (leader.lead as f32 * unit, last + u64::from(self.span_samples));
        let confidence = match self.sums {
            [] => 0.0,
            _ if self.smoothing.pause > 0 => Prediction::from_scores(&[lead, 0.0]).confidence,
            _ => self.confidence(class, unit),
        };
        Some(Event { class, confidence, lead, novelty, unknown, start, end })
    }

    fn is_unknown(&self) -> bool {
        self.novelty.is_some_and(|(_, unknown)| unknown)
    }

    fn confidence(&mut self, class: usize, unit: f32) -> f32 {
        let best = self.sums[class];
        // Each float takes the place of half of a sum that has been read already.
        for index in 0..self.sums.len() {
            let score = (self.sums[index] - best) as f32 * unit;
            cast_slice_mut(self.sums)[index] = cast::<_, i32>(score);
        }
        let scores = &cast_slice(self.sums)[..self.sums.len()];
        Prediction::from_scores(scores).confidence
    }
}
