//! Seeded cases, awkward sizes, poisoned memory and comparisons.

use std::ops::{Deref, DerefMut};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use stmg_core::Activation;

use crate::reference::{Matrix, matrix};

/// The same cases on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(2024);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Sizes up to `most`, on both sides of every vector, tile, strip and panel.
pub fn sizes(most: usize) -> impl Strategy<Value = usize> + Clone {
    let blocks = [2, 4, 6, 8, 12, 16, 24, 32, 36, 48, 64, 96, 128, 192, 256, 512, 1024, 1600];
    let around = blocks.into_iter().flat_map(|block| [block - 1, block, block + 1]);
    select(around.filter(|&size| size <= most).collect::<Vec<_>>())
}

pub fn activations() -> impl Strategy<Value = Activation> {
    use Activation::{HardSigmoid, Relu, Sigmoid, SoftAbs, SquaredRelu, Tanh};
    select(&[Relu, Relu, SquaredRelu, SquaredRelu, Sigmoid, Tanh, SoftAbs, HardSigmoid][..])
}

/// A linear congruential generator of numbers that `f32` holds exactly.
pub struct Random(pub u64);

impl Random {
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        f64::from((low + (high - low) * (self.0 >> 40) as f64 / f64::from(1 << 24)) as f32)
    }

    /// Values between `-reach` and `reach`.
    pub fn matrix(&mut self, size: [usize; 2], reach: f64) -> Matrix {
        matrix(size, |_, _| self.between(-reach, reach))
    }
}

/// Row-major floats with `stride` between rows, and NaN in the gaps.
pub fn strided(rows: &Matrix, stride: usize) -> Vec<f32> {
    let value = |row: &[f64], at: usize| row.get(at).map_or(f32::NAN, |&value| value as f32);
    rows.iter().flat_map(|row| (0..stride).map(|at| value(row, at))).collect()
}

/// Bytes that start `offset` past a cache line. Read as floats, they are NaN at any alignment.
pub struct Poisoned {
    bytes: Vec<u8>,
    start: usize,
}

impl Poisoned {
    pub fn new(length: usize, offset: usize) -> Self {
        let mut bytes = vec![0xff; length + 64];
        let start = offset.wrapping_sub(bytes.as_ptr().addr()) % 64;
        bytes.truncate(start + length);
        Self { bytes, start }
    }

    pub fn copy_of(bytes: &[u8], offset: usize) -> Self {
        let mut copy = Self::new(bytes.len(), offset);
        copy.copy_from_slice(bytes);
        copy
    }
}

impl Deref for Poisoned {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

impl DerefMut for Poisoned {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..]
    }
}

/// Each value is within `share` of the largest expected one, or of 1 if that is more.
#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f64], share: f64, what: impl std::fmt::Display) {
    assert_eq!(actual.len(), expected.len(), "{what}: length");
    let allowed = share * expected.iter().fold(1.0, |most, value| value.abs().max(most));
    for (at, (&actual, expected)) in actual.iter().zip(expected).enumerate() {
        let error = (f64::from(actual) - expected).abs();
        assert!(error <= allowed, "{what}: value {at} is {actual}, not {expected} ± {allowed:.1e}");
    }
}
