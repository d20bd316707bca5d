//! The workloads that criterion and the speed table both time.

pub mod chip;
pub mod conv_pool;
pub mod filters;
pub mod learning;
pub mod model;
pub mod peak;
pub mod sparse_filtering;
pub mod top_k;

use std::time::{Duration, Instant};

/// Some work that can be repeated.
pub struct Workload {
    /// What it is.
    pub name: &'static str,
    /// The multiply-adds of one run, counted as the plain formula has them.
    pub multiply_adds: u64,
    /// Runs it once, and returns the time of the part that counts.
    pub run: Box<dyn FnMut() -> Duration>,
}

impl Workload {
    /// A workload in which all of `job` counts.
    pub fn new<R>(
        name: &'static str,
        multiply_adds: u64,
        mut job: impl FnMut() -> R + 'static,
    ) -> Self {
        Self { name, multiply_adds, run: Box::new(move || time(&mut job)) }
    }
}

/// How long `job` takes.
pub fn time<R>(job: impl FnOnce() -> R) -> Duration {
    let start = Instant::now();
    std::hint::black_box(job());
    start.elapsed()
}

/// Zeroed memory on a cache line, which lasts as long as the benchmark does.
pub fn aligned<T: bytemuck::Pod>(length: usize) -> &'static mut [T] {
    let bytes = vec![0u8; length * size_of::<T>() + 64].leak();
    let start = bytes.as_ptr().align_offset(64);
    bytemuck::cast_slice_mut(&mut bytes[start..][..length * size_of::<T>()])
}

/// Seeded numbers on a bell curve, with a mean of 0 and a deviation of 1.
pub fn noise() -> impl FnMut() -> f32 {
    let mut state = 1u64;
    let mut uniform = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as f32 / (1 << 24) as f32
    };
    move || (0..12).map(|_| uniform()).sum::<f32>() - 6.0
}
