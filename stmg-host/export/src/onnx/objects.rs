//! The head that finds objects.

use stmg_core::internal::ObjectHead;

use super::graph::{Graph, Value};
use super::proto::{self, Attribute};

/// Declares `counts`, and for each class and cell `confidence`, `x` and `y`. A cell with no object has
/// a confidence of 0.
pub(super) fn add_outputs(graph: &mut Graph, head: &ObjectHead, features: Value) {
    let ([rows, columns], classes) = (head.grid, head.reaches().len());
    let cells = graph.reshape(features, [rows, columns, classes]);
    let maps = graph.transpose(cells, [0, 3, 1, 2]);
    let highest = |(class, reach): (usize, usize)| {
        let own = graph.slice(maps, 1, [class, 1, 1]);
        let with = vec![
            Attribute::ints("kernel_shape", &[2 * reach + 1; 2]),
            Attribute::ints("pads", &[reach; 4]),
        ];
        graph.op_with("MaxPool", &[own], with)
    };
    let highest = Vec::from_iter(head.reaches().enumerate().map(highest));
    let highest = graph.concat(&highest);
    let to_beat = graph.with_scalar("Max", highest, head.least);
    let is_peak = graph.op("GreaterOrEqual", &[maps, to_beat]);
    let peaks =
        graph.op_with("Cast", &[is_peak], vec![Attribute::int("to", proto::FLOAT as usize)]);
    let confidence = graph.op("Mul", &[maps, peaks]);
    let axes = graph.integers(&[2, 3]);
    let counts = graph.op_with("ReduceSum", &[peaks, axes], vec![Attribute::int("keepdims", 0)]);
    graph.output("counts", counts, classes);

    let [x, y] = [(columns, true), (rows, false)].map(|(count, is_across)| {
        let [moment, mass] = [true, false].map(|is_moment| {
            let weights = graph.floats(&[count, count], |at| {
                let (from, to) =
                    if is_across { (at / count, at % count) } else { (at % count, at / count) };
                f32::from(from.abs_diff(to) <= 1)
                    * if is_moment { (from as f32 + 0.5) / count as f32 } else { 1.0 }
            });
            graph.op("MatMul", &if is_across { [maps, weights] } else { [weights, maps] })
        });
        let mass = graph.with_scalar("Max", mass, f32::MIN_POSITIVE);
        graph.op("Div", &[moment, mass])
    });
    for (name, map) in [("confidence", confidence), ("x", x), ("y", y)] {
        let flat = graph.op("Flatten", &[map]);
        graph.output(name, flat, classes * rows * columns);
    }
}
