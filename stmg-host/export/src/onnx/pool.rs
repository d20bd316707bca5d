//! From a stage's outputs to its cells, its features and the next stage's input.

use stmg_core::Pool;

use super::encode::Layer;
use super::graph::{Graph, Value};
use super::proto::Attribute;
use stmg_core::internal::Part;

impl Layer<'_> {
    /// Pools each sign's outputs, and joins them as the channels of one map of cells.
    pub fn cells(&self, graph: &mut Graph, outputs: &[Value]) -> Value {
        let filters = self.geometry.stage.filters;
        let pool = |&output: &Value| {
            let cells = self.pool(graph, output);
            if filters < self.channels() { graph.slice(cells, 1, [0, filters, 1]) } else { cells }
        };
        let signs: Vec<_> = outputs.iter().map(pool).collect();
        graph.concat(&signs)
    }

    fn pool(&self, graph: &mut Graph, mut map: Value) -> Value {
        let geometry = &self.geometry;
        let spans = |axis: usize| (0..geometry.cells[axis]).map(move |at| geometry.span(axis, at));
        let side = [0, 1].map(|axis| spans(axis).map(|span| span.len()).max().unwrap_or(1));
        // A pooling operator can make only the first and the last cell shorter than the rest.
        let is_regular = [0, 1]
            .into_iter()
            .all(|axis| spans(axis).skip(1).rev().skip(1).all(|span| span.len() == side[axis]));
        let lack = |axis: usize, cell: usize| side[axis] - geometry.span(axis, cell).len();
        let [rows, columns] = geometry.cells;
        let mut pads = [lack(0, 0), lack(1, 0), lack(0, rows - 1), lack(1, columns - 1)];
        match (geometry.stage.pool == Pool::Max, is_regular) {
            (false, true) => return sums(graph, map, [side; 2], pads),
            (false, false) => {
                let members = [0, 1].map(|axis| {
                    let cells = geometry.cells[axis];
                    graph.floats(&[geometry.positions[axis], cells], |at| {
                        geometry.span(axis, at % cells).contains(&(at / cells)).into()
                    })
                });
                return mix(graph, map, members);
            }
            (true, true) => {}
            // Repeating a position makes the cells equal, and changes no maximum.
            (true, false) => {
                pads = [0; 4];
                for axis in [0, 1] {
                    let repeated = spans(axis).flat_map(|span| span.cycle().take(side[axis]));
                    map = graph.gather(map, 2 + axis, repeated);
                }
            }
        }
        graph.op_with("MaxPool", &[map], windows(side, side, pads))
    }

    /// `[batch, features]`, in the order grid row, grid column, sign, filter.
    pub fn features(&self, graph: &mut Graph, mut cells: Value) -> Value {
        if self.geometry.stage.has_window() {
            let weights = [Part::RowMix, Part::ColumnMix].map(|it| graph.matrix(&self.tensor(it)));
            cells = mix(graph, cells, weights);
        }
        let interleaved = graph.transpose(cells, [0, 2, 3, 1]);
        let features = graph.op("Flatten", &[interleaved]);
        if self.geometry.stage.square_root { graph.square_root(features) } else { features }
    }

    /// The next stage's input.
    pub fn link(&self, graph: &mut Graph, mut cells: Value) -> Value {
        let stage = &self.geometry.stage;
        for _ in 0..stage.smoothing {
            cells = sums(graph, cells, [[2; 2], [1; 2]], [0; 4]);
        }
        if stage.square_root {
            cells = graph.square_root(cells);
        }
        let (matrix, bias) = (self.tensor(Part::Projection), self.tensor(Part::ProjectionBias));
        let outputs = stage.outputs();
        let sizes = [stage.projection, outputs, 1, 1];
        let kernel = graph.floats(&sizes, |at| matrix.get(at % outputs, at / outputs));
        let bias = graph.row(&bias);
        graph.op("Conv", &[cells, kernel, bias])
    }
}

pub(super) fn windows(side: [usize; 2], step: [usize; 2], pads: [usize; 4]) -> Vec<Attribute> {
    let lists = [("kernel_shape", &side[..]), ("strides", &step), ("pads", &pads)];
    lists.into_iter().map(|(name, values)| Attribute::ints(name, values)).collect()
}

fn sums(graph: &mut Graph, x: Value, [side, step]: [[usize; 2]; 2], pads: [usize; 4]) -> Value {
    if side == [1, 1] {
        return x;
    }
    let mut attributes = windows(side, step, pads);
    attributes.push(Attribute::int("count_include_pad", 1));
    let means = graph.op_with("AveragePool", &[x], attributes);
    graph.with_scalar("Mul", means, (side[0] * side[1]) as f32)
}

/// Weighted sums of rows and of columns. With the summed axis last, each is one matrix product.
fn mix(graph: &mut Graph, map: Value, [rows, columns]: [Value; 2]) -> Value {
    [columns, rows].into_iter().fold(map, |map, weights| {
        let mixed = graph.op("MatMul", &[map, weights]);
        graph.transpose(mixed, [0, 1, 3, 2])
    })
}
