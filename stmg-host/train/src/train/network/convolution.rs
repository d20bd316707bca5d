//! One layer's pass over a shard, forward and backward. Each row of a map is one place of one sample.

use stmg_core::Backend;
use stmg_core::internal::backpropagation::{
    Normalisation, channel_moments, gather_rows, max_pool, max_pool_backward, scatter_rows,
};
use stmg_core::internal::{Lhs, Output, padded, product};

use super::shape::{LayerShape, area};
use crate::base::matrix::Matrix;

/// What is added to a variance.
const EPSILON: f32 = 1e-5;
/// The patches that exist at a time, and the terms of each sum that one product takes: both keep
/// a product's factors in the cache.
const BLOCK: usize = 96;
const TERMS: usize = 288;

/// One layer's weights and its row of biases, or the gradient of the loss by them.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub weights: Matrix,
    pub bias: Matrix,
}

impl Layer {
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { weights: Matrix::zeros(rows, width), bias: Matrix::zeros(1, width) }
    }

    /// Makes its first rows read values as they are, where they read `(value − mean) · gain`.
    pub fn read_raw(&mut self, standard: &[[f32; 2]]) {
        for (row, [mean, gain]) in self.weights.each_row_mut().zip(standard) {
            for (weight, bias) in row.iter_mut().zip(&mut self.bias[0]) {
                *weight *= gain;
                *bias -= *weight * mean;
            }
        }
    }
}

/// What a layer made of a shard. Its buffers serve again at the next step.
#[derive(Default)]
pub(super) struct Trace {
    /// The sums before any pooling.
    unpooled: Matrix,
    normal: Matrix,
    /// The outputs before any grid.
    cells: Matrix,
    patches: Matrix,
    /// Each channel's mean and mean square.
    pub moments: Matrix,
    /// The outputs, and on the way back their gradients.
    pub output: Matrix,
}

pub(super) struct Convolution {
    pub shape: LayerShape,
    backend: Backend,
    sources: Vec<u32>,
    places: Option<Vec<u32>>,
}

impl Convolution {
    pub fn new(shape: LayerShape, backend: Backend) -> Self {
        let places = shape.grid.map(|grid| shape.places_in(grid));
        Self { shape, backend, sources: shape.sources(), places }
    }

    /// Without `known` moments, the shard's own are used.
    pub fn forward(&self, layer: &Layer, map: &Matrix, known: Option<&Matrix>, trace: &mut Trace) {
        let (
            Self { shape, backend, .. },
            Trace { unpooled, normal, cells, patches, moments, output },
        ) = (self, trace);
        let (samples, window) = (map.rows() / area(shape.map), area(shape.window));
        let (rows, stride) = (samples * area(shape.cells()), padded(shape.width));
        normal.reshape(rows, shape.width);
        let sums = if window > 1 { &mut *unpooled } else { &mut *normal };
        sums.reshape(rows * window, shape.width);
        for (block, sums) in sums.values_mut().chunks_mut(BLOCK * stride).enumerate() {
            let patches = self.patches(map, block, sums.len() / stride, patches);
            self.multiply(patches, shape.depth(), &layer.weights, sums);
        }
        if window > 1 {
            max_pool(*backend, unpooled.values(), [window, stride], normal.values_mut());
        }

        moments.reshape(2, shape.width);
        match known {
            Some(known) => moments.values_mut().copy_from_slice(known.values()),
            None => {
                channel_moments(*backend, normal.values(), normal.values(), moments.values_mut())
            }
        }
        let outputs = if self.places.is_some() { &mut *cells } else { &mut *output };
        outputs.reshape(rows, shape.width);
        let (gain, mean) = (&gains(moments), &moments.values()[..stride]);
        self.normalisation(layer, gain).forward(
            *backend,
            normal.values_mut(),
            mean,
            outputs.values_mut(),
        );
        if let Some(places) = &self.places {
            output.reshape(samples * shape.places(), shape.width);
            output.values_mut().fill(0.0);
            scatter_rows(*backend, cells.values(), stride, places, output.values_mut());
        }
    }

    /// The layer's gradient, from those in the trace's output. Given the transpose of the weights,
    /// it also replaces `map` by its gradients.
    pub fn backward(
        &self,
        layer: &Layer,
        (map, transpose): (&mut Matrix, Option<&Matrix>),
        trace: &mut Trace,
    ) -> Layer {
        let (
            Self { shape, backend, .. },
            Trace { unpooled, normal, cells, patches, moments, output },
        ) = (self, trace);
        let (window, stride, depth) = (area(shape.window), padded(shape.width), shape.depth());
        let mut gradients = output;
        if let Some(places) = &self.places {
            gather_rows(*backend, gradients.values(), stride, places, cells.values_mut());
            gradients = cells;
        }
        let (mut found, mut means) = (Layer::zeros(depth, shape.width), vec![0.0; 2 * stride]);
        let gain = &gains(moments);
        self.normalisation(layer, gain).backward(
            *backend,
            gradients.values_mut(),
            normal.values(),
            &mut means,
        );
        found.bias.values_mut().copy_from_slice(&means[..stride]);
        found.bias.scale(normal.rows() as f32);
        if window > 1 {
            max_pool_backward(
                *backend,
                unpooled.values_mut(),
                [window, stride],
                gradients.values(),
            );
            gradients = unpooled;
        }

        let blocks = gradients.values().chunks(BLOCK * stride).enumerate();
        for (block, gradients) in blocks.clone() {
            let count = gradients.len() / stride;
            let left = Lhs::new(self.patches(map, block, count, patches), count, depth, depth);
            product(
                *backend,
                left.transposed(),
                gradients,
                stride,
                found.weights.values_mut(),
                Output::Add,
            );
        }
        let Some(transpose) = transpose else { return found };
        if self.reads_in_place() {
            self.multiply(gradients.values(), stride, transpose, map.values_mut());
            return found;
        }
        map.values_mut().fill(0.0);
        for ((_, gradients), sources) in blocks.zip(self.sources.chunks(BLOCK * area(shape.patch)))
        {
            patches.reshape(gradients.len() / stride, depth);
            self.multiply(gradients, stride, transpose, patches.values_mut());
            scatter_rows(*backend, patches.values(), map.stride(), sources, map.values_mut());
        }
        found
    }

    /// A plain layer, with no padding among its rows, that does what this one does with these moments.
    pub fn folded(&self, layer: &Layer, moments: &Matrix) -> Layer {
        let (shape, gains) = (&self.shape, gains(moments));
        let weight = |row: usize, column: usize| {
            let row = row / shape.channels * padded(shape.channels) + row % shape.channels;
            layer.weights[row][column] * gains[column]
        };
        let bias = |_, at: usize| layer.bias[0][at] - moments[0][at] * gains[at];
        Layer {
            weights: Matrix::from_fn(area(shape.patch) * shape.channels, shape.width, weight),
            bias: Matrix::from_fn(1, shape.width, bias),
        }
    }

    /// Plain weights, with rows of zeros for the padding of each place's channels.
    pub fn padded(&self, plain: &Matrix) -> Matrix {
        let (channels, stride) = (self.shape.channels, padded(self.shape.channels));
        Matrix::from_fn(self.shape.depth(), self.shape.width, |row, at| match row % stride {
            channel if channel < channels => plain[row / stride * channels + channel][at],
            _ => 0.0,
        })
    }

    fn reads_in_place(&self) -> bool {
        area(self.shape.patch) * area(self.shape.window) == 1
    }

    /// The first `count` patches of a block.
    fn patches<'a>(
        &self,
        map: &'a Matrix,
        block: usize,
        count: usize,
        buffer: &'a mut Matrix,
    ) -> &'a [f32] {
        let (first, depth) = (block * BLOCK, self.shape.depth());
        if self.reads_in_place() {
            return &map.values()[first * depth..][..count * depth];
        }
        buffer.reshape(count, depth);
        let sources = &self.sources[first * area(self.shape.patch)..];
        gather_rows(self.backend, map.values(), map.stride(), sources, buffer.values_mut());
        buffer.values()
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

    fn normalisation<'a>(&self, layer: &'a Layer, gain: &'a [f32]) -> Normalisation<'a> {
        let floor = if self.shape.has_relu { 0.0 } else { f32::NEG_INFINITY };
        Normalisation { gain, bias: layer.bias.values(), floor }
    }
}

/// One over each channel's deviation.
fn gains(moments: &Matrix) -> Vec<f32> {
    let (means, squares) = moments.values().split_at(moments.stride());
    let gain =
        |(mean, square): (&f32, &f32)| ((square - mean * mean).max(0.0) + EPSILON).sqrt().recip();
    means.iter().zip(squares).map(gain).collect()
}
