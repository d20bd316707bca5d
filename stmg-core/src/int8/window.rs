//! The few rows of its input that a stage holds at a time.

use super::scratch::{band, window_height};
use crate::model::geometry::Geometry;

pub(super) struct Window<'a> {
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
        let margin = geometry.stage.padding * geometry.input.channels;
        &mut self.values[self.newest..][margin..self.row_length - margin]
    }

    /// Pads the row just written, and returns how often it occurs: the edge rows are padding too.
    pub fn pad_row(&mut self, geometry: &Geometry) -> usize {
        let (padding, channels) = (geometry.stage.padding, geometry.input.channels);
        let row = &mut self.values[self.newest..][..self.row_length];
        let (first, last) = (padding * channels, row.len() - (padding + 1) * channels);
        for copy in 1..=padding {
            row.copy_within(first..first + channels, first - copy * channels);
            row.copy_within(last..last + channels, last + copy * channels);
        }
        let y = self.arrived.saturating_sub(padding);
        1 + padding * (usize::from(y == 0) + usize::from(y + 1 == geometry.input.height))
    }

    /// Writes the newest row once more.
    pub fn repeat_row(&mut self, geometry: &Geometry) {
        let source = self.newest;
        self.make_room(geometry);
        self.values.copy_within(source..source + self.row_length, self.newest);
    }

    /// Takes in the newest row. If it completes a band, returns the band's first row of positions.
    pub fn accept_row(&mut self, geometry: &Geometry) -> Option<usize> {
        self.arrived += 1;
        self.spent = self.arrived == self.top + window_height(geometry);
        self.spent.then(|| self.top / geometry.stage.stride)
    }

    /// Never overwrites the newest row, which [`Self::repeat_row`] still needs.
    fn make_room(&mut self, geometry: &Geometry) {
        if core::mem::take(&mut self.spent) {
            let (step, height) = (band(geometry) * geometry.stage.stride, window_height(geometry));
            self.values
                .copy_within(step.min(height) * self.row_length..height * self.row_length, 0);
            self.top += step;
        }
        // A long stride skips rows, which pass through the first place.
        self.newest = self.arrived.saturating_sub(self.top) * self.row_length;
    }
}
