//! The most that one core can do: independent multiply-adds that touch no memory.

use stmg_core::Backend;
use stmg_core::internal::{peak_floats, peak_pairs};

use crate::Workload;

/// The peak in `f32`, and in 16-bit integers.
pub fn workloads(backend: Backend) -> [Workload; 2] {
    const ROUNDS: usize = 100_000;
    [("peak f32", peak_floats as fn(_, _) -> u64), ("peak i16", peak_pairs)].map(|(name, peak)| {
        Workload::new(name, peak(backend, ROUNDS), move || peak(backend, ROUNDS))
    })
}
