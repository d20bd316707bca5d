//! Every back end against a plain float64 objective and its finite differences.

extern crate std;

use std::vec;
use std::vec::Vec;

use super::*;
use crate::Activation;
use crate::parallel::one_after_the_other;

struct Case {
    inputs: usize,
    values: Vec<f32>,
    groups: Vec<Group>,
    weights: Vec<f32>,
    objective: Objective,
}

impl Case {
    fn new(count: usize, inputs: usize, objective: Objective) -> Self {
        let mut state = 0x9E37_79B9_7F4A_7C15_u64;
        let mut draw = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 40) as f32 / (1 << 23) as f32 - 1.0
        };
        // The padding is filled too: it must take no part.
        let values = (0..count * padded(inputs)).map(|_| draw()).collect();
        let weights = (0..inputs * objective.features).map(|_| draw()).collect();
        let groups = (0..count).map(|sample| Group::ALL[sample % 7 % 3]).collect();
        Self { inputs, values, groups, weights, objective }
    }

    fn with<R>(&self, machine: (Backend, Join), job: impl FnOnce(SparseFiltering) -> R) -> R {
        let samples = Samples { values: &self.values, inputs: self.inputs, groups: &self.groups };
        let bytes = SparseFiltering::storage_bytes(&samples, &self.objective).unwrap();
        job(SparseFiltering::on(samples, self.objective, machine, &mut vec![0xFF; bytes]).unwrap())
    }

    fn evaluate(&self, machine: (Backend, Join)) -> (Evaluation, Vec<f32>) {
        let mut gradient = vec![f32::NAN; self.weights.len()];
        let evaluation = self.with(machine, |mut it| it.evaluate(&self.weights, &mut gradient));
        (evaluation.unwrap(), gradient)
    }

    /// The twice-normalised features, with `step` added to weight `moved`.
    fn features(&self, moved: usize, step: f64) -> Vec<Vec<f64>> {
        let features = self.objective.features;
        let weight = |at: usize| f64::from(self.weights[at]) + if at == moved { step } else { 0.0 };
        let output = |x: &[f32], j: usize| {
            let z: f64 = (0..self.inputs).map(|i| f64::from(x[i]) * weight(i * features + j)).sum();
            match self.objective.activation {
                Activation::SoftAbs => (z * z + 1e-8).sqrt(),
                Activation::Sigmoid => 1.0 / (1.0 + (-z).exp()),
                Activation::SquaredRelu => z.max(0.0).powi(2),
                _ => z.max(0.0),
            }
        };
        let samples = self.values.chunks(padded(self.inputs));
        let mut rows: Vec<Vec<_>> =
            samples.map(|x| (0..features).map(|j| output(x, j)).collect()).collect();
        for j in 0..features {
            let norm = (rows.iter().map(|row| row[j] * row[j]).sum::<f64>() + 1e-8).sqrt();
            rows.iter_mut().for_each(|row| row[j] /= norm);
        }
        for row in &mut rows {
            let norm = (row.iter().map(|y| y * y).sum::<f64>() + 1e-8).sqrt();
            row.iter_mut().for_each(|y| *y /= norm);
        }
        rows
    }

    fn loss(&self, moved: usize, step: f64) -> f64 {
        let Objective { weight_decay, tied, lambda_d, lambda_a, .. } = self.objective;
        let squares: f64 = self.weights.iter().map(|&w| f64::from(w).powi(2)).sum();
        let squares = squares + step * (2.0 * f64::from(self.weights[moved]) + step);
        let mut loss = f64::from(weight_decay) / 2.0 * squares;
        for (row, group) in self.features(moved, step).iter().zip(&self.groups) {
            let (own, others) = (row[..tied].iter().sum::<f64>(), row[tied..].iter().sum::<f64>());
            loss += own + others;
            loss += match group {
                Group::Unflagged => f64::from(lambda_d) * own,
                Group::Flagged => f64::from(lambda_a) * others,
                Group::Unknown => 0.0,
            };
        }
        loss
    }
}

fn machines() -> impl Iterator<Item = (Backend, Join)> {
    Backend::available().map(|backend| (backend, one_after_the_other as Join))
}

fn penalised(features: usize, activation: Activation) -> Objective {
    let tied = features / 3;
    Objective { features, activation, weight_decay: 0.25, tied, lambda_d: 2.0, lambda_a: 0.5 }
}

#[test]
fn the_gradient_matches_finite_differences() {
    use Activation::{Relu, Sigmoid, SoftAbs, SquaredRelu};
    // Both sides of a chunk, a panel and a band, two shards, and more inputs than samples.
    let sizes = [(95, 5, 65), (97, 49, 7), (1540, 3, 17), (9, 17, 130), (96, 16, 64)];
    for (count, inputs, features) in sizes {
        for activation in [SoftAbs, Relu, Sigmoid, SquaredRelu] {
            let case = Case::new(count, inputs, penalised(features, activation));
            let loss = case.loss(0, 0.0);
            let places = (0..12).map(|at| at * (case.weights.len() - 1) / 11);
            let slopes: Vec<_> = places
                .map(|at| (at, (case.loss(at, 1e-6) - case.loss(at, -1e-6)) / 2e-6))
                .collect();
            let scale = slopes.iter().fold(1.0, |largest, (_, slope)| slope.abs().max(largest));
            for machine in machines() {
                let name = (machine.0, activation, count);
                let (evaluation, gradient) = case.evaluate(machine);
                assert!((evaluation.loss / loss - 1.0).abs() < 1e-5, "{name:?}");
                assert!(gradient.iter().all(|slope| slope.is_finite()), "{name:?}");
                for &(at, slope) in &slopes {
                    let error = (f64::from(gradient[at]) - slope).abs();
                    assert!(error < 1e-3 * scale, "{name:?}: {} for {slope}", gradient[at]);
                }
            }
        }
    }
}

#[test]
fn sizes_and_roundness_match_the_whole_matrix() {
    for activation in [Activation::SoftAbs, Activation::SquaredRelu] {
        let case = Case::new(1600, 4, penalised(19, activation));
        let rows = case.features(0, 0.0);
        let trace: f64 = rows.iter().flatten().map(|y| y * y).sum();
        let (mut vector, mut largest) = (vec![1.0; 19], 0.0);
        for _ in 0..100 {
            let mut image = [0.0; 19];
            for row in &rows {
                let along: f64 = row.iter().zip(&vector).map(|(y, v)| y * v).sum();
                image.iter_mut().zip(row).for_each(|(sum, y)| *sum += along * y);
            }
            largest = image.iter().map(|v| v * v).sum::<f64>().sqrt();
            vector = image.iter().map(|v| v / largest).collect();
        }
        for machine in machines() {
            let roundness = case.with(machine, |mut it| it.roundness(&case.weights)).unwrap();
            assert!((roundness * largest * 19.0 / trace - 1.0).abs() < 1e-5, "{roundness}");
            let (evaluation, _) = case.evaluate(machine);
            let mean_size = rows.iter().flatten().sum::<f64>() / trace;
            assert!((evaluation.mean_size / mean_size - 1.0).abs() < 1e-5);
            assert!((evaluation.answered - trace / 1600.0).abs() < 1e-5);
        }
    }
}

#[test]
fn the_order_of_the_jobs_takes_no_part() {
    let backwards: Join = |first, second| one_after_the_other(second, first);
    let (case, backend) = (Case::new(7000, 50, Objective::new(70)), Backend::default());
    assert_eq!(case.evaluate((backend, one_after_the_other)), case.evaluate((backend, backwards)));
}

#[test]
fn refuses_what_it_cannot_compute() {
    let mut case = Case::new(4, 3, Objective::new(2));
    let samples = Samples { values: &case.values, inputs: 3, groups: &[] };
    let refused =
        |samples, objective| SparseFiltering::storage_bytes(&samples, &objective).is_err();
    assert!(!refused(samples, case.objective));
    assert!(refused(Samples { values: &[], ..samples }, case.objective));
    assert!(refused(Samples { groups: &[Group::Flagged], ..samples }, case.objective));
    assert!(refused(samples, Objective::new(0)));
    assert!(refused(samples, Objective { activation: Activation::Tanh, ..case.objective }));
    assert!(refused(samples, Objective { tied: 3, ..case.objective }));
    assert!(refused(samples, Objective { lambda_a: -1.0, ..case.objective }));
    case.values[0] = f32::NAN;
    for machine in machines() {
        let result = case.with(machine, |mut it| it.evaluate(&case.weights, &mut [0.0; 6]));
        assert_eq!(result, Err(Error::NotFinite));
    }
}
