//! A whole network: normalised convolutions, and a linear layer that gives the outputs.

use rayon::prelude::*;
use stmg_core::Backend;

use super::convolution::{Convolution, Layer, Trace};
use super::method::Buffers;
use super::shape::{LayerShape, SHARD, area};
use crate::base::matrix::Matrix;
use crate::base::random::{Random, normal};
use stmg_base::error::Result;

/// What a network reads of one shard of samples.
#[derive(Default)]
pub(crate) struct Inputs {
    /// A row for each place of each sample.
    pub maps: Matrix,
    /// A row for each sample, of any values that skip to the linear layer.
    pub features: Matrix,
}

/// The buffers of one pass.
#[derive(Default)]
pub(super) struct Workspace {
    pub inputs: Inputs,
    pub traces: Vec<Trace>,
    buffers: Buffers,
    /// What the linear layer read.
    read: Matrix,
}

pub(crate) struct Network {
    convolutions: Vec<Convolution>,
    /// One for each convolution, and the linear layer. That reads the features, and then the last map.
    pub layers: Vec<Layer>,
    /// The moments that normalise each convolution, once training has ended.
    pub(super) moments: Option<Vec<Matrix>>,
    /// What takes the sums of the last map to means.
    share: f32,
}

impl Network {
    /// There must be at least one shape.
    pub fn new(
        shapes: &[LayerShape],
        [features, outputs]: [usize; 2],
        backend: Backend,
        random: &mut Random,
    ) -> Self {
        let convolutions: Vec<_> =
            shapes.iter().map(|&shape| Convolution::new(shape, backend)).collect();
        let first_weights = |it: &Convolution| {
            let (rows, width) = (area(it.shape.patch) * it.shape.channels, it.shape.width);
            let weights = it.padded(&normal(rows, width, (rows as f32).sqrt().recip(), random));
            Layer { weights, bias: Matrix::zeros(1, width) }
        };
        let last = &shapes[shapes.len() - 1];
        let linear = Layer::zeros(features + last.places() * last.width, outputs);
        let mut network = Self {
            layers: convolutions.iter().map(first_weights).chain([linear]).collect(),
            convolutions,
            moments: None,
            share: last.places() as f32 / area(last.cells()) as f32,
        };
        network.prepare();
        network
    }

    /// One whose linear layer gives outputs at each place of the last map, from this bias on. Its
    /// inputs' `features` have an empty row for each of those places.
    pub fn at_each_place(
        shapes: &[LayerShape],
        (outputs, bias): (usize, f32),
        backend: Backend,
        random: &mut Random,
    ) -> Self {
        let mut network = Self::new(shapes, [0, outputs], backend, random);
        network.layers[shapes.len()] = Layer {
            weights: Matrix::zeros(shapes[shapes.len() - 1].width, outputs),
            bias: Matrix::from_fn(1, outputs, |_, _| bias),
        };
        network
    }

    /// Takes in any change to the convolutions' weights.
    pub(super) fn prepare(&mut self) {
        self.convolutions
            .par_iter_mut()
            .zip(&self.layers)
            .for_each(|(it, layer)| it.prepare(layer));
    }

    /// Makes the convolutions do about what these plain ones do, as normalised on `inputs`.
    pub fn start_from(&mut self, plain: &[Layer], inputs: Inputs) {
        let mut work = Workspace { inputs, ..Workspace::default() };
        for (index, plain) in plain.iter().enumerate() {
            self.layers[index].weights = self.convolutions[index].padded(&plain.weights);
            self.prepare();
            self.forward(&mut work);
            // Their sums had a variance of 1 when they were folded.
            let means = &work.traces[index].moments[0];
            self.layers[index].bias =
                Matrix::from_fn(1, means.len(), |_, at| means[at] + plain.bias[0][at]);
        }
    }

    /// Samples × outputs.
    pub(super) fn forward(&self, work: &mut Workspace) -> Matrix {
        work.traces.resize_with(self.convolutions.len(), Trace::default);
        let (inputs, mut map) = (&work.inputs, &work.inputs.maps);
        for (index, trace) in work.traces.iter_mut().enumerate() {
            let known = self.moments.as_ref().map(|all| &all[index]);
            self.convolutions[index].forward(
                &self.layers[index],
                (map, known),
                trace,
                &mut work.buffers,
            );
            map = &trace.output;
        }
        let (linear, samples) = (&self.layers[self.convolutions.len()], inputs.features.rows());
        let (skipped, places, width) =
            (inputs.features.columns(), map.rows() / samples, map.columns());
        work.read = Matrix::from_fn(samples, linear.weights.rows(), |sample, at| {
            match at.checked_sub(skipped) {
                None => inputs.features[sample][at],
                Some(at) => self.share * map[sample * places + at / width][at % width],
            }
        });
        let mut outputs = work.read.times(&linear.weights);
        for row in outputs.each_row_mut() {
            row.iter_mut().zip(&linear.bias[0]).for_each(|(output, bias)| *output += bias);
        }
        outputs
    }

    /// The same for any number of samples, on all threads, as the mean over some views of each.
    pub fn outputs(
        &self,
        samples: &[usize],
        views: usize,
        read: impl Fn(&[usize], usize, &mut Inputs) -> Result<()> + Sync,
    ) -> Result<Matrix> {
        let width = self.layers[self.convolutions.len()].bias.columns();
        let parts = samples.par_chunks(SHARD).map_init(Workspace::default, |work, samples| {
            let mut mean = Matrix::zeros(samples.len(), width);
            for view in 0..views {
                read(samples, view, &mut work.inputs)?;
                mean.add_scaled((views as f32).recip(), &self.forward(work));
            }
            Ok(mean)
        });
        Ok(Matrix::stacked(&parts.collect::<Result<Vec<_>>>()?))
    }

    /// Each layer's gradient, from `errors`: those of the outputs that `work` was last used for.
    pub(super) fn backward(&self, errors: &Matrix, work: &mut Workspace) -> Vec<Layer> {
        let count = self.convolutions.len();
        let bias = Matrix::from_fn(1, errors.columns(), |_, at| {
            errors.each_row().map(|row| row[at]).sum()
        });
        let mut found = vec![Layer { weights: work.read.transposed_times(errors), bias }];
        let of_read = errors.times_transposed(&self.layers[count].weights);
        let (last, skipped) = (&mut work.traces[count - 1].output, work.inputs.features.columns());
        let width = last.columns();
        let places = of_read.each_row().flat_map(|row| row[skipped..].chunks(width));
        last.each_row_mut().zip(places).for_each(|(to, from)| to.copy_from_slice(from));
        last.scale(self.share);

        for index in (0..count).rev() {
            let (before, own) = work.traces.split_at_mut(index);
            let map = before.last_mut().map_or(&mut work.inputs.maps, |trace| &mut trace.output);
            let (layer, map) = (&self.layers[index], (map, index > 0));
            found.push(self.convolutions[index].backward(
                layer,
                map,
                &mut own[0],
                &mut work.buffers,
            ));
        }
        found.reverse();
        found
    }

    /// The trained convolutions as plain layers, and the linear one as it reads means.
    pub fn folded(mut self) -> (Vec<Layer>, Layer) {
        let each = self.convolutions.iter().zip(&self.layers).zip(self.moments.iter().flatten());
        let plain = each.map(|((it, layer), moments)| it.folded(layer, moments)).collect();
        (plain, self.layers.swap_remove(self.convolutions.len()))
    }

    /// What takes the sums in a place of the last grid to their mean.
    pub fn share(&self) -> f32 {
        self.share
    }
}
