//! Sparse target matrix generation, after Zhao, Guo and Yan (2018). The line numbers are theirs.
//!
//! D has N patches, one a row, and W has Nh filters, one a column. A batch has Nb patches.
//!
//! ```text
//! Algorithm 1: the targets T of a batch D, from the filters W and their inhibitor a
//!  1  S[i, j] ← the cosine of patch i and filter j
//!  2  S ← (S − min S) / (max S − min S)
//!  3  T ← 0
//!  4  δ ← 1 / ((1 − p) N), for a sparseness p
//!  5  for each patch n, in order
//!  6      s ← row n of S
//!  7      t ← row n of T
//!  8      k ← (1 − p) Nh
//!  9      rank the filters by s − a
//! 10      winners ← the k highest
//! 11      t[winners] ← 1
//! 12      a[winners] ← a[winners] + δ
//! 13  end
//! 14  turn T's ones and zeros into the activation's active and inactive values
//! 15  return T
//!
//! Algorithm 2: learning Γ = (W, b), at the rate η
//!  1  Γ ← small normal values
//!  2  repeat
//!  3      shuffle the patches
//!  4      a ← 0
//!  5      ⌊N / Nb⌋ times
//!  6          D ← the next batch
//!  7          H ← f(D W + b)
//!  8          T, a ← Algorithm 1
//!  9          G ← the gradient of ‖H − T‖² by Γ
//! 10          Γ ← Γ − η G
//! 11      end
//! 12  until the loss stops falling
//! ```
//!
//! [`Stmg::step`] is lines 7 to 10 of Algorithm 2. The loops around it are the caller's, who has
//! the patches. Only `D W` is stored, and S and H are made from it as they are read. T is one bit
//! a filter. The loss is divided by 2 Nb, so that one rate suits every size of batch.

use super::inhibitor::Inhibitor;
pub use super::layout::Dimensions;
use super::layout::{Batch, PART_ROWS, Panel, Tile};
use super::rule::Rule;
use super::similarity::Tiles;
use super::update::Column;
use crate::Error;
use crate::error::{check_length, require};
use crate::kernels::PANEL;
use crate::kernels::elementwise::dot;
use crate::parallel::{Join, map_pairs, one_after_the_other};
use crate::simd::{Backend, MAX_LANES, Simd, dispatch, padded, words};
use crate::storage::{bytes_for, carve, floats_in, total};

/// The patches are first read when they are measured, so that asks for those this far ahead.
const AHEAD: usize = 8;

/// A bank of filters that learns by STMG, in the caller's storage. Matrices are row by row: patches
/// × values, values × filters, and patches × filters.
///
/// ```
/// use stmg_core::algorithms::{Dimensions, Rule, Stmg};
///
/// let size = Dimensions { patch: 2, filters: 2, batch: 2 };
/// let mut storage = vec![0; Stmg::storage_bytes(size)?];
/// let mut stmg = Stmg::new(size, Rule::new(1, 100), &mut storage)?;
/// stmg.set_filters(&[0.1, 0.05, 0.05, 0.1], &[0.0; 2])?;
///
/// // Algorithm 1: each patch is won by the filter that is most like it.
/// let (patches, mut targets) = ([1.0, 0.0, 0.0, 1.0], [0.0; 4]);
/// stmg.targets(&patches, &mut targets)?;
/// assert_eq!(targets, [1.0, 0.0, 0.0, 1.0]);
///
/// // Algorithm 2: the outputs come to be the targets.
/// let losses = [(); 5].map(|()| stmg.epoch(&patches.repeat(50)).unwrap());
/// assert!(losses[4] < 0.01 * losses[0]);
/// let (mut weights, mut biases) = ([0.0; 4], [0.0; 2]);
/// stmg.filters(&mut weights, &mut biases)?;
/// assert!((weights[0] + biases[0] - 1.0).abs() < 0.01);
/// # Ok::<(), stmg_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Stmg<'a> {
    dimensions: Dimensions,
    rule: Rule,
    /// The instructions to use.
    #[doc(hidden)]
    pub backend: Backend,
    /// The threads to use.
    #[doc(hidden)]
    pub join: Join,
    /// a.
    #[doc(hidden)]
    pub inhibitor: Inhibitor<'a>,
    panels: &'a mut [f32],
    tiles: &'a mut [f32],
    inverse_patch_lengths: &'a mut [f32],
}

impl<'a> Stmg<'a> {
    const fn buffers(dimensions: Dimensions) -> [usize; 4] {
        let tiles = dimensions.part_memory().saturating_mul(dimensions.parts());
        [
            dimensions.panels_memory(),
            tiles,
            Inhibitor::memory(dimensions.filters),
            padded(dimensions.batch),
        ]
    }

    /// The exact storage that [`Stmg::new`] takes.
    pub const fn storage_bytes(dimensions: Dimensions) -> Result<usize, Error> {
        const LIMIT: usize = 1 << 20;
        let Dimensions { patch, filters, batch } = dimensions;
        require!(patch >= 1 && patch <= LIMIT, "patch", "must have 1 to 1,048,576 values");
        require!(filters >= 1 && filters <= LIMIT, "filters", "must be from 1 to 1,048,576");
        require!(batch >= 1 && batch <= LIMIT, "batch", "must be from 1 to 1,048,576");
        let bytes = bytes_for(total(&Self::buffers(dimensions)));
        require!(bytes <= i32::MAX as usize, "batch", "times the filters must fit in 2 GiB");
        Ok(bytes)
    }

    /// A bank whose weights are all zero: set them before the first step.
    pub fn new(dimensions: Dimensions, rule: Rule, storage: &'a mut [u8]) -> Result<Self, Error> {
        Self::storage_bytes(dimensions)?;
        rule.check(dimensions.filters)?;
        let buffers = Self::buffers(dimensions);
        let memory = floats_in(storage, total(&buffers))?;
        memory.fill(0.0);
        let [panels, tiles, inhibitor, lengths] = carve(memory, buffers);
        // Algorithm 1, line 4: δ is the same for every batch.
        let delta = rule.inhibitor_step(dimensions.filters);
        Ok(Self {
            dimensions,
            rule,
            backend: Backend::default(),
            join: one_after_the_other,
            inhibitor: Inhibitor::new(dimensions.filters, delta, inhibitor),
            panels,
            tiles,
            inverse_patch_lengths: &mut lengths[..dimensions.batch],
        })
    }

    /// Sets W and b. Algorithm 2 starts from small random values.
    pub fn set_filters(&mut self, weights: &[f32], biases: &[f32]) -> Result<(), Error> {
        let filters = self.check_filters(weights, biases)?;
        (0..).zip(weights).for_each(|(at, &it)| *self.weight(at / filters, at % filters) = it);
        (0..).zip(biases).for_each(|(at, &it)| *self.bias(at) = it);
        Ok(())
    }

    /// Writes W and b.
    pub fn filters(&mut self, weights: &mut [f32], biases: &mut [f32]) -> Result<(), Error> {
        let filters = self.check_filters(weights, biases)?;
        (0..).zip(weights).for_each(|(at, it)| *it = *self.weight(at / filters, at % filters));
        (0..).zip(biases).for_each(|(at, it)| *it = *self.bias(at));
        Ok(())
    }

    fn check_filters(&self, weights: &[f32], biases: &[f32]) -> Result<usize, Error> {
        let Dimensions { patch, filters, .. } = self.dimensions;
        check_length("weight", patch * filters, weights.len())?;
        check_length("bias", filters, biases.len()).map(|()| filters)
    }

    /// Algorithm 1 on one batch: writes 1 for each winner, and else the activation's inactive value.
    /// The inhibitor rises from call to call, until an [epoch](Self::epoch) starts.
    pub fn targets(&mut self, patches: &[f32], out: &mut [f32]) -> Result<(), Error> {
        let Dimensions { patch, filters, batch } = self.dimensions;
        check_length("target", batch * filters, out.len())?;
        let range = self.respond(patches, patch)?;
        if !(range.1 - range.0).is_finite() || !patches.iter().all(|value| value.is_finite()) {
            return Err(Error::NotFinite);
        }
        self.generate_targets(range);
        for (at, target) in out.iter_mut().enumerate() {
            let has_won = self.won(at / filters, at % filters);
            *target = if has_won { 1.0 } else { self.rule.activation.inactive() };
        }
        Ok(())
    }

    /// One epoch of Algorithm 2, lines 4 to 11, over the whole batches in `patches`, which the caller
    /// has shuffled. Returns their mean loss.
    pub fn epoch(&mut self, patches: &[f32]) -> Result<f32, Error> {
        let Dimensions { patch, batch, .. } = self.dimensions;
        let batches = patches.chunks_exact(batch.saturating_mul(patch));
        require!(
            batches.len() > 0 && patches.len().is_multiple_of(patch),
            "patches",
            "must be whole, and fill a batch"
        );
        self.inhibitor.reset();
        let count = batches.len() as f32;
        batches.map(|batch| Ok(self.step(batch, patch)? / count)).sum()
    }

    /// Algorithm 2, lines 7 to 10, on a batch whose patches start `stride` apart. Returns the loss
    /// before the step.
    pub fn step(&mut self, patches: &[f32], stride: usize) -> Result<f32, Error> {
        // 7: H ← f(D W + b).
        let range = self.respond(patches, stride)?;
        let (setup, size) = (self.setup(), self.dimensions.part_memory());
        let Self { inhibitor, panels, tiles, inverse_patch_lengths, join, .. } = self;
        let batch = Batch { values: patches, stride, inverse_lengths: inverse_patch_lengths };
        // 8: T, a ← Algorithm 1.
        let mut compete = |part, tiles: &mut [f32]| {
            setup.compete(inhibitor, &mut tiles[..size], batch.part(part).inverse_lengths, range);
        };
        compete(0, tiles);
        let mut squared_error = 0.0;
        for part in 0..setup.dimensions.parts() {
            let (done, later) = tiles.split_at_mut((part + 1) * size);
            // 9, 10: Γ ← Γ − η G.
            let mut descend = || squared_error += setup.descend(panels, (part, done), batch);
            // Algorithm 1 takes the patches in order, on one thread. The others follow a part behind.
            match later {
                [] => descend(),
                _ => join(&mut || compete(part + 1, later), &mut descend),
            }
        }
        let loss = setup.loss(squared_error);
        if loss.is_finite() { Ok(loss) } else { Err(Error::NotFinite) }
    }

    /// `D W`, which gives both S (Algorithm 1, line 1) and H (Algorithm 2, line 7). Returns min S
    /// and max S.
    #[doc(hidden)]
    pub fn respond(&mut self, patches: &[f32], stride: usize) -> Result<(f32, f32), Error> {
        let Dimensions { patch, batch, .. } = self.dimensions;
        require!(stride >= patch, "stride", "must be at least the length of a patch");
        check_length("batch", batch.saturating_mul(stride), patches.len())?;
        dispatch!(self.backend, |s| {
            let rows = patches.chunks_exact(stride).zip(&mut *self.inverse_patch_lengths);
            for (at, (row, inverse)) in rows.enumerate() {
                if let Some(ahead) = patches.get((at + AHEAD) * stride..(at + AHEAD + 1) * stride) {
                    ahead.iter().step_by(MAX_LANES).for_each(|line| s.prefetch(line));
                }
                let squares = dot(s, &row[..patch], words(row));
                *inverse = if squares > 0.0 { 1.0 / libm::sqrtf(squares) } else { 0.0 };
            }
        });
        let Setup { dimensions, rule, backend, join } = self.setup();
        let batch = Batch { values: patches, stride, inverse_lengths: self.inverse_patch_lengths };
        let widest = |a: (f32, f32), b: (f32, f32)| (a.0.min(b.0), a.1.max(b.1));
        let mut range = (f32::INFINITY, f32::NEG_INFINITY);
        for (part, tiles) in self.tiles.chunks_mut(dimensions.part_memory()).enumerate() {
            let respond = |index, [panel, tile]: [&mut [f32]; 2]| {
                let panel = Panel::new(dimensions, index, panel);
                let mut tile = Tile::new(dimensions, panel.filters, tile);
                dispatch!(backend, |s| tile.respond(s, &rule, &panel, batch.part(part)))
            };
            let memory = (0, [&mut *self.panels, tiles]);
            range = widest(range, map_pairs(join, memory, dimensions.chunks(), &respond, widest));
        }
        Ok(range)
    }

    /// Algorithm 1, lines 2 to 13, from the range that [`Stmg::respond`] gave.
    #[doc(hidden)]
    pub fn generate_targets(&mut self, range: (f32, f32)) {
        let setup = self.setup();
        let parts = self.tiles.chunks_mut(self.dimensions.part_memory());
        for (tiles, lengths) in parts.zip(self.inverse_patch_lengths.chunks(PART_ROWS)) {
            setup.compete(&mut self.inhibitor, tiles, lengths, range);
        }
    }

    /// Algorithm 2, lines 9 and 10, which reads T as Algorithm 1's line 14 has it. Returns the loss.
    #[doc(hidden)]
    pub fn descend(&mut self, patches: &[f32], stride: usize) -> f32 {
        let setup = self.setup();
        let batch = Batch { values: patches, stride, inverse_lengths: self.inverse_patch_lengths };
        let descend = |part| setup.descend(self.panels, (part, self.tiles), batch);
        setup.loss((0..setup.dimensions.parts()).map(descend).sum())
    }

    /// `W[value, filter]`.
    #[doc(hidden)]
    pub fn weight(&mut self, value: usize, filter: usize) -> &mut f32 {
        let panel = self.panel_of(filter);
        &mut panel.weights[value * panel.width + filter % PANEL]
    }

    /// `b[filter]`.
    #[doc(hidden)]
    pub fn bias(&mut self, filter: usize) -> &mut f32 {
        &mut self.panel_of(filter).bias[filter % PANEL]
    }

    /// `S[patch, filter]` before rescaling, between [`Stmg::respond`] and [`Stmg::descend`].
    #[doc(hidden)]
    pub fn similarity(&mut self, patch: usize, filter: usize) -> f32 {
        let (rule, backend, inverse) = (self.rule, self.backend, self.inverse_patch_lengths[patch]);
        let (tile, row) = (self.tile_of(patch, filter), patch % PART_ROWS);
        dispatch!(backend, |s| {
            let lane = filter % lanes(s);
            s.lanes(tile.similarity(s, &rule, row, filter % PANEL - lane, inverse), 0.0)[lane]
        })
    }

    /// Whether `filter` won `patch` of the last batch.
    #[doc(hidden)]
    pub fn won(&mut self, patch: usize, filter: usize) -> bool {
        self.tile_of(patch, filter).targets[patch % PART_ROWS] >> (filter % PANEL) & 1 == 1
    }

    fn panel_of(&mut self, filter: usize) -> Panel<'_> {
        let (dimensions, index) = (self.dimensions, filter / PANEL);
        Panel::new(dimensions, index, &mut self.panels[index * dimensions.chunks()[0]..])
    }

    fn tile_of(&mut self, patch: usize, filter: usize) -> Tile<'_> {
        let (dimensions, index) = (self.dimensions, filter / PANEL);
        let start = patch / PART_ROWS * dimensions.part_memory() + index * dimensions.chunks()[1];
        Tile::new(dimensions, dimensions.filters_of(index), &mut self.tiles[start..])
    }

    fn setup(&self) -> Setup {
        let Self { dimensions, rule, backend, join, .. } = *self;
        Setup { dimensions, rule, backend, join }
    }
}

/// What stays the same through a step.
#[derive(Clone, Copy)]
struct Setup {
    dimensions: Dimensions,
    rule: Rule,
    backend: Backend,
    join: Join,
}

impl Setup {
    /// Algorithm 1, lines 2 to 13, on the tiles of one part of the batch.
    fn compete(
        &self,
        inhibitor: &mut Inhibitor,
        memory: &mut [f32],
        inverse_patch_lengths: &[f32],
        (min, max): (f32, f32),
    ) {
        let (rule, mut tiles) = (&self.rule, Tiles { dimensions: self.dimensions, memory });
        // 2: S ← (S − min) · scale, as each row is read. Line 3 is not needed: 11 writes whole rows.
        let scale = if max > min { 1.0 / (max - min) } else { 0.0 };
        dispatch!(self.backend, |simd| {
            // 5: for each patch n, in order.
            for (n, &inverse_length) in inverse_patch_lengths.iter().enumerate() {
                // 6: s ← row n of S.
                let s = inhibitor.row();
                tiles.similarities(simd, rule, (n, inverse_length), (min, scale), s);
                // 8: k ← (1 − p) Nh, which `Rule::winners_at` has rounded.
                let k = rule.winners;
                // 9, 10: winners ← the k highest of s − a.
                let winners = inhibitor.select(simd, k);
                // 7, 11: t[winners] ← 1, in row n of T.
                tiles.set_targets(n, winners);
                // 12: a[winners] ← a[winners] + δ.
                inhibitor.raise(simd);
            }
        });
    }

    /// One part's share of Algorithm 2, lines 9 and 10. Returns its `‖H − T‖²`.
    fn descend(&self, panels: &mut [f32], (part, tiles): (usize, &mut [f32]), batch: Batch) -> f64 {
        let Self { dimensions, rule, backend, join } = *self;
        let (chunks, size) = (dimensions.chunks(), dimensions.part_memory());
        let (earlier, own) = tiles.split_at_mut(part * size);
        let descend = |index, [panel, own]: [&mut [f32]; 2]| {
            let earlier = earlier.get(index * chunks[1]..).unwrap_or_default();
            let tiles = Column { dimensions, part, earlier, own };
            let mut panel = Panel::new(dimensions, index, panel);
            dispatch!(backend, |s| panel.descend(s, &rule, batch, tiles))
        };
        map_pairs(join, (0, [panels, &mut own[..size]]), chunks, &descend, |a, b| a + b)
    }

    fn loss(&self, squared_error: f64) -> f32 {
        (squared_error / (2 * self.dimensions.batch) as f64) as f32
    }
}

#[inline(always)]
fn lanes<S: Simd>(_: S) -> usize {
    S::LANES
}
