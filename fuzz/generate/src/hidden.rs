//! A hidden head of any small shape.

use stmg_core::Architecture;
use stmg_core::internal::hidden::{HiddenLayout, HiddenTable};
use stmg_core::internal::{Precision, Section, Tag};

use crate::Choices;

pub const MOST_BYTES: usize = 24 << 10;

/// Writes the section to the start of zeroed bytes, if the model has classes and it fits.
pub fn section<'o>(
    choices: &mut Choices,
    architecture: &Architecture,
    precision: Precision,
    out: &'o mut [u8],
) -> Option<Section<'o>> {
    let widths = [0; 3].map(|_| choices.one_of(&[5, 1, 16, 17, 33]));
    let layout = HiddenLayout::new(architecture, &widths[..choices.from(1, 3)]).ok();
    let layout = layout.filter(|_| architecture.classes() > 0)?;
    if precision == Precision::F32 {
        let bytes = out.get_mut(..layout.bytes())?;
        layout.write(bytes, |_, _, _| choices.float());
        return Some(Section { tag: Tag::HIDDEN, bytes });
    }
    let (bytes, is_extreme) = (out.get_mut(..layout.int8_bytes())?, choices.from(0, 3) == 3);
    layout.write_int8(bytes, |table, _, _, _| match table {
        _ if is_extreme => choices.random(-1 << 15, 1 << 15),
        HiddenTable::Gain | HiddenTable::Bias => choices.random(-1000, 3000),
        HiddenTable::Shift => choices.random(6, 10),
        HiddenTable::Weights => choices.random(-128, 127),
    });
    Some(Section { tag: Tag::INT8_HIDDEN, bytes })
}
