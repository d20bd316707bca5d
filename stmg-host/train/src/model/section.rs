//! A section of a model's file, in memory.

use stmg_core::internal::Tag;

/// A section that does not follow from a file's header.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OwnedSection {
    pub tag: Tag,
    pub bytes: Vec<u8>,
}

/// The contents of the one with this tag.
pub(super) fn bytes_in(sections: &[OwnedSection], tag: Tag) -> Option<&[u8]> {
    sections.iter().find(|section| section.tag == tag).map(|section| &section.bytes[..])
}
