//! A section of a model's file, in memory.

use stmg_core::internal::{Names, Tag, write_names};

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

/// The bytes of a list of names.
pub(super) fn of_names(names: &[String]) -> stmg_base::error::Result<Vec<u8>> {
    let names = names.iter().map(String::as_str);
    let mut bytes = vec![0; Names::bytes(names.clone())];
    write_names(names, &mut bytes)?;
    Ok(bytes)
}
