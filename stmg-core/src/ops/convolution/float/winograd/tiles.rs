//! A strip's tiles: their transformed inputs, and the filters' answers to them.

use super::{Filters, pairs};
use crate::kernels::winograd::{FILTERS, TERMS, TILES, Term};
use crate::kernels::winograd::{multiply_terms, transform_input, transform_terms};
use crate::kernels::{PANEL, panel_width};
use crate::ops::convolution::float::strip::{Block, Strip};
use crate::ops::convolution::geometry::Geometry;
use crate::simd::{MAX_LANES, Simd, outline, padded, words};
use crate::storage::larger;

/// The words from one term of a lone tile to the next, with room for a vector to spill.
const fn term_stride(geometry: &Geometry) -> usize {
    padded(pairs(geometry) + MAX_LANES / 2)
}

/// Room for one tile on its way into a group, and later for one group's terms.
const fn work_words(geometry: &Geometry) -> usize {
    TERMS * larger(term_stride(geometry), TILES * FILTERS)
}

/// The memory for `count` tiles.
pub(crate) const fn tile_words(geometry: &Geometry, count: usize) -> usize {
    work_words(geometry) + TERMS * pairs(geometry) * count.next_multiple_of(TILES)
}

/// Rounds and transforms the input of each block of the strip.
#[inline(never)]
pub(crate) fn load_tiles<S: Simd>(s: S, strip: &Strip, step: f32, memory: &mut [f32]) {
    let (pairs, stride) = (pairs(strip.geometry), term_stride(strip.geometry));
    let (work, groups) = memory.split_at_mut(work_words(strip.geometry));
    let lone = &mut work[..TERMS * stride];
    let groups = groups.as_chunks_mut::<TILES>().0.chunks_exact_mut(TERMS * pairs);
    outline!(
        s,
        for (blocks, group) in strip.blocks.chunks(TILES).zip(groups) {
            for (tile, block) in blocks.iter().enumerate() {
                transform(s, strip, [block.y, block.x], step, bytemuck::cast_slice_mut(lone));
                for (from, to) in lone.chunks_exact(stride).zip(group.chunks_exact_mut(pairs)) {
                    from.iter().zip(to).for_each(|(&pair, tiles)| tiles[tile] = pair);
                }
            }
        }
    );
}

#[inline(always)]
fn transform<S: Simd>(s: S, strip: &Strip, [y, x]: [usize; 2], step: f32, out: &mut [i16]) {
    let (input, squares) =
        (strip.geometry.padded_input(), strip.geometry.stage.axes[0].patch.div_ceil(3));
    let stride = out.len() / TERMS;
    for square in 0..squares * squares {
        let (y, x) = (y + square / squares * 3, x + square % squares * 3);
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
            for (term, &vector) in transform_input(s, pixels).as_flattened().iter().enumerate() {
                let at = term * stride + square * input.channels + channel;
                s.store_int_as_i16(vector, &mut out[at..at + S::LANES]);
            }
        }
    }
}

/// Writes one panel's answers to each patch of the strip, times the patch's gain.
#[inline(never)]
pub(crate) fn respond<S: Simd>(
    s: S,
    strip: &Strip,
    memory: &mut [f32],
    filters: Filters,
    panel: usize,
    out: &mut [f32],
) {
    let (geometry, pairs) = (strip.geometry, pairs(strip.geometry));
    let (work, groups) = memory.split_at_mut(work_words(geometry));
    let terms = &mut work.as_chunks_mut().0.as_chunks_mut().0.as_chunks_mut::<TERMS>().0[0];
    let (width, lines) = (panel_width(geometry.stage.filters, panel), TERMS * pairs);
    for column in (0..width).step_by(2 * S::LANES) {
        let filters = &filters.lines[(panel * PANEL + column) / FILTERS * lines..][..lines];
        let (filters, mut patch) = ((filters, column % FILTERS), 0);
        let groups = words(groups).as_chunks().0.chunks_exact(lines);
        for (blocks, tiles) in strip.blocks.chunks(TILES).zip(groups) {
            outline!(
                s,
                match blocks.len() {
                    ..=2 => multiply_terms::<S, 2>(s, pairs, tiles, filters, terms),
                    3..=4 => multiply_terms::<S, 4>(s, pairs, tiles, filters, terms),
                    _ => multiply_terms::<S, TILES>(s, pairs, tiles, filters, terms),
                }
            );
            let (gains, out) = (&strip.gains[patch..], &mut out[patch * width + column..]);
            let vectors = (width - column) / S::LANES;
            patch += outline!(s, write_answers(s, terms, blocks, gains, [vectors, width], out));
        }
    }
}

/// Writes up to two `vectors` of answers to each patch of the blocks, in rows of `width`. Returns
/// how many patches that is.
#[inline(always)]
fn write_answers<S: Simd>(
    s: S,
    terms: &[Term; TERMS],
    blocks: &[Block],
    gains: &[f32],
    [vectors, width]: [usize; 2],
    out: &mut [f32],
) -> usize {
    let mut patch = 0;
    for (tile, block) in (0..TILES).zip(blocks) {
        // An answer that the block has no use for is overwritten by a later one.
        let rows = [patch, patch + 1, patch + block.columns, patch + block.columns + 1];
        for column in [0, S::LANES].into_iter().take(vectors) {
            let mut own = [[s.zero(); 4]; 4];
            for (own, term) in own.as_flattened_mut().iter_mut().zip(terms) {
                *own = s.load(&term[tile][column..]);
            }
            for (&answer, row) in transform_terms(s, own).as_flattened().iter().zip(rows) {
                let (answer, at) = (s.int_to_float(answer), row * width + column);
                s.store(s.mul(answer, s.splat(gains[row])), &mut out[at..at + S::LANES]);
            }
        }
        patch += block.rows * block.columns;
    }
    patch
}
