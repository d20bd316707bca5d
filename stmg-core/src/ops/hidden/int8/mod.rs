//! The hidden head in integers. No value of its tables or features can overflow a sum.

mod layers;
mod parts;

pub(crate) use layers::Layers;
pub use parts::{HiddenPart, HiddenParts, HiddenTable};

use super::layout::{HEAD_BYTES, HiddenLayout, IMPOSSIBLE_HEAD};
use crate::model::file::{File, Tag};
use crate::simd::padded;
use crate::storage::larger;
use crate::{Architecture, Error};

/// A checked view of the section of an int8 model's hidden head.
#[derive(Clone, Copy, Debug)]
pub struct Int8Hidden<'a> {
    /// The whole section.
    pub bytes: &'a [u8],
    /// The words of [`HiddenLayout::int8_buffers`].
    pub(crate) buffers: [usize; 2],
}

impl<'a> Int8Hidden<'a> {
    /// The file's head, if it has one.
    pub(crate) const fn of(file: &File<'a>) -> Result<Option<Self>, Error> {
        let Some(bytes) = file.section(Tag::INT8_HIDDEN) else { return Ok(None) };
        let layout = HiddenLayout::read(&file.header.architecture, bytes);
        if layout.is_sound()
            && let (size, buffers) = layout.int8_sizes()
            && size == bytes.len()
        {
            return Ok(Some(Self { bytes, buffers }));
        }
        Err(IMPOSSIBLE_HEAD)
    }

    /// Its shape, in the model that it is part of.
    pub fn layout<'m>(&self, architecture: &'m Architecture) -> HiddenLayout<'m> {
        HiddenLayout::read(architecture, self.bytes)
    }
}

impl HiddenLayout<'_> {
    /// The size of the int8 section.
    pub fn int8_bytes(&self) -> usize {
        self.int8_sizes().0
    }

    /// The words of the largest layer's sums, and of the values that are made of them.
    pub fn int8_buffers(&self) -> [usize; 2] {
        self.int8_sizes().1
    }

    /// Both of those.
    const fn int8_sizes(&self) -> (usize, [usize; 2]) {
        let (mut parts, mut bytes, mut sums) = (self.parts(), HEAD_BYTES, 0);
        while let Some(part) = parts.pop() {
            (bytes, sums) =
                (part.end(), larger(sums, part.shape.places() * padded(part.shape.width)));
        }
        // The levels pass through the values.
        (bytes, [sums, padded(larger(sums, self.architecture().level_features()).div_ceil(2))])
    }

    /// Lays out the int8 section in [`Self::int8_bytes`] zeroed bytes. `value(table, layer, row,
    /// column)` gives each value, and only as many of its low bytes as the table has are kept.
    pub fn write_int8(
        &self,
        out: &mut [u8],
        mut value: impl FnMut(HiddenTable, usize, usize, usize) -> i64,
    ) {
        self.write_widths(out);
        for part in self.parts() {
            for table in HiddenTable::ALL {
                let [rows, columns] = part.size(table);
                for (row, column) in (0..rows * columns).map(|at| (at / columns, at % columns)) {
                    let value = value(table, part.layer, part.first_row + row, column);
                    out[part.place(table, row, column)]
                        .copy_from_slice(&value.to_le_bytes()[..table.width()]);
                }
            }
        }
    }
}
