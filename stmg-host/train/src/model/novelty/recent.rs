//! Novelty along a stream: of the parts of a timeline, and the parts that it makes itself.

use std::collections::VecDeque;

use stmg_base::statistics::quantile;
use stmg_core::Hop;

/// The start, end and novelty of each window that no part has claimed yet.
#[derive(Default)]
pub(in crate::model) struct Recent(VecDeque<([u64; 2], f32)>);

impl Recent {
    pub fn add(&mut self, rows: [u64; 2], novelty: Option<f32>) {
        self.0.extend(novelty.map(|novelty| (rows, novelty)));
    }

    /// The novelty of the window at just these rows, or else the median of those centred in them:
    /// one window that straddles an edge can be far enough to make a mean unknown.
    pub fn take(&mut self, rows: [u64; 2]) -> Option<f32> {
        if let Some(at) = self.0.iter().position(|window| window.0 == rows) {
            return self.0.drain(..=at).next_back().map(|window| window.1);
        }
        let count = self.0.partition_point(|([start, end], _)| start.midpoint(*end) <= rows[1]);
        quantile(self.0.drain(..count).map(|window| window.1), 0.5)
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
