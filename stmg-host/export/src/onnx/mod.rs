//! An f32 model as an ONNX graph of standard operators, for any batch size.

mod encode;
mod graph;
mod hidden;
mod input;
mod novelty;
mod objects;
mod ops;
mod pool;
mod proto;
mod signal;
#[cfg(test)]
mod tests;
mod values;

use prost::Message;
use stmg_core::{Model, Shape};

use encode::Layer;
use graph::{Graph, Value};
use proto::{Attribute, Entry, OperatorSet};
use stmg_core::internal::values::ValueHead;
use stmg_core::internal::{Names, ObjectHead, Slot, Tag};

/// Those of ONNX 1.8, which every runtime and converter in use accepts.
const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;

/// The bytes of an `.onnx` file. It takes `images` or a signal's `samples`, and gives `features` and, if the model has a
/// classifier, `scores` and `probabilities` ahead of them, or else any `values` or objects.
pub fn to_onnx(model: &Model) -> Vec<u8> {
    let architecture = model.architecture();
    let Shape { height, width, channels } = architecture.input();
    let mut graph = Graph::default();
    let images = match model.signal() {
        Ok(signal) => signal::window(&mut graph, &signal, architecture.input()),
        Err(_) => graph.input("images", &[height, width, channels]),
    };
    let images = input::scaled(&mut graph, model, images);
    let planar = graph.transpose(images, [0, 3, 1, 2]);
    let own = features(&mut graph, model, planar);
    if architecture.classes() > 0 {
        let mut scores = scores_of(&mut graph, model, own);
        if model.mirror_vote() {
            let mirrored = graph.gather(planar, 3, (0..width).rev());
            let other = features(&mut graph, model, mirrored);
            let other = scores_of(&mut graph, model, other);
            let both = graph.op("Add", &[scores, other]);
            scores = graph.with_scalar("Mul", both, 0.5);
        }
        let probabilities = graph.op("Softmax", &[scores]);
        graph.output("scores", scores, architecture.classes());
        graph.output("probabilities", probabilities, architecture.classes());
    }
    if let Ok(Some(head)) = ValueHead::of(model.file()) {
        let values = values::values(&mut graph, &head, own);
        graph.output("values", values, head.targets().len());
    }
    if let Ok(Some(head)) = ObjectHead::of(model.file()) {
        objects::add_outputs(&mut graph, &head, own);
    }
    graph.output("features", own, architecture.features());
    let levels = architecture.level_features();
    model
        .novelty_head()
        .iter()
        .for_each(|head| novelty::add_outputs(&mut graph, head, own, levels));

    let mut metadata = vec![
        ("classes", serde_json::Value::from_iter(model.class_names()).to_string()),
        ("resize", format!("{:?}", model.resize()).to_lowercase()),
    ];
    if let Some(names) = model.file().section(Tag::OBJECT_NAMES) {
        metadata.push(("objects", serde_json::Value::from_iter(Names::new(names)).to_string()));
    }
    if let Ok(signal) = model.signal() {
        metadata.push(("rate", signal.rate.to_string()));
        metadata.push(("hop", signal.hop_samples().to_string()));
    }
    let entries = metadata.into_iter().map(|(key, value)| Entry { key: key.into(), value });
    let file = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "stmg".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: graph.finish(),
        opset_import: OperatorSet { domain: String::new(), version: OPSET },
        metadata_props: entries.collect(),
    };
    file.encode_to_vec()
}

fn features(graph: &mut Graph, model: &Model, images: Value) -> Value {
    let levels = model.architecture().has_levels().then(|| input::levels(graph, images));
    let (tree, mut map, mut parts) = (model.architecture().tree(), images, Vec::new());
    for (index, geometry) in tree.geometries().enumerate() {
        for (_, op) in tree.ops_before(index) {
            map = ops::apply(graph, op, map);
        }
        let layer = Layer { model, index, geometry };
        let outputs = layer.encode(graph, map);
        let cells = layer.cells(graph, &outputs);
        if geometry.stage.features() > 0 {
            parts.push(layer.features(graph, cells));
        }
        map = if geometry.stage.projection > 0 { layer.link(graph, cells) } else { images };
    }
    parts.extend(levels);
    graph.concat(&parts)
}

fn scores_of(graph: &mut Graph, model: &Model, features: Value) -> Value {
    if let Some(head) = model.hidden_head() {
        return hidden::scores(graph, &head, features);
    }
    let weights = graph.matrix(&model.tensor(Slot::Classifier));
    let bias = graph.row(&model.tensor(Slot::ClassifierBias));
    graph.op_with("Gemm", &[features, weights, bias], vec![Attribute::int("transB", 1)])
}
