//! The constants and tables of `c/novelty.c`.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::tables::Arrays;
use super::template::Context;
use stmg_core::internal::Precision;
use stmg_core::internal::novelty::{NoveltyHead, PAINT_BITS, PULL_BITS, STEP_BITS};

pub(super) fn describe(head: &NoveltyHead, arrays: &mut Arrays, context: &mut Context) {
    let layout = head.layout();
    context.extend([("directions", layout.directions > 0), ("painted", layout.is_painted)]);
    context.set("NOVELTY_THRESHOLD", i32::from_le_bytes(head.threshold()));
    context.extend([
        ("MAP_ROWS", layout.grid[0]),
        ("MAP_COLUMNS", layout.grid[1]),
        ("FIRST_READ_FEATURE", layout.first),
        ("PLACE_VALUES", layout.width),
        ("READ_FEATURES", layout.span()),
        ("PAINT_GAIN", LE::read_u16(&head.paint_gain()).into()),
        ("PAINT_BITS", PAINT_BITS as usize),
        ("MODES", layout.modes),
        ("OWN_NORMALS", if layout.is_shared { 0 } else { layout.modes }),
        ("DIRECTIONS", layout.directions),
        ("WORST", layout.worst),
        ("PULL_BITS", PULL_BITS as usize),
        ("STEP_BITS", STEP_BITS as usize),
    ]);

    // In the file a normal is its shift, its means, its gains, and each direction after its pull.
    let width = layout.width;
    let normals = head.normals().chunks(layout.normal_bytes(Precision::Int8));
    let directions = normals.clone().flat_map(|normal| normal[2 + 4 * width..].chunks(4 + width));
    let (normals, directions) = (Vec::from_iter(normals), Vec::from_iter(directions));
    for (name, records, start, count, bytes) in [
        ("normal_shifts", &normals, 0, 1, 1),
        ("normal_means", &normals, 2, width, 2),
        ("normal_gains", &normals, 2 + 2 * width, width, 2),
        ("normal_pulls", &directions, 0, 1, 4),
        ("normal_directions", &directions, 4, width, 1),
    ] {
        let values = records.iter().flat_map(|record| record[start..].chunks(bytes).take(count));
        arrays.add(name, bytes, values.map(|value| LE::read_int(value, bytes)));
    }
}
