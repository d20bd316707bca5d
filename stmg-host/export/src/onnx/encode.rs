//! From a stage's input to its outputs at each position.
//!
//! The maps of outputs are by far the largest tensors. ONNX Runtime keeps them in its blocked
//! layout, with activations fused, only through convolutions, pooling and operators on equal
//! shapes. So whatever differs by position is applied to the patches instead, where it can be.

use stmg_core::{Activation, Axis, Model};

use super::graph::{Graph, Value};
use super::proto::Attribute;
use stmg_core::internal::{Geometry, Part, Slot, Tensor};

/// The blocked layout needs a multiple of this many filters, and of this many values in a patch.
const FILTER_BLOCK: usize = 16;
const DEPTH_BLOCK: usize = 4;
/// What sparse filtering adds under each of its square roots.
const SOFTENING: f32 = 1e-8;

/// One stage of a model. Its maps are `[batch, channels, rows, columns]`.
pub(super) struct Layer<'a> {
    pub model: &'a Model<'a>,
    pub index: usize,
    pub geometry: Geometry,
}

impl Layer<'_> {
    pub fn tensor(&self, part: Part) -> Tensor<'_> {
        self.model.tensor(Slot::Stage(self.index, part))
    }

    /// The channels of each map of outputs: the filters, and then some to drop.
    pub fn channels(&self) -> usize {
        self.geometry.stage.filters.next_multiple_of(FILTER_BLOCK)
    }

    /// A constant with `rank` dimensions, of which the first is the channels.
    fn by_filter(&self, graph: &mut Graph, rank: usize, value: impl Fn(usize) -> f32) -> Value {
        let filters = self.geometry.stage.filters;
        let sizes = &[self.channels(), 1, 1, 1][..rank];
        graph.floats(sizes, |filter| if filter < filters { value(filter) } else { 0.0 })
    }

    /// One map of outputs for each sign.
    pub fn encode(&self, graph: &mut Graph, mut map: Value) -> Vec<Value> {
        let stage = &self.geometry.stage;
        let [top, left] = self.geometry.axes.map(|axis| axis.padding as i64);
        if top + left > 0 {
            let pads = graph.integers(&[0, 0, top, left].repeat(2));
            map = graph.op_with("Pad", &[map, pads], vec![Attribute::text("mode", "edge")]);
        }
        let (responses, mut scale) = match stage.contrast_epsilon {
            Some(epsilon) => self.respond_normalised(graph, map, epsilon),
            None => (self.respond_raw(graph, map), None),
        };
        let activate = |z| activate(graph, stage.activation, z);
        let mut outputs: Vec<_> = responses.into_iter().map(activate).collect();
        if stage.unit_length {
            scale = Some(self.apply_gains(graph, &mut outputs));
        }
        if let Some(scale) = scale {
            outputs.iter_mut().for_each(|output| *output = graph.op("Mul", &[*output, scale]));
        }
        outputs
    }

    fn respond_raw(&self, graph: &mut Graph, map: Value) -> Vec<Value> {
        let Geometry { axes, input, depth, .. } = self.geometry;
        let (filters, area) = (self.tensor(Part::Filters), axes[0].patch * axes[1].patch);
        let sizes = [self.channels(), input.channels, axes[0].patch, axes[1].patch];
        let kernel = graph.floats(&sizes, |at| {
            let (filter, channel, place) = (at / depth, at % depth / area, at % area);
            entry(&filters, place * input.channels + channel, filter)
        });
        let bias = self.bias(graph);
        let steps = vec![
            Attribute::ints("strides", &axes.map(|axis| axis.stride)),
            Attribute::ints("dilations", &axes.map(|axis| axis.dilation)),
        ];
        let response = graph.op_with("Conv", &[map, kernel, bias], steps);
        self.signs(graph, response, None)
    }

    /// The responses, and any factor for each position that is still to be applied.
    fn respond_normalised(
        &self,
        graph: &mut Graph,
        map: Value,
        epsilon: f32,
    ) -> (Vec<Value>, Option<Value>) {
        let Geometry { stage, depth, .. } = self.geometry;
        let patches = self.patches(graph, map);
        let mean = graph.mean(patches, &[1]);
        let centred = graph.op("Sub", &[patches, mean]);
        let squares = graph.op("Mul", &[centred, centred]);
        let variance = graph.mean(squares, &[1]);
        let variance = graph.with_scalar("Add", variance, epsilon);
        let deviation = graph.op("Sqrt", &[variance]);
        let mut gain = graph.op("Reciprocal", &[deviation]);

        // With s > 0, s · relu(z) = relu(s · z): the kept contrast can go in before the filters.
        let kept = stage.keep_contrast.then(|| graph.op("Sqrt", &[deviation]));
        let (before, after) = match stage.activation {
            Activation::Relu => (kept, None),
            Activation::SquaredRelu => (kept.map(|kept| graph.op("Sqrt", &[kept])), None),
            _ => (None, kept),
        };
        if let Some(before) = before {
            gain = graph.op("Mul", &[gain, before]);
        }
        // The bias must be scaled too, so its factor joins the patch as one more value.
        let mut parts = vec![graph.op("Mul", &[centred, gain])];
        parts.extend(before);
        let width = (depth + parts.len() - 1).next_multiple_of(DEPTH_BLOCK);
        // Any finite filler will do, as its weights are zero.
        parts.resize(1 + width - depth, gain);
        let patches = graph.concat(&parts);

        let (filters, bias) = (self.tensor(Part::Filters), self.tensor(Part::Bias));
        let kernel = graph.floats(&[self.channels(), width, 1, 1], |at| match at % width {
            row if row == depth && before.is_some() => entry(&bias, 0, at / width),
            row => entry(&filters, row, at / width),
        });
        let mut inputs = vec![patches, kernel];
        inputs.extend(before.is_none().then(|| self.bias(graph)));
        let response = graph.op("Conv", &inputs);
        (self.signs(graph, response, before), after)
    }

    fn bias(&self, graph: &mut Graph) -> Value {
        let bias = self.tensor(Part::Bias);
        self.by_filter(graph, 1, |filter| bias.get(0, filter))
    }

    /// Each patch's values as channels, row by row.
    fn patches(&self, graph: &mut Graph, mut map: Value) -> Value {
        let Geometry { axes, positions, .. } = self.geometry;
        for axis in [1, 0].into_iter().filter(|&at| axes[at].patch > 1 || axes[at].stride > 1) {
            let Axis { patch, stride, dilation, .. } = axes[axis];
            let shift = |at| graph.slice(map, 2 + axis, [at * dilation, positions[axis], stride]);
            let shifted: Vec<_> = (0..patch).map(shift).collect();
            map = graph.concat(&shifted);
        }
        map
    }

    /// Sign split needs no second product: `−z + b₁ = −(z + b₀) + b₀ + b₁`.
    fn signs(&self, graph: &mut Graph, response: Value, scale: Option<Value>) -> Vec<Value> {
        if !self.geometry.stage.sign_split {
            return vec![response];
        }
        let bias = self.tensor(Part::Bias);
        let both = |filter| bias.get(0, filter) + bias.get(1, filter);
        let minus = self.by_filter(graph, 4, |_| -1.0);
        let depthwise = vec![Attribute::int("group", self.channels())];
        let opposite = if let Some(scale) = scale {
            let both = self.by_filter(graph, 4, both);
            let offset = graph.op("Conv", &[scale, both]);
            let negated = graph.op_with("Conv", &[response, minus], depthwise);
            graph.op("Add", &[negated, offset])
        } else {
            let both = self.by_filter(graph, 1, both);
            graph.op_with("Conv", &[response, minus, both], depthwise)
        };
        vec![response, opposite]
    }

    /// Multiplies by the gains, and returns one over the length of each position's outputs.
    fn apply_gains(&self, graph: &mut Graph, outputs: &mut [Value]) -> Value {
        let gains = self.tensor(Part::Gain);
        let mut squares = Vec::new();
        for (sign, output) in outputs.iter_mut().enumerate() {
            let gain = self.by_filter(graph, 3, |filter| gains.get(sign, filter));
            *output = graph.op("Mul", &[*output, gain]);
            let squared = graph.op("Mul", &[*output, *output]);
            squares.push(graph.mean(squared, &[1]));
        }
        let means = graph.op("Sum", &squares);
        let total = graph.with_scalar("Mul", means, self.channels() as f32);
        let total = graph.with_scalar("Add", total, SOFTENING);
        let length = graph.op("Sqrt", &[total]);
        graph.op("Reciprocal", &[length])
    }
}

/// A matrix's value, or zero in the padding beyond it.
fn entry(matrix: &Tensor, row: usize, column: usize) -> f32 {
    let [rows, columns] = matrix.size();
    if row < rows && column < columns { matrix.get(row, column) } else { 0.0 }
}

fn activate(graph: &mut Graph, activation: Activation, z: Value) -> Value {
    match activation {
        Activation::Relu => graph.op("Relu", &[z]),
        Activation::Sigmoid => graph.op("Sigmoid", &[z]),
        Activation::Tanh => graph.op("Tanh", &[z]),
        Activation::SquaredRelu => {
            let positive = graph.op("Relu", &[z]);
            graph.op("Mul", &[positive, positive])
        }
        Activation::HardSigmoid => {
            // ONNX's own has a slope of 0.2.
            let steeper = graph.with_scalar("Mul", z, 1.25);
            graph.op("HardSigmoid", &[steeper])
        }
        Activation::SoftAbs => {
            let squared = graph.op("Mul", &[z, z]);
            let softened = graph.with_scalar("Add", squared, SOFTENING);
            graph.op("Sqrt", &[softened])
        }
        other => unimplemented!("the ONNX export lacks {other:?}"),
    }
}
