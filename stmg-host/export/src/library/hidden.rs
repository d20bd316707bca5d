//! The hidden head's tables and sizes, for `c/hidden.c`.

use byteorder::{ByteOrder, LittleEndian as LE};
use stmg_core::Int8Model;

use super::plan::LANES;
use super::tables::{Arrays, in_pairs};
use super::template::Context;
use stmg_core::internal::hidden::{HiddenLayout, HiddenPart, HiddenTable};

/// The most values of a patch that are multiplied at a time.
pub(super) const CHUNK: usize = 96;

/// The most sums of any layer, and the most values that are held beside them.
pub(super) fn buffers(layout: &HiddenLayout) -> [usize; 2] {
    let sums = |part: HiddenPart| part.shape.places() * part.shape.width.next_multiple_of(LANES);
    let most = layout.parts().map(sums).fold(0, usize::max);
    [most, most.max(layout.architecture().level_features().next_multiple_of(LANES))]
}

pub(super) fn describe(model: &Int8Model, arrays: &mut Arrays, context: &mut Context) {
    context.set("hidden", model.hidden_head().is_some());
    let Some(head) = model.hidden_head() else { return };
    let layout = head.layout(model.architecture());
    let (mut parts, mut later) = (String::new(), Vec::new());
    for (index, part) in layout.parts().enumerate().filter(|(_, part)| part.channels > 0) {
        let name = match (part.layer, index < model.architecture().stages().len()) {
            (0, true) => format!("part_{}", index + 1),
            (0, false) => "part_of_levels".into(),
            (layer, _) => format!("layer_{}", layer + 1),
        };
        parts += &add_part(&name, &part, head.bytes, arrays);
        later.extend((part.layer > 0).then(|| format!("&{name}")));
    }
    parts += &format!("static const part *const later_parts[] = {{{}}};\n", later.join(", "));
    context.set("PARTS", parts.trim_end());
    context.extend([("HIDDEN_CHUNK", CHUNK), ("HIDDEN_SUMS", buffers(&layout)[0])]);
}

/// Adds the part's tables, and returns its definition.
fn add_part(name: &str, part: &HiddenPart, section: &[u8], arrays: &mut Arrays) -> String {
    let [padded, width] = [part.channels, part.shape.width].map(|it| it.next_multiple_of(LANES));
    // Each sign's channels are padded with zeros.
    let value = |table: HiddenTable, at: usize, column: usize| {
        let (row, [rows, columns]) = (at / padded * part.channels + at % padded, part.size(table));
        if at % padded >= part.channels || row >= rows || column >= columns {
            return 0;
        }
        LE::read_int(&section[part.place(table, row, column)], table.width())
    };
    let (channels, is_first) = (part.signs * padded, part.layer == 0);
    let halves = if is_first { HiddenTable::Gain } else { HiddenTable::Bias };
    arrays.add(&format!("{name}_halves"), 2, (0..channels).map(|at| value(halves, at, 0)));
    let shifts = if is_first { "0".into() } else { format!("{name}_shifts") };
    let count = if is_first { 0 } else { channels };
    arrays.add(&shifts, 1, (0..count).map(|at| value(HiddenTable::Shift, at, 0)));
    let (map, patch) = (part.shape.map, part.shape.patch);
    let weight = |row, column| value(HiddenTable::Weights, row, column);
    let weights = in_pairs([patch[0] * patch[1] * channels, width], weight);
    arrays.add(&format!("{name}_weights"), 1, weights);

    let [grid, map, patch] = [part.grid, map, patch].map(|[y, x]| format!("{{{y}, {x}}}"));
    format!(
        "static const part {name} = {{\n    {grid}, {map}, {patch}, {channels}, {width}, {}, \
         {name}_halves, {shifts}, {name}_weights}};\n",
        part.limit()
    )
}
