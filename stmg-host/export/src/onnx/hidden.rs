//! The hidden head.

use super::graph::{Graph, Value};
use stmg_core::internal::hidden::{HiddenHead, HiddenLayer, HiddenLayout};

/// The scores of one view.
pub(super) fn scores(
    graph: &mut Graph,
    (head, layout): &(HiddenHead, HiddenLayout),
    features: Value,
) -> Value {
    let layers: Vec<_> = layout.layers().collect();
    let HiddenLayer { map: [rows, columns], channels, .. } = layout.first();
    let read = (0..rows * columns).flat_map(|place| layout.features_at(place).flatten());
    let gathered = graph.gather(features, 1, read);
    let places = graph.reshape(gathered, [rows, columns, channels]);
    let mut map = graph.transpose(places, [0, 3, 1, 2]);
    let convolve = |graph: &mut Graph, map: Value, index: usize, layer: HiddenLayer| {
        let ([weights, bias], depth) = (head.tensors(layout, index), layer.depth());
        let (area, [high, wide]) = (depth / layer.channels, layer.patch);
        let kernel = graph.floats(&[layer.width, layer.channels, high, wide], |at| {
            weights.get(at % area * layer.channels + at % depth / area, at / depth)
        });
        let bias = graph.row(&bias);
        graph.op("Conv", &[map, kernel, bias])
    };
    for (index, &layer) in layers.iter().enumerate() {
        let sums = convolve(graph, map, index, layer);
        map = graph.op("Relu", &[sums]);
    }
    let means = graph.mean(map, &[2, 3]);
    let scores = convolve(graph, means, layers.len(), layout.last());
    graph.op("Flatten", &[scores])
}
