//! An f32 model as an ONNX graph of standard operators, for any batch size.

mod encode;
mod graph;
mod pool;
mod proto;
#[cfg(test)]
mod tests;

use prost::Message;
use stmg_core::internal::Slot;
use stmg_core::{Model, Shape};

use encode::Layer;
use graph::{Graph, Value};
use proto::{Attribute, Entry, OperatorSet};

/// Those of ONNX 1.8, which every runtime and converter in use accepts.
const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;

/// The bytes of an `.onnx` file. It takes `images` and gives `features` and, if the model has a
/// classifier, `scores` and `probabilities` ahead of them.
pub(crate) fn to_onnx(model: &Model) -> Vec<u8> {
    let architecture = model.architecture();
    let Shape { height, width, channels } = architecture.input();
    let mut graph = Graph::default();
    let images = graph.input("images", &[height, width, channels]);
    let planar = graph.transpose(images, [0, 3, 1, 2]);
    let own = features(&mut graph, model, planar);
    if architecture.classes() > 0 {
        let mut voted = own;
        if model.mirror_vote() {
            let mirrored = graph.gather(planar, 3, (0..width).rev());
            let other = features(&mut graph, model, mirrored);
            let both = graph.op("Add", &[own, other]);
            voted = graph.with_scalar("Mul", both, 0.5);
        }
        let scores = scores(&mut graph, model, voted);
        let probabilities = graph.op("Softmax", &[scores]);
        graph.output("scores", scores, architecture.classes());
        graph.output("probabilities", probabilities, architecture.classes());
    }
    graph.output("features", own, architecture.features());

    let metadata = [
        ("classes", serde_json::Value::from_iter(model.class_names()).to_string()),
        ("resize", format!("{:?}", model.resize()).to_lowercase()),
    ];
    let file = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "stmg".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: graph.finish(),
        opset_import: OperatorSet { domain: String::new(), version: OPSET },
        metadata_props: metadata.map(|(key, value)| Entry { key: key.into(), value }).into(),
    };
    file.encode_to_vec()
}

fn features(graph: &mut Graph, model: &Model, mut map: Value) -> Value {
    let mut parts = Vec::new();
    for (index, geometry) in model.architecture().geometries().enumerate() {
        let layer = Layer { model, index, geometry };
        let outputs = layer.encode(graph, map);
        let cells = layer.cells(graph, &outputs);
        if geometry.stage.features() > 0 {
            parts.push(layer.features(graph, cells));
        }
        if geometry.stage.projection > 0 {
            map = layer.link(graph, cells);
        }
    }
    graph.concat(&parts)
}

fn scores(graph: &mut Graph, model: &Model, features: Value) -> Value {
    let (weights, bias) = (model.tensor(Slot::Classifier), model.tensor(Slot::ClassifierBias));
    let [classes, count] = weights.size();
    let weights = graph.floats(&[classes, count], |at| weights.get(at / count, at % count));
    let bias = graph.floats(&[classes], |class| bias.get(0, class));
    graph.op_with("Gemm", &[features, weights, bias], vec![Attribute::int("transB", 1)])
}
