//! The hidden head while it is trained: each layer's sums are normalised over the samples.

use crate::base::matrix::Matrix;
use crate::base::random::{Random, normal};
use stmg_core::internal::hidden::{HiddenLayer, HiddenLayout};

/// What is added to a variance.
const EPSILON: f32 = 1e-5;

/// One layer's weights and bias, or the slope of the loss in them.
#[derive(Clone)]
pub(super) struct Layer {
    pub weights: Matrix,
    pub bias: Vec<f32>,
}

/// Each channel's mean and mean square, as two rows.
pub(super) type Moments = Matrix;

pub(super) struct Network {
    /// Those that end in a ReLU.
    pub shapes: Vec<HiddenLayer>,
    /// Those, and the one that gives the scores.
    pub layers: Vec<Layer>,
}

/// What one layer saw and made of some samples. Each row is one place of one sample.
pub(super) struct Trace {
    patches: Matrix,
    /// The normalised sums. The last layer has none.
    normal: Matrix,
    pub moments: Moments,
}

impl Network {
    pub fn new(layout: &HiddenLayout, random: &mut Random) -> Self {
        let (shapes, last): (Vec<_>, _) = (layout.layers().collect(), layout.last());
        let weights = shapes.iter().map(|shape| {
            normal(shape.depth(), shape.width, (shape.depth() as f32).sqrt().recip(), random)
        });
        let weights = weights.chain([Matrix::zeros(last.channels, last.width)]);
        let layers = weights.map(|weights| Layer { bias: vec![0.0; weights.columns()], weights });
        Self { layers: layers.collect(), shapes }
    }

    /// The scores, and each layer's trace. Without `known` moments, the samples' own are used.
    pub fn forward(&self, mut map: Matrix, known: Option<&[Moments]>) -> (Matrix, Vec<Trace>) {
        let mut traces = Vec::new();
        for (index, (shape, layer)) in self.shapes.iter().zip(&self.layers).enumerate() {
            let patches = if shape.patch == [1, 1] { map } else { unfold(&map, shape) };
            let mut normal = patches.times(&layer.weights);
            let moments =
                known.map_or_else(|| means_with(&normal, &normal), |all| all[index].clone());
            let gains = gains(&moments);
            map = Matrix::zeros(normal.rows(), shape.width);
            for (sums, outputs) in normal.each_row_mut().zip(map.each_row_mut()) {
                for ((sum, mean), gain) in sums.iter_mut().zip(&moments[0]).zip(&gains) {
                    *sum = (*sum - mean) * gain;
                }
                for ((output, sum), bias) in outputs.iter_mut().zip(&*sums).zip(&layer.bias) {
                    *output = (sum + bias).max(0.0);
                }
            }
            traces.push(Trace { patches, normal, moments });
        }

        let (places, last) = (self.last_places(), &self.layers[self.shapes.len()]);
        let mut means = Matrix::zeros(map.rows() / places, map.columns());
        map.each_row().enumerate().for_each(|(row, values)| add(&mut means[row / places], values));
        means.scale((places as f32).recip());
        let mut scores = means.times(&last.weights);
        scores.each_row_mut().for_each(|scores| add(scores, &last.bias));
        traces.push(Trace {
            patches: means,
            normal: Matrix::default(),
            moments: Moments::default(),
        });
        (scores, traces)
    }

    /// The slopes in each layer, from `errors`: the slopes in the scores.
    pub fn backward(&self, traces: &[Trace], errors: &Matrix) -> Vec<Layer> {
        let (count, places) = (self.shapes.len(), self.last_places());
        let mut bias = vec![0.0; errors.columns()];
        errors.each_row().for_each(|errors| add(&mut bias, errors));
        let mut found =
            vec![Layer { weights: traces[count].patches.transposed_times(errors), bias }];
        let mut means = errors.times_transposed(&self.layers[count].weights);
        means.scale((places as f32).recip());
        let rows = (0..errors.rows() * places).map(|row| &means[row / places]);
        let mut slopes = Matrix::of_rows(means.columns(), rows.collect());

        for index in (0..count).rev() {
            let (layer, trace) = (&self.layers[index], &traces[index]);
            let bias = through_normalisation(&mut slopes, trace, &layer.bias);
            found.push(Layer { weights: trace.patches.transposed_times(&slopes), bias });
            if index > 0 {
                slopes = fold(&slopes.times_transposed(&layer.weights), &self.shapes[index]);
            }
        }
        found.reverse();
        found
    }

    /// Plain layers that do what these do with the `known` moments.
    pub fn folded(mut self, known: &[Moments]) -> Vec<Layer> {
        for (layer, moments) in self.layers.iter_mut().zip(known) {
            let gains = gains(moments);
            for row in layer.weights.each_row_mut() {
                row.iter_mut().zip(&gains).for_each(|(weight, gain)| *weight *= gain);
            }
            for ((bias, mean), gain) in layer.bias.iter_mut().zip(&moments[0]).zip(&gains) {
                *bias -= mean * gain;
            }
        }
        self.layers
    }

    fn last_places(&self) -> usize {
        self.shapes.last().map_or(1, HiddenLayer::places)
    }
}

/// Turns the slopes in a layer's outputs into those in its sums. Returns those in its bias.
fn through_normalisation(slopes: &mut Matrix, trace: &Trace, bias: &[f32]) -> Vec<f32> {
    for (slopes, normal) in slopes.each_row_mut().zip(trace.normal.each_row()) {
        for ((slope, value), bias) in slopes.iter_mut().zip(normal).zip(bias) {
            *slope = if value + bias > 0.0 { *slope } else { 0.0 };
        }
    }
    let (means, gains) = (means_with(slopes, &trace.normal), gains(&trace.moments));
    for (slopes, normal) in slopes.each_row_mut().zip(trace.normal.each_row()) {
        let shared = means[0].iter().zip(&means[1]).zip(&gains);
        for ((slope, value), ((mean, along), gain)) in slopes.iter_mut().zip(normal).zip(shared) {
            *slope = (*slope - mean - value * along) * gain;
        }
    }
    means[0].iter().map(|mean| mean * slopes.rows() as f32).collect()
}

/// Each column's mean in `values`, and then the mean of its products with `factors`.
fn means_with(values: &Matrix, factors: &Matrix) -> Matrix {
    let mut means = Matrix::zeros(2, values.columns());
    for (values, factors) in values.each_row().zip(factors.each_row()) {
        add(&mut means[0], values);
        means[1].iter_mut().zip(values).zip(factors).for_each(|((sum, a), b)| *sum += a * b);
    }
    means.scale((values.rows() as f32).recip());
    means
}

fn gains(moments: &Moments) -> Vec<f32> {
    let gain =
        |(mean, square): (&f32, &f32)| ((square - mean * mean).max(0.0) + EPSILON).sqrt().recip();
    moments[0].iter().zip(&moments[1]).map(gain).collect()
}

/// The patch at each place of each sample's map.
fn unfold(map: &Matrix, shape: &HiddenLayer) -> Matrix {
    let (area, places) = (shape.map[0] * shape.map[1], shape.places());
    let mut patches = Matrix::zeros(map.rows() / area * places, shape.depth());
    for (row, patch) in patches.each_row_mut().enumerate() {
        for (part, source) in
            patch.chunks_exact_mut(shape.channels).zip(shape.sources(row % places))
        {
            part.copy_from_slice(&map[row / places * area + source]);
        }
    }
    patches
}

/// The transpose of [`unfold`]: each place gets the sum of its copies.
fn fold(patches: &Matrix, shape: &HiddenLayer) -> Matrix {
    let (area, places) = (shape.map[0] * shape.map[1], shape.places());
    let mut map = Matrix::zeros(patches.rows() / places * area, shape.channels);
    for (row, patch) in patches.each_row().enumerate() {
        for (part, source) in patch.chunks_exact(shape.channels).zip(shape.sources(row % places)) {
            add(&mut map[row / places * area + source], part);
        }
    }
    map
}

pub(super) fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
