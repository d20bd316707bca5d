//! A layer's sums as a plain product, with a row for each patch.

use stmg_core::Backend;
use stmg_core::internal::backpropagation::{gather_rows, scatter_rows};
use stmg_core::internal::{Lhs, Output, product};

use super::method::{Buffers, Method};
use super::shape::{LayerShape, area};
use crate::base::aligned::Aligned;
use crate::base::matrix::Matrix;

/// The patches that exist at a time, and the terms of each sum that one product takes: both keep
/// a product's factors in the cache.
const BLOCK: usize = 96;
const TERMS: usize = 288;

pub(super) struct Patches {
    shape: LayerShape,
    backend: Backend,
    sources: Vec<u32>,
}

impl Patches {
    pub fn new(shape: LayerShape, backend: Backend) -> Self {
        Self { shape, backend, sources: shape.sources() }
    }

    fn reads_in_place(&self) -> bool {
        area(self.shape.patch) * area(self.shape.window) == 1
    }

    /// The first `count` patches of a block.
    fn of_block<'a>(
        &self,
        map: &'a Matrix,
        [block, count]: [usize; 2],
        buffer: &'a mut Aligned<f32>,
    ) -> &'a [f32] {
        let (first, depth) = (block * BLOCK, self.shape.depth());
        if self.reads_in_place() {
            return &map.values()[first * depth..][..count * depth];
        }
        buffer.set_len(count * depth);
        let sources = &self.sources[first * area(self.shape.patch)..];
        gather_rows(self.backend, map.values(), map.stride(), sources, buffer);
        buffer
    }

    /// `out = left · right`, where the rows of `left` lie `stride` apart.
    fn multiply(&self, left: &[f32], stride: usize, right: &Matrix, out: &mut [f32]) {
        let width = right.stride();
        for (part, terms) in right.values().chunks(TERMS * width).enumerate() {
            let left =
                Lhs::new(&left[part * TERMS..], left.len() / stride, terms.len() / width, stride);
            let output = if part == 0 { Output::Replace } else { Output::Add };
            product(self.backend, left, terms, width, out, output);
        }
    }
}

impl Method for Patches {
    fn factors(&self, weights: &Matrix) -> [Matrix; 2] {
        [weights.clone(), weights.transposed()]
    }

    fn forward(
        &self,
        weights: &Matrix,
        map: &Matrix,
        sums: &mut Matrix,
        [buffer, ..]: &mut Buffers,
    ) {
        let stride = sums.stride();
        for (block, sums) in sums.values_mut().chunks_mut(BLOCK * stride).enumerate() {
            let patches = self.of_block(map, [block, sums.len() / stride], buffer);
            self.multiply(patches, self.shape.depth(), weights, sums);
        }
    }

    fn backward(
        &self,
        transpose: Option<&Matrix>,
        map: &mut Matrix,
        gradients: &Matrix,
        [buffer, ..]: &mut Buffers,
    ) -> Matrix {
        let (stride, depth, width) = (gradients.stride(), self.shape.depth(), map.stride());
        let mut found = Matrix::zeros(depth, self.shape.width);
        let blocks = gradients.values().chunks(BLOCK * stride);
        for (block, gradients) in blocks.clone().enumerate() {
            let count = gradients.len() / stride;
            let left = Lhs::new(self.of_block(map, [block, count], buffer), count, depth, depth);
            let out = found.values_mut();
            product(self.backend, left.transposed(), gradients, stride, out, Output::Add);
        }
        let Some(transpose) = transpose else { return found };
        if self.reads_in_place() {
            for (gradients, out) in blocks.zip(map.values_mut().chunks_mut(BLOCK * width)) {
                self.multiply(gradients, stride, transpose, out);
            }
            return found;
        }
        map.values_mut().fill(0.0);
        for (gradients, sources) in blocks.zip(self.sources.chunks(BLOCK * area(self.shape.patch)))
        {
            buffer.set_len(gradients.len() / stride * depth);
            self.multiply(gradients, stride, transpose, buffer);
            scatter_rows(self.backend, buffer, width, sources, map.values_mut());
        }
        found
    }
}
