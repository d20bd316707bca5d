//! Ridge regression onto one-hot targets, one sample at a time.
//!
//! With X and Y centred, the weights solve `(XᵀX + λI) W = XᵀY`. The matrix is held as its packed
//! Cholesky factors `L D Lᵀ`, which each sample updates by rank one. So it stays positive definite
//! in `f32`, and solving needs no second matrix and leaves the learner able to go on.

use crate::kernels::elementwise::{add_scaled, dot};
use crate::simd::{Backend, Simd, dispatch, words};
use crate::storage::carve;

/// The score of a class with no sample.
const ABSENT: f32 = -1e3;

pub(super) const fn buffers(features: usize, classes: usize) -> [usize; 4] {
    let features = if classes == 0 { 0 } else { features };
    [classes, features, classes * features, features * (features + 1) / 2]
}

pub(super) struct Ridge<'a> {
    counts: &'a mut [u32],
    mean: &'a mut [f32],
    /// Classes × features. A class's column of XᵀY is `count · (class mean − mean)`.
    class_means: &'a mut [f32],
    /// Column after column: D's entry, then L's entries below the diagonal.
    factors: &'a mut [f32],
}

impl<'a> Ridge<'a> {
    pub fn new(features: usize, classes: usize, memory: &'a mut [f32]) -> Self {
        let [counts, mean, class_means, factors] = carve(memory, buffers(features, classes));
        Self { counts: bytemuck::cast_slice_mut(counts), mean, class_means, factors }
    }

    /// Sets λ, before the first sample.
    pub fn start(&mut self, penalty: f32) {
        let mut diagonal = 0;
        for length in (1..=self.mean.len()).rev() {
            self.factors[diagonal] = penalty;
            diagonal += length;
        }
    }

    fn samples(&self) -> f32 {
        self.counts.iter().map(|&count| u64::from(count)).sum::<u64>() as f32
    }

    /// Adds one sample, and overwrites its `features`.
    pub fn add(&mut self, features: &mut [f32], class: usize) {
        self.counts[class] = self.counts[class].saturating_add(1);
        let (all, own) = (1.0 / self.samples(), 1.0 / self.counts[class] as f32);
        let class_mean = &mut self.class_means[class * features.len()..];
        for ((value, mean), class_mean) in features.iter_mut().zip(&mut *self.mean).zip(class_mean)
        {
            *class_mean += (*value - *class_mean) * own;
            *value -= *mean;
            *mean += *value * all;
        }
        // Welford's update: XᵀX grows by (n − 1) / n times the square of the old deviation.
        dispatch!(Backend::default(), |s| add_rank_one(s, self.factors, 1.0 - all, features));
    }

    /// Writes one class's weights. Returns its bias, and its squared error with the penalty.
    pub fn solve(&self, class: usize, weights: &mut [f32]) -> (f32, f32) {
        let count = self.counts[class] as f32;
        let class_mean = &self.class_means[class * weights.len()..];
        for ((weight, mean), class_mean) in weights.iter_mut().zip(&*self.mean).zip(class_mean) {
            *weight = count * (class_mean - mean);
        }
        let share = count / self.samples();
        dispatch!(Backend::default(), |s| {
            let explained = substitute(s, self.factors, weights);
            (share - dot(s, weights, words(self.mean)), count * (1.0 - share) - explained)
        })
    }

    /// Writes the classes × classes that [`Self::discriminant`] mixes the class means by.
    ///
    /// The scatter within the classes is the whole less that of their means M, which have the counts
    /// N. So by Woodbury's identity, its inverse times M is `S⁻¹ M (I − N Mᵀ S⁻¹ M)⁻¹`.
    pub fn find_mixes(&self, mixes: &mut [f32], weights: &mut [f32]) {
        let classes = self.counts.len();
        // One wholly wrong sample is assumed, or a handful that fit well would give certainty.
        let one = 1.001 + 2.0 / self.samples();
        for (class, row) in mixes.chunks_exact_mut(classes).enumerate() {
            self.solve(class, weights);
            for (other, mix) in row.iter_mut().enumerate() {
                *mix = one * f32::from(other == class) - self.along(other, weights);
            }
        }
        // Gauss and Jordan's inversion in place. The matrix is similar to a positive definite one.
        for pivot in 0..classes {
            let inverse = 1.0 / core::mem::replace(&mut mixes[pivot * classes + pivot], 1.0);
            mixes[pivot * classes..][..classes].iter_mut().for_each(|mix| *mix *= inverse);
            for row in (0..classes).filter(|&row| row != pivot) {
                let factor = core::mem::take(&mut mixes[row * classes + pivot]);
                (0..classes).for_each(|at| {
                    mixes[row * classes + at] -= factor * mixes[pivot * classes + at]
                });
            }
        }
    }

    /// Writes one class's weights by linear discriminant analysis, and returns its bias. New samples
    /// miss by more than those that were fitted, so both are halved.
    pub fn discriminant(&self, class: usize, mixes: &[f32], weights: &mut [f32]) -> f32 {
        let (classes, count) = (self.counts.len(), self.samples());
        weights.fill(0.0);
        if self.counts[class] == 0 {
            return ABSENT;
        }
        for (other, means) in self.class_means.chunks_exact(weights.len()).enumerate() {
            let mix = 0.5 * count * mixes[other * classes + class];
            for ((weight, own), mean) in weights.iter_mut().zip(means).zip(&*self.mean) {
                *weight += mix * (own - mean);
            }
        }
        let centre = dispatch!(Backend::default(), |s| {
            substitute(s, self.factors, weights);
            dot(s, weights, words(self.mean))
        });
        0.5 * (libm::logf(self.counts[class] as f32 / count) - self.along(class, weights)) - centre
    }

    /// The product of `weights` and a class's mean, from the mean of all.
    fn along(&self, class: usize, weights: &[f32]) -> f32 {
        let means = self.class_means[class * weights.len()..].iter().zip(&*self.mean);
        weights.iter().zip(means).map(|(weight, (own, mean))| weight * (own - mean)).sum()
    }

    /// What the outputs are multiplied by, so that their softmax is near a probability.
    ///
    /// For normal errors that is one over their variance. New samples miss by more than those that
    /// were fitted, so half of it is taken. `weights` is scratch.
    pub fn inverse_temperature(&self, weights: &mut [f32]) -> f32 {
        let error: f32 = (0..self.counts.len()).map(|class| self.solve(class, weights).1).sum();
        // Targets sum to 1, so errors have one direction fewer than there are classes.
        let directions = (self.counts.len() - 1) as f32;
        // One wholly wrong sample is assumed, or a handful that fit well would give certainty.
        0.5 * directions * self.samples() / (error.max(0.0) + 2.0)
    }
}

/// `L D Lᵀ += weight · v vᵀ`, by method C1 of Gill, Golub, Murray and Saunders. Overwrites `v`.
#[inline(always)]
fn add_rank_one<S: Simd>(s: S, mut factors: &mut [f32], mut weight: f32, mut v: &mut [f32]) {
    while let [pivot, rest @ ..] = v {
        let (column, later) = factors.split_at_mut(1 + rest.len());
        let diagonal = column[0] + weight * *pivot * *pivot;
        add_scaled(s, rest, -*pivot, &column[1..]);
        add_scaled(s, &mut column[1..], weight * *pivot / diagonal, rest);
        weight *= column[0] / diagonal;
        column[0] = diagonal;
        (factors, v) = (later, rest);
    }
}

/// Replaces `b` by the `x` that solves `L D Lᵀ x = b`. Returns `b · x`.
#[inline(always)]
fn substitute<S: Simd>(s: S, factors: &[f32], b: &mut [f32]) -> f32 {
    let (mut start, mut product) = (0, 0.0);
    for index in 0..b.len() {
        let (value, length) = (b[index], b.len() - index);
        add_scaled(s, &mut b[index + 1..], -value, &factors[start + 1..]);
        b[index] = value / factors[start];
        product += value * b[index];
        start += length;
    }
    for index in (0..b.len()).rev() {
        start -= b.len() - index;
        b[index] -= dot(s, &b[index + 1..], words(&factors[start + 1..]));
    }
    product
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::vec::Vec;

    use super::*;

    /// At the optimum the gradient of `|X w + b − y|² + λ |w|²` is zero.
    #[test]
    fn the_solution_is_the_optimum_with_few_samples_or_many() {
        const FEATURES: usize = 37;
        const PENALTY: f64 = 0.5;
        let mut seed = 1_u32;
        let mut random = || {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 8) as f32 / (1 << 24) as f32
        };
        for count in [1, 5, 400] {
            let mut memory = std::vec![0.0; crate::storage::total(&buffers(FEATURES, 3))];
            let mut ridge = Ridge::new(FEATURES, 3, &mut memory);
            ridge.start(PENALTY as f32);
            // Far from zero and alike, as pooled responses are.
            let mut sample = |index: usize| -> [f32; FEATURES] {
                let shared = 10.0 + random();
                core::array::from_fn(|at| shared + random() + f32::from(at % 3 == index % 3))
            };
            let samples: Vec<_> = (0..count).map(&mut sample).collect();
            samples.iter().enumerate().for_each(|(index, x)| ridge.add(&mut x.clone(), index % 3));

            for class in 0..3 {
                let mut weights = [0.0; FEATURES];
                let (bias, error) = ridge.solve(class, &mut weights);
                let weights = weights.map(f64::from);
                let mut gradient = weights.map(|weight| PENALTY * weight);
                let mut loss: f64 = weights.iter().map(|weight| PENALTY * weight * weight).sum();
                let mut bias_gradient = 0.0;
                for (index, x) in samples.iter().enumerate() {
                    let output: f64 = x.iter().zip(weights).map(|(&x, w)| f64::from(x) * w).sum();
                    let miss = output + f64::from(bias) - f64::from(index % 3 == class);
                    gradient.iter_mut().zip(x).for_each(|(g, &x)| *g += miss * f64::from(x));
                    (loss, bias_gradient) = (loss + miss * miss, bias_gradient + miss);
                }
                let tolerance = 1e-4 * count as f64;
                assert!(gradient.iter().all(|g| g.abs() < tolerance), "{count}: {gradient:?}");
                assert!(bias_gradient.abs() < tolerance);
                assert!((loss - f64::from(error)).abs() < tolerance, "{loss} {error}");
            }
        }
    }
}
