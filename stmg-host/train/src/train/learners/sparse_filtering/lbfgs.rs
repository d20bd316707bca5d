//! Limited-memory BFGS on `f32` vectors, one step at a time.
//!
//! The line search asks for the weak Wolfe conditions only: the strong ones often cannot be met
//! across the kinks of an absolute value.

use std::collections::VecDeque;

/// The steps that are remembered.
const MEMORY: usize = 10;
/// The share of the first slope's promise that a step must deliver.
const DECREASE: f64 = 1e-4;
/// A step is too short while the slope is still this share of the first.
const CURVATURE: f64 = 0.9;
const MAX_TRIALS: usize = 12;
/// With nothing remembered, the first trial moves by this share of the position's length.
const FIRST_STEP: f64 = 0.1;

/// A position, with the function's gradient and value there.
pub(super) struct Point<V> {
    pub position: Vec<f32>,
    gradient: Vec<f32>,
    pub loss: f64,
    /// Whatever else the function tells.
    pub details: V,
}

/// Gives the loss at a position and writes its gradient, or gives `None` if they are not finite.
pub(super) trait Function<V>: FnMut(&[f32], &mut [f32]) -> Option<(f64, V)> {}

impl<V, F: FnMut(&[f32], &mut [f32]) -> Option<(f64, V)>> Function<V> for F {}

impl<V> Point<V> {
    fn at(position: Vec<f32>, function: &mut impl Function<V>) -> Option<Self> {
        let mut gradient = vec![0.0; position.len()];
        let (loss, details) = function(&position, &mut gradient)?;
        Some(Self { position, gradient, loss, details })
    }
}

/// One remembered step.
struct Pair {
    step: Vec<f32>,
    gradient_change: Vec<f32>,
    /// Their dot product.
    curvature: f64,
}

pub(super) struct Lbfgs<V> {
    pub point: Point<V>,
    pairs: VecDeque<Pair>,
}

impl<V> Lbfgs<V> {
    /// `None` if the function is not finite at `start`.
    pub fn new(start: Vec<f32>, function: &mut impl Function<V>) -> Option<Self> {
        Some(Self { point: Point::at(start, function)?, pairs: VecDeque::new() })
    }

    /// Moves downhill and returns the point that it left, or `None` if it finds no lower one.
    pub fn step(&mut self, function: &mut impl Function<V>) -> Option<Point<V>> {
        let mut next = self.search(function);
        if next.is_none() && !self.pairs.is_empty() {
            self.pairs.clear();
            next = self.search(function);
        }
        let left = std::mem::replace(&mut self.point, next?);
        let step = moved(&self.point.position, -1.0, &left.position);
        let gradient_change = moved(&self.point.gradient, -1.0, &left.gradient);
        let curvature = dot(&step, &gradient_change);
        if curvature > 0.0 {
            self.pairs.truncate(MEMORY - 1);
            self.pairs.push_front(Pair { step, gradient_change, curvature });
        }
        Some(left)
    }

    /// The gradient times the estimate of the inverse Hessian: the two-loop recursion.
    fn uphill(&self) -> Vec<f32> {
        let Point { position, gradient, .. } = &self.point;
        let mut direction = gradient.clone();
        let mut shares = Vec::new();
        for pair in &self.pairs {
            let share = dot(&pair.step, &direction) / pair.curvature;
            add_scaled(&mut direction, -share, &pair.gradient_change);
            shares.push(share);
        }
        let scale = match self.pairs.front() {
            Some(last) => last.curvature / dot(&last.gradient_change, &last.gradient_change),
            None => FIRST_STEP * (dot(position, position) / dot(gradient, gradient)).sqrt(),
        };
        direction.iter_mut().for_each(|value| *value *= scale as f32);
        for (pair, share) in self.pairs.iter().zip(shares).rev() {
            let correction = share - dot(&pair.gradient_change, &direction) / pair.curvature;
            add_scaled(&mut direction, correction, &pair.step);
        }
        direction
    }

    /// Lengthens or shortens the step until it is neither too short nor too long.
    fn search(&self, function: &mut impl Function<V>) -> Option<Point<V>> {
        let (start, uphill) = (&self.point, self.uphill());
        let descent = dot(&start.gradient, &uphill);
        if !descent.is_finite() || descent <= 0.0 {
            return None;
        }
        let (mut too_short, mut too_long, mut length) = (0.0, f64::INFINITY, 1.0);
        let mut lower = None;
        for _ in 0..MAX_TRIALS {
            match Point::at(moved(&start.position, -length, &uphill), function) {
                Some(trial) if trial.loss < start.loss - DECREASE * length * descent => {
                    if dot(&trial.gradient, &uphill) <= CURVATURE * descent {
                        return Some(trial);
                    }
                    (too_short, lower) = (length, Some(trial));
                }
                _ => too_long = length,
            }
            length = (too_short + 0.4 * (too_long - too_short)).min(4.0 * length);
        }
        lower
    }
}

/// Summed in `f64`, in lanes that the compiler can keep in vectors.
fn dot(a: &[f32], b: &[f32]) -> f64 {
    let product = |(&a, &b): (&f32, &f32)| f64::from(a) * f64::from(b);
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        lanes.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, pair)| *sum += product(pair));
    }
    lanes.into_iter().chain(a_tail.iter().zip(b_tail).map(product)).sum()
}

fn add_scaled(to: &mut [f32], scale: f64, from: &[f32]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += scale as f32 * from);
}

fn moved(start: &[f32], scale: f64, direction: &[f32]) -> Vec<f32> {
    let mut end = start.to_vec();
    add_scaled(&mut end, scale, direction);
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minimise(start: &[f32], steps: usize, mut function: impl Function<()>) -> Vec<f32> {
        let mut lbfgs = Lbfgs::new(start.to_vec(), &mut function).unwrap();
        for _ in 0..steps {
            let Some(left) = lbfgs.step(&mut function) else { break };
            assert!(lbfgs.point.loss < left.loss);
        }
        lbfgs.point.position
    }

    #[test]
    fn follows_rosenbrocks_valley_in_few_steps() {
        let end = minimise(&[-1.2, 1.0], 50, |at: &[f32], gradient: &mut [f32]| {
            let (along, across) = (1.0 - at[0], at[1] - at[0] * at[0]);
            gradient.copy_from_slice(&[-2.0 * along - 400.0 * at[0] * across, 200.0 * across]);
            Some((f64::from(along * along + 100.0 * across * across), ()))
        });
        assert!(end.iter().all(|value| (value - 1.0).abs() < 1e-3), "{end:?}");
    }

    #[test]
    fn backs_away_from_where_the_function_is_not_finite() {
        let end = minimise(&[30.0; 11], 40, |at: &[f32], gradient: &mut [f32]| {
            gradient.iter_mut().zip(at).for_each(|(slope, x)| *slope = 1.0 - 1.0 / x);
            let loss: f64 = at.iter().map(|&x| f64::from(x) - f64::from(x).ln()).sum();
            loss.is_finite().then_some((loss, ()))
        });
        assert!(end.iter().all(|value| (value - 1.0).abs() < 1e-3), "{end:?}");
    }
}
