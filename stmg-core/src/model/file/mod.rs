//! The model file: tagged sections and a checksum. `docs/format.md` gives the layout.

mod draft;
mod records;
mod section;
mod version_1;

use byteorder::{ByteOrder, LittleEndian as LE};
pub(crate) use draft::plain_file_bytes;
pub use draft::{Draft, WeightsOut};
pub use records::{Names, write_names};
pub(crate) use section::room;
pub use section::{Section, Sections, Tag};

use super::input::Scales;
use crate::{Architecture, Error, Resize};

const MAGIC: &[u8; 4] = b"STMG";
const VERSION: u16 = 2;
const HEADER_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;

const TRUNCATED: Error = Error::damaged("it is truncated");
const IMPOSSIBLE: Error = Error::damaged("its header describes an impossible model");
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
    class_names: Names<'a>,
    sections: Sections<'a>,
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

impl<'a> File<'a> {
    /// Checks the checksum and every size and code.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        if !bytes.starts_with(MAGIC) {
            return Err(Error::damaged("it does not start with \"STMG\""));
        }
        let head = bytes.first_chunk::<HEADER_BYTES>().ok_or(TRUNCATED)?;
        let file = match LE::read_u16(&head[4..]) {
            0 => return Err(IMPOSSIBLE),
            1 => version_1::read(bytes)?,
            VERSION => {
                let content = checked_content(bytes, LE::read_u32(&head[8..]) as usize)?;
                Self::read(head[6], Sections::new(content.get(HEADER_BYTES..).ok_or(IMPOSSIBLE)?))?
            }
            newer => return Err(Error::NewerFormat(newer)),
        };
        if file.class_names.whole_count() != Some(file.header.architecture.classes()) {
            return Err(Error::damaged("its class names do not match its classes"));
        }
        Ok(file)
    }

    fn read(precision: u8, sections: Sections<'a>) -> Result<Self, Error> {
        sections.check()?;
        let get = |tag| sections.bytes(tag);
        let (shape, resize, mirror_vote) =
            records::read_input(get(Tag::INPUT)).ok_or(IMPOSSIBLE)?;
        let class_names = Names::new(get(Tag::CLASSES));
        let (stages, classes) = (get(Tag::STAGES), class_names.whole_count().unwrap_or(0));
        let mut architecture = records::read_stages(shape, stages, records::STAGE_BYTES, classes)?;
        if sections.get(Tag::LEVELS).is_some() {
            architecture = architecture.with_levels().map_err(|_| IMPOSSIBLE)?;
        }
        let precision = records::read_precision(precision).ok_or(IMPOSSIBLE)?;
        let scales = Scales::parse(get(Tag::SCALES), shape.channels)?;
        let (stages, linear) = (get(Tag::WEIGHTS), get(Tag::LINEAR));
        let are_hidden = sections.get(Tag::INT8_HIDDEN).is_some();
        Ok(Self {
            header: Header { architecture, precision, mirror_vote, resize },
            scales: scales.with(get(Tag::BASELINE), get(Tag::BOUNDS), shape.channels)?,
            notes: get(Tag::NOTES),
            weights: Weights { stages, linear, are_mingled: false, are_hidden },
            class_names,
            sections,
        })
    }

    /// The name of each class, in the order of the scores.
    pub const fn class_names(&self) -> Names<'a> {
        self.class_names
    }

    /// Every section, in order. A file of version 1 has none.
    pub const fn sections(&self) -> Sections<'a> {
        self.sections
    }

    /// The bytes of the section with this tag.
    pub fn section(&self, tag: Tag) -> Option<&'a [u8]> {
        self.sections.get(tag)
    }
}

/// The first `length` bytes, if only their checksum follows them.
fn checked_content(bytes: &[u8], length: usize) -> Result<&[u8], Error> {
    let (content, checksum) = bytes.split_at_checked(length).ok_or(TRUNCATED)?;
    match checksum.len() {
        ..CHECKSUM_BYTES => Err(TRUNCATED),
        CHECKSUM_BYTES if LE::read_u32(checksum) == crate::checksum::crc32(content) => Ok(content),
        CHECKSUM_BYTES => Err(Error::damaged("its checksum does not match")),
        _ => Err(Error::damaged("it is longer than its header says")),
    }
}
