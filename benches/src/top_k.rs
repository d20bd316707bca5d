//! Choosing the winners among 1600 filters, with the inhibitor, in three ways.

use std::hint::black_box;

use stmg_core::Backend;
use stmg_core::internal::Inhibitor;

use crate::learning::{PATCHES, SIZE};
use crate::{Workload, aligned, noise};

/// The rows in one run: too many for the branch predictor to learn by heart.
pub const ROWS: usize = 256;

/// Rescaled cosines, a row for each patch.
fn similarities() -> &'static [f32] {
    let (mut noise, rows) = (noise(), aligned(ROWS * SIZE.filters));
    rows.fill_with(|| 0.5 + 0.1 * noise());
    rows
}

fn inhibitor_step(k: usize) -> f32 {
    SIZE.filters as f32 / (k * PATCHES) as f32
}

/// The core's way.
pub fn workload(backend: Backend, k: usize) -> Workload {
    let (rows, memory) = (similarities(), aligned(Inhibitor::memory(SIZE.filters)));
    let mut inhibitor = Inhibitor::new(SIZE.filters, inhibitor_step(k), memory);
    Workload::new("stmg", 0, move || {
        inhibitor.reset();
        rows.chunks(SIZE.filters).for_each(|row| _ = black_box(inhibitor.choose(backend, row, k)));
    })
}

/// The standard library's two ways.
pub fn peers(k: usize) -> [Workload; 2] {
    [
        peer("sort_unstable", k, |keys, _| keys.sort_unstable()),
        peer("select_nth_unstable", k, |keys, k| _ = keys.select_nth_unstable(k - 1)),
    ]
}

/// A score and its index make one integer key, which is the fastest thing to compare.
fn peer(name: &'static str, k: usize, best_first: fn(&mut [u64], usize)) -> Workload {
    let (rows, mut keys, mut inhibitor) = (similarities(), Vec::new(), vec![0.0; SIZE.filters]);
    let key = |((similarity, a), index): ((&f32, &f32), u32)| {
        // Positive floats are in the order of their bits.
        u64::from((2.0 - (similarity - a)).to_bits()) << 32 | u64::from(index)
    };
    Workload::new(name, 0, move || {
        inhibitor.fill(0.0);
        for row in rows.chunks(SIZE.filters) {
            keys.clear();
            keys.extend(row.iter().zip(&inhibitor).zip(0..SIZE.filters as u32).map(key));
            best_first(&mut keys, k);
            keys[..k].iter().for_each(|&key| inhibitor[key as u32 as usize] += inhibitor_step(k));
        }
        black_box(&inhibitor);
    })
}
