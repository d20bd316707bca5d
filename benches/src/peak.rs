//! The most that one core can do: independent multiply-adds that touch no memory.

use stmg_core::Backend;
use stmg_core::internal::int8::Products;
use stmg_core::internal::peak_floats;

use crate::Workload;

/// The peak in `f32`, in 16-bit integers, and in bytes if the CPU has such a product.
pub fn workloads(backend: Backend) -> Vec<Workload> {
    const ROUNDS: usize = 100_000;
    let Products { pairs, bytes, .. } = Products::of(backend);
    let peaks = [("peak f32", peak_floats as fn(_, _) -> u64), ("peak i16", pairs.peak)];
    let peaks = peaks.into_iter().chain(bytes.map(|bytes| ("peak i8", bytes.peak)));
    let workload = |(name, peak): (_, fn(_, _) -> u64)| {
        Workload::new(name, peak(backend, ROUNDS), move || peak(backend, ROUNDS))
    };
    peaks.map(workload).collect()
}
