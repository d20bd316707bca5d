//! The whole of an op's input: interleaved values with room for padding.

use crate::Shape;
use crate::model::tree::{Node, Tree};

pub(crate) struct Map<'a, T = f32> {
    values: &'a mut [T],
    /// The size with padding.
    shape: Shape,
    /// The rows above the map proper, and the columns to its left.
    padding: [usize; 2],
}

impl<'a, T: Copy> Map<'a, T> {
    /// The input of op `at`.
    pub fn new(values: &'a mut [T], tree: &Tree, at: usize) -> Self {
        let Node::Stage(index) = tree.nodes()[at] else {
            return Self { values, shape: tree.input_of(at), padding: [0; 2] };
        };
        let reader = tree.geometry(index.into());
        Self { values, shape: reader.padded_input(), padding: reader.axes.map(|axis| axis.padding) }
    }

    /// Row `y` of the map proper.
    #[inline(always)]
    pub fn row(&mut self, y: usize) -> &mut [T] {
        let (Shape { width, channels, .. }, [top, left]) = (self.shape, self.padding);
        let start = ((y + top) * width + left) * channels;
        &mut self.values[start..][..(width - 2 * left) * channels]
    }

    /// Fills the padding with copies of the nearest edge.
    pub fn pad(&mut self) {
        let (Shape { height, width, channels }, [top, left]) = (self.shape, self.padding);
        let row_length = width * channels;
        let rows = self.values.chunks_exact_mut(row_length);
        for row in rows.take(height - top).skip(top) {
            repeat_edges(row, channels, left);
        }
        repeat_edges(&mut self.values[..height * row_length], row_length, top);
    }
}

/// Copies the outermost real item of `item` values over the `padding` items beyond it, at each end.
fn repeat_edges<T: Copy>(line: &mut [T], item: usize, padding: usize) {
    let (first, last) = (padding * item, line.len() - (padding + 1) * item);
    for copy in 1..=padding {
        line.copy_within(first..first + item, first - copy * item);
        line.copy_within(last..last + item, last + copy * item);
    }
}
