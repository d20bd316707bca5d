//! Steps that need no rate from the user.
//!
//! A convolution's weights keep one length, since their sums are normalised anyway, and move
//! equally far along every direction of their gradient (Muon: Jordan and others, 2024). Features
//! are strongly correlated, and plain steps would crawl along all but a few directions. Biases and
//! the linear layer take Adam's steps.

use rayon::prelude::*;

use super::convolution::Layer;
use crate::base::matrix::Matrix;

/// A convolution's first step as a share of its length, times the root of the number of steps.
const TRAVEL: f32 = 3.4;
const LONGEST_STEP: f32 = 0.25;
const MOMENTUM: f32 = 0.8;
/// Adam's steps as a share of those, and how much of its two running means a step keeps.
const ADAM_SHARE: f32 = 0.25;
const ADAM_MEMORY: [f32; 2] = [0.9, 0.99];
/// An odd polynomial that takes each singular value toward 1, and the times that it is applied.
const POLYNOMIAL: [f32; 3] = [3.4445, -4.775, 2.0315];
const ITERATIONS: usize = 4;

/// The lengths of the steps, as shares of the usual ones.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    pub convolutions: f32,
    pub linear: f32,
}

impl Rates {
    pub const USUAL: Self = Self { convolutions: 1.0, linear: 1.0 };
}

pub(super) struct Optimiser {
    rates: Rates,
    /// For each layer, the running means of its gradients and of their squares.
    means: Vec<[Layer; 2]>,
    taken: usize,
    steps: usize,
}

impl Optimiser {
    pub fn new(layers: &[Layer], steps: usize, rates: Rates) -> Self {
        let zeros = |it: &Layer| Layer::zeros(it.weights.rows(), it.weights.columns());
        let means = layers.iter().map(|layer| [zeros(layer), zeros(layer)]).collect();
        Self { rates, means, taken: 0, steps }
    }

    pub fn step(&mut self, layers: &mut [Layer], gradients: Vec<Layer>) {
        // The rate falls to nothing, which averages out the noise of the batches.
        let left = 1.0 - self.taken as f32 / self.steps as f32;
        let rate = left * (TRAVEL / (self.steps as f32).sqrt()).min(LONGEST_STEP);
        let rates = self.rates;
        self.taken += 1;
        let [first, second] = ADAM_MEMORY.map(|memory| 1.0 - memory.powi(self.taken as i32));
        let (adam_rate, convolutions) =
            (ADAM_SHARE * rate * second.sqrt() / first, layers.len() - 1);
        let layers = layers.par_iter_mut().zip(&mut self.means).zip(gradients);
        layers.enumerate().for_each(|(index, ((layer, [mean, square]), gradient))| {
            let share = if index < convolutions { rates.convolutions } else { rates.linear };
            let (rate, adam_rate) = (share * rate, share * adam_rate);
            let means = [mean.bias.values_mut(), square.bias.values_mut()];
            adam(layer.bias.values_mut(), gradient.bias.values(), means, adam_rate);
            if index < convolutions {
                muon(&mut layer.weights, gradient.weights, &mut mean.weights, rate);
            } else {
                let means = [mean.weights.values_mut(), square.weights.values_mut()];
                let rate = adam_rate * (16.0 / gradient.weights.rows() as f32).sqrt();
                adam(layer.weights.values_mut(), gradient.weights.values(), means, rate);
            }
        });
    }
}

fn adam(values: &mut [f32], gradients: &[f32], [means, squares]: [&mut [f32]; 2], rate: f32) {
    for ((value, gradient), (mean, square)) in
        values.iter_mut().zip(gradients).zip(means.iter_mut().zip(squares))
    {
        *mean += (1.0 - ADAM_MEMORY[0]) * (gradient - *mean);
        *square += (1.0 - ADAM_MEMORY[1]) * (gradient * gradient - *square);
        *value -= rate * *mean / (square.sqrt() + 1e-8);
    }
}

fn muon(weights: &mut Matrix, mut gradient: Matrix, velocity: &mut Matrix, rate: f32) {
    velocity.scale(MOMENTUM);
    velocity.add_scaled(1.0, &gradient);
    gradient.add_scaled(MOMENTUM, velocity);
    set_length(weights, (weights.rows().min(weights.columns()) as f32).sqrt());
    weights.add_scaled(-rate, &orthogonalised(gradient));
}

/// The same singular vectors, with each singular value that is not tiny near 1.
pub(super) fn orthogonalised(mut matrix: Matrix) -> Matrix {
    set_length(&mut matrix, 1.0);
    // Each iteration multiplies by a polynomial of the Gram matrix, so it can work on that alone.
    let mut gram = matrix.transposed_times(&matrix);
    let mut product: Option<Matrix> = None;
    for left in (0..ITERATIONS).rev() {
        let mut factor = gram.times(&gram);
        factor.scale(POLYNOMIAL[2]);
        factor.add_scaled(POLYNOMIAL[1], &gram);
        (0..factor.rows()).for_each(|at| factor[at][at] += POLYNOMIAL[0]);
        if left > 0 {
            gram = factor.times(&gram).times(&factor);
        }
        product = product.map(|product| product.times(&factor)).or(Some(factor));
    }
    product.iter().for_each(|product| matrix.transform(product));
    matrix
}

fn set_length(matrix: &mut Matrix, length: f32) {
    let squares = matrix.sum_of_squares() as f32;
    matrix.scale(if squares.is_normal() { length / squares.sqrt() } else { 0.0 });
}
