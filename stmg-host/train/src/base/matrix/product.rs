//! Products of any size, cut into blocks that the core's kernel finds in the cache.

use std::ops::Range;

use stmg_core::Backend;

use crate::base::aligned::Aligned;
use stmg_core::internal::{Lhs, Output, PANEL, padded, product};

/// The terms of each sum that one call of the kernel takes.
const BLOCK_DEPTH: usize = 256;
/// The rows of the result that one call takes.
const BLOCK_ROWS: usize = 96;

/// A row-major matrix, or its transpose.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    values: &'a [f32],
    stride: usize,
    rows: usize,
    columns: usize,
    is_transposed: bool,
}

impl<'a> View<'a> {
    /// Whole padded rows of `columns` values.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        let stride = padded(columns.max(1));
        Self { values, stride, rows: values.len() / stride, columns, is_transposed: false }
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, is_transposed: !self.is_transposed, ..self }
    }

    fn block(self, rows: Range<usize>, columns: Range<usize>) -> Lhs<'a> {
        let (outer, inner) = if self.is_transposed { (columns, rows) } else { (rows, columns) };
        let values = &self.values[outer.start * self.stride + inner.start..];
        let block = Lhs::new(values, outer.len(), inner.len(), self.stride);
        if self.is_transposed { block.transposed() } else { block }
    }
}

/// The right side of a product, copied into the narrow panels that the kernel reads.
pub(super) struct Panels {
    panels: Vec<Aligned<f32>>,
    columns: usize,
}

impl Panels {
    pub fn of(right: View) -> Self {
        let panel = |columns: Range<usize>| {
            let width = padded(columns.len());
            let mut panel = Aligned::zeroed(right.rows * width);
            for (row, out) in panel.chunks_exact_mut(width).enumerate() {
                if right.is_transposed {
                    let values = columns.clone().map(|at| right.values[at * right.stride + row]);
                    out.iter_mut().zip(values).for_each(|(to, from)| *to = from);
                } else {
                    let values = &right.values[row * right.stride..][columns.clone()];
                    out[..values.len()].copy_from_slice(values);
                }
            }
            // Half of a triangular matrix is zeros, which add nothing.
            let last = panel.chunks_exact(width).rposition(|row| row.iter().any(|&x| x != 0.0));
            panel.set_len(last.map_or(0, |last| last + 1) * width);
            panel
        };
        Self { panels: blocks(right.columns, PANEL).map(panel).collect(), columns: right.columns }
    }
}

/// `out += left · right`. The rows of `out` are padded.
pub(super) fn add_product(left: View, right: &Panels, out: &mut [f32]) {
    add_upper_product(left, right, None, out);
}

/// The same. Where `out` starts at row `top` of a symmetric matrix, it leaves out the blocks that lie
/// below the diagonal.
pub(super) fn add_upper_product(left: View, right: &Panels, top: Option<usize>, out: &mut [f32]) {
    let (backend, stride) = (Backend::default(), padded(right.columns.max(1)));
    let mut tile = Aligned::zeroed(BLOCK_ROWS.min(left.rows) * PANEL);
    for (panel, columns) in right.panels.iter().zip(blocks(right.columns, PANEL)) {
        let width = padded(columns.len());
        let terms = left.columns.min(panel.len() / width);
        let is_needed = |rows: &Range<usize>| top.is_none_or(|top| top + rows.start < columns.end);
        for rows in blocks(left.rows, BLOCK_ROWS).filter(|rows| terms > 0 && is_needed(rows)) {
            for depth in blocks(terms, BLOCK_DEPTH) {
                let output = if depth.start == 0 { Output::Replace } else { Output::Add };
                let panel = &panel[depth.start * width..];
                product(backend, left.block(rows.clone(), depth), panel, width, &mut tile, output);
            }
            for (row, sums) in rows.zip(tile.chunks_exact(width)) {
                let out = &mut out[row * stride..][columns.clone()];
                out.iter_mut().zip(sums).for_each(|(to, sum)| *to += sum);
            }
        }
    }
}

/// `0..count` in runs of `size`.
fn blocks(count: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(size).map(move |start| start..count.min(start + size))
}
