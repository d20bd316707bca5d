//! Reading a file.

use super::contents::{
    CHECKSUM_BYTES, File, HEADER_BYTES, Header, IMPOSSIBLE, MAGIC, Precision, TRUNCATED, VERSION,
    WRONG_NAMES, WRONG_WEIGHTS, Weights, content,
};
use super::names::Names;
use super::section::{Parts, Sections, Tag};
use super::{records, version_1};
use crate::error::{const_some, const_try};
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
            (version_in(head), Parts::default(), Sections::default());
        let notes = match version {
            0 => return Err(IMPOSSIBLE),
            1 => version_1::find_parts(bytes, is_new, &mut parts)?,
            2..=VERSION => {
                let content = content(bytes, records::word(head, 8), is_new)?;
                sections = Sections::new(content.get(HEADER_BYTES..).ok_or(IMPOSSIBLE)?);
                sections.find_parts(&mut parts)?;
                sections.get(Tag::NOTES).unwrap_or_default()
            }
            newer => return Err(Error::NewerFormat(newer)),
        };
        Self::of_parts(head, &parts, sections, notes)
    }

    /// The same at compile time, for a file that the trainer has written for a device. Its checksum
    /// is not checked.
    pub(crate) const fn embedded(bytes: &'a [u8]) -> Result<Self, Error> {
        let (head, rest) = const_some!(bytes.split_first_chunk::<HEADER_BYTES>(), TRUNCATED);
        if !matches!(version_in(head), 2..=VERSION) {
            return Err(Error::NewerFormat(version_in(head)));
        }
        let (content, _) = const_some!(rest.split_last_chunk::<CHECKSUM_BYTES>(), TRUNCATED);
        let (sections, mut parts) = (Sections::new(content), [None; _]);
        const_try!(sections.find_parts(&mut parts));
        Self::of_parts(head, &parts, sections, &[])
    }

    #[inline(always)]
    const fn of_parts(
        head: &[u8; HEADER_BYTES],
        parts: &Parts<'a>,
        sections: Sections<'a>,
        notes: &'a [u8],
    ) -> Result<Self, Error> {
        let [input, records, scales, stages, linear, names, ops, baseline, bounds, rest @ ..] =
            parts;
        let ([levels, hidden, ..], ops) = (rest, bytes_of(ops));
        if !HAS_TREES && !ops.is_empty() {
            return Err(Error::UnknownSection(Tag::OPS.0));
        }
        let (shape, resize, mirror_vote) =
            const_some!(records::read_input(bytes_of(input)), IMPOSSIBLE);
        let (class_names, are_mingled) = (Names::new(bytes_of(names)), version_in(head) == 1);
        let classes = const_some!(class_names.whole_count(), WRONG_NAMES);
        let size = if are_mingled { records::SQUARE_STAGE_BYTES } else { records::STAGE_BYTES };
        let precision = const_some!(records::read_precision(head[6]), IMPOSSIBLE);
        let scales = [bytes_of(scales), bytes_of(baseline), bytes_of(bounds)];
        let (stages, linear) = (bytes_of(stages), bytes_of(linear));
        let mut file = Self {
            scales: const_try!(Scales::parse(scales, shape.channels)),
            header: Header {
                architecture: Architecture::empty(shape),
                precision,
                mirror_vote,
                resize,
            },
            notes,
            weights: Weights { stages, linear, are_mingled, are_hidden: hidden.is_some() },
            class_names,
            sections,
        };
        let architecture = &mut file.header.architecture;
        const_try!(records::read_ops(&mut architecture.tree, ops, (bytes_of(records), size)));
        if architecture.finish::<false>(classes, levels.is_some()).is_err() {
            return Err(IMPOSSIBLE);
        }
        if are_mingled && matches!(precision, Precision::F32) {
            let at =
                const_some!(stages.len().checked_sub(linear_bytes(architecture)), WRONG_WEIGHTS);
            (file.weights.stages, file.weights.linear) = stages.split_at(at);
        }
        Ok(file)
    }
}

const fn version_in(head: &[u8; HEADER_BYTES]) -> u16 {
    u16::from_le_bytes([head[4], head[5]])
}

#[inline(always)]
const fn bytes_of<'a>(part: &Option<&'a [u8]>) -> &'a [u8] {
    if let Some(bytes) = part { bytes } else { &[] }
}
