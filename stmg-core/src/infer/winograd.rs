//! The narrow path at stride 1, by Winograd's minimal filtering.
//!
//! A patch is cut into squares of 3 × 3, which count as further channels. The map and the filters
//! are rounded once, and all that follows is exact. Contrast normalisation comes last: the filters
//! sum to exactly zero, so a patch's mean drops out, and its gain multiplies the answers.

use super::strip::Strip;
use crate::kernels::elementwise::dot;
use crate::kernels::winograd::{Line, TERMS, Terms, VECTORS, transform_filter, transform_input};
use crate::kernels::{PANEL, panel_width};
use crate::model::geometry::Geometry;
use crate::model::tensor::Tensor;
use crate::simd::{MAX_LANES, Simd, Word, outline, padded, words};

/// The length of a rounded filter, and of the longest rounded pixel. A transform is at most four
/// times that, which fits an `i16`.
pub(super) const LENGTH: f32 = 8175.0;

/// Up to these, four times a response is under `4 · 8303 · 57,289`, which fits an `i32`.
const MAX_PATCH: usize = 7;
const MAX_DEPTH: usize = 1 << 14;

/// The pairs of channels that a term sums over.
const fn pairs(geometry: &Geometry) -> usize {
    (geometry.stage.patch.div_ceil(3).pow(2) * geometry.input.channels).div_ceil(2)
}

/// The words from one term of a tile to the next, with room for a vector to spill.
const fn term_stride(geometry: &Geometry) -> usize {
    pairs(geometry) + MAX_LANES / 2
}

pub(super) const fn tile_words(geometry: &Geometry) -> usize {
    TERMS * term_stride(geometry)
}

/// Whether tiles are possible, and take fewer instructions than single patches.
pub(super) const fn pays(geometry: &Geometry) -> bool {
    const TRANSFORM: usize = 40;
    let [rows, columns] = [geometry.span(0, 0).end, geometry.span(1, 0).end];
    let tiles = (rows.div_ceil(2) * columns.div_ceil(2)) as u64;
    geometry.stage.stride == 1
        && geometry.stage.patch <= MAX_PATCH
        && geometry.depth <= MAX_DEPTH
        && tiles * ((TERMS * pairs(geometry) + TRANSFORM) as u64)
            < (rows * columns) as u64 * geometry.depth.div_ceil(2) as u64
}

/// What the integer 1 stands for in this map. Contrast normalisation would magnify the rounding of
/// a flat patch, so with it only a map of bytes will do.
#[inline(always)]
pub(super) fn map_step<S: Simd>(s: S, geometry: &Geometry, map: &[f32]) -> Option<f32> {
    let map = &map[..geometry.padded_input().values()];
    if geometry.stage.contrast_epsilon.is_some() {
        return map.iter().all(|&value| f32::from(value as u8) == value).then_some(1.0);
    }
    let mut longest_squared = f32::MIN_POSITIVE;
    for pixel in map.chunks_exact(geometry.input.channels) {
        longest_squared = longest_squared.max(dot(s, pixel, words(pixel)));
    }
    Some(libm::sqrtf(longest_squared) / LENGTH)
}

/// Rounds and transforms the input of each block of the strip.
#[inline(never)]
pub(super) fn load_tiles<S: Simd>(s: S, strip: &Strip, step: f32, tiles: &mut [f32]) {
    let (geometry, input) = (strip.geometry, strip.geometry.padded_input());
    let (squares, stride) = (geometry.stage.patch.div_ceil(3), 2 * term_stride(geometry));
    let tiles = bytemuck::cast_slice_mut::<_, i16>(tiles).chunks_exact_mut(TERMS * stride);
    outline!(
        s,
        for (block, tile) in strip.blocks.iter().zip(tiles) {
            for square in 0..squares * squares {
                let (y, x) = (block.y + square / squares * 3, block.x + square % squares * 3);
                // Whatever stands in for a pixel past the edge cancels, or goes to an unused answer.
                let rows = [0, 1, 2, 3].map(|dy| (y + dy).min(input.height - 1) * input.width);
                let columns = [0, 1, 2, 3].map(|dx| (x + dx).min(input.width - 1));
                for channel in (0..input.channels).step_by(S::LANES) {
                    let mut pixels = [[s.zero(); 4]; 4];
                    for (pixels, row) in pixels.iter_mut().zip(rows) {
                        for (pixel, column) in pixels.iter_mut().zip(columns) {
                            let at = (row + column) * input.channels + channel;
                            let values = s.load(&strip.map[at..at + S::LANES]);
                            *pixel = s.round_to_int(s.mul(values, s.splat(1.0 / step)));
                        }
                    }
                    for (term, &vector) in
                        transform_input(s, pixels).as_flattened().iter().enumerate()
                    {
                        let at = term * stride + square * input.channels + channel;
                        s.store_int_as_i16(vector, &mut tile[at..at + S::LANES]);
                    }
                }
            }
        }
    );
}

/// One stage's transformed filters.
#[derive(Clone, Copy, Debug)]
pub(super) struct Filters<'a> {
    /// Groups of 16 filters × terms × pairs.
    lines: &'a [Line],
    /// 1 × filters: what the integer 1 stands for in an answer.
    pub steps: Tensor<'a>,
}

impl<'a> Filters<'a> {
    pub const fn words(geometry: &Geometry) -> usize {
        (1 + TERMS * pairs(geometry)) * padded(geometry.stage.filters)
    }

    /// Takes a stage's filters from the front of `words`.
    pub fn take(words: &mut &'a [Word], geometry: &Geometry) -> Self {
        let (mut own, rest) = words.split_at(Self::words(geometry));
        *words = rest;
        let steps = Tensor::take(&mut own, [1, geometry.stage.filters]);
        Self { lines: own.as_chunks().0, steps }
    }

    /// Writes what [`Filters::take`] reads, to zeroed words.
    pub fn write(geometry: &Geometry, filters: Tensor, out: &mut [Word]) {
        let (patch, channels) = (geometry.stage.patch, geometry.input.channels);
        let (squares, pairs) = (patch.div_ceil(3), pairs(geometry));
        let (steps, lines) = out.split_at_mut(padded(geometry.stage.filters));
        let lines: &mut [Line] = lines.as_chunks_mut().0;
        for filter in 0..geometry.stage.filters {
            let weight = |row| f64::from(filters.get(row, filter));
            let weights = || (0..geometry.depth).map(weight);
            let mean = match geometry.stage.contrast_epsilon {
                Some(_) => weights().sum::<f64>() / geometry.depth as f64,
                None => 0.0,
            };
            let step = libm::sqrt(weights().map(|w| w * w).sum()) / f64::from(LENGTH);
            steps[filter] = (step as f32 / 4.0).to_le_bytes();
            // Each weight takes on the last one's rounding error, which keeps the sum.
            let mut carried = 0.0;
            let mut round = |row| {
                let wanted = (weight(row) - mean) / step + carried;
                carried = wanted - libm::round(wanted);
                // A filter of length 0 gives NaN here, which the cast turns into 0.
                libm::round(wanted) as i32
            };
            let group = &mut lines[filter / MAX_LANES * TERMS * pairs..];
            for index in 0..squares * squares * channels {
                let (square, channel) = (index / channels, index % channels);
                let rows = [0, 1, 2].map(|dy| square / squares * 3 + dy);
                let columns = [0, 1, 2].map(|dx| square % squares * 3 + dx);
                let mut at = |y: usize, x: usize| {
                    if y.max(x) < patch { round((y * patch + x) * channels + channel) } else { 0 }
                };
                let terms = transform_filter(rows.map(|y| columns.map(|x| at(y, x))));
                for (term, &value) in terms.as_flattened().iter().enumerate() {
                    let word = &mut group[term * pairs + index / 2][filter % MAX_LANES];
                    word[index % 2 * 2..][..2].copy_from_slice(&(value as i16).to_le_bytes());
                }
            }
        }
    }

    /// Writes one panel's answers to each patch of the strip, times the patch's gain.
    #[inline(never)]
    pub fn respond<S: Simd>(
        &self,
        s: S,
        strip: &Strip,
        tiles: &[f32],
        panel: usize,
        out: &mut [f32],
    ) {
        let (pairs, width) =
            (pairs(strip.geometry), panel_width(strip.geometry.stage.filters, panel));
        let lines = &self.lines[panel * PANEL / MAX_LANES * TERMS * pairs..];
        outline!(
            s,
            for first in (0..width).step_by(VECTORS * S::LANES) {
                // A lone last vector is paired with itself.
                let columns = [first, (first + S::LANES).min(width - S::LANES)];
                let filters = columns.map(|column| {
                    let group = &lines[column / MAX_LANES * TERMS * pairs..][..TERMS * pairs];
                    (group, column % MAX_LANES)
                });
                let (tiles, out) = (words(tiles), &mut *out);
                let mut pass =
                    Pass { strip, tiles, filters, columns, width, out, tile: 0, patch: 0 };
                while pass.tile < strip.blocks.len() {
                    match strip.blocks.len() - pass.tile {
                        5.. => pass.advance::<S, 6>(s),
                        _ => pass.advance::<S, 2>(s),
                    }
                }
            }
        );
    }
}

/// Two vectors of filters, on their way through a strip.
struct Pass<'a> {
    strip: &'a Strip<'a>,
    tiles: &'a [Word],
    filters: [(&'a [Line], usize); VECTORS],
    columns: [usize; VECTORS],
    width: usize,
    out: &'a mut [f32],
    tile: usize,
    patch: usize,
}

impl Pass<'_> {
    #[inline(always)]
    fn advance<S: Simd, const TILES: usize>(&mut self, s: S) {
        let (geometry, length) = (self.strip.geometry, tile_words(self.strip.geometry));
        let mut tiles = [self.tiles; TILES];
        for (index, tile) in tiles.iter_mut().enumerate() {
            *tile = &tile[(self.tile + index) * length..][..length];
        }
        let (pairs, stride) = (pairs(geometry), term_stride(geometry));
        let answers = Terms { pairs, tiles, stride, filters: self.filters }.answers(s);
        for (index, block) in self.strip.blocks[self.tile..].iter().take(TILES).enumerate() {
            for (y, x) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                if y < block.rows && x < block.columns {
                    let gain = s.splat(self.strip.gains[self.patch]);
                    let out = &mut self.out[self.patch * self.width..][..self.width];
                    for (answer, column) in answers[y][x][index].into_iter().zip(self.columns) {
                        s.store(s.mul(s.int_to_float(answer), gain), &mut out[column..]);
                    }
                    self.patch += 1;
                }
            }
        }
        self.tile += TILES;
    }
}
