//! The C of the ops that are no stage. Each defines `take_row`, which `c/ops/rows.c` calls.

use stmg_core::Shape;
use stmg_core::internal::{Node, Op, Tree};

/// An op's own C, and the constants that it names.
fn of(op: Op) -> (&'static str, Vec<(&'static str, usize)>) {
    match op {
        Op::AveragePool(pool) => {
            let [rows, columns] = pool.window.map(usize::from);
            (include_str!("c/ops/average_pool.c"), vec![("WINDOW_Y", rows), ("WINDOW_X", columns)])
        }
    }
}

/// The whole template of an op that reads `input`, and its constants.
pub(super) fn template(op: Op, input: Shape) -> (String, Vec<(&'static str, String)>) {
    let ((code, own), Shape { width, channels, .. }) = (of(op), input);
    let all = [
        ("WIDTH", width),
        ("CHANNELS", channels),
        ("HELD_ROWS", 1),
        ("KEPT", op.int8_words(input)),
    ];
    let constants = all.into_iter().chain(own).map(|(name, value)| (name, value.to_string()));
    ([include_str!("c/ops/rows.c"), code].join("\n"), constants.collect())
}

/// What ends the C names of op `at`.
pub(super) fn suffix(tree: &Tree, at: usize) -> String {
    match tree.nodes().get(at) {
        Some(Node::Stage(index)) => (index + 1).to_string(),
        _ => format!("op{}", at + 1),
    }
}
