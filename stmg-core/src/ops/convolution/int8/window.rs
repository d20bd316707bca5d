//! The few rows of its input that a stage holds at a time.

use super::scratch::{band, window_height};
use crate::ops::convolution::geometry::Geometry;

pub(crate) struct Window<'a> {
    /// Padded rows, the oldest first.
    pub values: &'a mut [i16],
    pub row_length: usize,
    /// The padded rows that have arrived.
    arrived: usize,
    /// The first padded row that the next band reads.
    top: usize,
    /// Where the newest row lies.
    newest: usize,
    /// Whether the rows are those of the band before, and must move up before the next arrives.
    spent: bool,
}

impl<'a> Window<'a> {
    pub fn new(values: &'a mut [i16], geometry: &Geometry) -> Self {
        let row_length = geometry.padded_input().width * geometry.input.channels;
        Self { values, row_length, arrived: 0, top: 0, newest: 0, spent: false }
    }

    /// Where the next row of the input is to be written.
    pub fn next_row(&mut self, geometry: &Geometry) -> &mut [i16] {
        self.make_room(geometry);
        let margin = geometry.axes[1].padding * geometry.input.channels;
        &mut self.values[self.newest..][margin..self.row_length - margin]
    }

    /// Pads the row just written, and returns how often it occurs: the edge rows are padding too.
    pub fn pad_row(&mut self, geometry: &Geometry) -> usize {
        let (padding, channels) = (geometry.axes[1].padding, geometry.input.channels);
        let row = &mut self.values[self.newest..][..self.row_length];
        let (first, last) = (padding * channels, row.len() - (padding + 1) * channels);
        for copy in 1..padding + 1 {
            copy_apart(row, first, first - copy * channels, channels);
            copy_apart(row, last, last + copy * channels, channels);
        }
        let padding = geometry.axes[0].padding;
        let y = self.arrived.saturating_sub(padding);
        1 + padding * (usize::from(y == 0) + usize::from(y + 1 == geometry.input.height))
    }

    /// Writes the newest row once more.
    pub fn repeat_row(&mut self, geometry: &Geometry) {
        let source = self.newest;
        self.make_room(geometry);
        copy_apart(self.values, source, self.newest, self.row_length);
    }

    /// Takes in the newest row. If it completes a band, returns the band's first row of positions.
    pub fn accept_row(&mut self, geometry: &Geometry) -> Option<usize> {
        self.arrived += 1;
        self.spent = self.arrived == self.top + window_height(geometry);
        self.spent.then(|| self.top / geometry.axes[0].stride)
    }

    /// Never overwrites the newest row, which [`Self::repeat_row`] still needs.
    fn make_room(&mut self, geometry: &Geometry) {
        if core::mem::take(&mut self.spent) {
            let (step, height) =
                (band(geometry) * geometry.axes[0].stride, window_height(geometry));
            for row in step..height {
                let length = self.row_length;
                copy_apart(self.values, row * length, (row - step) * length, length);
            }
            self.top += step;
        }
        // A long stride skips rows, which pass through the first place.
        self.newest = self.arrived.saturating_sub(self.top) * self.row_length;
    }
}

/// `copy_within` for places that are apart or the same. A chip then needs no `memmove`.
#[inline(never)]
fn copy_apart(values: &mut [i16], from: usize, to: usize, count: usize) {
    if let Ok([from, to]) = values.get_disjoint_mut([from..from + count, to..to + count]) {
        to.copy_from_slice(from);
    }
}
