//! One layer's pass over a shard, forward and backward. Each row of a map is one place of one sample.

use stmg_core::Backend;
use stmg_core::internal::backpropagation::{
    Normalisation, channel_moments, gather_rows, max_pool, max_pool_backward, scatter_rows,
};
use stmg_core::internal::padded;

use super::method::{Buffers, Method};
use super::patches::Patches;
use super::shape::{LayerShape, area};
use super::tiles::Tiles;
use crate::base::matrix::Matrix;

/// What is added to a variance.
const EPSILON: f32 = 1e-5;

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
    /// Each channel's mean and mean square.
    pub moments: Matrix,
    /// The outputs, and on the way back their gradients.
    pub output: Matrix,
}

pub(super) struct Convolution {
    pub shape: LayerShape,
    backend: Backend,
    method: Box<dyn Method>,
    /// The weights as the method reads them.
    factors: [Matrix; 2],
    places: Option<Vec<u32>>,
}

impl Convolution {
    pub fn new(shape: LayerShape, backend: Backend) -> Self {
        let method: Box<dyn Method> = match Tiles::new(shape, backend) {
            Some(tiles) => Box::new(tiles),
            None => Box::new(Patches::new(shape, backend)),
        };
        let places = shape.grid.map(|grid| shape.places_in(grid));
        Self { shape, backend, method, factors: Default::default(), places }
    }

    /// Takes in new weights.
    pub fn prepare(&mut self, layer: &Layer) {
        self.factors = self.method.factors(&layer.weights);
    }

    /// Without `known` moments, the shard's own are used.
    pub fn forward(
        &self,
        layer: &Layer,
        (map, known): (&Matrix, Option<&Matrix>),
        Trace { unpooled, normal, cells, moments, output }: &mut Trace,
        buffers: &mut Buffers,
    ) {
        let Self { shape, backend, .. } = self;
        let (samples, window) = (map.rows() / area(shape.map), area(shape.window));
        let (rows, stride) = (samples * area(shape.cells()), padded(shape.width));
        normal.reshape(rows, shape.width);
        let sums = if window > 1 { &mut *unpooled } else { &mut *normal };
        sums.reshape(rows * window, shape.width);
        self.method.forward(&self.factors[0], map, sums, buffers);
        if window > 1 {
            max_pool(*backend, unpooled.values(), [window, stride], normal.values_mut());
        }

        moments.reshape(2, shape.width);
        match known {
            Some(known) => moments.values_mut().copy_from_slice(known.values()),
            None => channel_moments(*backend, normal.values(), moments.values_mut()),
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

    /// The layer's gradient, from those in the trace's output. If it `passes_on`, it also replaces
    /// `map` by its gradients.
    pub fn backward(
        &self,
        layer: &Layer,
        (map, passes_on): (&mut Matrix, bool),
        Trace { unpooled, normal, cells, moments, output }: &mut Trace,
        buffers: &mut Buffers,
    ) -> Layer {
        let Self { shape, backend, .. } = self;
        let (window, stride) = (area(shape.window), padded(shape.width));
        let mut gradients = output;
        if let Some(places) = &self.places {
            gather_rows(*backend, gradients.values(), stride, places, cells.values_mut());
            gradients = cells;
        }
        let (gain, mut means) = (&gains(moments), vec![0.0; 2 * stride]);
        self.normalisation(layer, gain).backward(
            *backend,
            gradients.values_mut(),
            normal.values(),
            &mut means,
        );
        let bias = Matrix::from_fn(1, shape.width, |_, at| means[at] * normal.rows() as f32);
        if window > 1 {
            max_pool_backward(
                *backend,
                unpooled.values_mut(),
                [window, stride],
                gradients.values(),
            );
            gradients = unpooled;
        }
        let factors = passes_on.then_some(&self.factors[1]);
        Layer { weights: self.method.backward(factors, map, gradients, buffers), bias }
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
