//! What a file of any version holds.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::names::Names;
use super::section::{Sections, Tag};
use crate::checksum::crc32;
use crate::model::input::Scales;
use crate::{Architecture, Error, Resize};

pub(super) const MAGIC: &[u8; 4] = b"STMG";
pub(super) const VERSION: u16 = 3;
pub(super) const HEADER_BYTES: usize = 12;
pub(super) const CHECKSUM_BYTES: usize = 4;

pub(super) const TRUNCATED: Error = Error::damaged("it is truncated");
pub(super) const IMPOSSIBLE: Error = Error::damaged("its header describes an impossible model");
pub(super) const WRONG_NAMES: Error = Error::damaged("its class names do not match its classes");
pub(crate) const WRONG_WEIGHTS: Error = Error::damaged("its weights do not match its stages");

/// The arithmetic that a file's weights are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Floats.
    F32,
    /// Integers only.
    Int8,
}

/// What a file says about its model, apart from the weights and text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    /// The model's shape.
    pub architecture: Architecture,
    /// The arithmetic of its weights.
    pub precision: Precision,
    /// Whether scores are the mean over the image and its mirror image.
    pub mirror_vote: bool,
    /// How other sizes are brought to the input.
    pub resize: Resize,
}

/// An intact model file of any version, read in place.
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    /// The description.
    pub header: Header,
    /// What takes a sample's values to those that the first stage reads.
    pub scales: Scales<'a>,
    /// The trainer's own record. Inference does not read it.
    pub notes: &'a [u8],
    pub(crate) weights: Weights<'a>,
    pub(super) class_names: Names<'a>,
    pub(super) sections: Sections<'a>,
}

/// The bytes of the weights, whose layout depends on the precision.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Weights<'a> {
    pub stages: &'a [u8],
    /// The linear head's.
    pub linear: &'a [u8],
    /// Whether the linear head's int8 tables lie among the stages', as in version 1.
    pub are_mingled: bool,
    /// Whether an int8 hidden head takes the place of the linear head's weights.
    pub are_hidden: bool,
}

/// The zeroed places of a file's weights.
#[derive(Debug)]
pub struct WeightsOut<'a> {
    pub(crate) stages: &'a mut [u8],
    pub(crate) linear: &'a mut [u8],
    /// Whether an int8 hidden head takes the place of the linear head's weights.
    pub(crate) are_hidden: bool,
}

impl<'a> File<'a> {
    /// The name of each class, in the order of the scores.
    pub const fn class_names(&self) -> Names<'a> {
        self.class_names
    }

    /// Every section, in order. A file of version 1 has none.
    pub const fn sections(&self) -> Sections<'a> {
        self.sections
    }

    /// The bytes of the section with this tag.
    pub const fn section(&self, tag: Tag) -> Option<&'a [u8]> {
        self.sections.get(tag)
    }
}

/// The first `length` bytes, if only their checksum follows them. Only that of a new file is checked.
pub(super) fn content(bytes: &[u8], length: usize, is_new: bool) -> Result<&[u8], Error> {
    let (content, checksum) = bytes.split_at_checked(length).ok_or(TRUNCATED)?;
    match checksum.len() {
        ..CHECKSUM_BYTES => Err(TRUNCATED),
        CHECKSUM_BYTES if !is_new || LE::read_u32(checksum) == crc32(content) => Ok(content),
        CHECKSUM_BYTES => Err(Error::damaged("its checksum does not match")),
        _ => Err(Error::damaged("it is longer than its header says")),
    }
}
