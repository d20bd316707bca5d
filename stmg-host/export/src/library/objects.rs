//! The constants of `c/objects.c`: the head that finds objects.

use stmg_core::Int8Model;

use super::template::Context;
use crate::c::literal;
use crate::source::Source;

/// A bound on its code, with what each class adds beside its name. No class takes none.
pub const fn object_code_bytes(classes: usize) -> usize {
    if classes == 0 { 0 } else { 1100 + 16 * classes }
}

/// Gives the most bytes of its code.
pub(super) fn describe(model: &Source, int8: &Int8Model, context: &mut Context) -> usize {
    context.set("objects", model.objects().is_some());
    let Some((head, names)) = model.objects() else { return 0 };
    let classes = head.reaches().len();
    context.extend([
        ("OBJECT_ROWS", head.grid[0]),
        ("OBJECT_COLUMNS", head.grid[1]),
        ("OBJECT_CLASSES", classes),
    ]);
    let units = Vec::from_iter(int8.feature_scales().take(classes).map(|it| format!("{it:?}f")));
    context.extend([
        ("OBJECT_UNITS", units.join(", ")),
        ("OBJECT_REACHES", Vec::from_iter(head.reaches().map(|it| it.to_string())).join(", ")),
        ("LEAST_CONFIDENCE", format!("{:?}f", head.least)),
    ]);
    context.set("OBJECT_NAMES", Vec::from_iter(names.map(literal)));
    object_code_bytes(classes)
}
