//! The products that the hidden head is made of, and where their tables lie in its section.

use core::ops::Range;

use crate::ops::convolution::int8::table::{in_cell, in_product};
use crate::ops::hidden::layout::{HEAD_BYTES, HiddenLayer, HiddenLayout, nearest};
use crate::simd::padded;

/// One of a part's tables of signed integers. Each has a row for each value that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HiddenTable {
    /// In the first layer: what evens out the features, so that the weights fit in bytes.
    Gain,
    /// In a later layer: what is added to the shifted sums of the layer before.
    Bias,
    /// In a later layer: the bits that those sums give up.
    Shift,
    /// Patch values × width.
    Weights,
}

impl HiddenTable {
    /// Every table, in the order of the file.
    pub const ALL: [Self; 4] = [Self::Gain, Self::Bias, Self::Shift, Self::Weights];

    /// The bytes of one value.
    pub const fn width(self) -> usize {
        if matches!(self, Self::Gain | Self::Bias) { 2 } else { 1 }
    }
}

/// One product. The first layer has one for each stage and one for the levels, so that it can take
/// features as they are made. The last layer gives scores at every place, which are then added up.
#[derive(Clone, Copy, Debug)]
pub struct HiddenPart {
    /// The layer that it is, or is a part of.
    pub layer: usize,
    /// That layer's sizes.
    pub shape: HiddenLayer,
    /// The rows and columns of what it reads.
    pub grid: [usize; 2],
    /// Each place of that has `signs` × `channels` values, which may be none.
    pub signs: usize,
    /// See `signs`.
    pub channels: usize,
    /// Where its rows start among the layer's.
    pub first_row: usize,
    /// Where its tables start in the section.
    start: usize,
}

impl HiddenPart {
    /// The largest size of a value that it reads. With any padding, a sum then stays under 2³¹.
    pub fn limit(&self) -> i32 {
        ((1 << 23) / self.shape.depth().max(1 << 10)) as i32
    }

    /// The place of the grid where the patch of one place of the output starts.
    pub fn source(&self, place: usize) -> usize {
        let (map, columns) = (self.shape.map, self.shape.output()[1]);
        nearest(place / columns, map[0], self.grid[0]) * self.grid[1]
            + nearest(place % columns, map[1], self.grid[1])
    }

    /// A table's rows and columns.
    pub const fn size(&self, table: HiddenTable) -> [usize; 2] {
        let values = self.signs * self.channels;
        match (table, self.layer) {
            (HiddenTable::Weights, _) => [self.area() * values, self.shape.width],
            (HiddenTable::Gain, 0) | (HiddenTable::Bias | HiddenTable::Shift, 1..) => [values, 1],
            _ => [0, 0],
        }
    }

    /// The bytes of one value in the section.
    pub fn place(&self, table: HiddenTable, row: usize, column: usize) -> Range<usize> {
        let (values, [halves, shifts, weights]) = (self.signs * self.channels, self.starts());
        let row = row / values * self.cell() + in_cell([self.signs, self.channels], row % values);
        let at = match table {
            HiddenTable::Gain | HiddenTable::Bias => halves + 2 * row,
            HiddenTable::Shift => shifts + row,
            HiddenTable::Weights => weights + in_product(self.area() * self.cell(), row, column),
        };
        at..at + table.width()
    }

    /// The values of one place, padded.
    #[inline(never)]
    pub(crate) const fn cell(&self) -> usize {
        self.signs * padded(self.channels)
    }

    /// Where its gains or biases, its shifts and its weights start.
    pub(crate) const fn starts(&self) -> [usize; 3] {
        let shifts = self.start + 2 * self.cell();
        [self.start, shifts, if self.layer == 0 { shifts } else { shifts + self.cell() }]
    }

    pub(crate) const fn end(&self) -> usize {
        self.starts()[2] + self.area() * self.cell() * padded(self.shape.width)
    }

    const fn area(&self) -> usize {
        self.shape.patch[0] * self.shape.patch[1]
    }
}

/// A head's parts: each stage's, the levels', and then each later layer's.
#[derive(Clone, Debug)]
pub struct HiddenParts<'a> {
    layout: HiddenLayout<'a>,
    index: usize,
    before: HiddenPart,
}

impl<'a> HiddenLayout<'a> {
    /// The products of its int8 form.
    #[inline(never)]
    pub const fn parts(&self) -> HiddenParts<'a> {
        let (shape, grid, start) = (self.first(), [0; 2], HEAD_BYTES);
        let before =
            HiddenPart { layer: 0, shape, grid, signs: 0, channels: 0, first_row: 0, start };
        HiddenParts { layout: *self, index: 0, before }
    }
}

impl Iterator for HiddenParts<'_> {
    type Item = HiddenPart;

    fn next(&mut self) -> Option<HiddenPart> {
        self.pop()
    }
}

impl HiddenParts<'_> {
    #[inline(never)]
    pub(super) const fn pop(&mut self) -> Option<HiddenPart> {
        let (architecture, part) = (self.layout.architecture(), &mut self.before);
        let layer = self.index.saturating_sub(architecture.stages().len());
        if layer > self.layout.count() {
            return None;
        }
        (part.start, part.first_row) = (part.end(), part.first_row + part.signs * part.channels);
        let stages = architecture.stages();
        let stage = if self.index < stages.len() { Some(&stages[self.index]) } else { None };
        (part.grid, part.signs, part.channels) = match stage {
            Some(stage) if stage.features() > 0 => (stage.grid, stage.signs(), stage.filters),
            Some(_) => ([1, 1], 1, 0),
            None if layer == 0 => ([1, 1], 1, architecture.level_features()),
            None => {
                (part.layer, part.first_row) = (layer, 0);
                part.shape = self.layout.following(&part.shape, layer);
                (part.shape.map, 1, part.shape.channels)
            }
        };
        self.index += 1;
        Some(*part)
    }
}
