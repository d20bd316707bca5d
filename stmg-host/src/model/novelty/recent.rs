//! Novelty along a stream: of the parts of a timeline, and the parts that it makes itself.

use std::collections::VecDeque;

use stmg_core::Hop;

/// The start, end and novelty of each window that no part has claimed yet.
#[derive(Default)]
pub(in crate::model) struct Recent(VecDeque<([u64; 2], f32)>);

impl Recent {
    pub fn add(&mut self, hop: &Hop) {
        self.0.extend(hop.novelty.map(|novelty| ([hop.start, hop.end], novelty)));
    }

    /// The novelty of the window at just these rows, or else the mean of those centred in them.
    pub fn take(&mut self, rows: [u64; 2]) -> Option<f32> {
        if let Some(at) = self.0.iter().position(|window| window.0 == rows) {
            return self.0.drain(..=at).next_back().map(|window| window.1);
        }
        let count = self.0.partition_point(|([start, end], _)| start.midpoint(*end) <= rows[1]);
        let sum: f64 = self.0.drain(..count).map(|window| f64::from(window.1)).sum();
        (count > 0).then(|| (sum / count as f64) as f32)
    }
}

/// The times for which a stream is normal, and those for which it is unknown.
#[derive(Default)]
pub(in crate::model) struct Alarms {
    start: u64,
    /// Whether the last window was unknown, and its middle.
    last: Option<(bool, u64)>,
}

impl Alarms {
    /// Gives the rows of the part that this hop ends.
    pub fn add(&mut self, hop: &Hop) -> Option<[u64; 2]> {
        let middle = hop.start.midpoint(hop.end);
        let (was_unknown, before) = self.last.replace((hop.unknown, middle))?;
        let end = before.midpoint(middle);
        (was_unknown != hop.unknown).then(|| [std::mem::replace(&mut self.start, end), end])
    }

    pub fn finish(&self, rows: u64) -> Option<[u64; 2]> {
        self.last.map(|_| [self.start, rows])
    }
}
