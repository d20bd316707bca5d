//! Reading the first format, whose layout is fixed.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::records::{self, SQUARE_STAGE_BYTES};
use super::{File, Header, Names, Precision, Sections, Weights, checked_content};
use super::{IMPOSSIBLE, TRUNCATED, WRONG_WEIGHTS};
use crate::Error;
use crate::model::input::Scales;
use crate::model::tensor;
use crate::storage::total;

const HEADER_BYTES: usize = 40;

#[inline(never)]
pub(super) fn read(bytes: &[u8]) -> Result<File<'_>, Error> {
    let head = bytes.first_chunk::<HEADER_BYTES>().ok_or(TRUNCATED)?;
    let [classes, weight_bytes, name_bytes, note_bytes] =
        core::array::from_fn(|index| LE::read_u32(&head[24 + 4 * index..]) as usize);
    let stages_end = HEADER_BYTES + usize::from(head[7]) * SQUARE_STAGE_BYTES;
    let start = stages_end.next_multiple_of(64);
    let content = checked_content(bytes, total(&[start, weight_bytes, name_bytes, note_bytes]))?;
    let (weights, text) = content[start..].split_at(weight_bytes);
    let (names, notes) = text.split_at(name_bytes);

    let (shape, resize, mirror_vote) = records::read_input(&head[8..24]).ok_or(IMPOSSIBLE)?;
    let stages = &content[HEADER_BYTES..stages_end];
    let architecture = records::read_stages(shape, stages, SQUARE_STAGE_BYTES, classes)?;
    let precision = records::read_precision(head[6]).ok_or(IMPOSSIBLE)?;
    let (scales, stages, linear) = match precision {
        Precision::F32 => {
            let linear = tensor::linear_bytes(&architecture);
            let at = weights.len().checked_sub(linear).ok_or(WRONG_WEIGHTS)?;
            (&[][..], &weights[..at], &weights[at..])
        }
        Precision::Int8 => {
            let (head, stages) = weights.split_at_checked(16 + 4 * classes).ok_or(WRONG_WEIGHTS)?;
            (&head[..8], stages, &head[8..])
        }
    };
    Ok(File {
        header: Header { architecture, precision, mirror_vote, resize },
        scales: Scales::parse(scales, shape.channels)?,
        notes,
        weights: Weights { stages, linear, are_hidden: false, are_mingled: true },
        class_names: Names::new(names),
        sections: Sections::default(),
    })
}
