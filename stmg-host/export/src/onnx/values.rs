//! The head that gives numbers.

use std::f64::consts::TAU;

use stmg_core::internal::signal::TURN;
use stmg_core::internal::values::ValueHead;

use super::graph::{Graph, Value};
use super::proto::{Attribute, FLOAT};

/// Samples × targets.
pub(super) fn values(graph: &mut Graph, head: &ValueHead, features: Value) -> Value {
    let float = |bytes: &[u8], at: usize| f32::from_le_bytes(bytes.as_chunks().0[at]);
    let (width, mut rows, mut parts) = (head.table.len() / 4, head.rows(), Vec::new());
    let means = graph.floats(&[width], |at| float(head.table, at));
    let centred = graph.op("Sub", &[features, means]);
    for target in head.targets() {
        let own = Vec::from_iter(rows.by_ref().take(target.outputs()));
        let weights = graph.floats(&[own.len(), width], |at| float(own[at / width].1, at % width));
        let bias = graph.floats(&[own.len()], |at| f32::from_le_bytes(own[at].0));
        let mut position =
            graph.op_with("Gemm", &[centred, weights, bias], vec![Attribute::int("transB", 1)]);
        if target.harmonics > 0 {
            let waves = graph.floats(&[own.len(), TURN], |at| {
                let angle = TAU * ((at / TURN / 2 + 1) * (at % TURN)) as f64 / TURN as f64;
                (if (at / TURN).is_multiple_of(2) { angle.cos() } else { angle.sin() }) as f32
            });
            let matches = graph.op("MatMul", &[position, waves]);
            let best = graph.op_with("ArgMax", &[matches], vec![Attribute::int("axis", 1)]);
            position = graph.op_with("Cast", &[best], vec![Attribute::int("to", FLOAT as _)]);
        }
        let moved = graph.with_scalar("Add", position, target.offset);
        parts.push(graph.with_scalar("Mul", moved, target.unit));
    }
    graph.concat(&parts)
}
