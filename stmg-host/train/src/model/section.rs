//! A section of a model's file, in memory.

use stmg_core::internal::Tag;

/// A section that does not follow from a file's header.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OwnedSection {
    pub tag: Tag,
    pub bytes: Vec<u8>,
}
