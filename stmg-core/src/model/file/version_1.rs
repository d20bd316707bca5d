//! The first format, whose layout is fixed, as the sections of later ones.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::contents::{TRUNCATED, WRONG_NAMES, WRONG_WEIGHTS, content};
use super::names::Names;
use super::records::SQUARE_STAGE_BYTES;
use super::section::Parts;
use crate::Error;
use crate::storage::total;

const HEADER_BYTES: usize = 40;

/// Returns the notes. The linear head of an f32 model is left at the end of the stages' weights.
pub(super) fn find_parts<'a>(
    bytes: &'a [u8],
    is_new: bool,
    parts: &mut Parts<'a>,
) -> Result<&'a [u8], Error> {
    let head = bytes.first_chunk::<HEADER_BYTES>().ok_or(TRUNCATED)?;
    let [classes, weight_bytes, name_bytes, note_bytes] =
        core::array::from_fn(|index| LE::read_u32(&head[24 + 4 * index..]) as usize);
    let stages_end = HEADER_BYTES + usize::from(head[7]) * SQUARE_STAGE_BYTES;
    let start = stages_end.next_multiple_of(64);
    let content = content(bytes, total(&[start, weight_bytes, name_bytes, note_bytes]), is_new)?;
    let (mut weights, text) = content[start..].split_at(weight_bytes);
    let (names, notes) = text.split_at(name_bytes);
    if Names::new(names).whole_count() != Some(classes) {
        return Err(WRONG_NAMES);
    }
    let [input, records, scales, stages, linear, class_names, ..] = parts;
    // It is int8.
    if head[6] != 0 {
        let (own, score) = weights.split_off(..16 + 4 * classes).ok_or(WRONG_WEIGHTS)?.split_at(8);
        (*scales, *linear) = (Some(own), Some(score));
    }
    (*input, *records) = (Some(&head[8..24]), content.get(HEADER_BYTES..stages_end));
    (*stages, *class_names) = (Some(weights), Some(names));
    Ok(notes)
}
