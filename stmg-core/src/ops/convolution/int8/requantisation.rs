//! How a stage's sums become the next op's values: their limit, and a multiplier for each channel.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::limits::{PIXEL_CENTRE, input_limit};
use crate::model::file::{File, Tag};
use crate::model::tree::Tree;
use crate::simd::ints::{Block, Half};
use crate::simd::padded;

/// The binary places of a multiplier.
pub const MULTIPLIER_BITS: i32 = 14;
/// The limit of values that fit a byte.
pub const BYTE_LIMIT: i32 = i8::MAX as i32;
const LIMIT_BYTES: usize = 4;

/// What one stage reads and gives.
#[derive(Clone, Copy, Debug)]
pub struct Requantisation<'a> {
    /// The largest size of a value that it reads.
    pub input_limit: i32,
    /// The largest size of a value that it gives.
    pub output_limit: i32,
    /// One for each channel that it gives. A file before version 3 has none, and each is then 1.
    pub multipliers: &'a [Block<Half>],
    /// Whether every value that it reads fits a byte.
    pub reads_bytes: bool,
}

/// Each stage's, from a file's section. They end early at what is unsound.
#[derive(Clone, Debug)]
pub struct Requantisations<'a> {
    tree: &'a Tree,
    unread: Option<&'a [u8]>,
    index: usize,
    limit: i32,
}

impl<'a> Requantisations<'a> {
    /// With no section, each limit is the largest that the next stage's sums allow.
    pub(crate) fn of(file: &'a File) -> Self {
        let (tree, unread) = (file.header.architecture.tree(), file.section(Tag::REQUANTISATION));
        Self { tree, unread, index: 0, limit: 0 }
    }

    pub(crate) fn are_sound(mut self) -> bool {
        while self.next().is_some() {}
        self.index == self.tree.stages().len() && self.unread.is_none_or(<[u8]>::is_empty)
    }

    /// The size of the section.
    pub fn bytes(tree: &Tree) -> usize {
        tree.stages().iter().map(|stage| record_bytes(stage.projection)).sum()
    }

    /// Lays out the section in [`Self::bytes`] zeroed bytes, from the limit of each stage that gives a
    /// map, and from `multiplier(stage, channel)`.
    pub fn write(
        tree: &Tree,
        mut out: &mut [u8],
        limit: impl Fn(usize) -> i32,
        mut multiplier: impl FnMut(usize, usize) -> i16,
    ) {
        for (index, stage) in tree.stages().iter().enumerate().filter(|(_, it)| it.projection > 0) {
            LE::write_i32(out, limit(index));
            for channel in 0..stage.projection {
                LE::write_i16(&mut out[LIMIT_BYTES + 2 * channel..], multiplier(index, channel));
            }
            out = &mut out[record_bytes(stage.projection)..];
        }
    }
}

const fn record_bytes(channels: usize) -> usize {
    if channels == 0 { 0 } else { LIMIT_BYTES + 2 * padded(channels) }
}

impl<'a> Iterator for Requantisations<'a> {
    type Item = Requantisation<'a>;

    #[inline(never)]
    fn next(&mut self) -> Option<Requantisation<'a>> {
        let channels = self.tree.stages().get(self.index)?.projection;
        let (before, mut multipliers) = (core::mem::take(&mut self.limit), &[][..]);
        if channels > 0 {
            self.limit = input_limit(&self.tree.geometry(self.index + 1));
            if let Some(unread) = &mut self.unread {
                let (limit, rest) =
                    unread.split_off(..record_bytes(channels))?.split_first_chunk()?;
                self.limit =
                    Some(i32::from_le_bytes(*limit)).filter(|it| (1..=self.limit).contains(it))?;
                multipliers = rest.as_chunks().0.as_chunks().0;
            }
        }
        self.index += 1;
        Some(Requantisation {
            // After a stage that ends its branch come pixels.
            input_limit: if before == 0 { PIXEL_CENTRE } else { before },
            output_limit: self.limit,
            multipliers,
            reads_bytes: before <= BYTE_LIMIT,
        })
    }
}
