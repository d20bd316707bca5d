//! Turning the hops of a stream into the parts of a timeline, as its samples come.

use std::collections::VecDeque;

use stmg_base::error::{InFile, Result};
use stmg_core::{Event, Hop, Scorer, Stream};

use super::novelty::{Alarms, Recent};
use super::{Answer, Model, Per};

/// The start and the end of something found, in the rows of its stretch.
type Found = ([u64; 2], usize, f32);
/// Takes those rows, and the answer for them.
pub(super) type Give<'a> = &'a mut dyn FnMut([u64; 2], Answer) -> Result<()>;

pub(super) struct Listening<'a, M: Scorer> {
    stream: Stream<'a, M>,
    scratch: Vec<u8>,
    per: Per,
    classes: usize,
    /// Since the last gap.
    values: u64,
    recent: Recent,
    alarms: Alarms,
    spells: Spells,
}

impl<'a, M: Scorer> Listening<'a, M> {
    /// `scorer` is a view of `model`, which has a signal.
    pub fn new(model: &Model, scorer: &'a M, state: &'a mut Vec<u8>, per: Per) -> Result<Self> {
        let classes = model.architecture().classes();
        state.resize(model.signal().map_or(0, |it| Stream::<M>::state_bytes(&it, classes)), 0);
        let stream = Stream::new(scorer, state).in_file(model.path())?;
        let signal = stream.signal();
        let reach = (stream.smoothing().hold as usize).max(signal.span.div_ceil(signal.hop) + 1);
        let (scratch, spells) =
            (vec![0; model.footprint().scratch_bytes], Spells::new(classes, reach));
        let (recent, alarms) = Default::default();
        Ok(Self { stream, scratch, per, classes, values: 0, recent, alarms, spells })
    }

    /// Whether each part is one of the core's events, and not the time between two.
    fn gives_events(&self) -> bool {
        let smoothing = self.stream.smoothing();
        smoothing.rise_db + smoothing.pause > 0 && self.per != Per::Window
    }

    pub fn push(&mut self, mut samples: &[f32], give: Give) -> Result<()> {
        self.values += samples.len() as u64;
        while !samples.is_empty() {
            let found = if self.gives_events() {
                let event = self.stream.next_event(&mut samples, &mut self.scratch)?;
                event.map(|it| burst(it, &mut self.recent))
            } else {
                let hop = self.stream.push(&mut samples, &mut self.scratch)?;
                hop.inspect(|it| self.recent.add([it.start, it.end], it.novelty)).and_then(|hop| {
                    match self.per {
                        Per::Window => window(&hop).or(Some(([hop.start, hop.end], 0, 0.0))),
                        _ if self.classes == 0 => self.alarms.add(&hop).map(|rows| (rows, 0, 0.0)),
                        _ => self.spells.add(&hop),
                    }
                })
            };
            self.tell(found, give)?;
        }
        Ok(())
    }

    /// Ends a stretch. The next sample is at row 0 of another.
    pub fn finish(&mut self, give: Give) -> Result<()> {
        let rows = std::mem::take(&mut self.values) / self.stream.signal().channels as u64;
        let last = self
            .stream
            .finish()
            .filter(|_| self.gives_events())
            .map(|it| burst(it, &mut self.recent));
        let last = last.or_else(|| self.spells.finish(rows));
        self.tell(last.or_else(|| self.alarms.finish(rows).map(|rows| (rows, 0, 0.0))), give)?;
        (self.recent, self.alarms) = Default::default();
        self.spells = Spells::new(self.classes, self.spells.reach);
        Ok(())
    }

    fn tell(&mut self, found: Option<Found>, give: Give) -> Result<()> {
        found.map_or(Ok(()), |(rows, class, confidence)| {
            give(rows, Answer::new(0, class, confidence, self.recent.take(rows)))
        })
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
