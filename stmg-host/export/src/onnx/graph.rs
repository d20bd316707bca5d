//! Builds a graph, one operator at a time.

use super::proto::{self, Attribute, Node, Tensor, ValueInfo};
use stmg_core::internal::Tensor as Weights;

/// A tensor in the graph: the index of its name.
#[derive(Clone, Copy)]
pub(super) struct Value(usize);

#[derive(Default)]
pub(super) struct Graph {
    graph: proto::Graph,
    names: Vec<String>,
}

impl Graph {
    pub fn finish(self) -> proto::Graph {
        proto::Graph { name: "stmg".into(), ..self.graph }
    }

    fn value(&mut self, name: String) -> Value {
        self.names.push(name);
        Value(self.names.len() - 1)
    }

    pub fn input(&mut self, name: &str, sizes: &[usize]) -> Value {
        self.graph.input.push(ValueInfo::batch(name, sizes));
        self.value(name.into())
    }

    pub fn output(&mut self, name: &str, value: Value, size: usize) {
        self.node(name.into(), "Identity", &[value], Vec::new());
        self.graph.output.push(ValueInfo::batch(name, &[size]));
    }

    /// Equal constants are stored once, so the mirror image's branch adds no weights.
    fn constant(&mut self, data_type: i32, sizes: &[usize], raw_data: Vec<u8>) -> Value {
        let dims: Vec<_> = sizes.iter().map(|&size| size as i64).collect();
        let stored = &mut self.graph.initializer;
        let is_same = |other: &Tensor| {
            (other.data_type, &other.dims, &other.raw_data) == (data_type, &dims, &raw_data)
        };
        let index = stored.iter().position(is_same).unwrap_or(stored.len());
        let name = format!("constant_{index}");
        if index == stored.len() {
            stored.push(Tensor { dims, data_type, name: name.clone(), raw_data });
        }
        self.value(name)
    }

    /// A constant whose values, in row-major order, are `value(0)`, `value(1)` and so on.
    pub fn floats(&mut self, sizes: &[usize], value: impl Fn(usize) -> f32) -> Value {
        let bytes = (0..sizes.iter().product()).flat_map(|at| value(at).to_le_bytes());
        self.constant(proto::FLOAT, sizes, bytes.collect())
    }

    pub fn matrix(&mut self, weights: &Weights) -> Value {
        let size @ [_, columns] = weights.size();
        self.floats(&size, |at| weights.get(at / columns, at % columns))
    }

    /// A matrix of one row, as a vector.
    pub fn row(&mut self, weights: &Weights) -> Value {
        self.floats(&[weights.size()[1]], |at| weights.get(0, at))
    }

    pub fn integers(&mut self, values: &[i64]) -> Value {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes());
        self.constant(proto::INT64, &[values.len()], bytes.collect())
    }

    fn node(&mut self, name: String, op: &str, inputs: &[Value], with: Vec<Attribute>) -> Value {
        self.graph.node.push(Node {
            input: inputs.iter().map(|input| self.names[input.0].clone()).collect(),
            output: vec![name.clone()],
            name: name.clone(),
            op_type: op.into(),
            attribute: with,
        });
        self.value(name)
    }

    pub fn op_with(&mut self, op: &str, inputs: &[Value], with: Vec<Attribute>) -> Value {
        self.node(format!("{op}_{}", self.graph.node.len()), op, inputs, with)
    }

    pub fn op(&mut self, op: &str, inputs: &[Value]) -> Value {
        self.op_with(op, inputs, Vec::new())
    }

    pub fn with_scalar(&mut self, op: &str, x: Value, scalar: f32) -> Value {
        let scalar = self.floats(&[], |_| scalar);
        self.op(op, &[x, scalar])
    }

    /// Joins maps by their channels, or feature vectors end to end.
    pub fn concat(&mut self, parts: &[Value]) -> Value {
        match parts {
            [only] => *only,
            _ => self.op_with("Concat", parts, vec![Attribute::int("axis", 1)]),
        }
    }

    pub fn transpose(&mut self, x: Value, order: [usize; 4]) -> Value {
        self.op_with("Transpose", &[x], vec![Attribute::ints("perm", &order)])
    }

    /// `count` items of `axis`, `step` apart.
    pub fn slice(&mut self, x: Value, axis: usize, [start, count, step]: [usize; 3]) -> Value {
        let [start, end, axis, step] = [start, start + (count - 1) * step + 1, axis, step]
            .map(|number| self.integers(&[number as i64]));
        self.op("Slice", &[x, start, end, axis, step])
    }

    pub fn gather(&mut self, x: Value, axis: usize, at: impl Iterator<Item = usize>) -> Value {
        let indices = self.integers(&at.map(|index| index as i64).collect::<Vec<_>>());
        self.op_with("Gather", &[x, indices], vec![Attribute::int("axis", axis)])
    }

    /// The `count` largest values along the last axis.
    pub fn largest(&mut self, x: Value, count: usize) -> Value {
        let count = self.integers(&[count as i64]);
        let values = self.op("TopK", &[x, count]);
        let places = format!("{}_places", self.names[values.0]);
        self.graph.node.last_mut().into_iter().for_each(|node| node.output.push(places.clone()));
        values
    }

    /// The axes stay, with a size of 1.
    pub fn mean(&mut self, x: Value, axes: &[usize]) -> Value {
        self.op_with("ReduceMean", &[x], vec![Attribute::ints("axes", axes)])
    }

    /// Gives each item of the batch these sizes.
    pub fn reshape(&mut self, x: Value, [a, b, c]: [usize; 3]) -> Value {
        let sizes = self.integers(&[0, a as i64, b as i64, c as i64]);
        self.op("Reshape", &[x, sizes])
    }

    /// `√max(x, 0)`.
    pub fn square_root(&mut self, x: Value) -> Value {
        let positive = self.op("Relu", &[x]);
        self.op("Sqrt", &[positive])
    }
}
