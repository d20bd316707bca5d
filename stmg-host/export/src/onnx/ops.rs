//! The ops that are no stage.

use stmg_core::internal::Op;

use super::graph::{Graph, Value};
use super::pool::windows;

/// Both maps are planar.
pub(super) fn apply(graph: &mut Graph, op: Op, map: Value) -> Value {
    match op {
        Op::AveragePool(pool) => {
            let window = pool.window.map(usize::from);
            graph.op_with("AveragePool", &[map], windows(window, window, [0; 4]))
        }
    }
}
