//! The responses of filters to patches, and the similarities that the filters compete with.

use super::layout::{BLOCK_ROWS, Batch, Dimensions, Panel, Tile};
use super::rule::{Competition, Rule};
use crate::kernels::product::{Floats, Lhs, Output, multiply};
use crate::kernels::top_k::Scores;
use crate::kernels::{IS_CHIP, PANEL};
use crate::simd::{MAX_LANES, Simd, words};

impl Panel<'_> {
    /// One over each filter's length.
    #[inline(always)]
    fn measure<S: Simd>(&self, s: S, out: &mut [f32]) {
        out.fill(0.0);
        for row in self.weights.chunks_exact(self.width) {
            let squares = out.chunks_exact_mut(S::LANES);
            for (squares, weights) in squares.zip(row.chunks_exact(S::LANES)) {
                s.store(s.mul_add(s.load(weights), s.load(weights), s.load(squares)), squares);
            }
        }
        for lanes in out.chunks_exact_mut(S::LANES) {
            let has_length = s.at_least(s.load(lanes), s.splat(f32::MIN_POSITIVE));
            let inverse = s.div(s.splat(1.0), s.sqrt(s.load(lanes)));
            s.store(s.select(has_length, inverse, s.zero()), lanes);
        }
    }
}

impl Tile<'_> {
    /// Computes `D W` for a part of a batch. Returns the smallest and largest similarity.
    #[inline(always)]
    pub fn respond<S: Simd>(
        &mut self,
        s: S,
        rule: &Rule,
        panel: &Panel,
        batch: Batch,
    ) -> (f32, f32) {
        match rule.competition {
            Competition::Output => self.terms.copy_from_slice(panel.bias),
            _ => panel.measure(s, self.terms),
        }
        let (mut low, mut high) = (s.splat(f32::INFINITY), s.splat(f32::NEG_INFINITY));
        for (block, inverse_lengths) in batch.inverse_lengths.chunks(BLOCK_ROWS).enumerate() {
            let (first, rows, width) = (block * BLOCK_ROWS, inverse_lengths.len(), self.width);
            let patches = &batch.values[first * batch.stride..];
            let patches = Lhs::new(patches, rows, panel.patch, batch.stride);
            let out = &mut self.responses[first * width..];
            multiply::<S, Floats>(s, patches, words(panel.weights), width, out, Output::Replace);
            for column in (0..self.filters).step_by(S::LANES) {
                let (terms, mut own) = (s.load(&self.terms[column..]), (low, high));
                let mut responses = &self.responses[first * width..];
                rule.spelled_out(
                    #[inline(always)]
                    |rule| {
                        for &inverse_length in inverse_lengths {
                            let response = s.load(&responses[..width][column..]);
                            let found = similarity(s, rule, response, terms, inverse_length);
                            own = (s.min(own.0, found), s.max(own.1, found));
                            responses = &responses[width..];
                        }
                    },
                );
                let real = real_lanes(s, self.filters - column);
                (low, high) = (s.select(real, own.0, low), s.select(real, own.1, high));
            }
        }
        let smallest = s.lanes(low, 0.0)[..S::LANES].iter().fold(f32::INFINITY, |a, &b| a.min(b));
        (smallest, s.lanes(high, 0.0)[..S::LANES].iter().fold(f32::NEG_INFINITY, |a, &b| a.max(b)))
    }

    /// One vector of `S`, after [`Tile::respond`].
    #[inline(always)]
    pub fn similarity<S: Simd>(
        &self,
        s: S,
        rule: &Rule,
        row: usize,
        column: usize,
        inverse_patch_length: f32,
    ) -> S::Vector {
        let response = s.load(&self.responses[row * self.width..][..self.width][column..]);
        similarity(s, rule, response, s.load(&self.terms[column..]), inverse_patch_length)
    }

    /// Writes one patch's row of `(S − smallest) · scale`.
    #[inline(always)]
    fn rescaled_row<S: Simd>(
        &self,
        s: S,
        rule: &Rule,
        (row, inverse_patch_length): (usize, f32),
        (smallest, scale): (f32, f32),
        out: &mut Scores,
    ) {
        // The rows of many tiles are too many streams for the processor to follow by itself.
        if let Some(ahead) = self.responses.get((row + 2) * self.width..(row + 3) * self.width) {
            ahead.iter().step_by(MAX_LANES).for_each(|line| s.prefetch(line));
        }
        for column in (0..self.width).step_by(S::LANES) {
            let similarity = self.similarity(s, rule, row, column, inverse_patch_length);
            s.store(
                s.mul(s.sub(similarity, s.splat(smallest)), s.splat(scale)),
                &mut out[column..],
            );
        }
    }
}

/// The tiles of one part, across which a row of S or T runs.
pub(super) struct Tiles<'a> {
    pub dimensions: Dimensions,
    pub memory: &'a mut [f32],
}

impl Tiles<'_> {
    /// [`Tile::rescaled_row`], for all filters.
    #[inline(always)]
    pub fn similarities<S: Simd>(
        &mut self,
        s: S,
        rule: &Rule,
        patch: (usize, f32),
        range: (f32, f32),
        out: &mut [Scores],
    ) {
        rule.spelled_out(
            #[inline(always)]
            |rule| {
                self.each(
                    out.iter_mut(),
                    #[inline(always)]
                    |tile, out| tile.rescaled_row(s, rule, patch, range, out),
                );
            },
        );
    }

    /// Sets one patch's row of T.
    #[inline(always)]
    pub fn set_targets(&mut self, patch: usize, winners: &[u64]) {
        self.each(
            winners.iter(),
            #[inline(always)]
            |tile, &winners| tile.targets[patch] = winners,
        );
    }

    /// Gives `visit` each tile with one of `items`. Whole tiles get a loop of their own, in which
    /// their width is a constant.
    #[inline(always)]
    fn each<T>(&mut self, mut items: impl Iterator<Item = T>, mut visit: impl FnMut(Tile, T)) {
        let (dimensions, mut memory) = (self.dimensions, &mut *self.memory);
        let whole = if IS_CHIP { 0 } else { dimensions.filters / PANEL };
        for item in items.by_ref().take(whole) {
            let own;
            (own, memory) = memory.split_at_mut(dimensions.chunks()[1]);
            visit(Tile::new(dimensions, PANEL, own), item);
        }
        for ((own, item), index) in
            memory.chunks_mut(dimensions.chunks()[1]).zip(items).zip(whole..)
        {
            visit(Tile::new(dimensions, dimensions.filters_of(index), own), item);
        }
    }
}

/// The lanes of a vector that are not padding, with this many filters from its first on.
#[inline(always)]
pub(super) fn real_lanes<S: Simd>(s: S, filters: usize) -> S::Mask {
    s.mask_of_bits((1 << S::LANES.min(filters)) - 1)
}

#[inline(always)]
pub(super) fn magnitude<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    s.max(x, s.sub(s.zero(), x))
}

#[inline(always)]
fn similarity<S: Simd>(
    s: S,
    rule: &Rule,
    response: S::Vector,
    terms: S::Vector,
    inverse_patch_length: f32,
) -> S::Vector {
    let cosine = s.mul(s.mul(response, terms), s.splat(inverse_patch_length));
    match rule.competition {
        Competition::Cosine => cosine,
        Competition::EitherSign => magnitude(s, cosine),
        Competition::Output => rule.activation.apply(s, s.add(response, terms)),
    }
}
