//! The tables of `c/values.c`: the head that gives numbers.

use stmg_core::internal::signal::{SINES, TURN};

use super::tables::Arrays;
use super::template::Context;
use crate::c::literal;
use crate::source::Source;

/// A bound on its code, with the table of sines.
pub const VALUE_CODE_BYTES: usize = 900 + 2 * SINES.len();

/// Gives the bytes of the head's own tables.
pub(super) fn describe(model: &Source, context: &mut Context) -> usize {
    let Some((head, names)) = model.values() else { return 0 };
    let mut arrays = Arrays::default();
    arrays.add("value_gains", 1, head.table.iter().map(|gain| gain.cast_signed().into()));
    arrays.add("value_bias", 4, head.rows().map(|(bias, _)| i32::from_le_bytes(bias).into()));
    // An AVR's array has at most 32 KiB.
    let mut calls = Vec::new();
    for (at, (_, weights)) in head.rows().enumerate() {
        arrays.add(
            &format!("value_weights_{at}"),
            1,
            weights.iter().map(|it| it.cast_signed().into()),
        );
    }
    let (bytes, mut rows) = (arrays.bytes, 0..);
    for (at, target) in head.targets().enumerate() {
        for (place, row) in (0..target.outputs()).zip(&mut rows) {
            calls.push(format!(
                "outputs[{place}] = output(features, value_weights_{row}, {row}, {});",
                target.shift
            ));
        }
        let position = if target.harmonics == 0 {
            "outputs[0]".into()
        } else {
            format!("best_angle(outputs, {})", target.harmonics)
        };
        calls.push(format!(
            "values[{at}] = ((float){position} + {:?}f) * {:?}f;",
            target.offset, target.unit
        ));
    }
    let has_angles = head.targets().any(|it| it.harmonics > 0);
    arrays.add_unsigned("value_sines", 2, SINES.iter().filter(|_| has_angles).map(|&it| it.into()));
    context.extend([("values", true), ("angles", has_angles)]);
    context.extend([("VALUES", head.targets().len()), ("TURN", TURN)]);
    context.set("VALUE_TABLES", arrays.text.trim_end());
    context.set("VALUE_CALLS", calls);
    context.set("VALUE_NAMES", Vec::from_iter(names.map(literal)));
    context.set(
        "VALUE_REACHES",
        Vec::from_iter(head.targets().map(|it| format!("{:?}f", it.reach))).join(", "),
    );
    bytes
}
