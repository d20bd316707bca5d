//! Seeded random numbers, the same on every platform.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;

use crate::base::matrix::Matrix;

pub(crate) type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// Each step of training has a stream of its own, so that changing one leaves the others alone.
pub(crate) fn stream(seed: u64, step: &str) -> Random {
    let mix = |seed: u64, byte| Random::seed_from_u64(seed).random::<u64>() ^ u64::from(byte);
    Random::seed_from_u64(step.bytes().fold(seed, mix))
}

/// Normal values with mean 0 and this standard deviation.
pub(crate) fn normal(rows: usize, columns: usize, deviation: f32, random: &mut Random) -> Matrix {
    Matrix::from_fn(rows, columns, |_, _| deviation * random.sample::<f32, _>(StandardNormal))
}

/// `0..count` in a random order.
pub(crate) fn shuffled(count: usize, random: &mut Random) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.shuffle(random);
    order
}

/// Up to `most` of `0..count`, in a random order.
pub(crate) fn sampled(count: usize, most: usize, random: &mut Random) -> Vec<usize> {
    let mut chosen = shuffled(count, random);
    chosen.truncate(most);
    chosen
}
