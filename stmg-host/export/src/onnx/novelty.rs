//! The novelty head.

use super::graph::{Graph, Value};
use super::proto::{self, Attribute};
use stmg_core::internal::Precision;
use stmg_core::internal::novelty::NoveltyHead;

/// Declares the outputs `novelty`, `unknown`, which is 0 or 1, and `heat_map`.
pub(super) fn add_outputs(graph: &mut Graph, head: &NoveltyHead, features: Value, levels: usize) {
    let (layout, words) = (head.layout(), head.normals().as_chunks().0);
    let (width, size) = (layout.width, layout.normal_bytes(Precision::F32) / 4);
    let sizes = [layout.normals() / layout.modes, layout.modes, width];
    let value = |at: usize, offset: usize| f32::from_le_bytes(words[at / width * size + offset]);
    let reduce = |graph: &mut Graph, op: &str, x: Value, axis: usize, keeps: usize| {
        let with = vec![Attribute::ints("axes", &[axis]), Attribute::int("keepdims", keeps)];
        graph.op_with(op, &[x], with)
    };

    // Any painted features lie between the others and the levels.
    let after = if layout.is_painted { levels } else { 0 };
    let gap = layout.first + layout.features() - after;
    let runs = [[layout.first, gap - layout.first, 1], [gap + layout.places(), after, 1]];
    let runs = Vec::from_iter(
        runs.into_iter().filter(|run| run[1] > 0).map(|run| graph.slice(features, 1, run)),
    );
    let own = graph.concat(&runs);
    let places = graph.reshape(own, [layout.places(), 1, width]);
    let [means, gains] =
        [0, width].map(|row| graph.floats(&sizes, |at| value(at, row + at % width)));
    let centred = graph.op("Sub", &[places, means]);
    let mut deviations = graph.op("Mul", &[centred, gains]);
    for pull in (2 * width..size).step_by(1 + width) {
        let weights = graph.floats(&sizes, |at| value(at, pull + 1 + at % width));
        let pulls =
            graph.floats(&[sizes[0], sizes[1], 1], |at| value(at * width, pull) * width as f32);
        let products = graph.op("Mul", &[deviations, weights]);
        let along = reduce(graph, "ReduceMean", products, 3, 1);
        let steps = graph.op("Mul", &[along, pulls]);
        let change = graph.op("Mul", &[steps, weights]);
        deviations = graph.op("Sub", &[deviations, change]);
    }
    let distances = reduce(graph, "ReduceL2", deviations, 3, 0);
    let mut nearest = reduce(graph, "ReduceMin", distances, 2, 0);
    if layout.is_painted {
        let painted = graph.slice(features, 1, [gap, layout.places(), 1]);
        let painted = graph.op("Relu", &[painted]);
        let painted = graph.with_scalar("Mul", painted, f32::from_le_bytes(head.paint_gain()));
        nearest = graph.op("Add", &[nearest, painted]);
    }
    let scale = layout.worst as f32 / f32::from_le_bytes(head.threshold());
    let heat_map = graph.with_scalar("Mul", nearest, scale);
    let worst = graph.largest(heat_map, layout.worst);
    let novelty = reduce(graph, "ReduceMean", worst, 1, 1);
    let is_past = graph.with_scalar("Greater", novelty, 1.0);
    let unknown =
        graph.op_with("Cast", &[is_past], vec![Attribute::int("to", proto::FLOAT as usize)]);
    graph.output("novelty", novelty, 1);
    graph.output("unknown", unknown, 1);
    graph.output("heat_map", heat_map, layout.places());
}
