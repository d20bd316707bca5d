//! Reading a file.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::contents::{
    File, HEADER_BYTES, Header, IMPOSSIBLE, MAGIC, Precision, TRUNCATED, VERSION, WRONG_NAMES,
    WRONG_WEIGHTS, Weights, content,
};
use super::names::Names;
use super::section::{Parts, Sections, Tag};
use super::{records, version_1};
use crate::model::input::Scales;
use crate::model::tensor::linear_bytes;
use crate::model::tree::HAS_TREES;
use crate::{Architecture, Error};

impl<'a> File<'a> {
    /// Checks the checksum and every size and code.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::read(bytes, true)
    }

    /// The same, but for the checksum of a file that has been parsed before.
    #[inline(never)]
    pub(crate) fn read(bytes: &'a [u8], is_new: bool) -> Result<Self, Error> {
        if !bytes.starts_with(MAGIC) {
            return Err(Error::damaged("it does not start with \"STMG\""));
        }
        let head = bytes.first_chunk::<HEADER_BYTES>().ok_or(TRUNCATED)?;
        let (version, mut parts, mut sections) =
            (LE::read_u16(&head[4..]), Parts::default(), Sections::default());
        let notes = match version {
            0 => return Err(IMPOSSIBLE),
            1 => version_1::find_parts(bytes, is_new, &mut parts)?,
            2..=VERSION => {
                let content = content(bytes, LE::read_u32(&head[8..]) as usize, is_new)?;
                sections = Sections::new(content.get(HEADER_BYTES..).ok_or(IMPOSSIBLE)?);
                sections.find_parts(&mut parts)?;
                sections.get(Tag::NOTES).unwrap_or_default()
            }
            newer => return Err(Error::NewerFormat(newer)),
        };
        let [.., levels, hidden, _, _] = parts.each_ref().map(Option::is_some);
        let [input, records, scales, stages, linear, names, ops, baseline, bounds, ..] =
            parts.map(Option::unwrap_or_default);

        if !HAS_TREES && !ops.is_empty() {
            return Err(Error::UnknownSection(Tag::OPS.0));
        }
        let (shape, resize, mirror_vote) = records::read_input(input).ok_or(IMPOSSIBLE)?;
        let (class_names, are_mingled) = (Names::new(names), version == 1);
        let classes = class_names.whole_count().ok_or(WRONG_NAMES)?;
        let size = if are_mingled { records::SQUARE_STAGE_BYTES } else { records::STAGE_BYTES };
        let precision = records::read_precision(head[6]).ok_or(IMPOSSIBLE)?;
        let scales =
            Scales::parse(scales, shape.channels)?.with(baseline, bounds, shape.channels)?;
        let mut file = Self {
            header: Header {
                architecture: Architecture::empty(shape),
                precision,
                mirror_vote,
                resize,
            },
            scales,
            notes,
            weights: Weights { stages, linear, are_mingled, are_hidden: hidden },
            class_names,
            sections,
        };
        let architecture = &mut file.header.architecture;
        records::read_ops(&mut architecture.tree, ops, (records, size))?;
        architecture.finish::<false>(classes, levels).map_err(|_| IMPOSSIBLE)?;
        if are_mingled && precision == Precision::F32 {
            let at = stages.len().checked_sub(linear_bytes(architecture)).ok_or(WRONG_WEIGHTS)?;
            (file.weights.stages, file.weights.linear) = stages.split_at(at);
        }
        Ok(file)
    }
}
