//! The inhibitor, which shares out the wins.

use crate::kernels::PANEL;
use crate::kernels::top_k::{Scores, top_k};
use crate::simd::{Backend, Simd, dispatch};
use crate::storage::{carve, total};

/// `a = a₀ + wins · δ` for each filter. The wins are integers: added up in `f32`, a small δ would
/// be rounded away.
#[derive(Debug)]
pub struct Inhibitor<'a> {
    filters: usize,
    step: f32,
    /// Where the last row's winners ended. It only speeds up the search for the next.
    threshold: f32,
    start: &'a mut [f32],
    /// The bits of `i32` counts.
    wins: &'a mut [f32],
    scores: &'a mut [f32],
    winners: &'a mut [u64],
}

impl<'a> Inhibitor<'a> {
    const fn buffers(filters: usize) -> [usize; 4] {
        let length = filters.next_multiple_of(PANEL);
        [length, length, length, crate::simd::padded(length / 32)]
    }

    /// The floats that [`Inhibitor::new`] takes.
    pub const fn memory(filters: usize) -> usize {
        total(&Self::buffers(filters))
    }

    /// An inhibitor at zero that rises by `step` with each win. `memory` is aligned to 8 bytes.
    pub fn new(filters: usize, step: f32, memory: &'a mut [f32]) -> Self {
        let [start, wins, scores, winners] = carve(memory, Self::buffers(filters));
        let winners = &mut bytemuck::cast_slice_mut(winners)[..filters.div_ceil(PANEL)];
        let mut inhibitor = Self { filters, step, threshold: 0.5, start, wins, scores, winners };
        inhibitor.reset();
        inhibitor
    }

    /// Returns to zero, as each epoch does.
    pub fn reset(&mut self) {
        let (real, padding) = self.start.split_at_mut(self.filters);
        real.fill(0.0);
        padding.fill(f32::INFINITY);
        self.wins.fill(0.0);
        self.scores.fill(0.0);
    }

    /// a₀, for each filter.
    pub fn start(&mut self) -> &mut [f32] {
        &mut self.start[..self.filters]
    }

    /// The wins of each filter since the last reset.
    pub fn wins(&mut self) -> &mut [i32] {
        bytemuck::cast_slice_mut(&mut self.wins[..self.filters])
    }

    /// The inhibitor of one filter.
    pub fn value(&self, filter: usize) -> f32 {
        self.start[filter] + self.wins[filter].to_bits() as f32 * self.step
    }

    /// The `k` largest of `similarity − a`, one bit a filter. Their inhibitors rise.
    pub fn choose(&mut self, backend: Backend, similarity: &[f32], k: usize) -> &[u64] {
        self.scores[..self.filters].copy_from_slice(similarity);
        dispatch!(backend, |s| {
            self.select(s, k);
            self.raise(s);
        });
        self.winners
    }

    /// Where the next row of similarities goes.
    #[inline(always)]
    pub(super) fn row(&mut self) -> &mut [Scores] {
        self.scores.as_chunks_mut().0
    }

    /// The winners: the `k` largest of [`Inhibitor::row`] − a, one bit a filter.
    #[inline(always)]
    pub(super) fn select<S: Simd>(&mut self, s: S, k: usize) -> &[u64] {
        let inhibitors = self.start.chunks_exact(S::LANES).zip(self.wins.chunks_exact(S::LANES));
        for (score, (start, wins)) in self.scores.chunks_exact_mut(S::LANES).zip(inhibitors) {
            let a = s.mul_add(s.int_to_float(s.load(wins)), s.splat(self.step), s.load(start));
            s.store(s.sub(s.load(score), a), score);
        }
        let scores = self.scores.as_chunks().0;
        self.threshold = top_k(s, (scores, self.filters), k, self.threshold, self.winners);
        self.winners
    }

    /// Adds δ to the inhibitors of the last winners.
    #[inline(always)]
    pub(super) fn raise<S: Simd>(&mut self, s: S) {
        for (wins, &winners) in self.wins.as_chunks_mut::<PANEL>().0.iter_mut().zip(&*self.winners)
        {
            if winners == 0 {
                continue;
            }
            for (v, wins) in wins.chunks_exact_mut(S::LANES).enumerate() {
                let won = s.mask_of_bits((winners >> (v * S::LANES)) as u32);
                s.store(s.add_int(s.load(wins), s.select(won, s.splat_int(1), s.zero())), wins);
            }
        }
    }
}
